"""Ratings and where they come from: files, arrays, named datasets and the generator."""
