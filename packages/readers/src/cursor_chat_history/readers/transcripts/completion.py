"""What every transcript needs after its reader is done, whichever agent it came from."""

import posixpath
from collections import Counter
from collections.abc import Callable
from typing import TypeAlias

from cursor_chat_history.readers.shell.effects import note_effects
from cursor_chat_history.readers.shell.places import places_named
from cursor_chat_history.readers.transcripts.recall_notes import drop_recall_notes
from cursor_chat_history.readers.transcripts.reported_files import reported_files
from cursor_chat_history.readers.transcripts.wrappers import unwrap
from cursor_chat_history.store import Transcript

TopOf: TypeAlias = Callable[[str], str | None]
"""Gives the top folder of the checkout that holds a path."""


def complete(transcript: Transcript, top_of: TopOf, *, had_subagents: bool = False) -> None:
    """Unwrap the prompts, and fill in the workspace, the places visited and what commands and reports show.

    `had_subagents` tells of the messages that come before a transcript that is only a conversation's end.
    """
    drop_recall_notes(transcript)
    transcript.workspace = transcript.workspace or _folder_worked_in(transcript, top_of)
    has_subagents = had_subagents or any(message.subagent for message in transcript.messages)
    visited = set(transcript.other_projects)
    for message in transcript.messages:
        if message.cwd:
            visited.add(message.cwd)
        if message.role == "user":
            unwrap(message)
        elif message.tool_kind == "shell":
            message.named_paths = list(
                dict.fromkeys(places_named(message.text, message.cwd or transcript.workspace))
            )
            note_effects(message, transcript.workspace)
        elif message.tool_kind == "delegate" and not has_subagents and not message.failed:
            message.touches = reported_files(message.output, transcript.workspace)
        visited.update(message.named_paths)
    transcript.other_projects = list(visited)
    for message in transcript.inherited:
        if message.tool_kind == "shell":
            message.named_paths = list(places_named(message.text, message.cwd or transcript.workspace))


def _folder_worked_in(transcript: Transcript, top_of: TopOf) -> str | None:
    """The checkout that holds most of its files, or else the folder that they share."""
    paths = [edit.path for message in transcript.messages for edit in message.edits]
    if not paths:
        paths = [touch.path for message in transcript.messages for touch in message.touches]
    if not paths:
        return None
    tops = Counter(filter(None, map(top_of, paths)))
    if tops:
        return max(sorted(tops), key=lambda top: tops[top])
    shared = posixpath.dirname(posixpath.commonprefix(paths))
    return shared if shared.count("/") > 1 else None  # `/home` is nobody's project
