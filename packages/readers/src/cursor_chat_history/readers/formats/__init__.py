"""What agents' histories have in common: files, JSON, paths, times, patches and SQLite.

This is imported before every question, so the names here need only the standard library.
"""

from cursor_chat_history.readers.formats.files import children, existing, fingerprint
from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.sqlite_files import keeping_databases_open

__all__ = ["children", "existing", "fingerprint", "keeping_databases_open", "lines_of"]
