"""Seeing that what the user forgot leaves every file of ours, and does not come back."""
