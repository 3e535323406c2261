"""Asking the user what a push may publish."""
