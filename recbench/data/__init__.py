"""Interactions and ratings: the values that every layer shares, and how they are loaded."""
