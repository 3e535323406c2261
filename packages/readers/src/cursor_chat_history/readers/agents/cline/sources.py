"""Where this agent keeps its history."""

from cursor_chat_history.readers.agents.cline import sessions, tasks

READERS = (sessions.READER, *tasks.READERS)
