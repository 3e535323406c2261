"""OpenCode, and the current Kilo Code, which is built on it.

- `sessions.py` reads their SQLite databases, and the JSON files of OpenCode's oldest layout.
- `wire.py` describes the records, which all the layouts share.
"""
