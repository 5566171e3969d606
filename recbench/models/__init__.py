"""The classes to build a model on, the registry of names, and the built-in families."""
