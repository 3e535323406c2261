"""Grouping Codex's rollout files into threads, and reading a thread with its subagents as one conversation.

A thread's events are in one of two dialects, an older and a newer, and both are read.
"""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple
from zlib import crc32

import msgspec
import zstandard

from cursor_chat_history.readers.agents.codex import wire
from cursor_chat_history.readers.agents.codex.calls import CallTracker
from cursor_chat_history.readers.agents.codex.messages import (
    ThreadEntries,
    ThreadEntry,
    TokenTotals,
    compaction_summary,
    inter_agent_notice,
    speech_message,
)
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import (
    UNKNOWN_TYPE,
    Report,
    SourceFile,
    UnreadableSourceError,
    absolute_path,
    fingerprint,
)
from cursor_chat_history.readers.formats.json_records import (
    ANY_JSON,
    Fields,
    at,
    fields_at,
    fit,
    instant,
    parse_lines,
    read_lines,
    text_at,
    text_of,
)
from cursor_chat_history.readers.locations import CODEX_TITLES
from cursor_chat_history.readers.messages import descendants, with_subagents
from cursor_chat_history.store import Message, Role, Transcript

_UUID_LENGTH = 36
_LINES_SEARCHED_FOR_META = 5
_LINE = msgspec.json.Decoder(wire.Line)

_EVENT_SPEAKERS: dict[str, Role] = {
    "user_message": "user",
    "agent_message": "assistant",
    "agent_reasoning": "thinking",
    "UserMessage": "user",
    "AgentMessage": "assistant",
    "Reasoning": "thinking",
}
_ITEM_SPEAKERS: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_CALL_ITEMS = ("function_call", "custom_tool_call", "local_shell_call")
_RESULT_ITEMS = ("function_call_output", "custom_tool_call_output")
_BOOKKEEPING = (
    "world_state",
    "inter_agent_communication_metadata",
    "reasoning",
    "token_usage_record",
    "timing_record",
    "realtime_item",
    "retained_context",
    "security_risk_score",
)

_IMPORTED_TURN = "external-import-turn-"
_HISTORY_LINES = ("event_msg", "response_item", "compacted")


class _Lineage(NamedTuple):
    """Which thread a file belongs to, and the ids of the threads that it came from, if any."""

    thread_id: str
    parent: str
    forked_from: str
    first_own_ordinal: int
    is_started_by_codex: bool
    """Whether it is a subagent, a review or a check of permissions, whose prompts no person wrote."""


class _ThreadFiles(NamedTuple):
    """A thread, and the rollouts that it is read from."""

    lineage: _Lineage
    files: list[SourceFile]
    original_files: list[SourceFile]
    """For a fork, the files of the thread that it was forked from."""


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each thread that is no other's subagent."""
    indexes = [file for file in files if file.path.endswith(CODEX_TITLES)]
    rollouts = [file for file in files if not file.path.endswith(CODEX_TITLES)]
    titles = _read_titles(indexes, report)
    threads = _group_by_thread(rollouts)
    parents = {thread_id: thread.lineage.parent for thread_id, thread in threads.items()}
    for thread_id, subagent_ids in descendants(threads, parents).items():
        own = threads[thread_id]
        subagents = [threads[subagent_id] for subagent_id in subagent_ids]
        family = [file for thread in (own, *subagents) for file in thread.files]
        title = titles.get(thread_id, "")
        yield Job(
            conversation_id=f"codex:{thread_id}",
            fingerprint=f"{fingerprint(family)} {crc32(ascii(title).encode())}",
            location=own.files[0].path,
            load=partial(_load, own, subagents, title),
        )


def _read_titles(indexes: Sequence[SourceFile], report: Report) -> dict[str, str]:
    titles = {}
    for index in indexes:
        for line in read_lines(index.path, ANY_JSON, report):
            entry = fit(line, wire.IndexEntry)
            titles[entry.id] = entry.thread_name
    return titles


