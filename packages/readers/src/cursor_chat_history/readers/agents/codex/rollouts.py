"""Reading one rollout file, plain or compressed."""

import io
import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import msgspec
import zstandard

from cursor_chat_history.readers.agents.codex import wire
from cursor_chat_history.readers.formats.files import SourceFile
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.json_records import parse_lines, read_lines
from cursor_chat_history.readers.formats.loose_json import Fields, at
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError

_UUID_LENGTH = 36
_LINES_SEARCHED_FOR_META = 5
_LINE = msgspec.json.Decoder(wire.Line)


class Origin(NamedTuple):
    """Which thread a file belongs to, and the ids of the threads that it came from, if any."""

    thread_id: str
    parent: str
    forked_from: str
    first_own_ordinal: int
    is_started_by_codex: bool
    """It is a subagent, a review or a check of permissions, so no person wrote its prompts."""


def read_rollout(file: SourceFile, report: Report) -> Iterator[wire.Line]:
    """Each line of a rollout."""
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
def origin_of(file: SourceFile) -> Origin:
    """Read a rollout's origin from its first lines. Failing that, its name ends with its thread's id."""
    payload = _session_meta(file)
    meta = fit(payload, wire.SessionMeta)
    id_in_name = os.path.basename(file.path).partition(".jsonl")[0][-_UUID_LENGTH:]
    parent = meta.source.subagent.thread_spawn.parent_thread_id or meta.parent_thread_id
    return Origin(
        thread_id=meta.id or id_in_name,
        parent=parent,
        forked_from=meta.forked_from_id,
        first_own_ordinal=meta.subagent_history_start_ordinal,
        is_started_by_codex=bool(at(payload, "source", "subagent")),
    )


def _session_meta(file: SourceFile) -> Fields:
    try:
        for line in islice(read_rollout(file, Report()), _LINES_SEARCHED_FOR_META):
            if line.type == "session_meta":
                return line.payload
    except (OSError, UnreadableSourceError):
        pass  # its job will report the cause
    return {}
