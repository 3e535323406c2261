"""Agents have much the same tools under different names. A reader lists its names; the rest is here."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, TypeAlias

from cursor_chat_history.readers.formats.loose_json import Fields, fields_at, list_at, text_at
from cursor_chat_history.readers.formats.patches import edit_from_replacements, edits_from_patch, lines_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.store import Edit, Message, ToolKind, Touch

_PATH_KEYS = (
    *("file_path", "filePath", "path", "relativeWorkspacePath", "targetFile", "target_file"),
    *("absolute_path", "notebook_path"),
)
_FOLDER_KEYS = ("cwd", "workdir", "working_directory", "dir_path", "directory")
_SUBJECT_KEYS = ("plan", "pattern", "globPattern", "glob_pattern", "query", "url", "description", *_PATH_KEYS)


class Attempt(NamedTuple):
    kind: ToolKind
    text: str
    edits: Sequence[Edit] = ()
    reads: Sequence[str] = ()
    cwd: str | None = None


def arguments_of(given: object) -> Fields:
    """A patch tool may take its patch bare."""
    return fields_at(given) or ({"patch": given} if isinstance(given, str) else {})


def first_text(arguments: Fields, keys: Sequence[str]) -> str:
    for key in keys:
        if (value := arguments.get(key)) and isinstance(value, str):
            return value
    return ""


def editing(edits: Sequence[Edit], fallback: str = "") -> Attempt:
    return Attempt("edit", " ".join(dict.fromkeys(edit.path for edit in edits)) or fallback, edits)


@dataclass(frozen=True)
class Changes:
    """Replaces text in one file, or writes all of it. With none of these arguments its text is unknown."""

    old: str = "old_string"
    new: str = "new_string"
    whole: str = ""

    def __call__(self, arguments: Fields, cwd: str | None) -> Attempt:
        named = first_text(arguments, _PATH_KEYS)
        if not (path := absolute_path(named, cwd)):
            return editing([], named)
        if isinstance(content := arguments.get(self.whole), str):
            return editing([Edit(path, lines_of(content), action="create")])
        pairs = list_at(arguments, "edits") or [arguments]
        return editing(
            [edit_from_replacements(path, [(text_at(p, self.old), text_at(p, self.new)) for p in pairs])]
        )


def deletes(arguments: Fields, cwd: str | None) -> Attempt:
    named = first_text(arguments, _PATH_KEYS)
    path = absolute_path(named, cwd)
    return editing([Edit(path, action="delete")] if path else [], named)


def patches(arguments: Fields, cwd: str | None) -> Attempt:
    return editing(edits_from_patch(first_text(arguments, ("patch", "input", "patchText")), cwd))


def reads(arguments: Fields, cwd: str | None) -> Attempt:
    named = first_text(arguments, _PATH_KEYS)
    path = absolute_path(named, cwd)
    return Attempt("read", path or named, reads=[path] if path else [])


def runs(arguments: Fields, cwd: str | None) -> Attempt:
    command = first_text(arguments, ("command", "cmd"))
    if words := [word for word in list_at(arguments, "command") if isinstance(word, str)]:
        command = words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)
    return Attempt("shell", command, cwd=absolute_path(first_text(arguments, _FOLDER_KEYS), cwd) or cwd)


def delegates(arguments: Fields, cwd: str | None) -> Attempt:
    return Attempt("delegate", first_text(arguments, ("description", "prompt", "message")))


def other(arguments: Fields, cwd: str | None) -> Attempt:
    place = absolute_path(first_text(arguments, (*_PATH_KEYS, *_FOLDER_KEYS, "target_directory")), cwd)
    return Attempt("other", first_text(arguments, _SUBJECT_KEYS), cwd=place)


Tools: TypeAlias = Mapping[str, Callable[[Fields, str | None], Attempt]]


class Call:
    """A call is only an attempt. Its message gets edits and reads once `finish` says that it succeeded."""

    __slots__ = ("attempt", "message")

    def __init__(self, name: str, attempt: Attempt, time: datetime | None) -> None:
        self.attempt = attempt
        self.message = Message("tool", attempt.text, time, tool=name, tool_kind=attempt.kind, cwd=attempt.cwd)

    @classmethod
    def of(cls, tools: Tools, name: str, arguments: Fields, cwd: str | None, time: datetime | None) -> "Call":
        if "chat-history" in name:  # or every search would find the conversation that made it
            return cls(name, Attempt("other", ""), time)
        return cls(name, tools.get(name, other)(arguments, cwd), time)

    @property
    def keeps_output(self) -> bool:
        """Files that were read and search results can be had again, and would dwarf the conversation."""
        return self.attempt.kind in ("shell", "delegate")

    def finish(self, output: str = "", *, failed: bool = False, time: datetime | None = None) -> Message:
        message = self.message
        message.failed, message.ended_at = failed, time
        message.output = output if failed or self.keeps_output else ""
        message.edits = () if failed else self.attempt.edits
        message.touches = () if failed else [Touch(path, "read") for path in self.attempt.reads]
        return message
