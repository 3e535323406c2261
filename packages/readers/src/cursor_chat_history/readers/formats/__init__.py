"""What agents' histories have in common: files, JSON, paths, times, patches and SQLite.

`files` and `sqlite_files` are imported before every question, so they need only the standard library.
"""
