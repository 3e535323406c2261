"""Files on disk that have private passages.

An agent's record of an edit or a search shows a few lines, and seldom the tags around them. The file does.
"""

import os
import posixpath
import re
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from cursor_chat_history.store.text.marks import PRIVATE_MARK
from cursor_chat_history.store.text.secrets.private_passages import has_private_passage, spans_in_file
from cursor_chat_history.store.transcript import Edit, Message

_LARGEST_FILE = 8 * 2**20
_TAGS = re.compile(r"</?private>", re.IGNORECASE)
_SHORTEST_TELLING_LINE = 4
# The file before a line that a search found, and the file of a diff.
_FILE_IN_OUTPUT = re.compile(r"^(?:\+\+\+ b/(.{1,200})|([^\s:][^\n:]{0,200}+):)", re.MULTILINE)
_MOST_FILES_IN_OUTPUT = 200
_SHOWN_TO_THE_AGENT = ("read", "open", "attached", "reported")


class PrivateFile(NamedTuple):
    public: str
    """The file's text, with a mark in the place of each passage."""
    private: str
    """The text of its passages."""

    def is_public(self, line: str) -> bool:
        return line.strip() in self.public

    def is_private(self, line: str) -> bool:
        """Tell whether a line, or a piece of one, stands in a passage and nowhere else."""
        return line.strip() in self.private and not self.is_public(line)

    def test_for(self, edit: Edit) -> Callable[[str], bool]:
        """Give the test that picks the lines to hide among those of an edit of this file."""
        if edit.has_whole_file or edit.action == "create":
            return self.is_private
        # A line that has gone from the file since may have stood in a passage.
        return lambda line: not self.is_public(line)

    def hidden_in(self, output: str) -> str:
        """Hide the lines of the passages in what a command printed."""
        lines = {line.strip() for line in self.private.split("\n")}
        for line in sorted(lines, key=len, reverse=True):
            if len(line) >= _SHORTEST_TELLING_LINE and not self.is_public(line):
                output = output.replace(line, PRIVATE_MARK)
        return output


@dataclass(slots=True)
class PrivateFiles:
    """Looks at each path once, so make one for each transcript."""

    known: dict[str, PrivateFile | None] = field(default_factory=dict)

    def __getitem__(self, path: str) -> PrivateFile | None:
        if path not in self.known:
            self.known[path] = _private_file(path)
        return self.known[path]

    def seen_by(self, message: Message, workspace: str | None) -> list[PrivateFile]:
        """List the files with private passages that a message read, changed or printed lines of."""
        if not (message.role == "tool" or message.touches or message.edits):
            return []
        paths = [edit.path for edit in message.edits]
        paths += [touch.path for touch in message.touches if touch.kind in _SHOWN_TO_THE_AGENT]
        if message.tool_kind == "other" and message.cwd:
            paths.append(message.cwd)  # where a search looked, which may be one file
        if message.output:
            paths += message.named_paths
        seen = list(filter(None, (self[path] for path in paths)))
        for path in _files_named_in(message.output, message.cwd or workspace):
            file = self[path]
            if file and file.hidden_in(message.output) != message.output:
                seen.append(file)
        return seen


def shows_private_passage(message: Message, stored_text: str) -> bool:
    """Tell whether the agent's own record of a message has a private passage."""
    if message.saw_private or PRIVATE_MARK in stored_text:
        return True
    if message.output and (PRIVATE_MARK in message.output or has_private_passage(message.output)):
        return True
    sides = (side for edit in message.edits for side in (edit.before, edit.after or edit.added))
    return any(has_private_passage("\n".join(side)) for side in sides)


def _files_named_in(output: str, folder: str | None) -> list[str]:
    if not (output and folder):
        return []
    names = dict.fromkeys(in_diff or in_search for in_diff, in_search in _FILE_IN_OUTPUT.findall(output))
    likely = [name.strip() for name in names if "." in name or "/" in name]
    return [posixpath.join(folder, name) for name in likely[:_MOST_FILES_IN_OUTPUT]]


def _private_file(path: str) -> PrivateFile | None:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or not 0 < status.st_size <= _LARGEST_FILE:
            return None
        return _read(path, status.st_mtime_ns, status.st_size)
    except (OSError, ValueError):
        return None


@lru_cache(maxsize=8192)  # many conversations work on the same files
def _read(path: str, _changed_at: int, _size: int) -> PrivateFile | None:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    spans = spans_in_file(text) if has_private_passage(text) else []
    if not spans:
        return None
    public = []
    private = []
    position = 0
    for start, end in spans:
        public += [text[position:start], PRIVATE_MARK]
        private.append(_TAGS.sub("\n", text[start:end]))
        position = end
    return PrivateFile("".join([*public, text[position:]]), "\n".join(private))
