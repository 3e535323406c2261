"""Feeding a session's files to a `Conversation`, and noting on the way what a resume point will need."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.agents.claude_code.backups import Backup, backups_in
from cursor_chat_history.readers.agents.claude_code.conversation import (
    MESSAGE_RECORDS,
    SNAPSHOT_RECORD,
    TURN_ENDS,
    Conversation,
)
from cursor_chat_history.readers.agents.claude_code.prompts import is_prompt
from cursor_chat_history.readers.agents.claude_code.titles import TITLE_RECORDS
from cursor_chat_history.readers.formats.growing_file import GrowingFile, Prefix
from cursor_chat_history.readers.formats.json_records import parse_lines
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.transcripts.wrappers import persons_words
from cursor_chat_history.store import Message


class Prompt(NamedTuple):
    """A prompt on the main thread, with what the main file had told when it came."""

    record: wire.Record
    message: Message
    before: Prefix
    skipped: Counter[str]
    subagents: set[str]
    backups: set[Backup]
    snapshot_offset: int | None


class Scan:
    """One pass over a session's files, or over their end."""

    def __init__(self, conversation_id: str, report: Report) -> None:
        self.conversation = Conversation(conversation_id, report)
        self.last_prompt: Prompt | None = None
        self.main_file = Prefix()
        self.ends_with_whole_record = True
        self.subagents_stand_alone = True
        self.skipped_by_subagent: dict[str, Counter[str]] = defaultdict(Counter)
        self.workspace_offset = 0
        self._report = report
        self._snapshot_offset: int | None = None
        self._earlier_backups: set[Backup] = set()

    def recall(self, file: GrowingFile, workspace_offset: int, snapshot_offset: int | None) -> None:
        """Read again the two records whose paths a later reading needs, since a point may hold none."""
        self.workspace_offset = workspace_offset
        self.conversation.transcript.workspace = absolute_path(_record_at(file, workspace_offset).cwd)
        self._snapshot_offset = snapshot_offset
        if snapshot_offset is not None:
            self._earlier_backups = set(backups_in(_record_at(file, snapshot_offset)))

    def new_backups(self) -> set[Backup]:
        """The backups met so far, without those that snapshots repeat from before this pass."""
        return self.conversation.backups - self._earlier_backups

    def add_main_file(self, file: GrowingFile) -> None:
        conversation = self.conversation
        own = conversation.threads.own
        for record in parse_lines(file, wire.RECORD, self._report):
            if not conversation.transcript.workspace:
                self.workspace_offset = file.before_line.size
            count = len(own)
            conversation.add(record)
            if record.type == SNAPSHOT_RECORD:
                self._snapshot_offset = file.before_line.size
            elif len(own) > count and is_prompt(record) and _is_the_persons(own[count]):
                self._note_prompt(record, own[count], file.before_line)
            self.ends_with_whole_record = file.is_line_whole
        self.main_file = file.so_far

    def add_subagent(self, name: str, records: Iterable[wire.Record]) -> None:
        skipped_before = self._report.skipped.copy()
        relayed_before = self._relayed_count()
        for record in records:
            self.conversation.add(record, name)
            if not _stands_alone(record):
                self.subagents_stand_alone = False
        if self._relayed_count() != relayed_before:
            self.subagents_stand_alone = False
        self.skipped_by_subagent[name] += self._report.skipped - skipped_before

    def _note_prompt(self, record: wire.Record, message: Message, before: Prefix) -> None:
        self.last_prompt = Prompt(
            record=record,
            message=message,
            before=before,
            skipped=self._report.skipped.copy(),
            subagents=self.conversation.subagent_names(),
            backups=self.new_backups(),
            snapshot_offset=self._snapshot_offset,
        )

    def _relayed_count(self) -> int:
        return sum(map(len, self.conversation.relayed.values()))


def _is_the_persons(message: Message) -> bool:
    return message.role == "user" and bool(persons_words(message.text))


def _record_at(file: GrowingFile, offset: int) -> wire.Record:
    file.go_to(Prefix(offset))
    return next(parse_lines(file, wire.RECORD, Report()))


def _stands_alone(record: wire.Record) -> bool:
    """Whether a subagent's record needs nothing from other threads, and tells nothing of the session."""
    if record.type in MESSAGE_RECORDS:
        return absolute_path(record.cwd) is not None  # or it would take the folder of whatever was read last
    if record.type == "system":
        return record.subtype not in TURN_ENDS
    return record.type not in (SNAPSHOT_RECORD, *TITLE_RECORDS)
