"""Codex's files: `~/.codex/sessions/**/rollout-*.jsonl`, perhaps archived, perhaps compressed."""

import io
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import msgspec
import zstandard

from cursor_chat_history.readers.agents.codex.thread import Line, Thread
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, existing, fingerprint, walk
from cursor_chat_history.readers.formats.json_records import parse_lines, read_lines
from cursor_chat_history.readers.formats.loose_json import ANY_JSON, text_at
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.transcripts.subagents import descendants, with_subagents
from cursor_chat_history.store import Transcript

_TITLES = "session_index.jsonl"
_UUID_LENGTH = 36
_LINE = msgspec.json.Decoder(Line)


class _Origin(NamedTuple):
    thread_id: str
    parent: str
    forked_from: str


def _lines(file: SourceFile, report: Report) -> Iterator[Line]:
    if not file.path.endswith(".zst"):
        yield from read_lines(file.path, _LINE, report)
        return
    try:
        with open(file.path, "rb") as packed:
            stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            yield from parse_lines(io.BufferedReader(stream), _LINE, report)
    except zstandard.ZstdError as error:
        raise UnreadableSourceError(str(error)) from error


@lru_cache(maxsize=50_000)
def _origin(file: SourceFile) -> _Origin:
    try:
        meta = next((x.payload for x in islice(_lines(file, Report()), 5) if x.type == "session_meta"), {})
    except (OSError, UnreadableSourceError):
        meta = {}  # loading it reports the cause
    named = os.path.basename(file.path).partition(".jsonl")[0][-_UUID_LENGTH:]
    parent = text_at(meta, "source", "subagent", "thread_spawn", "parent_thread_id") or text_at(
        meta, "parent_thread_id"
    )
    return _Origin(text_at(meta, "id") or named, parent, text_at(meta, "forked_from_id"))


def _is_older(turn_id: str, thread_id: str) -> bool:
    """Ids of version 7 begin with their time, so a turn that predates its thread is the parent's."""
    return turn_id[14:15] == thread_id[14:15] == "7" and turn_id[:13] < thread_id[:13]


def _thread(thread_id: str, threads: dict[str, list[SourceFile]], report: Report) -> Transcript:
    source = _origin(threads[thread_id][0]).forked_from
    theirs = {
        text_at(x.payload, "turn_id") for file in threads.get(source, []) for x in _lines(file, Report())
    }
    thread = Thread(
        thread_id, lambda turn: bool(source) and (turn in theirs or _is_older(turn, thread_id)), report
    )
    for file in threads[thread_id]:
        for line in _lines(file, report):
            thread.add(line)
    return thread.transcript()


def _load(
    thread_id: str, subagents: list[str], threads: dict[str, list[SourceFile]], title: str, report: Report
) -> Transcript | None:
    transcript = _thread(thread_id, threads, report)
    children = {child: _thread(child, threads, report).messages for child in subagents}
    if _origin(threads[thread_id][0]).parent:  # a subagent whose parent is gone has no prompts of its own
        children[thread_id], transcript.messages = transcript.messages, []
    transcript.messages = with_subagents(transcript.messages, children)
    transcript.title = title or transcript.title
    return transcript if transcript.messages else None


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    titles: dict[str, str] = {}
    rollouts: dict[str, SourceFile] = {}
    for file in sorted(files, key=lambda file: (file.path.endswith(".jsonl"), file.size)):
        if file.path.endswith(_TITLES):
            titles = {
                text_at(r, "id"): text_at(r, "thread_name") for r in read_lines(file.path, ANY_JSON, report)
            }
        else:
            rollouts[os.path.basename(file.path).removesuffix(".zst")] = file
    threads = defaultdict(list)
    for _, file in sorted(rollouts.items()):
        threads[_origin(file).thread_id].append(file)
    parents = {thread_id: _origin(parts[0]).parent for thread_id, parts in threads.items()}
    for thread_id, subagents in descendants(threads, parents).items():
        title, parts = (
            titles.get(thread_id, ""),
            [f for member in (thread_id, *subagents) for f in threads[member]],
        )
        load = partial(_load, thread_id, subagents, threads, title)
        yield Job(
            f"codex:{thread_id}", f"{fingerprint(parts)} {crc32(ascii(title).encode())}", parts[0].path, load
        )


def _places() -> list[Path]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return [home / "sessions", home / "archived_sessions"]


def _files(report: Report) -> Iterator[SourceFile]:
    for place in (places := _places()):
        yield from walk(place, (".jsonl", ".jsonl.zst"), 3, report)
    yield from existing([places[0].with_name(_TITLES)], report)


READER = Reader("codex", "Codex", 2, _places, _files, _jobs, "codex", marks_undone=True)
