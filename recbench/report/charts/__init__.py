"""Figures: which ones a run gets, what each shows, and how it is drawn."""
