"""Putting our hooks and server into other programs' settings, and taking them out again."""
