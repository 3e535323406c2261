"""Rollouts gathered into threads, and threads into conversations with their subagents."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple
from zlib import crc32

from cursor_chat_history.readers.agents.codex import wire
from cursor_chat_history.readers.agents.codex.rollouts import Origin, origin_of, read_rollout
from cursor_chat_history.readers.agents.codex.thread import Thread
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.json_records import read_lines
from cursor_chat_history.readers.formats.loose_json import ANY_JSON
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.transcripts.subagents import descendants, with_subagents
from cursor_chat_history.store import Transcript


class _ThreadFiles(NamedTuple):
    origin: Origin
    files: list[SourceFile]
    original_files: list[SourceFile]
    """For a fork, the files of the thread that it was forked from."""


def jobs(rollouts: Sequence[SourceFile], indexes: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """A job for each thread that is no other's subagent. `indexes` are the files that hold titles."""
    titles = _titles(indexes, report)
    threads = _threads(rollouts)
    parents = {thread_id: thread.origin.parent for thread_id, thread in threads.items()}
    for thread_id, subagent_ids in descendants(threads, parents).items():
        own = threads[thread_id]
        subagents = [threads[subagent_id] for subagent_id in subagent_ids]
        files = [file for thread in (own, *subagents) for file in thread.files]
        title = titles.get(thread_id, "")
        yield Job(
            conversation_id=f"codex:{thread_id}",
            fingerprint=f"{fingerprint(files)} {crc32(ascii(title).encode())}",
            location=own.files[0].path,
            load=partial(_load, own, subagents, title),
        )


def _titles(indexes: Sequence[SourceFile], report: Report) -> dict[str, str]:
    titles = {}
    for index in indexes:
        for line in read_lines(index.path, ANY_JSON, report):
            entry = fit(line, wire.IndexEntry)
            titles[entry.id] = entry.thread_name
    return titles


def _threads(rollouts: Sequence[SourceFile]) -> dict[str, _ThreadFiles]:
    # Of two copies of a rollout the later in this order is kept: a plain one, and then the larger.
    ranked = sorted(rollouts, key=lambda file: (file.path.endswith(".jsonl"), file.size))
    by_name = {os.path.basename(file.path).removesuffix(".zst"): file for file in ranked}
    by_thread = defaultdict(list)
    for _, file in sorted(by_name.items()):
        by_thread[origin_of(file).thread_id].append(file)
    threads = {}
    for thread_id, files in by_thread.items():
        origin = origin_of(files[0])
        threads[thread_id] = _ThreadFiles(origin, files, by_thread.get(origin.forked_from, []))
    return threads


def _load(own: _ThreadFiles, subagents: list[_ThreadFiles], title: str, report: Report) -> Transcript | None:
    transcript = _read_thread(own, report)
    delegated = {thread.origin.thread_id: _read_thread(thread, report).messages for thread in subagents}
    if own.origin.parent:  # a subagent whose parent is gone has no prompts of its own
        delegated[own.origin.thread_id] = transcript.messages
        transcript.messages = []
    transcript.messages = with_subagents(transcript.messages, delegated)
    transcript.title = title or transcript.title
    if not transcript.messages:
        return None
    if own.original_files:
        _note_original(transcript, own.original_files)
    return transcript


def _note_original(fork: Transcript, files: list[SourceFile]) -> None:
    """A fork's model has seen what its original had by then, and the project that it was opened in."""
    original = _read_thread(_ThreadFiles(origin_of(files[0]), files, []), Report())
    first = fork.messages[0]
    fork.inherited = [
        message
        for message in original.messages
        if not (message.time and first.time and message.time > first.time)
    ]
    if original.workspace and original.workspace != fork.workspace:
        first.named_paths = [original.workspace]


def _read_thread(source: _ThreadFiles, report: Report) -> Transcript:
    original = (line for file in source.original_files for line in read_rollout(file, Report()))
    thread = Thread(source.origin, original, report)
    for file in source.files:
        for line in read_rollout(file, report):
            thread.add(line)
    return thread.finish()
