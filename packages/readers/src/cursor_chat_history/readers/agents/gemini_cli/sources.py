"""Where this agent keeps its history."""

from cursor_chat_history.readers.agents.gemini_cli import sessions

READERS = (sessions.READER,)