def _group_by_thread(rollouts: Sequence[SourceFile]) -> dict[str, _ThreadFiles]:
    # Of two copies of a rollout the later in this order is kept: a plain one, and then the larger.
    ranked = sorted(rollouts, key=lambda file: (file.path.endswith(".jsonl"), file.size))
    by_name = {os.path.basename(file.path).removesuffix(".zst"): file for file in ranked}
    by_thread = defaultdict(list)
    for _, file in sorted(by_name.items()):
        by_thread[_lineage_of(file).thread_id].append(file)
    threads = {}
    for thread_id, files in by_thread.items():
        lineage = _lineage_of(files[0])
        threads[thread_id] = _ThreadFiles(lineage, files, by_thread.get(lineage.forked_from, []))
    return threads


def _load(own: _ThreadFiles, subagents: list[_ThreadFiles], title: str, report: Report) -> Transcript | None:
    transcript = _read_thread(own, report)
    delegated = {thread.lineage.thread_id: _read_thread(thread, report).messages for thread in subagents}
    if own.lineage.parent:  # a subagent whose parent is gone has no prompts of its own
        delegated[own.lineage.thread_id] = transcript.messages
        transcript.messages = []
    transcript.messages = with_subagents(transcript.messages, delegated)
    transcript.title = title or transcript.title
    if not transcript.messages:
        return None
    if own.original_files:
        _note_original(transcript, own.original_files)
    return transcript


def _note_original(fork: Transcript, files: list[SourceFile]) -> None:
    """Give a fork what its model has seen of the original: the messages by then, and their project."""
    original = _read_thread(_ThreadFiles(_lineage_of(files[0]), files, []), Report())
    first = fork.messages[0]
    fork.inherited = [
        message
        for message in original.messages
        if not (message.time and first.time and message.time > first.time)
    ]
    if original.workspace and original.workspace != fork.workspace:
        first.named_paths = [original.workspace]


def _read_thread(source: _ThreadFiles, report: Report) -> Transcript:
    original = (line for file in source.original_files for line in _read_rollout(file, Report()))
    thread = _ThreadBuilder(source.lineage, original, report)
    for file in source.files:
        for line in _read_rollout(file, report):
            thread.add(line)
    return thread.finish()


def _read_rollout(file: SourceFile, report: Report) -> Iterator[wire.Line]:
    """Read each line of a rollout, plain or compressed."""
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
def _lineage_of(file: SourceFile) -> _Lineage:
    """Read a rollout's lineage from its first lines. Failing that, its name ends with its thread's id."""
    payload = _session_meta(file)
    meta = fit(payload, wire.SessionMeta)
    id_in_name = os.path.basename(file.path).partition(".jsonl")[0][-_UUID_LENGTH:]
    parent = meta.source.subagent.thread_spawn.parent_thread_id or meta.parent_thread_id
    return _Lineage(
        thread_id=meta.id or id_in_name,
        parent=parent,
        forked_from=meta.forked_from_id,
        first_own_ordinal=meta.subagent_history_start_ordinal,
        is_started_by_codex=bool(at(payload, "source", "subagent")),
    )


def _session_meta(file: SourceFile) -> Fields:
    try:
        for line in islice(_read_rollout(file, Report()), _LINES_SEARCHED_FOR_META):
            if line.type == "session_meta":
                return line.payload
    except (OSError, UnreadableSourceError):
        pass  # its job will report the cause
    return {}


