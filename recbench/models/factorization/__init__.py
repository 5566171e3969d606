"""Models that learn a vector per user and per item."""
