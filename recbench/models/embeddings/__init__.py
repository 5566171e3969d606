"""List models that score the product of a user's vector and an item's."""
