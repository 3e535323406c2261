"""Google Antigravity: its editor, its desktop application and its command line.

- `transcripts.py` reads the log in `~/.gemini/<product>/brain/<id>/.system_generated/logs/`.
- `wire.py` describes that log's lines.
"""
