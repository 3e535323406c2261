"""Claude Code: `~/.claude/projects/<slug>/<session>.jsonl`, with subagents inline, beside it or below it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

import msgspec

from cursor_chat_history.readers.agents.claude_code.calls import TOOLS, finish_call
from cursor_chat_history.readers.agents.claude_code.rewinds import RecordTree
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats import tagged_text
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint, walk
from cursor_chat_history.readers.formats.json_records import parse_or_skip, read_lines
from cursor_chat_history.readers.formats.loose_json import (
    NO_JSON,
    at,
    decoded,
    fields_at,
    text_at,
    text_of,
)
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.subagents import with_subagents
from cursor_chat_history.readers.transcripts.tool_calls import Call
from cursor_chat_history.store import Message, Touch, Transcript

_INJECTED = (
    *("[Request interrupted by user", "<local-command-", "<task-notification>", "Stop hook feedback:"),
    *("<bash-input>", "<bash-stdout>", "<bash-stderr>", "Operation stopped by hook:"),
)
_BY_HAND = ("", "human")
_BOOKKEEPING = frozenset(
    {"queue-operation", "last-prompt", "permission-mode", "mode", "agent-name"}
    | {"pr-link", "worktree-state", "relocated", "agent-color", "agent-setting", "tag"}
)


class _Block(msgspec.Struct):
    type: str
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: msgspec.Raw = NO_JSON
    tool_use_id: str = ""
    content: msgspec.Raw = NO_JSON
    is_error: bool | None = None


class _Said(msgspec.Struct):
    content: str | list[_Block] = ""
    model: str | None = None
    stop_reason: str | None = None


class _Record(msgspec.Struct, rename="camel"):
    type: str
    subtype: object = None
    uuid: str | None = None
    parent_uuid: object = msgspec.UNSET
    logical_parent_uuid: object = None
    session_id: str | None = None
    timestamp: object = None
    cwd: str | None = None
    git_branch: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    agent_id: str | None = None
    origin: object = None
    message: _Said | None = None
    tool_use_result: msgspec.Raw = NO_JSON
    data: msgspec.Raw = NO_JSON
    attachment: msgspec.Raw = NO_JSON
    snapshot: msgspec.Raw = NO_JSON
    custom_title: str | None = None
    ai_title: str | None = None
    summary: str | None = None
    leaf_uuid: str | None = None


class _Progress(msgspec.Struct, rename="camel"):
    type: str = ""
    agent_id: str = ""
    message: _Record | str | None = None


_ORDERS = re.compile(r"\n(?:If you need specific details from before|(?:Please c|C)ontinue the conversation)")
_RECORD = msgspec.json.Decoder(_Record)
_PROGRESS = msgspec.json.Decoder(_Progress)


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _prompt(text: str) -> str:
    """What the person typed, if anything."""
    text = tagged_text.without(text, "system-reminder", "ide_opened_file", "ide_selection")
    if text.startswith(("<command-name>", "<command-message>")):
        return " ".join(
            filter(None, (tagged_text.inside(text, f"command-{part}") for part in ("name", "args")))
        )
    return "" if text.startswith(_INJECTED) or text == "Tool loaded." else text


def _summary(text: str) -> str:
    """A compaction's summary, without the notes before it and the orders to the model after it."""
    before, _, summary = text.partition("\nSummary:")
    return _ORDERS.split(summary or before)[0].strip()


