"""Reading Cursor's agent transcripts, in `~/.cursor/projects/<slug>/agent-transcripts/`.

They hold no tool results, so an edit that failed cannot be told from one that succeeded. Linking still
needs its lines to be in a commit.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.readers.agents.cursor.agent_text import QUESTION_TOOL, TOOLS
from cursor_chat_history.readers.agents.cursor.places import TRANSCRIPTS
from cursor_chat_history.readers.agents.cursor.slugs import folder_named
from cursor_chat_history.readers.agents.cursor.transcript_files import Chat, ToolUse, read_chat
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.loose_json import text_at
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.transcripts.questions import exchange, questions_in
from cursor_chat_history.readers.transcripts.subagents import descendants, with_subagents
from cursor_chat_history.readers.transcripts.tool_calls import Call
from cursor_chat_history.store import Message, Transcript


class _PromptHashes(NamedTuple):
    opening: int
    """Of the prompt that opened the chat, or 0."""
    delegated: frozenset[int]
    """Of those that it gave to subagents."""


def files_by_chat(files: Iterable[SourceFile]) -> dict[str, SourceFile]:
    """Each chat's transcript. Of several, the largest in JSON Lines sorts last, and so wins."""
    ranked = sorted(files, key=lambda file: (file.path.endswith(".jsonl"), file.size))
    return {Path(file.path).stem: file for file in ranked}


def jobs(files: Sequence[SourceFile]) -> Iterator[Job]:
    chats = files_by_chat(files)
    paths = [Path(file.path) for file in files]
    parents = {path.stem: path.parent.parent.name for path in paths if path.parent.name == "subagents"}
    parents = _parents_by_task(chats) | parents
    for chat_id, subagent_ids in descendants(chats, parents).items():
        if chat_id in parents and parents[chat_id] not in chats:
            continue  # a subagent whose parent has no transcript
        own = chats[chat_id]
        subagents = [chats[child] for child in subagent_ids]
        yield Job(chat_id, fingerprint([own, *subagents]), own.path, partial(_load, chat_id, own, subagents))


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
    return file.path.rpartition(f"{os.sep}{TRANSCRIPTS}{os.sep}")[0]


@lru_cache(maxsize=50_000)
def _prompt_hashes(file: SourceFile) -> _PromptHashes:
    try:
        chat = read_chat(file.path, Report())
    except (OSError, UnreadableSourceError):
        return _PromptHashes(0, frozenset())  # loading it reports the cause
    prompts = (step.text for step in chat.steps if isinstance(step, Message) and step.role == "user")
    tasks = (text_at(use.arguments, "prompt").strip() for use in chat.tool_uses if use.name == "Task")
    return _PromptHashes(next(map(hash, prompts), 0), frozenset(map(hash, tasks)))


def _load(chat_id: str, own: SourceFile, subagents: list[SourceFile], report: Report) -> Transcript | None:
    chat = read_chat(own.path, report)
    workspace = folder_named(os.path.basename(_project_of(own)), _mentioned_paths(chat))
    threads = {
        Path(file.path).stem: messages_of(read_chat(file.path, report), workspace) for file in subagents
    }
    messages = with_subagents(messages_of(chat, workspace), threads)
    if not messages:
        return None
    return Transcript(
        chat_id, "cursor", messages, workspace=workspace, updated_at=own.modified_at, finished=chat.finished
    )


def _mentioned_paths(chat: Chat) -> Iterator[str]:
    for use in chat.tool_uses:
        for key in ("path", "working_directory"):
            path = absolute_path(text_at(use.arguments, key))
            if path:
                yield path


def messages_of(chat: Chat, workspace: str | None) -> list[Message]:
    messages: list[Message] = []
    last_prompt = None
    for step in chat.steps:
        if isinstance(step, ToolUse):
            messages += _tool_messages(step, workspace)
            continue
        if step.time and step == last_prompt:
            continue  # compaction writes the prompt again
        messages.append(step)
        if step.role in ("user", "notice") and step.time:
            last_prompt = step
    return messages


def _tool_messages(use: ToolUse, workspace: str | None) -> Iterable[Message]:
    if use.name == QUESTION_TOOL:
        return exchange(use.name, questions_in(use.arguments))
    return [Call.of(TOOLS, use.name, use.arguments, workspace, None).finish()]
