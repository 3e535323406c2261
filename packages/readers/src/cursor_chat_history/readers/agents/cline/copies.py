"""Choosing between copies of a session or a task, as when an editor has imported another's storage."""

from collections.abc import Iterable
from pathlib import Path

from cursor_chat_history.readers.formats.files import SourceFile, by_folder


def newest_folders(files: Iterable[SourceFile]) -> dict[Path, list[SourceFile]]:
    """Group the files by folder. Of folders with the same name, only the one written last is kept."""
    folders = by_folder(files)
    ranked = sorted(folders, key=lambda folder: max(file.modified_ns for file in folders[folder]))
    newest = {folder.name: folder for folder in ranked}
    return {folder: folders[folder] for folder in newest.values()}
