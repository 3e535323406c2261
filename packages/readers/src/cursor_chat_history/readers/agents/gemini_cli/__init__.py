"""Gemini CLI.

- `sessions.py` reads the chats in `~/.gemini/tmp/<project>/chats/`.
- `wire.py` describes their records.
"""
