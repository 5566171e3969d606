"""The matrix algebra of the list models. Its numbers are the same on any number of threads."""
