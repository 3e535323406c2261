"""Claude Code, which keeps each session in `~/.claude/projects/<slug>/<session>.jsonl`.

- `sessions.py` groups the files into sessions, and reads one whole or from a resume point. Start there.
- `conversation.py` builds a transcript from a session's records, with its subagents, rewinds and title.
- `messages.py` interprets single records: prompts, tool calls, token counts and file backups.
- `wire.py` describes the records.
"""
