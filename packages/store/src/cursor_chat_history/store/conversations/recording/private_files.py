"""Files on disk that have private passages.

An agent's record of an edit or a search shows a few lines, and seldom the tags around them. The file does.
"""

import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.store.text.marks import PRIVATE_MARK
from cursor_chat_history.store.text.printed_files import files_printed, lines_by_file
from cursor_chat_history.store.text.secrets.files import prints_files
from cursor_chat_history.store.text.secrets.private_passages import (
    TAG_ENDINGS,
    has_private_passage,
    spans_in_file,
)
from cursor_chat_history.store.transcript import Edit, Message

_LARGEST_FILE = 8 * 2**20
_TAGS = re.compile(r"</?private>", re.IGNORECASE)
_SHORTEST_TELLING_LINE = 4
# A line's number, a diff's sign or a hunk's heading.
_BEFORE_A_LINE = re.compile(r"(?:@@[^@]*+@@|[ \t]*+\d++[:\t→-]|[-+])?")
_SEARCHES_A_TREE = re.compile(r"\b(?:rg|ag|ack|find|git grep|[ef]?grep [^\n|]{0,200}?(?<= )-\w*[rR])")
_LOSES_THE_NAMES = re.compile(r" -[a-zA-Z]*[hI]|--no-filename|\b(?:xargs|cut|awk|sed)\b| -exec ")
_NOT_SEARCHED = ("node_modules", "venv", "target", "vendor", "build", "dist", "__pycache__")
_MOST_FILES_SEARCHED = 5000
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

    def hidden_in(self, text: str) -> str:
        """Hide the lines of the passages, in a text that may have come from anywhere."""
        lines = {line.strip() for line in self.private.split("\n")}
        for line in sorted(lines, key=len, reverse=True):
            if len(line) >= _SHORTEST_TELLING_LINE and not self.is_public(line):
                text = text.replace(line, PRIVATE_MARK)
        return text

    def only_public(self, printed: str) -> str:
        """Hide a line that was printed from this file, unless it is public. It may be old, or a piece."""
        lead = _BEFORE_A_LINE.match(printed)
        start = lead.end() if lead else 0
        if self.is_public(printed) or self.is_public(printed[start:]):
            return printed
        return printed[:start] + PRIVATE_MARK


class Screened(NamedTuple):
    """A message's text and output, without what the files on disk show to be private."""

    text: str
    output: str
    saw_private: bool


@dataclass(slots=True)
class PrivateFiles:
    """Looks at each path once, so make one for each sync."""

    known: dict[str, PrivateFile | None] = field(default_factory=dict)
    by_folder: dict[str, list[PrivateFile]] = field(default_factory=dict)

    def __getitem__(self, path: str) -> PrivateFile | None:
        if path not in self.known:
            self.known[path] = _private_file(path)
        return self.known[path]

    def screen(self, message: Message, workspace: str | None) -> Screened:
        if not (message.role == "tool" or message.touches or message.edits or message.named_paths):
            return Screened(message.text, message.output, False)
        used = [edit.path for edit in message.edits]
        used += [touch.path for touch in message.touches if touch.kind in _SHOWN_TO_THE_AGENT]
        if message.tool_kind == "other" and message.cwd:
            used.append(message.cwd)  # where a search looked, which may be one file
        named = list(filter(None, (self[path] for path in message.named_paths)))
        text = message.text
        for file in named:
            text = file.hidden_in(text)  # the command may write the passage
        shown = message.output or message.unkept_output
        hidden = self._screen_output(message, shown, named, workspace) if shown else ""
        saw_private = (text, hidden) != (message.text, shown) or any(self[path] for path in used)
        return Screened(text, hidden if message.output else "", saw_private)

    def _screen_output(
        self, message: Message, output: str, named: list[PrivateFile], workspace: str | None
    ) -> str:
        is_command = message.tool_kind == "shell"
        folders = list(filter(None, dict.fromkeys([message.cwd, workspace])))
        if is_command and "cd " in message.text:
            folders += filter(os.path.isdir, message.named_paths)
        printed = {
            name: file
            for name in files_printed(output)
            for folder in folders
            if (file := self[posixpath.join(folder, name)])
        }
        if printed:
            output = "\n".join(
                lead + (printed[name].only_public(line) if name in printed else line)
                for name, lead, line in lines_by_file(output)
            )
        for file in named if is_command and prints_files(message.text) and not printed else ():
            output = "\n".join(map(file.only_public, output.split("\n")))
        searched = []
        if is_command and _SEARCHES_A_TREE.search(message.text) and _LOSES_THE_NAMES.search(message.text):
            searched = self._under(folders[0]) if folders else []
        for file in (*named, *printed.values(), *searched):
            output = file.hidden_in(output)
        return output

    def _under(self, folder: str) -> list[PrivateFile]:
        if folder not in self.by_folder:
            paths = islice(_files_under(folder), _MOST_FILES_SEARCHED)
            self.by_folder[folder] = list(filter(None, (self[path] for path in paths)))
        return self.by_folder[folder]


def shows_private_passage(message: Message, stored_text: str) -> bool:
    """Tell whether the agent's own record of a message has a private passage."""
    if message.saw_private or PRIVATE_MARK in stored_text:
        return True
    if message.output and (PRIVATE_MARK in message.output or has_private_passage(message.output)):
        return True
    for edit in message.edits:
        if has_private_passage("\n".join(edit.before)) or has_private_passage(
            "\n".join(edit.after or edit.added)
        ):
            return True
    return False


def _files_under(top: str) -> Iterator[str]:
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name[0] != "." and name not in _NOT_SEARCHED]
        yield from (posixpath.join(folder, name) for name in names)


def _private_file(path: str) -> PrivateFile | None:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or not 0 < status.st_size <= _LARGEST_FILE:
            return None
        return _read(path)
    except (OSError, ValueError):
        return None


def _read(path: str) -> PrivateFile | None:
    content = Path(path).read_bytes()
    if not any(ending.encode() in content for ending in TAG_ENDINGS):
        return None
    text = content.decode("utf-8-sig", errors="replace")
    spans = spans_in_file(text)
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
