"""Building a transcript from the records of one Claude Code session."""

from collections import defaultdict
from collections.abc import Container
from datetime import datetime
from typing import NamedTuple

import msgspec

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.agents.claude_code.messages import (
    QUESTION_TOOL,
    QUEUE_RECORD,
    TOOLS,
    Backup,
    PromptQueue,
    UsageTracker,
    add_details,
    answers_in,
    backups_in,
    compaction_summary,
    is_from_person,
    is_prompt,
    prompt_or_notice,
    reason_for_refusing,
    text_in,
    user_record_messages,
)
from cursor_chat_history.readers.formats.files import UNKNOWN_TYPE, Report, absolute_path
from cursor_chat_history.readers.formats.json_records import (
    decoded,
    fields_at,
    fit,
    instant,
    parse_or_skip,
    shows_private_passage,
    text_at,
    text_of,
)
from cursor_chat_history.readers.messages import with_subagents
from cursor_chat_history.readers.shell.effects import paths_named
from cursor_chat_history.readers.tools import Call, question_message
from cursor_chat_history.store import Message, Role, Touch, Transcript
from cursor_chat_history.store.redaction.private_tags import has_private_passage

MESSAGE_RECORDS = ("user", "assistant", "attachment")
TITLE_RECORDS = ("custom-title", "ai-title", "summary")
SNAPSHOT_RECORD = "file-history-snapshot"
TURN_ENDS = ("turn_duration", "stop_hook_summary")

_MAIN_THREAD = ""
"""The main thread's name. A subagent's is its id."""

_REPLY_ROLES: dict[str, Role] = {"text": "assistant", "thinking": "thinking", "redacted_thinking": "thinking"}
_SERVER_BLOCKS = ("server_tool_use", "_tool_result", "fallback")  # the provider's own tools and switches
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


class SessionBuilder:
    """Builds a session's transcript.

    It takes the records of the session's own file in order, and then those of its subagents.
    """

    def __init__(self, conversation_id: str, report: Report) -> None:
        self.transcript = Transcript(conversation_id, "claude-code", [])
        self.threads = _Threads(report)
        self.tree = _RecordTree()
        self.titles = _Titles()
        self.backups: set[Backup] = set()
        self.record_ids: set[str] = set()
        self.relayed: dict[str, list[wire.Record]] = defaultdict(list)
        """Subagents' records that some versions repeat in the main file, as progress."""
        self._report = report
        self._cwd: str | None = None
        self._folders: set[str] = set()
        self._messages_by_record: dict[str, list[Message]] = {}
        self._messages_of_last_record: list[Message] = []

    def add(self, record: wire.Record, thread: str = _MAIN_THREAD) -> None:
        """Take the next record of a thread. One whose id has been seen before is ignored."""
        if record.uuid in self.record_ids:
            return
        if record.uuid:
            self.record_ids.add(record.uuid)
        self._note_folder(record)
        if thread == _MAIN_THREAD and record.is_sidechain:  # version 1.0 wrote subagents into the main file
            thread = record.agent_id or "subagent"
        count = len(self.threads.own)
        if record.type in MESSAGE_RECORDS:
            self.threads.add(record, thread, self._cwd)
        elif record.type != QUEUE_RECORD:
            self._add_metadata(record)
        elif thread == _MAIN_THREAD:
            # The queue's records are outside the tree, so a rewind takes them back with the one before.
            self._messages_of_last_record += self.threads.add_to_queue(record)
        if thread != _MAIN_THREAD:
            return
        if record.message and record.type in ("user", "assistant"):
            self._note_main_message(record, record.message)
        if record.uuid:
            self._messages_of_last_record = self.threads.own[count:]
            self._messages_by_record[record.uuid] = self._messages_of_last_record
            self.tree.add(record.uuid, record)

    def subagent_names(self) -> set[str]:
        """The subagents that have records, whether their own or relayed."""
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

    def _add_metadata(self, record: wire.Record) -> None:
        """Take a record that holds no message."""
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


class _Result(NamedTuple):
    """The result of a tool call, with what its record adds."""

    block: wire.Block
    details: object
    time: datetime | None


