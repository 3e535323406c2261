"""Where this agent keeps its history."""

from cursor_chat_history.readers.agents.cursor import chat_tabs, cli_chats, editor, transcripts

READERS = (editor.READER, chat_tabs.READER, cli_chats.READER, transcripts.READER)
