"""The messages of a session's main thread and of its subagents."""

from collections import defaultdict
from datetime import datetime

from cursor_chat_history.readers.agents.claude_code import prompts, wire
from cursor_chat_history.readers.agents.claude_code.answers import (
    QUESTION_TOOL,
    answers_in,
    reason_for_refusing,
)
from cursor_chat_history.readers.agents.claude_code.calls import TOOLS, add_details
from cursor_chat_history.readers.agents.claude_code.prompt_queue import PromptQueue
from cursor_chat_history.readers.agents.claude_code.usage import ModelCalls
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.loose_json import decoded, fields_at, shows_private_passage, text_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.shell.places import places_named
from cursor_chat_history.readers.transcripts.questions import question_message
from cursor_chat_history.readers.transcripts.tool_calls import Call
from cursor_chat_history.store import Message, Role, Touch
from cursor_chat_history.store.text import has_private_passage

MAIN = ""
"""The main thread's name. A subagent's is its id."""

_REPLY_ROLES: dict[str, Role] = {"text": "assistant", "thinking": "thinking", "redacted_thinking": "thinking"}
_SERVER_BLOCKS = ("server_tool_use", "_tool_result", "fallback")  # the provider's own tools and switches


class Threads:
    def __init__(self, report: Report) -> None:
        self.own: list[Message] = []
        self.subagents: dict[str, list[Message]] = defaultdict(list)
        self.has_result_without_call = False
        self._report = report
        self._unanswered: dict[str, Call] = {}
        self._named_by_user: list[str] = []
        self._saw_private = False
        """A private passage came before any message did."""
        self._queue = PromptQueue()
        self._model_calls: dict[str, ModelCalls] = defaultdict(ModelCalls)
        self._open_prompts: dict[str, Message] = {}
        """Each thread's last prompt until something replies. Attached files follow their prompt."""

    def add(self, record: wire.Record, thread: str, cwd: str | None) -> None:
        """Take a record of type `user`, `assistant` or `attachment`."""
        time = instant(record.timestamp)
        messages = self.own if thread == MAIN else self.subagents[thread]
        count = len(messages)
        if record.type == "attachment":
            messages += self._attached(fit(fields_at(record.attachment), wire.Attachment), thread, cwd, time)
        elif record.message is None:
            self._report.skip("message with no content")
        elif record.type == "assistant":
            replies = self._replies(record.message.blocks, cwd, time)
            self._model_calls[thread].add(record.message, replies)
            if replies:
                self._open_prompts.pop(thread, None)
            messages += replies
        else:
            messages += self._finish_calls(record.message.blocks, record.tool_use_result, time)
            messages += self._said(record, record.message, thread, time)
        self._note_folders(record, messages[count:], cwd)
        self._saw_private = self._saw_private or _hands_over_private_passage(record)
        if self._saw_private and messages:
            messages[-1].saw_private = True
            self._saw_private = False

    def _note_folders(self, record: wire.Record, added: list[Message], cwd: str | None) -> None:
        """Say where words were spoken. A `!` command is not kept, so the next message names what it did."""
        for block in record.message.blocks if record.message and record.type == "user" else ():
            if block.text.startswith("<bash-input>"):
                command = block.text.removeprefix("<bash-input>").partition("</bash-input>")[0]
                self._named_by_user += places_named(command, cwd)
        for message in added:
            if message.role != "tool":
                message.cwd = cwd
                message.named_paths, self._named_by_user = self._named_by_user or (), []

    def add_to_queue(self, record: wire.Record) -> list[Message]:
        """Take a record of the main thread's queue, and give the prompts that it adds."""
        messages = self._queue.add(record, instant(record.timestamp))
        self.own += messages
        return messages

    def _said(
        self, record: wire.Record, body: wire.Body, thread: str, time: datetime | None
    ) -> list[Message]:
        if record.is_compact_summary:
            summary = prompts.compaction_summary(body)
            return [Message("notice", summary, time)] if summary else []
        messages = prompts.said_in(record, body, time)
        if messages:
            self._open_prompts[thread] = messages[0]
            if thread == MAIN and prompts.is_prompt(record):
                self._begin_turn()
        return messages

    def _begin_turn(self) -> None:
        """Carry nothing over from the last turn, since a reading may resume here."""
        self._queue = PromptQueue()
        self._model_calls.pop(MAIN, None)

    def _attached(
        self, attachment: wire.Attachment, thread: str, cwd: str | None, time: datetime | None
    ) -> list[Message]:
        if attachment.type == "queued_command" and attachment.command_mode == "prompt":
            return self._said_in_mid_turn(attachment, thread, time)
        prompt = self._open_prompts.get(thread)
        path = absolute_path(attachment.filename, cwd)
        if attachment.type == "file" and prompt and path:
            prompt.touches = [*prompt.touches, Touch(path, "attached")]
        return []

    def _said_in_mid_turn(
        self, attachment: wire.Attachment, thread: str, time: datetime | None
    ) -> list[Message]:
        text = prompts.text_in(wire.blocks_of(attachment.prompt))
        if not text:
            return []
        from_queue = self._queue.claim(text) if thread == MAIN else None
        message = from_queue or prompts.prompt_or_notice(text, time)
        message.time = time
        if attachment.is_meta or not prompts.is_from_person(attachment.origin):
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

    def _finish_calls(
        self, blocks: list[wire.Block], details: object, time: datetime | None
    ) -> list[Message]:
        """Give calls their results. Returns what the person said in them."""
        said = []
        for block in blocks:
            if block.type != "tool_result":
                continue
            call = self._unanswered.pop(block.tool_use_id, None)
            if call is None:
                self.has_result_without_call = True
                continue
            words = _finish_call(call, block, details, time)
            if words:
                said.append(Message("user", words, time, tool=call.message.tool))
        return said


def _hands_over_private_passage(record: wire.Record) -> bool:
    """Look at what the model is given and we do not keep: attached files, reminders and `!` commands."""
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
        return reason_for_refusing(output)
    if is_question:
        return answers_in(output, details)
    return ""
