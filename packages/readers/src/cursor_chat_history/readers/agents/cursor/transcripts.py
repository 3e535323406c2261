"""Reading Cursor's agent transcripts, in `~/.cursor/projects/<slug>/agent-transcripts/`.

A transcript is JSON Lines or plain text. It holds no tool results, so an edit that failed cannot be told from
one that succeeded. Linking still needs its lines to be in a commit.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta, timezone
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.messages import SUMMARY_OPENINGS, cursor_prompt
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import (
    UNKNOWN_TYPE,
    Report,
    SourceFile,
    UnreadableSourceError,
    absolute_path,
    children,
    fingerprint,
)
from cursor_chat_history.readers.formats.json_records import (
    Fields,
    fit,
    fit_each,
    read_lines,
    read_whole,
    text_at,
    text_of,
)
from cursor_chat_history.readers.formats.text import inside
from cursor_chat_history.readers.locations import CURSOR_TRANSCRIPTS
from cursor_chat_history.readers.messages import IMAGE, descendants, with_subagents
from cursor_chat_history.readers.tools import (
    Attempt,
    Call,
    EditTool,
    Tools,
    arguments_of,
    delegates,
    deletes,
    exchange,
    patches,
    plans,
    questions_in,
    reads,
    runs,
)
from cursor_chat_history.store import Message, Transcript

QUESTION_TOOL = "AskQuestion"

_LINE = msgspec.json.Decoder(wire.TranscriptLine)
_SPEAKER = re.compile(r"^(user|assistant):[ \t]*\n", re.MULTILINE)
_SECTION = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_ARGUMENT = re.compile(
    r"^  (path|contents|old_string|new_string|replace_all|command|working_directory|description"
    r"|prompt|pattern|patch|input): ?",
    re.MULTILINE,
)
_TIMESTAMP = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d+, \d{4}, \d+:\d\d)\s([AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)
_LIST_ITEM = re.compile(r"\s|[-*•] |\d+[.)] ")
_HEADING = re.compile(r"\*\*[^*]+\*\*")
_ADDED_BY_CURSOR = re.compile(r"\s*<[a-z_]+[ />]")


class _PromptHashes(NamedTuple):
    """The hashes by which a subagent is matched with the chat that gave it its task."""

    opening: int
    """The hash of the prompt that opened the chat, or 0."""
    delegated: frozenset[int]
    """The hashes of the prompts that it gave to subagents."""


class _ToolUse(NamedTuple):
    """A tool call whose paths cannot be resolved until the whole chat has shown its folder."""

    name: str
    arguments: Fields


class _ParsedChat(NamedTuple):
    """A parsed transcript, before its workspace is known."""

    steps: list[Message | _ToolUse]
    finished: bool

    @property
    def tool_uses(self) -> list[_ToolUse]:
        return [step for step in self.steps if isinstance(step, _ToolUse)]


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each chat that is no other's subagent."""
    chats = files_by_chat(files)
    paths = [_named_for_chat(file) for file in files]
    parents = {path.stem: path.parent.parent.name for path in paths if path.parent.name == "subagents"}
    parents = _parents_by_task(chats) | parents
    for chat_id, subagent_ids in descendants(chats, parents).items():
        if chat_id in parents and parents[chat_id] not in chats:
            continue  # a subagent whose parent has no transcript
        own = chats[chat_id]
        subagents = [chats[child] for child in subagent_ids]
        yield Job(chat_id, fingerprint([own, *subagents]), own.path, partial(_load, chat_id, own, subagents))


def files_by_chat(files: Iterable[SourceFile]) -> dict[str, SourceFile]:
    """Each chat's transcript. Of several, the largest in JSON Lines sorts last, and so wins."""
    ranked = sorted(files, key=lambda file: (file.path.endswith(".jsonl"), file.size))
    return {_named_for_chat(file).stem: file for file in ranked}


def read_messages(path: str, workspace: str | None, report: Report) -> list[Message]:
    """Read the messages of one transcript whose workspace is already known."""
    return _chat_messages(_parse_chat(path, report), workspace)


def _named_for_chat(file: SourceFile) -> Path:
    """Give the path whose stem is the chat's id: the file's, or its folder's for `<id>/transcript.jsonl`."""
    path = Path(file.path)
    return path.parent if path.stem == "transcript" else path


