"""One line on what each turn did, and its kind of work."""
