"""Grouping Claude Code's files into sessions, and reading a session whole or from a resume point.

A subagent's file lies below its parent's, or beside it.

A resume point is at the session's last prompt, and records what must be known of the part before it.
`_point_at_last_prompt` checks that nothing before the prompt reaches past it. `_follows_cleanly` checks, at
the next reading, that nothing after the prompt reaches back. If either fails, the whole session is read.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.agents.claude_code.conversation import (
    MESSAGE_RECORDS,
    SNAPSHOT_RECORD,
    TITLE_RECORDS,
    TURN_ENDS,
    SessionBuilder,
)
from cursor_chat_history.readers.agents.claude_code.messages import (
    Backup,
    add_tracked_changes,
    backups_in,
    edited_paths,
    is_prompt,
    tracked_changes,
)
from cursor_chat_history.readers.contract import Job, LoadResult, ResumableLoader
from cursor_chat_history.readers.formats.files import Report, SourceFile, absolute_path, fingerprint
from cursor_chat_history.readers.formats.json_records import parse_lines, read_lines
from cursor_chat_history.readers.formats.resume import (
    GrowingFile,
    Prefix,
    checksum,
    decode_point,
    encode_point,
    open_growing,
)
from cursor_chat_history.readers.locations import claude_code_folders
from cursor_chat_history.readers.messages import persons_words
from cursor_chat_history.store import Message, Transcript


class _ResumePoint(msgspec.Struct, array_like=True, frozen=True):
    """What is known of a session before one of its prompts. Names, paths, ids and titles are checksums."""

    began: datetime
    """The time of the first message."""
    before_prompt: Prefix = msgspec.field(default_factory=Prefix)
    main_file: Prefix = msgspec.field(default_factory=Prefix)
    """All of the file as it was read. The file must still begin with this."""
    workspace_offset: int = 0
    snapshot_offset: int | None = None
    message_count: int = 0
    skipped: dict[str, int] = {}
    subagents: frozenset[int] = frozenset()
    subagent_files: int = 0
    """The sizes and times of those subagents' files, which must not change."""
    has_subagent_messages: bool = False
    has_delegated: bool = False
    has_later_subagents: bool = False
    unedited_paths: frozenset[int] = frozenset()
    """Files that only a backup shows as changed. An edit would take that away from an earlier message."""
    titles: dict[str, int] = {}
    awaited_records: frozenset[int] = frozenset()
    """Records that summaries name and that have not come. One that came could change the title."""


