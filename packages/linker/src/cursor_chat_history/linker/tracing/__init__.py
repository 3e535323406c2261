"""The one account of each line: who wrote it, where it is now, and what became of it.

`line_writers.py` follows a line back to its edit, and `whereabouts.py` follows an edit forward to its lines.
`fate.py` says what became of some work. `why`, the tools, the page, recall and timelines only present that.
"""
