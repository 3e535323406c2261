"""Turning a `tool` row of a task into a call, with the lines that it changed."""

import re
from dataclasses import replace

from cursor_chat_history.readers.agents.cline import wire
from cursor_chat_history.readers.agents.cline.approvals import Approvals
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.loose_json import fields_at
from cursor_chat_history.readers.formats.patches import (
    edit_from_diff,
    edit_from_replacements,
    edits_from_patch,
)
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.tool_calls import Call, editing, other, reads
from cursor_chat_history.store import Edit

_EDIT_TOOLS = (
    "editedExistingFile",
    "newFileCreated",
    "appliedDiff",
    "searchAndReplace",
    "insertContent",
    "fileDeleted",
)
_SEARCH = re.compile(r"^[<-]{3,} SEARCH>?[ \t]*\n(?::\w+:.*\n)*(?:-{7}\n)?", re.MULTILINE)
_DIVIDER = re.compile(r"^(?:={3,}|[>+]{3,} REPLACE>?)[ \t]*$\n?", re.MULTILINE)


def tool_call(row: wire.Row, approvals: Approvals, cwd: str | None) -> Call:
    arguments = fields_at(row.text.strip())
    shown = fit(arguments, wire.ShownTool)
    path = absolute_path(shown.path, cwd)
    if shown.tool not in _EDIT_TOOLS or not path:
        describe = reads if shown.tool == "readFile" else other
        call = Call(shown.tool, describe(arguments, cwd), instant(row.ts))
        call.finish()
        return call

    call = Call(shown.tool, editing([_edit(shown, path)]), instant(row.ts))
    answers = approvals.get(path)
    if answers:
        is_allowed = answers.popleft() or row.is_answered
        call.finish(failed=not is_allowed)
    elif row.type == "say" or row.is_answered:  # what is only said needed no approval
        call.finish()
    return call


def _edit(shown: wire.ShownTool, path: str) -> Edit:
    """The change, which is given as search-and-replace blocks, a patch, a diff or the whole file."""
    if shown.tool == "fileDeleted" or shown.diff.startswith("File will be deleted: "):
        return Edit(path, action="delete")
    change = shown.diff or shown.content
    blocks = [_DIVIDER.split(block) for block in _SEARCH.split(change.replace("\r\n", "\n"))[1:]]
    if blocks:
        return edit_from_replacements(path, [(block[0], block[1]) for block in blocks if len(block) > 1])
    patched = edits_from_patch(change, "/")
    if patched:
        return replace(patched[0], path=path)
    if change.startswith("@@ ") or "\n@@ -" in change:
        return edit_from_diff(path, change)
    if shown.tool == "newFileCreated":
        return Edit(path, lines_of(change), action="create")
    return Edit(path, lines_of(change))
