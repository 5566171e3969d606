"""Splits, metrics and statistics. This layer sees predictions, never a model."""