class _ThreadBuilder:
    """Builds one thread's transcript from its lines, taken in order.

    For a fork, `original` has the lines of the thread that it came from.
    """

    def __init__(self, lineage: _Lineage, original: Iterable[wire.Line], report: Report) -> None:
        self._lineage = lineage
        self._copy_detector = _CopyDetector(lineage, original)
        self._report = report
        self._transcript = Transcript(f"codex:{lineage.thread_id}", "codex", [])
        self._entries = ThreadEntries()
        self._calls = CallTracker()
        self._tokens = TokenTotals()
        self._cwd: str | None = None
        self._ordinal = -1

    def add(self, line: wire.Line) -> None:
        kind = text_at(line.payload, "type")
        self._ordinal = line.ordinal if isinstance(line.ordinal, int) else -1
        is_copy = self._copy_detector.is_copy(line)
        if line.type == "session_meta":
            self._note_session(fit(line.payload, wire.SessionMeta))
        elif line.type == "turn_context":
            self._note_context(fit(line.payload, wire.Context))
        elif line.type == "event_msg" and kind == "token_count":
            tokens = self._tokens.advance(fit(line.payload, wire.TokenCount))
            if tokens and not is_copy:
                self._entries.add_tokens(tokens)
        elif is_copy or line.type in _BOOKKEEPING:
            return
        elif line.type == "event_msg" and kind == "item_completed":
            item = fields_at(line.payload, "item")
            self._add_event(text_at(item, "type"), item, instant(line.timestamp))
        elif line.type == "event_msg":
            self._add_event(kind, line.payload, instant(line.timestamp))
        elif line.type == "response_item":
            self._add_item(kind, line.payload, instant(line.timestamp))
        elif line.type == "compacted":
            self._add_summary(fit(line.payload, wire.Speech), instant(line.timestamp))
        elif line.type == "inter_agent_communication":
            self._keep(inter_agent_notice(fit(line.payload, wire.ModelMessage), instant(line.timestamp)))
        else:
            self._report.skip(UNKNOWN_TYPE)

    def finish(self) -> Transcript:
        """Put the transcript together, once every line has been added."""
        self._transcript.messages = self._entries.finish()
        return self._transcript

    def _note_session(self, meta: wire.SessionMeta) -> None:
        # A rewind goes on in a new file, which says where the history before it now ends.
        end = meta.history_base.end_ordinal_exclusive
        if meta.id == self._lineage.thread_id and end is not None:
            self._entries.undo_from(end)
        if not self._transcript.workspace:  # a later one may be the original's, replayed into a fork
            self._note_context(meta)

    def _note_context(self, context: wire.Context) -> None:
        transcript = self._transcript
        self._cwd = absolute_path(context.cwd) or self._cwd
        transcript.workspace = transcript.workspace or self._cwd
        if self._cwd and self._cwd not in transcript.other_projects:
            transcript.other_projects = [*transcript.other_projects, self._cwd]
        transcript.branch = transcript.branch or context.git.branch or None
        transcript.model = context.model or transcript.model

    def _add_event(self, kind: str, event: Fields, time: datetime | None) -> None:
        if kind in _EVENT_SPEAKERS:
            self._add_speech(_EVENT_SPEAKERS[kind], fit(event, wire.Speech), time)
        elif kind == "Plan":
            plan = text_of(fit(event, wire.Speech).text).strip()
            if plan:
                self._keep(Message("tool", plan, time, tool=kind, tool_kind="plan"), speaker="assistant")
        elif kind in ("patch_apply_end", "FileChange"):
            self._keep(self._calls.end_patch(fit(event, wire.PatchEnd), self._cwd, time))
        elif kind in ("exec_command_end", "CommandExecution"):
            self._keep(self._calls.end_command(fit(event, wire.CommandEnd), event, self._cwd, time))
        elif kind in ("mcp_tool_call_end", "McpToolCall"):
            invocation = fit(event.get("invocation", event), wire.McpInvocation)
            self._keep(self._calls.end_mcp_call(fit(event, wire.McpCallEnd), invocation, self._cwd, time))
        elif kind in ("task_started", "task_complete", "turn_aborted"):
            self._transcript.finished = kind != "task_started"
        elif kind == "thread_name_updated":
            self._transcript.title = fit(event, wire.ThreadRenamed).thread_name or None
        elif kind == "thread_rolled_back":
            self._entries.undo_turns(fit(event, wire.RolledBack).num_turns)

    def _add_speech(self, speaker: Role, said: wire.Speech, time: datetime | None) -> None:
        content = said.message or said.text or said.content or said.summary_text
        has_images = bool(said.images or said.local_images)
        self._keep(speech_message(speaker, content, time, has_images=has_images), speaker=speaker)

    def _add_summary(self, compacted: wire.Speech, time: datetime | None) -> None:
        summary = compaction_summary(compacted)
        if summary:
            self._transcript.ai_summary = summary
            self._keep(Message("notice", summary, time))

    def _add_item(self, kind: str, item: Fields, time: datetime | None) -> None:
        if kind in _CALL_ITEMS:
            call = fit(item, wire.ToolCall)
            # A custom tool has its `input` on the item itself.
            arguments = fields_at(call.arguments) or fields_at(call.action) or item
            self._keep(self._calls.begin(call, arguments, self._cwd, time))
        elif kind in _RESULT_ITEMS:
            for message in self._calls.add_result(fit(item, wire.ToolResult), time):
                self._keep(message)
        elif kind == "agent_message":
            self._keep(inter_agent_notice(fit(item, wire.ModelMessage), time))
        elif kind == "message":
            said = fit(item, wire.ModelMessage)
            speaker = _ITEM_SPEAKERS.get(said.role)
            if speaker:
                self._keep(speech_message(speaker, said.content, time), speaker=speaker, is_fallback=True)

    def _keep(
        self, message: Message | None, *, speaker: Role | None = None, is_fallback: bool = False
    ) -> None:
        if message is None:
            return
        if message.role == "user":
            message.cwd = self._cwd
        if message.role == "user" and speaker and self._lineage.is_started_by_codex:
            message.role = "notice"
        self._entries.add(ThreadEntry(message, self._ordinal, speaker, is_fallback))


