"""Where each message went outside its conversation's own checkout."""

import os
import posixpath
from functools import cache

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.readers import absolute_path
from cursor_chat_history.store import Message, Transcript
from cursor_chat_history.store.text import files_printed

# Without one of these, an output names only files below the folder that its command ran in.
_SIGNS_OF_ANOTHER_FOLDER = ("\n/", "../", '"/', ":/", ":\\")


class OtherFolders:
    """Remembers what it has seen on disk, so make one for each sync."""

    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self._top_of = cache(checkouts.top_of)
        self._real_folder = cache(_real_folder)

    def note_in(self, transcript: Transcript) -> None:
        workspace = transcript.workspace
        own = self._top_of(workspace) if workspace else None
        visited = set(transcript.other_projects)
        for message in transcript.messages:
            if message.role == "tool" or message.named_paths or message.touches or message.cwd:
                folders = self._folders_of(message, workspace, is_in_checkout=bool(own))
                outside = [folder for folder in folders if not own or self._top_of(folder) != own]
                if outside:
                    named = filter(None, map(self._checkouts.in_main_checkout, outside))
                    message.other_folders = sorted(set(named))
                    visited.update(message.other_folders)
        transcript.other_projects = list(visited)

    def _folders_of(self, message: Message, workspace: str | None, *, is_in_checkout: bool) -> list[str]:
        folders = [posixpath.dirname(edit.path) for edit in message.edits]
        folders += [posixpath.dirname(touch.path) for touch in message.touches if touch.kind != "open"]
        if message.cwd and message.cwd != workspace:
            folders.append(message.cwd)
        printed = _printed_paths(message, workspace, is_in_checkout=is_in_checkout)
        # A command's word can be a secret and still look like a path, so only real ones are kept.
        folders += filter(None, map(self._real_folder, [*message.named_paths, *printed]))
        return folders


def _real_folder(path: str) -> str | None:
    """Give the folder that a path is, or that its file is in. None if there is nothing there."""
    if not os.path.exists(path):
        return None
    return path if os.path.isdir(path) else posixpath.dirname(path)


def _printed_paths(message: Message, workspace: str | None, *, is_in_checkout: bool) -> list[str]:
    """Give the files that a search or a diff printed lines of, where those may be outside the checkout."""
    output = message.output or message.unkept_output
    folder = message.cwd or workspace
    if not (output and folder):
        return []
    if is_in_checkout and output[0] != "/" and not any(sign in output for sign in _SIGNS_OF_ANOTHER_FOLDER):
        return []
    names = files_printed(output)
    if is_in_checkout:
        names = [name for name in names if name.startswith(("/", "../")) or name[1:2] == ":"]
    return list(filter(None, (absolute_path(name, folder) for name in names)))