class _PromptCheckpoint(NamedTuple):
    """A prompt on the main thread, with the state of the scan when it was read."""

    record: wire.Record
    message: Message
    before: Prefix
    skipped: Counter[str]
    subagents: set[str]
    backups: set[Backup]
    snapshot_offset: int | None


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each session whose own file is among `files`."""
    folders = [f"{folder}{os.sep}" for folder in claude_code_folders()]
    sessions = defaultdict(list)
    for file in files:
        session_id = _session_id_of(file, folders, report)
        if session_id:
            sessions[session_id].append(file)
    for session_id, parts in sessions.items():
        own = next((part for part in parts if part.path.endswith(f"{session_id}.jsonl")), None)
        if own is None:
            continue  # subagents' files that outlive their parent's must not replace what is stored
        loader = _SessionLoader(session_id, parts)
        yield Job(loader.conversation_id, fingerprint(parts), own.path, loader)


def _session_id_of(file: SourceFile, folders: list[str], report: Report) -> str | None:
    """Find the session that a file belongs to, from its path if that says."""
    projects = next(filter(file.path.startswith, folders), "")
    steps = file.path.removeprefix(projects).split(os.sep)
    name = steps[-1].removesuffix(".jsonl")
    is_subagent = name.startswith("agent-")
    if len(steps) > 2:  # <slug>/<session>/subagents/.../agent-<id>.jsonl
        return steps[1] if is_subagent else None
    if is_subagent:  # <slug>/agent-<id>.jsonl, in version 2.0
        return _session_id_in_records(file, report)
    return name


def _session_id_in_records(file: SourceFile, report: Report) -> str | None:
    try:
        for record in read_lines(file.path, wire.RECORD, Report()):
            if record.session_id:
                return record.session_id
    except OSError as error:
        report.problem(file.path, error)
    return None


# Reading a session.


class _SessionScan:
    """One pass over a session's files, or over their end.

    It feeds the records to a `SessionBuilder`, and notes on the way what a resume point will need.
    """

    def __init__(self, conversation_id: str, report: Report) -> None:
        self.builder = SessionBuilder(conversation_id, report)
        self.last_prompt: _PromptCheckpoint | None = None
        self.main_file = Prefix()
        """As much of the main file as has been read."""
        self.ends_with_whole_record = True
        self.subagents_stand_alone = True
        self.skipped_by_subagent: dict[str, Counter[str]] = defaultdict(Counter)
        self.workspace_offset = 0
        """Where the record that first named the session's folder begins."""
        self._report = report
        self._snapshot_offset: int | None = None
        self._earlier_backups: set[Backup] = set()

    def restore(self, file: GrowingFile, workspace_offset: int, snapshot_offset: int | None) -> None:
        """Read again the two earlier records whose paths are needed, since a point may hold no path."""
        self.workspace_offset = workspace_offset
        self.builder.transcript.workspace = absolute_path(_record_at(file, workspace_offset).cwd)
        self._snapshot_offset = snapshot_offset
        if snapshot_offset is not None:
            self._earlier_backups = set(backups_in(_record_at(file, snapshot_offset)))

    def new_backups(self) -> set[Backup]:
        """The backups met so far, without those that snapshots repeat from before this pass."""
        return self.builder.backups - self._earlier_backups

    def add_main_file(self, file: GrowingFile) -> None:
        """Read the session's own file, from its current position to its end."""
        builder = self.builder
        own = builder.threads.own
        for record in parse_lines(file, wire.RECORD, self._report):
            if not builder.transcript.workspace:
                self.workspace_offset = file.before_line.size
            count = len(own)
            builder.add(record)
            if record.type == SNAPSHOT_RECORD:
                self._snapshot_offset = file.before_line.size
            elif len(own) > count and is_prompt(record) and _is_persons_prompt(own[count]):
                self._note_prompt(record, own[count], file.before_line)
            self.ends_with_whole_record = file.is_line_whole
        self.main_file = file.so_far

    def add_subagent(self, name: str, records: Iterable[wire.Record]) -> None:
        skipped_before = self._report.skipped.copy()
        relayed_before = self._relayed_count()
        for record in records:
            self.builder.add(record, name)
            if not _stands_alone(record):
                self.subagents_stand_alone = False
        if self._relayed_count() != relayed_before:
            self.subagents_stand_alone = False
        self.skipped_by_subagent[name] += self._report.skipped - skipped_before

    def _note_prompt(self, record: wire.Record, message: Message, before: Prefix) -> None:
        self.last_prompt = _PromptCheckpoint(
            record=record,
            message=message,
            before=before,
            skipped=self._report.skipped.copy(),
            subagents=self.builder.subagent_names(),
            backups=self.new_backups(),
            snapshot_offset=self._snapshot_offset,
        )

    def _relayed_count(self) -> int:
        return sum(map(len, self.builder.relayed.values()))


