"""Ranked search, and the filters that every question shares."""