class _Threads:
    """The messages of a session's main thread and of its subagents."""

    def __init__(self, report: Report) -> None:
        self.own: list[Message] = []
        self.subagents: dict[str, list[Message]] = defaultdict(list)
        self.results_without_call = 0
        self._early_results: dict[str, dict[str, _Result]] = defaultdict(dict)
        """By thread and call. The result of a quick call is sometimes written just before the call."""
        self._report = report
        self._unanswered: dict[str, Call] = {}
        self._paths_named_by_user: list[str] = []
        self._saw_private = False
        """Whether a private passage was seen that no message is marked with yet."""
        self._queue = PromptQueue()
        self._usage: dict[str, UsageTracker] = defaultdict(UsageTracker)
        self._open_prompts: dict[str, Message] = {}
        """Each thread's last prompt until something replies. Attached files follow their prompt."""

    def add(self, record: wire.Record, thread: str, cwd: str | None) -> None:
        """Take a record of type `user`, `assistant` or `attachment`."""
        time = instant(record.timestamp)
        messages = self.own if thread == _MAIN_THREAD else self.subagents[thread]
        count = len(messages)
        if record.type == "attachment":
            messages += self._attachment_messages(
                fit(fields_at(record.attachment), wire.Attachment), thread, cwd, time
            )
        elif record.message is None:
            self._report.skip("message with no content")
        elif record.type == "assistant":
            replies = self._replies(record.message.blocks, cwd, time)
            self._usage[thread].add(record.message, replies)
            if replies:
                self._open_prompts.pop(thread, None)
            messages += replies
            messages += self._finish_calls(self._take_early_results(record.message.blocks, thread), thread)
        else:
            results = (block for block in record.message.blocks if block.type == "tool_result")
            messages += self._finish_calls(
                [_Result(block, record.tool_use_result, time) for block in results], thread
            )
            messages += self._user_messages(record, record.message, thread, time)
        self._note_folders(record, messages[count:], cwd)
        self._saw_private = self._saw_private or _gives_model_private_passage(record)
        if self._saw_private and messages:
            messages[-1].saw_private = True
            self._saw_private = False

    def _note_folders(self, record: wire.Record, added: list[Message], cwd: str | None) -> None:
        """Give the added messages their working directory.

        A `!` command is not kept, so the next message gets the paths that it named.
        """
        for block in record.message.blocks if record.message and record.type == "user" else ():
            if block.text.startswith("<bash-input>"):
                command = block.text.removeprefix("<bash-input>").partition("</bash-input>")[0]
                self._paths_named_by_user += paths_named(command, cwd)
        for message in added:
            if message.role != "tool":
                message.cwd = cwd
                message.named_paths, self._paths_named_by_user = self._paths_named_by_user or (), []

    def add_to_queue(self, record: wire.Record) -> list[Message]:
        """Take a record of the main thread's queue, and give the prompts that it adds."""
        messages = self._queue.add(record, instant(record.timestamp))
        self.own += messages
        return messages

    def _user_messages(
        self, record: wire.Record, body: wire.Body, thread: str, time: datetime | None
    ) -> list[Message]:
        if record.is_compact_summary:
            summary = compaction_summary(body)
            return [Message("notice", summary, time)] if summary else []
        messages = user_record_messages(record, body, time)
        if messages:
            self._open_prompts[thread] = messages[0]
            if thread == _MAIN_THREAD and is_prompt(record):
                self._begin_turn()
        return messages

    def _begin_turn(self) -> None:
        """Drop the state of the last turn, since a reading may resume here."""
        self._queue = PromptQueue()
        self._usage.pop(_MAIN_THREAD, None)
        self._early_results.clear()

    def _attachment_messages(
        self, attachment: wire.Attachment, thread: str, cwd: str | None, time: datetime | None
    ) -> list[Message]:
        """Take an attachment: a prompt typed during a turn, or a file that goes with the last prompt."""
        if attachment.type == "queued_command" and attachment.command_mode == "prompt":
            return self._mid_turn_prompt(attachment, thread, time)
        prompt = self._open_prompts.get(thread)
        path = absolute_path(attachment.filename, cwd)
        if attachment.type == "file" and prompt and path:
            prompt.touches = [*prompt.touches, Touch(path, "attached")]
        return []

    def _mid_turn_prompt(
        self, attachment: wire.Attachment, thread: str, time: datetime | None
    ) -> list[Message]:
        text = text_in(wire.blocks_of(attachment.prompt))
        if not text:
            return []
        from_queue = self._queue.claim(text) if thread == _MAIN_THREAD else None
        message = from_queue or prompt_or_notice(text, time)
        message.time = time
        if attachment.is_meta or not is_from_person(attachment.origin):
            message.role = "notice"
        self._open_prompts[thread] = message
        return [] if from_queue else [message]

    def _replies(self, blocks: list[wire.Block], cwd: str | None, time: datetime | None) -> list[Message]:
        messages = []
        for block in blocks:
            if block.type == "tool_use":
                messages.append(self._begin_call(block, cwd, time))
            elif block.type in _REPLY_ROLES:
                text = (block.text or block.thinking).strip()
                if text:
                    messages.append(Message(_REPLY_ROLES[block.type], text, time))
            elif not block.type.endswith(_SERVER_BLOCKS):
                self._report.skip(UNKNOWN_TYPE)
        return messages

    def _begin_call(self, block: wire.Block, cwd: str | None, time: datetime | None) -> Message:
        arguments = fields_at(block.input)
        call = Call.of(TOOLS, block.name, arguments, cwd, time)
        self._unanswered[block.id] = call
        if block.name == QUESTION_TOOL:
            return question_message(block.name, arguments, time) or call.message
        return call.message

    def _take_early_results(self, blocks: list[wire.Block], thread: str) -> list[_Result]:
        """Take the results that were written before these calls."""
        early = self._early_results[thread]
        results = [early.pop(block.id) for block in blocks if block.type == "tool_use" and block.id in early]
        self.results_without_call -= len(results)
        return results

    def _finish_calls(self, results: list[_Result], thread: str) -> list[Message]:
        """Give calls their results. Returns what the person said in them."""
        said = []
        for result in results:
            call = self._unanswered.pop(result.block.tool_use_id, None)
            if call is None:
                self._early_results[thread][result.block.tool_use_id] = result
                self.results_without_call += 1
                continue
            words = _finish_call(call, *result)
            if words:
                said.append(Message("user", words, result.time, tool=call.message.tool))
        return said