class _SessionLoader(ResumableLoader):
    """Reads one session's files, whole or from a resume point."""

    def __init__(self, session_id: str, files: Sequence[SourceFile]) -> None:
        self.conversation_id = f"claude-code:{session_id}"
        self._updated_at = max(file.modified_at for file in files)
        self._main_files: list[SourceFile] = []  # several if the session is in several projects' folders
        self._subagent_files: dict[str, list[SourceFile]] = {}
        for file in sorted(files):
            name = Path(file.path).stem
            if name == session_id:
                self._main_files.append(file)
            else:
                self._subagent_files.setdefault(name.removeprefix("agent-"), []).append(file)

    def read_whole(self, report: Report) -> LoadResult:
        scan = _SessionScan(self.conversation_id, report)
        for source in self._main_files:
            with open_growing(source.path) as file:
                scan.add_main_file(file)
        transcript = self._finish(scan, report)
        if not transcript.messages:
            return LoadResult(None)
        began = transcript.messages[0].time
        if began is None:
            return LoadResult(transcript)
        add_tracked_changes(transcript.messages, scan.builder.backups, transcript.workspace, began)
        return LoadResult(transcript, self._next_point(scan, _ResumePoint(began)))

    def read_from(self, resume_point: str, report: Report) -> LoadResult | None:
        point = decode_point(resume_point, _ResumePoint, self.conversation_id)
        if point is None or len(self._main_files) != 1:
            return None
        if _subagent_files_checksum(self._subagent_files, point.subagents) != point.subagent_files:
            return None
        report.skipped.update(point.skipped)
        scan = _SessionScan(self.conversation_id, report)
        with open_growing(self._main_files[0].path) as file:
            if not file.begins_with(point.main_file):
                return None
            scan.restore(file, point.workspace_offset, point.snapshot_offset)
            file.go_to(point.before_prompt)
            scan.add_main_file(file)
        transcript = self._finish(scan, report, skipped_subagents=point.subagents)
        if not _follows_cleanly(scan, point):
            return None
        transcript.continues = True
        transcript.title = None
        next_point = self._next_point(scan, point)
        return LoadResult(transcript, next_point, point.message_count, point.has_subagent_messages)

    def _finish(
        self, scan: _SessionScan, report: Report, skipped_subagents: Collection[int] = ()
    ) -> Transcript:
        """Add the subagents to a scan of the main file, and give the transcript.

        `skipped_subagents` has the checksums of the names of those to leave out.
        """
        for name, files in self._subagent_files.items():
            if checksum(name) not in skipped_subagents:
                for file in files:
                    scan.add_subagent(name, read_lines(file.path, wire.RECORD, report))
        builder = scan.builder
        for name in builder.only_relayed():
            scan.add_subagent(name, builder.relayed[name])
        transcript = builder.finish()
        transcript.updated_at = self._updated_at
        return transcript

    def _next_point(self, scan: _SessionScan, start: _ResumePoint) -> str | None:
        if len(self._main_files) != 1:
            return None
        point = _point_at_last_prompt(scan, start, self._subagent_files)
        return encode_point(point, self.conversation_id) if point else None


def _is_persons_prompt(message: Message) -> bool:
    return message.role == "user" and bool(persons_words(message.text))


def _record_at(file: GrowingFile, offset: int) -> wire.Record:
    file.go_to(Prefix(offset))
    return next(parse_lines(file, wire.RECORD, Report()))


def _stands_alone(record: wire.Record) -> bool:
    """Whether a subagent's record needs nothing from other threads, and says nothing about the session."""
    if record.type in MESSAGE_RECORDS:
        return absolute_path(record.cwd) is not None  # or it would take the folder of whatever was read last
    if record.type == "system":
        return record.subtype not in TURN_ENDS
    return record.type not in (SNAPSHOT_RECORD, *TITLE_RECORDS)


# Making a resume point, and checking what was read from one.


def _point_at_last_prompt(
    scan: _SessionScan, start: _ResumePoint, files: Mapping[str, Sequence[SourceFile]]
) -> _ResumePoint | None:
    """Make the resume point at the last prompt of a scan that began at `start`. None if it is not safe."""
    prompt = scan.last_prompt
    if prompt is None or not scan.ends_with_whole_record or not scan.subagents_stand_alone:
        return None
    builder = scan.builder
    messages = builder.transcript.messages
    index = next(index for index, message in enumerate(messages) if message is prompt.message)
    before = messages[:index]
    later_subagents = {message.subagent for message in messages[index:] if message.subagent}
    earlier_subagents = prompt.subagents | {message.subagent for message in before if message.subagent}
    if later_subagents & earlier_subagents or not _starts_afresh(prompt, before):
        return None
    earlier_subagents |= (builder.subagent_names() | files.keys()) - later_subagents

    # A later subagent's edits do not count, since its file may go while the point stays good.
    edited = edited_paths([*before, *builder.threads.own])
    changes = tracked_changes(prompt.backups, builder.transcript.workspace, start.began)
    unedited = [change for change in changes if change.time >= start.began and change.path not in edited]
    if not all(_is_earlier(change.time, prompt.message.time) for change in unedited):
        return None

    skipped = sum((scan.skipped_by_subagent[name] for name in earlier_subagents), Counter(prompt.skipped))
    subagents = start.subagents | _checksums(earlier_subagents)
    leaves = {record.leaf_uuid for record in builder.titles.summaries if record.leaf_uuid}
    return _ResumePoint(
        began=start.began.astimezone(UTC),
        before_prompt=prompt.before,
        main_file=scan.main_file,
        workspace_offset=scan.workspace_offset,
        snapshot_offset=prompt.snapshot_offset,
        message_count=start.message_count + index,
        skipped=skipped,
        subagents=subagents,
        subagent_files=_subagent_files_checksum(files, subagents),
        has_subagent_messages=start.has_subagent_messages or any(message.subagent for message in before),
        has_delegated=start.has_delegated or any(message.tool_kind == "delegate" for message in before),
        has_later_subagents=bool(later_subagents),
        unedited_paths=start.unedited_paths | _checksums([change.path for change in unedited]),
        titles=start.titles | _title_checksums(builder),
        awaited_records=start.awaited_records | _checksums(leaves - builder.record_ids),
    )


