"""Answering `why` for lines, files, commits and ranges: who wrote them, and what became of the work."""
