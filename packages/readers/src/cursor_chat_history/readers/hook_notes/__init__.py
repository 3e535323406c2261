"""The notes that hooks leave, which hold a host's own payload."""

from cursor_chat_history.readers.hook_notes.parsing import AgentNote, GitNote, read_note

__all__ = ["AgentNote", "GitNote", "read_note"]