class _CopyDetector:
    """Recognises the lines that a thread copied from elsewhere, for which it gets no credit.

    A fork or a subagent may begin with its parent's history. An import replays another agent's conversation.
    Give it the thread's lines in order. `original` has those of the thread that it was forked from.
    """

    def __init__(self, lineage: _Lineage, original: Iterable[wire.Line]) -> None:
        self._lineage = lineage
        self._is_in_copied_turn = False
        self._original_turns: set[str] = set()
        self._original_lines: set[int] = set()
        """Hashes of the lines from before Codex gave its turns ids, which only their content identifies."""
        for line in original:
            turn_id = text_at(line.payload, "turn_id")
            if turn_id:
                self._original_turns.add(turn_id)
            elif not self._original_turns:
                self._original_lines.add(_content_hash(line))

    def is_copy(self, line: wire.Line) -> bool:
        """Whether the next line is a copy."""
        turn_id = text_at(line.payload, "turn_id")
        if turn_id:
            self._is_in_copied_turn = self._is_copied_turn(turn_id)
            self._original_lines.clear()
        if self._original_lines and line.type in _HISTORY_LINES:
            if _content_hash(line) in self._original_lines:
                return True
            self._original_lines.clear()  # the copy has ended, and a later match is chance
        if isinstance(line.ordinal, int) and line.ordinal < self._lineage.first_own_ordinal:
            return True
        return self._is_in_copied_turn

    def _is_copied_turn(self, turn_id: str) -> bool:
        if turn_id.startswith(_IMPORTED_TURN):
            return True
        if not self._lineage.forked_from:
            return False
        return turn_id in self._original_turns or _is_older(turn_id, self._lineage.thread_id)


def _content_hash(line: wire.Line) -> int:
    return hash(msgspec.json.encode(line.payload))


def _is_older(turn_id: str, thread_id: str) -> bool:
    """Whether a turn began before a thread, by the time in their version 7 UUIDs. False for other ids."""
    are_version_7 = turn_id[14:15] == thread_id[14:15] == "7"
    return are_version_7 and turn_id[:13] < thread_id[:13]
