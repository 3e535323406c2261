"""Merging another machine's store, or a JSON export, into this one's."""

from cursor_chat_history.linker.importing.merging import Imported, import_file

__all__ = ["Imported", "import_file"]
