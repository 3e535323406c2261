"""Where this agent keeps its history."""

from cursor_chat_history.readers.agents.windsurf import transcripts

READERS = (transcripts.READER,)