def _starts_afresh(prompt: _PromptCheckpoint, before: Sequence[Message]) -> bool:
    """Whether a prompt names its own folder and parent, and is later than all that is before it."""
    record = prompt.record
    if not record.uuid or record.parent_uuid is msgspec.UNSET or absolute_path(record.cwd) is None:
        return False
    if prompt.message.time is None:
        return False
    return all(_is_earlier(message.time, prompt.message.time) for message in before)


def _follows_cleanly(scan: _SessionScan, point: _ResumePoint) -> bool:
    """Whether what was read from `point` on is what a whole reading would end with, after the same start."""
    builder = scan.builder
    return (
        not builder.threads.results_without_call
        and _descends_from_prompt(builder)
        and _is_all_after_prompt(builder)
        and _has_own_subagents(scan, point)
        and _has_same_title(builder, point)
        and _backups_add_nothing(scan, point)
    )


def _descends_from_prompt(builder: SessionBuilder) -> bool:
    """Whether only the first record has its parent elsewhere. Any other may be a rewind past the point."""
    parents = list(builder.tree.parents.values())
    return all(parent in builder.record_ids for parent in parents[1:])


def _is_all_after_prompt(builder: SessionBuilder) -> bool:
    """Whether no message is older than the prompt. One that is may belong before it, or repeat one there."""
    start = builder.threads.own[0].time
    messages = builder.transcript.messages
    return all(message.time and not _is_earlier(message.time, start) for message in messages)


def _has_own_subagents(scan: _SessionScan, point: _ResumePoint) -> bool:
    """Whether the subagents are all new, and change nothing before the point."""
    builder = scan.builder
    if not scan.subagents_stand_alone or point.subagents & _checksums(builder.subagent_names()):
        return False
    if point.has_delegated and not point.has_subagent_messages:
        # Earlier calls take files from their subagents' reports only while no subagent has any message.
        return any(builder.threads.subagents.values()) == point.has_later_subagents
    return True


def _has_same_title(builder: SessionBuilder, point: _ResumePoint) -> bool:
    """Whether the title is sure not to have changed. The store checks a new one against every prompt."""
    if builder.titles.summaries or point.awaited_records & _checksums(builder.record_ids):
        return False
    return _title_checksums(builder).items() <= point.titles.items()


def _backups_add_nothing(scan: _SessionScan, point: _ResumePoint) -> bool:
    """Whether each new backup is of an edit that was read here, and no edit explains an earlier backup."""
    transcript = scan.builder.transcript
    edited = edited_paths(transcript.messages)
    if point.unedited_paths & _checksums(edited):
        return False
    for change in tracked_changes(scan.new_backups(), transcript.workspace, point.began):
        if change.path not in edited or _is_earlier(change.time, transcript.messages[0].time):
            return False
    return True


def _is_earlier(time: datetime | None, other: datetime | None) -> bool:
    return time is not None and other is not None and time < other


def _subagent_files_checksum(files: Mapping[str, Sequence[SourceFile]], subagents: Collection[int]) -> int:
    """One checksum for the files of these subagents, out of all the session's subagents' `files`."""
    chosen = [name for name in sorted(files) if checksum(name) in subagents]
    return checksum("\n".join(f"{name} {fingerprint(files[name])}" for name in chosen))


def _title_checksums(builder: SessionBuilder) -> dict[str, int]:
    return {kind: checksum(title) for kind, title in builder.titles.latest.items()}


def _checksums(texts: Collection[str]) -> frozenset[int]:
    return frozenset(map(checksum, texts))
