"""Reading one of Antigravity's transcripts."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.agents.antigravity import wire
from cursor_chat_history.readers.agents.antigravity.tools import Toolbox
from cursor_chat_history.readers.agents.common.prompts import IMAGE, prompt
from cursor_chat_history.readers.agents.common.tokens import note_tokens
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats import tagged_text
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.json_records import read_lines
from cursor_chat_history.readers.formats.loose_json import ANY_OBJECT
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Message, Tokens, Transcript

_PROMPT = "USER_INPUT"
_RESPONSE = "PLANNER_RESPONSE"
_NOTICES = ("CHECKPOINT", "SYSTEM_MESSAGE")
_REVIEW = "Comments on artifact URI:"
_APPROVAL = "The user has approved this document."


def jobs(files: Sequence[SourceFile]) -> Iterator[Job]:
    # Of a chat that two of the products have, the newer copy sorts last, and so wins.
    ranked = sorted(files, key=lambda file: file.modified_ns)
    for chat_id, file in {Path(file.path).parents[2].name: file for file in ranked}.items():
        yield Job(
            f"antigravity:{chat_id}", fingerprint([file]), file.path, partial(_load, chat_id, file.path)
        )


def _load(chat_id: str, path: str, report: Report) -> Transcript | None:
    steps = _steps(path, report)
    toolbox = Toolbox(chat_id, are_values_encoded=Path(path).name == "transcript.jsonl")
    messages = [message for index in steps for message in _messages(index, steps, toolbox)]
    if not messages:
        return None
    responses = [step for step in steps.values() if step.type == _RESPONSE] or [wire.Step()]
    command_folders = (message.cwd for message in messages if message.tool_kind == "shell" and message.cwd)
    return Transcript(
        f"antigravity:{chat_id}",
        "antigravity",
        messages,
        workspace=next(command_folders, None),
        model=responses[-1].model or None,
        finished=messages[-1].role == "assistant" and not responses[-1].tool_calls,
    )


def _steps(path: str, report: Report) -> dict[int, wire.Step]:
    """The steps in order, by index. They are written as they end, which is not always that order."""
    steps = {}
    for record in read_lines(path, ANY_OBJECT, report):
        step = fit(record, wire.Step)
        if step.type and step.step_index is not None:
            steps[step.step_index] = step
        else:
            report.skip(UNKNOWN_TYPE)
    return dict(sorted(steps.items()))


def _messages(index: int, steps: Mapping[int, wire.Step], toolbox: Toolbox) -> list[Message]:
    step = steps[index]
    if step.type == _RESPONSE:
        results = [steps.get(index + 1 + position) for position in range(len(step.tool_calls))]
        said = list(_response(step, results, toolbox))
        note_tokens(said, Tokens(step.input_tokens, step.output_tokens, step.cache_read_tokens))
        return said
    if step.type == _PROMPT:
        return [message for message in _prompts(step) if message.text]
    if step.type in _NOTICES and step.content.strip():
        return [Message("notice", step.content.strip(), instant(step.created_at))]
    return []


def _prompts(step: wire.Step) -> Iterator[Message]:
    """The user's review of a plan, if they made one, and what they typed."""
    time = instant(step.created_at)
    review = step.content.partition("<USER_REQUEST>")[0].strip()
    if review.startswith(_REVIEW):
        comments = review.partition("\n")[2].replace(_APPROVAL, "").strip()
        yield prompt(comments or review, time, is_typed=bool(comments))
    typed = tagged_text.inside(step.content, "USER_REQUEST")
    if typed is None and not review.startswith(_REVIEW):
        typed = tagged_text.without(step.content, "ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE")
    if not typed and "image(s)" in (tagged_text.inside(step.content, "ADDITIONAL_METADATA") or ""):
        typed = IMAGE
    yield prompt(typed or "", time, is_typed=step.source == "USER_EXPLICIT")


def _response(step: wire.Step, results: list[wire.Step | None], toolbox: Toolbox) -> Iterator[Message]:
    time = instant(step.created_at)
    if step.thinking.strip():
        yield Message("thinking", step.thinking.strip(), time)
    if step.content.strip():
        yield Message("assistant", step.content.strip(), time)
    has_results = True
    for call, result in zip(step.tool_calls, results, strict=True):
        if result and result.type in (_PROMPT, _RESPONSE, *_NOTICES):
            has_results = False  # the other calls never ran, and what follows is not theirs
        yield from toolbox.messages(call, result if has_results else None, time)