class _Session:
    def __init__(self, session_id: str, report: Report) -> None:
        self._report = report
        self._transcript = Transcript(f"claude-code:{session_id}", "claude-code", [])
        self._threads: dict[str, list[Message]] = defaultdict(list)
        self._relayed: dict[str, list[_Record]] = defaultdict(list)
        self._calls: dict[str, Call] = {}
        self._seen: set[str] = set()
        self._titles: dict[str, str] = {}
        self._summaries: list[_Record] = []
        self._backups: set[tuple[str, str, bool]] = set()
        self._cwd: str | None = None
        self._folders: set[str] = set()
        self._tree = RecordTree()
        self._made_by: dict[str, list[Message]] = {}

    def add(self, record: _Record, subagent: str = "") -> None:
        if record.uuid in self._seen:
            return
        if record.uuid:
            self._seen.add(record.uuid)
        self._cwd = absolute_path(record.cwd) or self._cwd
        self._transcript.workspace = self._transcript.workspace or self._cwd
        thread = subagent or ((record.agent_id or "subagent") if record.is_sidechain else "")
        if self._cwd:
            self._folders.add(self._cwd)
        own = self._threads[""]
        count = len(own)
        if record.type in ("user", "assistant"):
            self._add_said(record, thread)
        elif record.type == "attachment":
            self._add_attachment(record, thread)
        else:
            self._note(record)
        if record.uuid and not thread:
            self._made_by[record.uuid] = own[count:]
            self._add_to_tree(record.uuid, record)

    def _add_to_tree(self, uuid: str, record: _Record) -> None:
        if record.parent_uuid is msgspec.UNSET:
            return
        # A compaction starts a new chain, and names the old one apart.
        parent = text_at(record.parent_uuid) or text_at(record.logical_parent_uuid) or None
        content = record.message.content if record.message else []
        is_result = isinstance(content, list) and any(block.type == "tool_result" for block in content)
        is_typed = (
            not is_result and not record.is_compact_summary and text_at(record.origin, "kind") in _BY_HAND
        )
        self._tree.add(
            uuid,
            parent,
            is_said=record.type in ("user", "assistant"),
            is_prompt=record.type == "user" and is_typed,
        )

    def transcript(self) -> Transcript | None:
        # Some versions relay a subagent's tool calls as progress. That is all there is once its file is gone.
        for subagent in self._relayed.keys() - self._threads.keys():
            for record in self._relayed[subagent]:
                self.add(record, subagent)
        transcript = self._transcript
        for uuid in self._tree.undone():
            for message in self._made_by[uuid]:
                message.undone = True
        transcript.other_projects = list(self._folders)
        own = self._threads.pop("", [])
        transcript.messages = with_subagents(own, self._threads)
        if transcript.messages:
            self._add_unrecorded_changes(transcript.messages)
        # A summary whose leaf is not in this file describes another session.
        summaries = [record.summary for record in self._summaries if record.leaf_uuid in self._seen]
        transcript.title = (
            self._titles.get("custom-title") or self._titles.get("ai-title") or (summaries or [None])[-1]
        )
        return transcript if transcript.messages else None

    def _add_unrecorded_changes(self, messages: list[Message]) -> None:
        """A transcript can lack its beginning, or an edit's record. Its backups still name those files.

        A file's first backup is taken as it is edited. Later ones are taken at prompts, whoever changed it.
        """
        began, earlier = messages[0].time, []
        edited = {edit.path for message in messages for edit in message.edits}
        for stamp, name, is_first in sorted(self._backups):
            time, path = instant(stamp), absolute_path(name, self._transcript.workspace)
            if not (time and began and path):
                continue
            touch = Touch(path, "tracked")
            if time < began:
                earlier.append(
                    Message("tool", path, time, tool="file-history", tool_kind="other", touches=[touch])
                )
            elif is_first and path not in edited:
                nearest = next(m for m in reversed(messages) if m.time and m.time <= time)
                if not nearest.failed:
                    nearest.touches = [*nearest.touches, touch]
        messages[:0] = earlier

    def _note(self, record: _Record) -> None:
        if record.type == "progress":
            progress = parse_or_skip(record.data, _PROGRESS, Report())
            if progress and progress.type == "agent_progress" and isinstance(progress.message, _Record):
                progress.message.cwd = record.cwd
                self._relayed[progress.agent_id or "subagent"].append(progress.message)
        elif record.type == "file-history-snapshot":
            for name, backup in fields_at(fields_at(record.snapshot), "trackedFileBackups").items():
                self._backups.add((text_at(backup, "backupTime"), name, at(backup, "version") == 1))
        elif record.type == "system":
            self._transcript.finished |= record.subtype in ("turn_duration", "stop_hook_summary")
        elif record.type in ("custom-title", "ai-title"):
            self._titles[record.type] = record.custom_title or record.ai_title or ""
        elif record.type == "summary":
            self._summaries.append(record)
        elif record.type not in _BOOKKEEPING:
            self._report.skip(UNKNOWN_TYPE)

    def _add_attachment(self, record: _Record, thread: str) -> None:
        attachment, messages = fields_at(record.attachment), self._threads[thread]
        if attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
            if text := _prompt(text_of(attachment.get("prompt"))):
                messages.append(Message("user", text, instant(record.timestamp)))
        elif attachment.get("type") == "file" and messages and messages[-1].role == "user":
            path = absolute_path(text_at(attachment, "filename"), self._cwd)
            messages[-1].touches = [*messages[-1].touches, *([Touch(path, "attached")] if path else [])]

    def _add_said(self, record: _Record, thread: str) -> None:
        if record.message is None:
            return self._report.skip("message with no content")
        content, time = record.message.content, instant(record.timestamp)
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        if record.type == "user":
            self._add_user(record, blocks, thread, time)
        else:
            self._threads[thread] += filter(None, (self._reply_part(block, time) for block in blocks))
        if not thread:
            self._transcript.branch = record.git_branch or self._transcript.branch
            self._transcript.finished = record.message.stop_reason == "end_turn" and any(
                b.text for b in blocks
            )
            if record.message.model and record.message.model != "<synthetic>":
                self._transcript.model = record.message.model
        return None

    def _add_user(self, record: _Record, blocks: list[_Block], thread: str, time: datetime | None) -> None:
        for block in blocks:
            if block.type == "tool_result" and (call := self._calls.pop(block.tool_use_id, None)):
                failed = bool(block.is_error)
                output = text_of(decoded(block.content)) if failed or call.keeps_output else ""
                result = fields_at(record.tool_use_result) if call.attempt.kind in ("edit", "shell") else {}
                finish_call(call, result, output, failed, time)
        texts = [block.text for block in blocks if block.type == "text"]
        if record.is_compact_summary:
            self._transcript.ai_summary = (
                self._transcript.ai_summary if thread else _summary("\n".join(texts))
            )
        elif not record.is_meta and text_at(record.origin, "kind") in _BY_HAND:
            text = "\n".join(filter(None, map(_prompt, texts)))
            self._threads[thread] += [Message("user", text, time)] if text else []

    def _reply_part(self, block: _Block, time: datetime | None) -> Message | None:
        if block.type == "tool_use":
            call = self._calls[block.id] = Call.of(TOOLS, block.name, fields_at(block.input), self._cwd, time)
            return call.message
        if block.type not in ("text", "thinking", "redacted_thinking"):
            self._report.skip(UNKNOWN_TYPE)
            return None
        text = (block.text or block.thinking).strip()
        return Message("assistant" if block.type == "text" else "thinking", text, time) if text else None


