"""What the readers and the hook events have in common: JSON, paths, times, patches and SQLite files."""
