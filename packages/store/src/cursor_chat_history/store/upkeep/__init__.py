"""Bringing an older or a damaged file up to date."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.upkeep.recovery import Recovery, check_integrity, damaged_files, recover
    from cursor_chat_history.store.upkeep.scratch import remove_scratch_folders, scratch_file
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "Recovery",
    "check_integrity",
    "damaged_files",
    "recover",
    "remove_scratch_folders",
    "scratch_file",
]
