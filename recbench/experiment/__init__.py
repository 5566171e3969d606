"""From a config and its data to the outcome of every fit."""
