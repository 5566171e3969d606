"""The models to beat."""
