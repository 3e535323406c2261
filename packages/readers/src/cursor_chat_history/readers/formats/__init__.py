"""What agents' histories have in common: files, JSON, paths, times, patches and SQLite.

This is imported before every question, so the names here need only the standard library.
"""
