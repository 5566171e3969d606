"""Models that score a user's row x as xW, for weights W from each item to each other."""