def _parents_by_task(chats: dict[str, SourceFile]) -> dict[str, str]:
    """Find the parents of subagents that the command-line agent filed as chats of their own.

    Only the wording of its task ties such a chat back. Of several that gave it, the nearest in time wins.
    """
    delegators = defaultdict(list)
    for chat_id, file in chats.items():
        for task in _prompt_hashes(file).delegated:
            delegators[_project_of(file), task].append(chat_id)
    parents = {}
    for chat_id, file in chats.items():
        candidates = delegators.get((_project_of(file), _prompt_hashes(file).opening))
        if candidates:
            parents[chat_id] = min(
                candidates, key=lambda other: abs(chats[other].modified_ns - file.modified_ns)
            )
    return parents


def _project_of(file: SourceFile) -> str:
    return file.path.rpartition(f"{os.sep}{CURSOR_TRANSCRIPTS}{os.sep}")[0]


@lru_cache(maxsize=50_000)
def _prompt_hashes(file: SourceFile) -> _PromptHashes:
    try:
        chat = _parse_chat(file.path, Report())
    except (OSError, UnreadableSourceError):
        return _PromptHashes(0, frozenset())  # loading it reports the cause
    prompts = (step.text for step in chat.steps if isinstance(step, Message) and step.role == "user")
    tasks = (text_at(use.arguments, "prompt").strip() for use in chat.tool_uses if use.name == "Task")
    return _PromptHashes(next(map(hash, prompts), 0), frozenset(map(hash, tasks)))


def _load(chat_id: str, own: SourceFile, subagents: list[SourceFile], report: Report) -> Transcript | None:
    chat = _parse_chat(own.path, report)
    workspace = _folder_of_slug(os.path.basename(_project_of(own)), _mentioned_paths(chat))
    threads = {_named_for_chat(file).stem: read_messages(file.path, workspace, report) for file in subagents}
    messages = with_subagents(_chat_messages(chat, workspace), threads)
    if not messages:
        return None
    stem = Path(own.path).stem
    return Transcript(
        chat_id,
        "cursor",
        messages,
        former_id=stem if stem != chat_id else None,
        workspace=workspace,
        updated_at=own.modified_at,
        finished=chat.finished,
    )


def _chat_messages(chat: _ParsedChat, workspace: str | None) -> list[Message]:
    messages: list[Message] = []
    last_prompt = None
    for step in chat.steps:
        if isinstance(step, _ToolUse):
            messages += _tool_messages(step, workspace)
            continue
        if step.time and step == last_prompt:
            continue  # compaction writes the prompt again
        messages.append(step)
        if step.role in ("user", "notice") and step.time:
            last_prompt = step
    return messages


def _tool_messages(use: _ToolUse, workspace: str | None) -> Iterable[Message]:
    if use.name == QUESTION_TOOL:
        return exchange(use.name, questions_in(use.arguments))
    return [Call.of(TOOLS, use.name, use.arguments, workspace, None).finish()]


# Parsing one file.


def _parse_chat(path: str, report: Report) -> _ParsedChat:
    if path.endswith(".txt"):
        return _parse_plain_text(path)
    return _parse_json_lines(path, report)


def _parse_json_lines(path: str, report: Report) -> _ParsedChat:
    steps: list[Message | _ToolUse | None] = []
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
                    steps.append(_ToolUse(block.name, arguments_of(block.input)))
        elif not finished:
            report.skip(UNKNOWN_TYPE)
    return _ParsedChat([step for step in steps if step], finished)


