"""Where this agent keeps its history."""

from cursor_chat_history.readers.agents.copilot import events, vscode

READERS = (vscode.READER, events.READER)
