"""Figures, tables, pages and verdicts, made from stored results alone."""
