"""Which of a task's edits the user allowed. Only what the model was told afterwards shows that."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from cursor_chat_history.readers.agents.cline import wire
from cursor_chat_history.readers.formats.fitting import fit_each
from cursor_chat_history.readers.formats.loose_json import text_at, text_of

Approvals: TypeAlias = dict[str, deque[bool]]
"""For each file, in order, whether the user let an edit through."""

_RESULT_HEADING = re.compile(r"\[(\w+) for '([^'\n]+)'[^\]\n]{0,200}\] Result:")
_NOT_EDITS = ("read_file", "list_files", "search_files", "execute_command", "list_code_definition_names")
_DENIED = re.compile(
    r"user denied this operation|rejected by the user|\"status\": ?\"denied\"", re.IGNORECASE
)
_FAILED = re.compile(r"tool execution failed|<error|unable to apply|\"status\": ?\"error\"", re.IGNORECASE)
_VERDICT_LENGTH = 300  # what follows may be the file's own text


class _Result(NamedTuple):
    tool: str
    path: str
    text: str


def approvals_in(history: Iterable[wire.Record]) -> Approvals:
    """Collect the user's answers. An edit that failed has none, since the user was never asked."""
    answers: Approvals = defaultdict(deque)
    for result in _results(history):
        verdict = result.text[:_VERDICT_LENGTH]
        if result.tool not in _NOT_EDITS and not _FAILED.search(verdict):
            answers[result.path].append(not _DENIED.search(verdict))
    return answers


def _results(history: Iterable[wire.Record]) -> Iterator[_Result]:
    """Each tool's result, whether it is a block of its own or text under a heading."""
    calls: dict[str, wire.Block] = {}
    for record in history:
        blocks = fit_each(record.content, wire.Block)
        calls |= {block.id: block for block in blocks if block.type == "tool_use"}
        for block in blocks:
            if block.tool_use_id in calls:
                call = calls.pop(block.tool_use_id)
                path = text_at(call.input, "path") or text_at(call.input, "file_path")
                yield _Result(call.name, path, text_of(block.content))
        if record.role == "user":
            pieces = _RESULT_HEADING.split(text_of(record.content))
            for tool, path, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
                yield _Result(tool, path, text)
