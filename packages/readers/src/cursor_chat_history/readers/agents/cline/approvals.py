"""Which of a task's edits the user allowed. Only what the model was told afterwards shows that."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from cursor_chat_history.readers.agents.cline import wire
from cursor_chat_history.readers.formats.fitting import fit_each
from cursor_chat_history.readers.formats.loose_json import fields_at, text_of
from cursor_chat_history.readers.formats.patches import edits_from_patch
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.transcripts.tool_calls import first_text

Approvals: TypeAlias = dict[str, deque[bool]]
"""For each file by its absolute path, in order, whether the user let an edit through."""

_RESULT_HEADING = re.compile(r"\[(\w+) for '([^'\n]+)'[^\]\n]{0,200}\] Result:")
_NOT_EDITS = ("read_file", "list_files", "search_files", "execute_command", "list_code_definition_names")
_DENIED = re.compile(
    r"user denied this (?:patch )?operation|rejected by the user|\"status\": ?\"denied\"", re.IGNORECASE
)
_FAILED = re.compile(r"tool execution failed|<error|unable to apply|\"status\": ?\"error\"", re.IGNORECASE)
_VERDICT_LENGTH = 300  # what follows may be the file's own text


class _Result(NamedTuple):
    tool: str
    paths: list[str]
    text: str


def approvals_in(history: Iterable[wire.Record], cwd: str | None) -> Approvals:
    """Collect the user's answers. An edit that failed has none, since the user was never asked."""
    answers: Approvals = defaultdict(deque)
    for result in _results(history, cwd):
        verdict = result.text[:_VERDICT_LENGTH]
        if result.tool not in _NOT_EDITS and not _FAILED.search(verdict):
            for path in result.paths:
                answers[absolute_path(path, cwd) or path].append(not _DENIED.search(verdict))
    return answers


def _results(history: Iterable[wire.Record], cwd: str | None) -> Iterator[_Result]:
    """Each tool's result, whether it is a block of its own or text under a heading."""
    calls: dict[str, wire.Block] = {}
    for record in history:
        blocks = fit_each(record.content, wire.Block)
        calls |= {block.id: block for block in blocks if block.type == "tool_use"}
        for block in blocks:
            if block.tool_use_id in calls:
                call = calls.pop(block.tool_use_id)
                yield _Result(call.name, _paths_in(call, cwd), text_of(block.content))
        if record.role == "user":
            pieces = _RESULT_HEADING.split(text_of(record.content))
            for tool, path, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
                yield _Result(tool, [path], text)


def _paths_in(call: wire.Block, cwd: str | None) -> list[str]:
    """The files that a call would change. A patch has one result for all of its files."""
    arguments = fields_at(call.input)
    if call.name == "apply_patch":
        return [edit.path for edit in edits_from_patch(first_text(arguments, ("patch", "input")), cwd)]
    return [first_text(arguments, ("path", "file_path", "absolutePath"))]