def _load(session_id: str, files: Sequence[SourceFile], report: Report) -> Transcript | None:
    session = _Session(session_id, report)
    for file in sorted(files, key=lambda file: (Path(file.path).stem != session_id, file.path)):
        name = Path(file.path).stem
        for record in read_lines(file.path, _RECORD, report):
            session.add(record, "" if name == session_id else name.removeprefix("agent-"))
    transcript = session.transcript()
    if transcript:
        transcript.updated_at = max(file.modified_at for file in files)
    return transcript


def _session_of(file: SourceFile, projects: Path, report: Report) -> str | None:
    # <slug>/<session>.jsonl, or <slug>/<session>/subagents/.../agent-<id>.jsonl
    parts = file.path.removeprefix(f"{projects}{os.sep}").split(os.sep)
    name = parts[-1].removesuffix(".jsonl")
    if len(parts) > 2:
        return parts[1] if name.startswith("agent-") else None
    if not name.startswith("agent-"):
        return name
    try:  # version 2.0 kept a subagent beside its parent, and only its records say whose it is
        return next((r.session_id for r in read_lines(file.path, _RECORD, Report()) if r.session_id), None)
    except OSError as error:
        report.problem(file.path, error)
        return None


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    sessions, projects = defaultdict(list), config_folder() / "projects"
    for file in files:
        if session_id := _session_of(file, projects, report):
            sessions[session_id].append(file)
    for session_id, parts in sessions.items():
        # Subagents' files that outlive their parent's must not replace the whole conversation that we hold.
        if own := next((part for part in parts if part.path.endswith(f"{session_id}.jsonl")), None):
            yield Job(
                f"claude-code:{session_id}", fingerprint(parts), own.path, partial(_load, session_id, parts)
            )


READER = Reader(
    name="claude-code",
    label="Claude Code",
    version=2,
    places=lambda: [config_folder() / "projects"],
    files=lambda report: walk(config_folder() / "projects", (".jsonl",), 5, report),
    jobs=_jobs,
    agent="claude-code",
    marks_undone=True,
)
