"""Parsing one of Cursor's agent transcripts, which is JSON Lines or plain text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.agent_text import prompt_in, reply_in
from cursor_chat_history.readers.formats.fitting import fit, fit_each
from cursor_chat_history.readers.formats.json_records import read_lines, read_whole
from cursor_chat_history.readers.formats.loose_json import Fields, text_of
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.transcripts.tool_calls import arguments_of
from cursor_chat_history.store import Message

_LINE = msgspec.json.Decoder(wire.TranscriptLine)
_SPEAKER = re.compile(r"^(user|assistant):[ \t]*\n", re.MULTILINE)
_SECTION = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_ARGUMENT = re.compile(
    r"^  (path|contents|old_string|new_string|replace_all|command|working_directory|description"
    r"|prompt|pattern|patch|input): ?",
    re.MULTILINE,
)


class ToolUse(NamedTuple):
    """A tool call whose paths cannot be resolved until the whole chat has told us its folder."""

    name: str
    arguments: Fields


class Chat(NamedTuple):
    steps: list[Message | ToolUse]
    finished: bool

    @property
    def tool_uses(self) -> list[ToolUse]:
        return [step for step in self.steps if isinstance(step, ToolUse)]


def read_chat(path: str, report: Report) -> Chat:
    if path.endswith(".txt"):
        return _read_plain_text(path)
    return _read_json_lines(path, report)


def _read_json_lines(path: str, report: Report) -> Chat:
    steps: list[Message | ToolUse | None] = []
    finished = False
    for line in read_lines(path, _LINE, report):
        content = fit(line.message, wire.AgentMessage).content
        finished = line.type == "turn_ended"
        if line.role == "user":
            steps.append(prompt_in(text_of(content)))
        elif line.role == "assistant":
            steps.append(reply_in(text_of(content)))
            for block in fit_each(content, wire.TranscriptBlock):
                if block.type == "tool_use":
                    steps.append(ToolUse(block.name, arguments_of(block.input)))
        elif not finished:
            report.skip(UNKNOWN_TYPE)
    return Chat([step for step in steps if step], finished)


def _read_plain_text(path: str) -> Chat:
    text = read_whole(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    steps: list[Message | ToolUse | None] = []
    _, turns = _split_at(_SPEAKER, text)
    for speaker, said in turns:
        if speaker == "user":
            steps.append(prompt_in(said))
        else:
            steps += _assistant_steps(said)
    return Chat([step for step in steps if step], finished=False)


def _assistant_steps(said: str) -> Iterator[Message | ToolUse | None]:
    opening, sections = _split_at(_SECTION, said)
    yield reply_in(opening)
    for kind, body in sections:
        if kind == "Tool call":
            heading, arguments = _split_at(_ARGUMENT, body)
            name = heading.strip().partition("\n")[0]
            yield ToolUse(name, {key: value.rstrip("\n") for key, value in arguments})
        else:
            # A thought is one line, and so is the head of a result. The reply goes on below.
            first_line, _, rest = body.partition("\n")
            if kind == "Thinking" and first_line:
                yield Message("thinking", first_line)
            yield reply_in(rest)


def _split_at(label: re.Pattern[str], text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first label, and each label with the text that follows it."""
    opening, *pieces = label.split(text)
    return opening, list(zip(pieces[::2], pieces[1::2], strict=True))
