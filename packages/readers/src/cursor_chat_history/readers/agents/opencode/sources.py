"""Where this agent keeps its history."""

from cursor_chat_history.readers.agents.opencode import database, json_files

READERS = (*database.READERS, json_files.READER)
