"""Where this agent keeps its history."""

from cursor_chat_history.readers.agents.claude_code import sessions

READERS = (sessions.READER,)
