"""Links coding agents' conversations to git commits and lines, and answers why code is the way it is."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cursor_chat_history.linker.history import History
    from cursor_chat_history.linker.listener import SyncListener, Unwritten
    from cursor_chat_history.linker.results import Freshness, Progress, Removal, SourceReport, SyncResult
    from cursor_chat_history.linker.why.file import FileAnswer
    from cursor_chat_history.linker.why.target import Target
else:

    def __getattr__(name: str) -> object:
        """Import a public name when it is first used, since some of the modules are slow to load."""
        from importlib import import_module

        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


_MODULE_OF = {
    "FileAnswer": "why.file",
    "Freshness": "results",
    "History": "history",
    "Progress": "results",
    "Removal": "results",
    "SourceReport": "results",
    "SyncListener": "listener",
    "SyncResult": "results",
    "Target": "why.target",
    "Unwritten": "listener",
}

__all__ = [
    "FileAnswer",
    "Freshness",
    "History",
    "Progress",
    "Removal",
    "SourceReport",
    "SyncListener",
    "SyncResult",
    "Target",
    "Unwritten",
]
