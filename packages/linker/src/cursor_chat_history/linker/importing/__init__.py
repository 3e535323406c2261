"""Adding another machine's store, or a JSON export, to this one's."""

from cursor_chat_history.linker.importing.merging import Imported, import_file
from cursor_chat_history.linker.importing.removals import Removals

__all__ = ["Imported", "Removals", "import_file"]
