"""Putting our hooks and our server into other programs' settings, and taking them out."""
