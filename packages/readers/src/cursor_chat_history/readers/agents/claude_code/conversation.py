"""One session's records, reduced to a transcript."""

from collections import defaultdict

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.agents.claude_code.backups import Backup, backups_in
from cursor_chat_history.readers.agents.claude_code.prompt_queue import QUEUE_RECORD
from cursor_chat_history.readers.agents.claude_code.prompts import compaction_summary
from cursor_chat_history.readers.agents.claude_code.rewinds import RecordTree
from cursor_chat_history.readers.agents.claude_code.threads import MAIN, Threads
from cursor_chat_history.readers.agents.claude_code.titles import TITLE_RECORDS, Titles
from cursor_chat_history.readers.formats.json_records import parse_or_skip
from cursor_chat_history.readers.formats.loose_json import text_at
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.transcripts.subagents import with_subagents
from cursor_chat_history.store import Message, Transcript

MESSAGE_RECORDS = ("user", "assistant", "attachment")
SNAPSHOT_RECORD = "file-history-snapshot"
TURN_ENDS = ("turn_duration", "stop_hook_summary")
_BOOKKEEPING = frozenset(
    {
        "agent-color",
        "agent-name",
        "agent-setting",
        "api-request",
        "api-request-blob",
        "api-request-route",
        "api-request-shape",
        "atis-latch",
        "attribution-snapshot",
        "bridge-session",
        "call-started",
        "content-replacement",
        "cost-state",
        "file-history-delta",
        "fork-context-ref",
        "history-suppression",
        "isolation-latch",
        "last-prompt",
        "marble-origami-commit",
        "marble-origami-reset",
        "marble-origami-snapshot",
        "mode",
        "permission-mode",
        "pr-link",
        "relocated",
        "speculation-accept",
        "tag",
        "task-summary",
        "tools-used",
        "worktree-state",
    }
)


class Conversation:
    """Takes the records of a session's own file in order, and then those of its subagents."""

    def __init__(self, conversation_id: str, report: Report) -> None:
        self.transcript = Transcript(conversation_id, "claude-code", [])
        self.threads = Threads(report)
        self.tree = RecordTree()
        self.titles = Titles()
        self.backups: set[Backup] = set()
        self.record_ids: set[str] = set()
        self.relayed: dict[str, list[wire.Record]] = defaultdict(list)
        """Subagents' records that some versions repeat in the main file, as progress."""
        self._report = report
        self._cwd: str | None = None
        self._folders: set[str] = set()
        self._messages_by_record: dict[str, list[Message]] = {}
        self._messages_of_last_record: list[Message] = []

    def add(self, record: wire.Record, thread: str = MAIN) -> None:
        if record.uuid in self.record_ids:
            return
        if record.uuid:
            self.record_ids.add(record.uuid)
        self._note_folder(record)
        if thread == MAIN and record.is_sidechain:  # version 1.0 wrote subagents into the main file
            thread = record.agent_id or "subagent"
        count = len(self.threads.own)
        if record.type in MESSAGE_RECORDS:
            self.threads.add(record, thread, self._cwd)
        elif record.type != QUEUE_RECORD:
            self._note(record)
        elif thread == MAIN:
            # The queue's records are outside the tree, so a rewind takes them back with the one before.
            self._messages_of_last_record += self.threads.add_to_queue(record)
        if thread != MAIN:
            return
        if record.message and record.type in ("user", "assistant"):
            self._note_main_message(record, record.message)
        if record.uuid:
            self._messages_of_last_record = self.threads.own[count:]
            self._messages_by_record[record.uuid] = self._messages_of_last_record
            self.tree.add(record.uuid, record)

    def subagent_names(self) -> set[str]:
        return self.threads.subagents.keys() | self.relayed.keys()

    def only_relayed(self) -> list[str]:
        """The subagents whose files are gone, so that their relayed records are all there is."""
        return sorted(self.relayed.keys() - self.threads.subagents.keys())

    def finish(self) -> Transcript:
        """Put the transcript together, once every record has been added."""
        for uuid in self.tree.undone():
            for message in self._messages_by_record[uuid]:
                message.undone = True
        transcript = self.transcript
        transcript.messages = with_subagents(self.threads.own, self.threads.subagents)
        transcript.other_projects = list(self._folders)
        transcript.title = self.titles.best(self.record_ids)
        return transcript

    def _note_folder(self, record: wire.Record) -> None:
        cwd = absolute_path(record.cwd)
        if cwd:
            self._cwd = cwd
            self._folders.add(cwd)
            self.transcript.workspace = self.transcript.workspace or cwd

    def _note_main_message(self, record: wire.Record, body: wire.Body) -> None:
        transcript = self.transcript
        transcript.branch = text_at(record.git_branch) or transcript.branch
        transcript.finished = body.stop_reason == "end_turn" and any(block.text for block in body.blocks)
        if body.model and body.model != "<synthetic>":
            transcript.model = body.model
        if record.type == "user" and record.is_compact_summary:
            transcript.ai_summary = compaction_summary(body)

    def _note(self, record: wire.Record) -> None:
        if record.type == "progress":
            self._note_progress(record)
        elif record.type == SNAPSHOT_RECORD:
            self.backups.update(backups_in(record))
        elif record.type == "system":
            if record.subtype in TURN_ENDS:
                self.transcript.finished = True
        elif record.type in TITLE_RECORDS:
            self.titles.add(record)
        elif record.type not in _BOOKKEEPING:
            self._report.skip(UNKNOWN_TYPE)

    def _note_progress(self, record: wire.Record) -> None:
        # Most progress is of other kinds and shapes, which are no loss and are not counted as skipped.
        progress = parse_or_skip(record.data, wire.PROGRESS, Report())
        if progress and progress.type == "agent_progress" and isinstance(progress.message, wire.Record):
            progress.message.given_cwd = record.cwd
            self.relayed[progress.agent_id or "subagent"].append(progress.message)
