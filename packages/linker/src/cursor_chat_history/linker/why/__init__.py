"""Answering `why` for lines, files, commits and ranges: who wrote them, and what became of the work.

`target` reads the question, `file` and `commits` answer it, and `results` has the answers' models.
Lines are followed in `linker.tracing`, and the reasons are chosen in `linker.reasons`.
"""
