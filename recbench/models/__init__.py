"""The models: one file each, and one table of their names in `registry`."""
