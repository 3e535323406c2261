"""Codex, whose command line, IDE extension and desktop app all write rollouts in `~/.codex/sessions/`.

- `sessions.py` groups the rollouts into conversations, and reads each thread line by line. Start there.
- `calls.py` pairs a thread's tool calls with their results.
- `messages.py` makes messages of what was said, and settles repeats, rewinds and token counts.
- `wire.py` describes the records.
"""