def _gives_model_private_passage(record: wire.Record) -> bool:
    """Whether a private passage is in what the model is given and we do not keep.

    That is attached files, reminders and `!` commands.
    """
    if record.type == "attachment":
        return shows_private_passage(record.attachment)
    blocks = record.message.blocks if record.message and record.type == "user" else ()
    return any(has_private_passage(block.text) for block in blocks)


def _finish_call(call: Call, result: wire.Block, details: object, time: datetime | None) -> str:
    """Give a call its result. Returns the person's words in it, if any."""
    failed = bool(result.is_error)
    is_question = call.message.tool == QUESTION_TOOL
    output = ""
    # Other outputs are large, and not worth decoding.
    if failed or is_question or call.keeps_output or call.is_search or call.attempt.through_mcp:
        output = text_of(decoded(result.content))
    add_details(call.finish(output, failed=failed, time=time), details)
    if not output and shows_private_passage(result.content):
        call.message.saw_private = True
    if failed:
        reason = reason_for_refusing(output)
        # A plan that is approved for a new session is recorded as turned down in this one.
        if call.attempt.kind == "plan" and not reason:
            call.message.refused = False
        return reason
    if is_question:
        return answers_in(output, details)
    return ""


class _RecordTree:
    """The main thread's records by their ids, from which rewinds are found.

    A rewind leaves no marker. The next prompt merely names the same parent as the one that was taken back.
    A parent of None is the start of the conversation.
    """

    def __init__(self) -> None:
        self.parents: dict[str, str | None] = {}
        self._prompts_by_parent: dict[str | None, list[str]] = defaultdict(list)
        self._messages: list[str] = []

    def add(self, uuid: str, record: wire.Record) -> None:
        if record.parent_uuid is msgspec.UNSET:
            return
        parent = _parent_of(record)
        self.parents[uuid] = parent
        if record.type in ("user", "assistant"):
            self._messages.append(uuid)
        if is_prompt(record):
            self._prompts_by_parent[parent].append(uuid)

    def undone(self) -> set[str]:
        """The records that were taken back. Of prompts with one parent, that with the latest message is kept.

        Parallel tool calls branch too, and chains break at damaged records, so nothing else is judged.
        """
        siblings = [prompts for prompts in self._prompts_by_parent.values() if len(prompts) > 1]
        if not siblings:
            return set()
        ages = self._ages()
        pending = []
        for prompts in siblings:
            latest_first = sorted(prompts, key=lambda prompt: ages[prompt])
            pending += latest_first[1:]
        children = defaultdict(list)
        for uuid, parent in self.parents.items():
            children[parent].append(uuid)
        undone = set()
        while pending:
            uuid = pending.pop()
            undone.add(uuid)
            pending += children.pop(uuid, [])
        return undone

    def _ages(self) -> dict[str, int]:
        """For each record, how many messages ago something was last said at it or below it."""
        ages: dict[str, int] = {}
        for age, message in enumerate(reversed(self._messages)):
            uuid: str | None = message
            while uuid is not None and uuid not in ages:
                ages[uuid] = age
                uuid = self.parents.get(uuid)
        return ages


def _parent_of(record: wire.Record) -> str | None:
    # A compaction starts a new chain, and names the end of the old one as its logical parent.
    for parent in (record.parent_uuid, record.logical_parent_uuid):
        if parent and isinstance(parent, str):
            return parent
    return None


class _Titles:
    """The candidates for a session's title, which three kinds of record can give."""

    def __init__(self) -> None:
        self.latest: dict[str, str] = {}
        """The user's title and the model's, by the type of their records."""
        self.summaries: list[wire.Record] = []

    def add(self, record: wire.Record) -> None:
        if record.type == "summary":
            self.summaries.append(record)
        else:
            self.latest[record.type] = record.custom_title or record.ai_title or ""

    def best(self, record_ids: Container[str | None]) -> str | None:
        """The user's title, or the model's, or the last summary of a session that has these records."""
        title = self.latest.get("custom-title") or self.latest.get("ai-title")
        if title:
            return title
        for record in reversed(self.summaries):
            if record.leaf_uuid in record_ids:  # otherwise it describes another session
                return record.summary
        return None
