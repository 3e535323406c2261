"""Cline, and Roo Code and Kilo Code, which began as forks of it.

- `sessions.py` reads Cline's current store, `~/.cline/data/sessions/<id>/`.
- `tasks.py` reads the task folders that older Cline, Roo Code and Kilo Code keep in an editor's storage.
- `wire.py` describes the records of both.

The current Kilo Code is built on OpenCode, and is read by `opencode/`.
"""
