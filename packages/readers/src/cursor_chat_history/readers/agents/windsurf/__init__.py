"""Windsurf, which writes transcripts only once our hook is installed.

- `transcripts.py` reads `~/.windsurf/transcripts/<id>.jsonl`.
- `wire.py` describes that file's lines.
"""
