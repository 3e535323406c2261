"""GitHub Copilot, in VS Code and on the command line.

- `vscode.py` reads the chats in VS Code's `chatSessions/` folders.
- `events.py` reads event logs: the command line's, and the transcripts that VS Code writes in that format.
- `wire.py` describes the records of both.
"""
