"""What is in a folder, and how much of it has a conversation behind it."""

from typing import NamedTuple

from cursor_chat_history.linker.viewing.listings import Listing
from cursor_chat_history.store import NotFoundError
from cursor_chat_history.store.overviews import linked_paths
from cursor_chat_history.store.text import shortened


class Entry(NamedTuple):
    """A file, or a folder with everything below it."""

    name: str
    path: str
    is_folder: bool
    files: int
    linked_files: int
    """How many of them were changed by a commit, with a conversation linked to that change."""


class Folder(NamedTuple):
    path: str
    entries: list[Entry]
    """Folders come first."""


def list_folder(listing: Listing, path: str) -> Folder:
    """`path` is empty for the project's top."""
    entries = _entries(path, listing.paths(), _linked(listing))
    if path and not entries:
        raise NotFoundError(f"{shortened(path, 200)} is not a folder with files that can be shown.")
    return Folder(path, sorted(entries, key=lambda entry: (not entry.is_folder, entry.name.casefold())))


def largest_folders(listing: Listing, limit: int) -> list[Entry]:
    """List them by path. One that holds most of the project is opened up, since alone it tells little."""
    paths = listing.paths()
    linked = _linked(listing)
    found: list[Entry] = []
    to_open: str | None = ""
    while to_open is not None:
        inside = [entry for entry in _entries(to_open, paths, linked) if entry.is_folder]
        found += inside
        to_open = next((entry.path for entry in inside if entry.files > len(paths) / 2), None)
    largest = sorted(found, key=lambda entry: -entry.files)[:limit]
    return sorted((entry._replace(name=entry.path) for entry in largest), key=lambda entry: entry.path)


def _linked(listing: Listing) -> set[str]:
    git_dir = listing.project.git_dir
    return linked_paths(listing.store, git_dir) if git_dir else set()


def _entries(folder: str, paths: list[str], linked: set[str]) -> list[Entry]:
    prefix = f"{folder}/" if folder else ""
    by_name: dict[str, list[str]] = {}
    for path in sorted(paths):
        if path.startswith(prefix):
            by_name.setdefault(path.removeprefix(prefix).partition("/")[0], []).append(path)
    return [_entry(prefix, name, files, linked) for name, files in by_name.items()]


def _entry(prefix: str, name: str, files: list[str], linked: set[str]) -> Entry:
    """A folder that holds nothing but another is shown as one with it, as in `src/main/java`."""
    path = prefix + name
    is_folder = files != [path]
    if is_folder:
        path = _deepest_common_folder(files) or path
    return Entry(path.removeprefix(prefix), path, is_folder, len(files), len(linked.intersection(files)))


def _deepest_common_folder(files: list[str]) -> str:
    folder = files[0].rpartition("/")[0]
    while folder and not all(file.startswith(f"{folder}/") for file in files):
        folder = folder.rpartition("/")[0]
    return folder
