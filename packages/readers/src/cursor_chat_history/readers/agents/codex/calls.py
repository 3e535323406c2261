"""Codex's tool calls. One call can be told twice: by the model's items, and by a more exact event."""

import re
from datetime import datetime

from cursor_chat_history.readers.formats.loose_json import Fields, at, fields_at, text_at, text_of
from cursor_chat_history.readers.formats.patches import edit_from_diff, edits_from_patch, lines_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.transcripts.tool_calls import (
    Attempt,
    Call,
    Tools,
    delegates,
    editing,
    patches,
    runs,
)
from cursor_chat_history.store import Edit, Message

_PATCH_COMMAND = re.compile(r"""\s*(?:cd\s+["']?([^\n&"']+?)["']?\s*&&\s*)?apply_?patch\b""")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
_PATCHED = "Success. Updated the following files"


def _runs_or_patches(arguments: Fields, cwd: str | None) -> Attempt:
    attempt, words = runs(arguments, cwd), arguments.get("command")
    if not (patching := _PATCH_COMMAND.match(attempt.text)):
        return attempt
    patch = text_at(words[-1]) if isinstance(words, list) else attempt.text
    return editing(edits_from_patch(patch, absolute_path(patching[1], attempt.cwd) or attempt.cwd))


_TOOLS: Tools = {
    **dict.fromkeys(
        ("exec_command", "shell_command", "shell", "container.exec", "local_shell"), _runs_or_patches
    ),
    "apply_patch": patches,
    "spawn_agent": delegates,
}


class Calls:
    def __init__(self) -> None:
        self._by_id: dict[str, Call] = {}
        self._awaiting_event: list[Call] = []
        self._settled: set[Call] = set()
        self._running: dict[str, Call] = {}

    def begin(self, item: Fields, cwd: str | None, time: datetime | None) -> Message | None:
        name, call_id = text_at(item, "name") or "local_shell", text_at(item, "call_id")
        arguments = fields_at(item, "arguments") or fields_at(item, "action") or item
        if name == "write_stdin":  # a long command goes on, and its output comes here
            if running := self._running.get(str(arguments.get("session_id"))):
                self._by_id[call_id] = running
            return None
        call = self._by_id[call_id] = Call.of(_TOOLS, name, arguments, cwd, time)
        self._awaiting_event = [*self._awaiting_event[-20:], call]
        return call.message

    def answer(self, item: Fields, time: datetime | None) -> None:
        call = self._by_id.pop(text_at(item, "call_id"), None)
        if call is None or call in self._settled:
            return
        wrapped = fields_at(item, "output")
        text = text_at(wrapped, "output") or text_of(item.get("output"))
        header, marked, body = text.partition("Output:\n")
        exit_code = _EXIT_CODE.search(header)
        failed = bool(at(wrapped, "metadata", "exit_code") or (exit_code and exit_code[1] != "0"))
        if running := _STILL_RUNNING.search(header):
            self._running[running[1]] = call
        failed = failed or (call.attempt.kind == "edit" and _PATCHED not in text)
        call.finish(call.message.output + (body if marked else text), failed=failed, time=time)

    def changed_files(self, event: Fields, cwd: str | None, time: datetime | None) -> Message | None:
        edits = [
            edit for name, change in fields_at(event, "changes").items() for edit in _edits(name, change, cwd)
        ]
        failed = not (event.get("success") or event.get("status") == "completed")
        return self._settle(event, "apply_patch", editing(edits), text_at(event, "stderr"), failed, time)

    def ran_command(self, event: Fields, cwd: str | None, time: datetime | None) -> Message | None:
        if _runs_or_patches(event, cwd).kind == "edit":
            return None
        failed = bool(event.get("exit_code")) or event.get("status") in ("failed", "declined")
        return self._settle(
            event, "shell", runs(event, cwd), text_at(event, "aggregated_output"), failed, time
        )

    def _settle(
        self, event: Fields, name: str, attempt: Attempt, output: str, failed: bool, time: datetime | None
    ) -> Message | None:
        """Returns a message only when the model's items did not show this call, as in code mode."""
        alike = (
            c
            for c in reversed(self._awaiting_event)
            if set(c.attempt.text.split()) == set(attempt.text.split())
        )
        known = self._by_id.get(text_at(event, "call_id") or text_at(event, "id"))
        if known is None or known.attempt.kind != attempt.kind:
            known = next((call for call in alike if call not in self._settled), None)
        call = known or Call(name, attempt, time)
        call.attempt = attempt if attempt.text else call.attempt
        call.finish(output, failed=failed, time=time if known else None)
        self._settled.add(call)
        return None if known else call.message


def _edits(name: str, change: object, cwd: str | None) -> list[Edit]:
    if not (path := absolute_path(name, cwd)):
        return []
    content = lines_of(text_at(change, "content"))
    if at(change, "type") == "add":
        return [Edit(path, content, action="create")]
    if at(change, "type") == "delete":
        return [Edit(path, removed=content, action="delete")]
    moved_to = absolute_path(text_at(change, "move_path"), cwd)
    edit = edit_from_diff(moved_to or path, text_at(change, "unified_diff"))
    return [Edit(path, action="delete"), edit] if moved_to else [edit]
