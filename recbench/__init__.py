"""Experiments in collaborative filtering on explicit ratings."""
