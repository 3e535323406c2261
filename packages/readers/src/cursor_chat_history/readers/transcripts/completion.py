"""What every transcript needs after its reader is done, whichever agent it came from."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable
from typing import TypeAlias

from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.shell.effects import note_effects
from cursor_chat_history.readers.shell.places import places_named
from cursor_chat_history.store import Message, Touch, Transcript

_CHANGE_WORDS = re.compile(
    r"\b(?:added|changed|created|deleted|edited|fixed|implemented|modified|removed|renamed|updated|wrote)\b",
    re.I,
)
_FILE_NAME = re.compile(r"(?<![\w/.:-])(/?(?:[\w.@-]{1,100}+/){0,20}+[\w.@-]{1,100}+)")
_OUR_NAMES = ("cursor-chat-history", "get_file_context", "search_conversations", "conversationId")


TopOf: TypeAlias = Callable[[str], str | None]
"""Gives the top folder of the checkout that holds a path."""


def complete(transcript: Transcript, top_of: TopOf) -> None:
    transcript.workspace = transcript.workspace or _folder_worked_in(transcript, top_of)
    has_subagents = any(message.subagent for message in transcript.messages)
    visited = set(transcript.other_projects)
    for message in transcript.messages:
        if message.cwd:
            visited.add(message.cwd)
        if message.tool_kind == "shell":
            visited.update(places_named(message.text, message.cwd or transcript.workspace))
            note_effects(message, transcript.workspace)
        elif message.tool_kind == "delegate" and not (has_subagents or message.failed):
            message.touches = _reported_files(message, transcript.workspace)
    transcript.other_projects = list(visited)


def _folder_worked_in(transcript: Transcript, top_of: TopOf) -> str | None:
    paths = [edit.path for message in transcript.messages for edit in message.edits]
    paths = paths or [touch.path for message in transcript.messages for touch in message.touches]
    tops = Counter(filter(None, map(top_of, paths)))
    if tops or not paths:
        return max(sorted(tops), key=tops.__getitem__, default=None)
    shared = posixpath.dirname(posixpath.commonprefix(paths))
    return shared if shared.count("/") > 1 else None


def _reported_files(message: Message, workspace: str | None) -> list[Touch]:
    """The files that a subagent says it changed, when its own transcript is not there to show it."""
    if any(name in message.output for name in _OUR_NAMES):
        return []  # it is passing on one of our answers, which is no sign of work
    names, under_heading = [], False
    for line in message.output.splitlines():
        is_item = line.lstrip()[:1] in "-*|123456789"
        says_so = bool(_CHANGE_WORDS.search(line))
        if says_so or (is_item and under_heading):
            names += [
                name.rstrip(".") for name in _FILE_NAME.findall(line) if re.search(r"\w\.[a-z]\w*\.?$", name)
            ]
        under_heading = says_so or (under_heading and is_item)
    return [
        Touch(path, "reported") for name in dict.fromkeys(names) if (path := absolute_path(name, workspace))
    ]