def _parse_plain_text(path: str) -> _ParsedChat:
    text = read_whole(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    steps: list[Message | _ToolUse | None] = []
    _, turns = _split_at(_SPEAKER, text)
    for speaker, said in turns:
        if speaker == "user":
            steps.append(prompt_in(said))
        else:
            steps += _assistant_steps(said)
    return _ParsedChat([step for step in steps if step], finished=False)


def _assistant_steps(said: str) -> Iterator[Message | _ToolUse | None]:
    opening, sections = _split_at(_SECTION, said)
    yield reply_in(opening)
    for kind, body in sections:
        if kind == "Tool call":
            heading, arguments = _split_at(_ARGUMENT, body)
            name = heading.strip().partition("\n")[0]
            yield _ToolUse(name, {key: value.rstrip("\n") for key, value in arguments})
        elif kind == "Thinking":
            yield from _thought_and_reply(body.split("\n"))
        else:
            yield reply_in(body.partition("\n")[2])  # below the head of a result


def _thought_and_reply(lines: list[str]) -> Iterator[Message | None]:
    """Give a thought and the reply below it.

    The thought's first line is a message of its own, since stores already hold it as one.
    """
    end = _start_of_reply(lines)
    if lines[0]:
        yield Message("thinking", lines[0])
    rest = "\n".join(lines[1:end]).strip()
    reply = reply_in("\n".join(lines[end:]))
    if rest:
        yield Message("thinking", rest)
    if rest and reply:
        reply.former_text = "\n".join(lines[1:]).strip()
    yield reply


def _start_of_reply(lines: list[str]) -> int:
    """Find the line after a thought. Nothing marks it but a single line break, outside any list or code."""
    is_in_code = False
    for index, (above, line) in enumerate(pairwise(lines), start=1):
        if above.lstrip().startswith("```"):
            is_in_code = not is_in_code
        if is_in_code or not above.strip() or not line.strip():
            continue
        is_introduced = above.rstrip().endswith(":") or _HEADING.fullmatch(above)
        continues_list = _LIST_ITEM.match(above) and _LIST_ITEM.match(line)
        if not (is_introduced or continues_list):
            return index
    return len(lines)


def _split_at(label: re.Pattern[str], text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first label, and each label with the text that follows it."""
    opening, *pieces = label.split(text)
    return opening, list(zip(pieces[::2], pieces[1::2], strict=True))


# What the command-line agent shares with transcripts: tool names, and the wrapping of a prompt.


def _writes_or_replaces(arguments: Fields, cwd: str | None) -> Attempt:
    """Describe a call of an editing tool whose arguments differ from model to model."""
    whole = "contents" if "contents" in arguments else "content"
    return EditTool(whole=whole)(arguments, cwd)


TOOLS: Tools = {
    "Write": EditTool(whole="contents"),
    "WriteFile": _writes_or_replaces,
    "EditFile": _writes_or_replaces,
    "StrReplace": EditTool(),
    "MultiStrReplace": EditTool(),
    "EditNotebook": EditTool(old="", new=""),
    "ApplyPatch": patches,
    "Delete": deletes,
    "DeleteFile": deletes,
    "Read": reads,
    "ReadFile": reads,
    "Shell": runs,
    "Task": delegates,
    "CreatePlan": plans,
}


def prompt_in(text: str, *, has_image: bool = False) -> Message | None:
    """Give what the user typed, without what Cursor wrapped around it, or a notice if Cursor wrote it all."""
    typed = inside(text, "user_query")
    if typed is None and not _ADDED_BY_CURSOR.match(text):
        typed = text.strip()
    if not typed and (has_image or "<image_files>" in text):
        typed = IMAGE
    if not typed:
        return None
    # A summary may quote a prompt, tags and all.
    return cursor_prompt(typed, _time_in(text), is_typed=not text.lstrip().startswith(SUMMARY_OPENINGS))


def reply_in(text: str) -> Message | None:
    """What the agent said, if anything."""
    text = text.replace("[REDACTED]", "").strip()  # Cursor's own mark for thinking that it left out
    return Message("assistant", text) if text else None


def _time_in(text: str) -> datetime | None:
    found = _TIMESTAMP.search(text)
    if not found:
        return None
    month, day_and_time, am_or_pm, sign, hours, minutes = found.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    if sign == "-":
        offset = -offset
    try:
        written = f"{month} {day_and_time} {am_or_pm}"
        return datetime.strptime(written, "%b %d, %Y, %I:%M %p").replace(tzinfo=timezone(offset))
    except ValueError:
        return None


# Finding the workspace.


def _mentioned_paths(chat: _ParsedChat) -> Iterator[str]:
    for use in chat.tool_uses:
        for key in ("path", "working_directory"):
            path = absolute_path(text_at(use.arguments, key))
            if path:
                yield path


def _folder_of_slug(slug: str, mentioned: Iterable[str]) -> str | None:
    """Find the slug's folder: above a path that the chat mentions, or else the only one on this disk.

    A slug is the project's path with hyphens for `/`, `.` and `_`. That cannot be reversed (`my-dev-kit` or
    `my/dev/kit`?), so real paths are turned into slugs and compared.
    """
    wanted = _slug(slug)
    for path in mentioned:
        for folder in (path, *map(str, PurePosixPath(path).parents)):
            if _slug(folder) == wanted:
                return folder
    if os.name == "nt" and wanted:
        drive = wanted[0]
        found = _folders_on_disk(f"{drive}:/", wanted[2:])
    else:
        found = _folders_on_disk("/", wanted)
    return absolute_path(found[0]) if len(found) == 1 else None


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _folders_on_disk(folder: str, rest: str) -> list[str]:
    """The folders below `folder` whose path from there has the slug `rest`."""
    if not rest:
        return [folder]
    found = []
    for child in children(folder, Report()):
        name = _slug(child.name)
        if name and f"{rest}-".startswith(f"{name}-") and child.is_dir():
            found += _folders_on_disk(child.path, rest[len(name) + 1 :])
    return found
