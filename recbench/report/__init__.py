"""The ranking table, figures and page. They are made from results, never from a model."""
