"""Cursor's agent transcripts: `~/.cursor/projects/<slug>/agent-transcripts/`, as JSON Lines or plain text.

They hold no tool results, so an edit that failed cannot be told from one that succeeded. Linking still
needs its lines to be in a commit.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from cursor_chat_history.readers.agents.cursor import places
from cursor_chat_history.readers.agents.cursor.agent_text import TOOLS, prompt_in, reply_in
from cursor_chat_history.readers.agents.cursor.slugs import folder_named
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, children, fingerprint, walk
from cursor_chat_history.readers.formats.json_records import read_lines, read_whole
from cursor_chat_history.readers.formats.loose_json import Fields, at, list_at, text_at, text_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report, UnreadableSourceError
from cursor_chat_history.readers.transcripts.subagents import descendants, with_subagents
from cursor_chat_history.readers.transcripts.tool_calls import Call, arguments_of
from cursor_chat_history.store import Message, Transcript

_FOLDER = "agent-transcripts"
_SPEAKER = re.compile(r"^(user|assistant):[ \t]*\n", re.MULTILINE)
_SECTION = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_ARGUMENT = re.compile(
    r"^  (path|contents|old_string|new_string|replace_all|command|working_directory|description"
    r"|prompt|pattern|patch|input): ?",
    re.MULTILINE,
)


class _Line(msgspec.Struct):
    role: str = ""
    type: str = ""
    message: object = None


class _Use(NamedTuple):
    """A tool call whose paths cannot be resolved until the whole chat has told us its folder."""

    name: str
    arguments: Fields


class _Chat(NamedTuple):
    steps: list[Message | _Use]
    finished: bool


_LINE = msgspec.json.Decoder(_Line)


def _read_json_lines(path: str, report: Report) -> _Chat:
    steps: list[Message | _Use | None] = []
    finished = False
    for line in read_lines(path, _LINE, report):
        content, finished = at(line.message, "content"), line.type == "turn_ended"
        if line.role == "user":
            steps.append(prompt_in(text_of(content)))
        elif line.role == "assistant":
            steps.append(reply_in(text_of(content)))
            uses = (block for block in list_at(content) if at(block, "type") == "tool_use")
            steps += (_Use(text_at(use, "name"), arguments_of(at(use, "input"))) for use in uses)
        elif not finished:
            report.skip(UNKNOWN_TYPE)
    return _Chat([step for step in steps if step], finished)


def _read_plain_text(path: str) -> _Chat:
    steps: list[Message | _Use | None] = []
    turns = _SPEAKER.split(read_whole(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))
    for speaker, said in zip(turns[1::2], turns[2::2], strict=True):
        if speaker == "user":
            steps.append(prompt_in(said))
            continue
        opening, *sections = _SECTION.split(said)
        steps.append(reply_in(opening))
        for kind, body in zip(sections[::2], sections[1::2], strict=True):
            if kind == "Tool call":
                name, *pairs = _ARGUMENT.split(body)
                values = (value.rstrip("\n") for value in pairs[1::2])
                steps.append(
                    _Use(name.strip().partition("\n")[0], dict(zip(pairs[::2], values, strict=True)))
                )
            else:  # a thought is one line, and so is the head of a result; the reply goes on below
                head, _, rest = body.partition("\n")
                steps += [Message("thinking", head) if kind == "Thinking" and head else None, reply_in(rest)]
    return _Chat([step for step in steps if step], False)


def _read(path: str, report: Report) -> _Chat:
    return _read_plain_text(path) if path.endswith(".txt") else _read_json_lines(path, report)


def _messages(chat: _Chat, workspace: str | None) -> list[Message]:
    messages, last_prompt = [], None
    for step in chat.steps:
        if isinstance(step, _Use):
            messages.append(Call.of(TOOLS, step.name, step.arguments, workspace, None).finish())
        elif not (step.time and step == last_prompt):  # compaction writes the prompt again
            messages.append(step)
            last_prompt = step if step.role == "user" else last_prompt
    return messages


def _load(chat_id: str, own: SourceFile, subagents: list[SourceFile], report: Report) -> Transcript | None:
    chat = _read(own.path, report)
    named = (
        text_at(s.arguments, key)
        for s in chat.steps
        if isinstance(s, _Use)
        for key in ("path", "working_directory")
    )
    slug = os.path.basename(own.path.rpartition(f"{os.sep}{_FOLDER}{os.sep}")[0])
    workspace = folder_named(slug, filter(None, map(absolute_path, named)))
    threads = {Path(file.path).stem: _messages(_read(file.path, report), workspace) for file in subagents}
    if not (messages := with_subagents(_messages(chat, workspace), threads)):
        return None
    return Transcript(
        chat_id, "cursor", messages, workspace=workspace, updated_at=own.modified_at, finished=chat.finished
    )


@lru_cache(maxsize=50_000)
def _instructions(file: SourceFile) -> tuple[int | None, frozenset[int]]:
    """Hashes of the prompt that opened a chat, and of those that it gave to subagents."""
    try:
        steps = _read(file.path, Report()).steps
    except (OSError, UnreadableSourceError):
        return None, frozenset()  # loading it reports the cause
    opening = next((hash(s.text) for s in steps if isinstance(s, Message) and s.role == "user"), None)
    tasks = (
        text_at(s.arguments, "prompt").strip() for s in steps if isinstance(s, _Use) and s.name == "Task"
    )
    return opening, frozenset(map(hash, tasks))


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    chats: dict[str, SourceFile] = {}
    parents: dict[str, str] = {}
    for file in sorted(files, key=lambda file: (file.path.endswith(".jsonl"), file.size)):
        path = Path(file.path)
        chats[path.stem] = file
        if path.parent.name == "subagents":
            parents[path.stem] = path.parent.parent.name
    # The command-line agent files a subagent as a chat of its own. Only the wording of its task ties it back.
    given_by = defaultdict(list)
    for chat_id, file in chats.items():
        for task in _instructions(file)[1]:
            given_by[file.path.rpartition(_FOLDER)[0], task].append(chat_id)
    for chat_id, file in chats.items():
        if givers := given_by.get((file.path.rpartition(_FOLDER)[0], _instructions(file)[0] or 0)):
            parents.setdefault(
                chat_id, min(givers, key=lambda giver: abs(chats[giver].modified_ns - file.modified_ns))
            )
    for chat_id, subagent_ids in descendants(chats, parents).items():
        own, subagents = chats[chat_id], [chats[child] for child in subagent_ids]
        if chat_id not in parents or parents[chat_id] in chats:
            yield Job(
                chat_id, fingerprint([own, *subagents]), own.path, partial(_load, chat_id, own, subagents)
            )


def _files(report: Report) -> Iterator[SourceFile]:
    for project in children(places.home_folder() / "projects", report):
        yield from walk(os.path.join(project.path, _FOLDER), (".jsonl", ".txt"), 2, report)


READER = Reader(
    "cursor-transcripts",
    "Cursor transcripts",
    1,
    lambda: [places.home_folder() / "projects"],
    _files,
    _jobs,
    "cursor",
    richness=1,
)
