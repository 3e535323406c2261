"""Writing a conversation's messages. Only those from the first difference onwards are touched."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha1
from typing import NamedTuple

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.recording.files import FileKeys
from cursor_chat_history.store.schema.instants import now, to_ms
from cursor_chat_history.store.schema.message_ids import message_id, message_range
from cursor_chat_history.store.text import code_blocks
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.text.words import extra_terms, without_middle
from cursor_chat_history.store.transcript import Message, Transcript

_SHORT = 300
_OUTPUT_KEPT = 800
_REPORT_KEPT = 8000
_ROWS_AT_ONCE = 2000
_LONGEST_COMMAND_MS = 5 * 60_000
_LONGEST_TURN_MS = 6 * 3_600_000
_INSERTS = {
    "messages": "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    "code_blocks": "VALUES (?, ?, ?, ?)",
    "touches": "VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
    "edits": "VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
    "commit_claims": "VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
}


class Change(NamedTuple):
    first_number: int
    since: int
    """The earliest time among the messages that came or went."""


def message_times(transcript: Transcript) -> list[int]:
    """A message with no time takes that of the one before it, or else the nearest that is known."""
    first = next((message.time for message in transcript.messages if message.time), None)
    reached = to_ms(first or transcript.created_at or transcript.updated_at or now())
    return [reached := to_ms(m.time) if m.time else reached for m in transcript.messages]


def stored_lines(lines: Sequence[str]) -> str:
    return redact("\n".join(lines), typed=False) if lines else ""


def write_messages(
    transaction: Transaction, files: FileKeys, key: int, transcript: Transcript, times: list[int]
) -> Change | None:
    """Leaves the new messages out of the search index, which is far faster to fill in one go."""
    digests = [_digest(m, time if m.time else 0) for m, time in zip(transcript.messages, times, strict=True)]
    stored = transaction.rows(
        "SELECT digest, time FROM messages WHERE id BETWEEN ? AND ?", message_range(key)
    )
    same = next(
        (index for index, (new, old) in enumerate(zip(digests, stored, strict=False)) if new != old[0]),
        min(len(digests), len(stored)),
    )
    times[:same] = [time for _, time in stored[:same]]  # an inferred time is best when it is first made
    changed_times = times[same:] + [time for _, time in stored[same:]]
    if not changed_times:
        return None
    if same < len(stored):
        delete_messages(transaction, key, same + 1)
    for start in range(same, len(digests), _ROWS_AT_ONCE):
        rows = _Rows(files, key, transcript)
        for index in range(start, min(start + _ROWS_AT_ONCE, len(digests))):
            rows.add(message_id(key, index + 1), transcript.messages[index], times[index], digests[index])
        for table, values in rows.tables.items():
            transaction.run_many(f"INSERT INTO {table} {_INSERTS[table]}", values)
    return Change(same + 1, min(changed_times))


def delete_messages(transaction: Transaction, key: int, first_number: int = 1) -> None:
    span = message_range(key, first_number)
    transaction.run(
        """INSERT INTO message_search (message_search, rowid, text, extra_terms)
        SELECT 'delete', id, text, extra_terms FROM messages WHERE id BETWEEN ? AND ?""",
        span,
    )
    transaction.run("DELETE FROM messages WHERE id BETWEEN ? AND ?", span)
    for table in ("code_blocks", "touches"):
        transaction.run(f"DELETE FROM {table} WHERE message_id BETWEEN ? AND ?", span)
    for table in ("edits", "commit_claims"):
        owned = "conversation_key = ? AND message_id BETWEEN ? AND ?"
        transaction.run(f"DELETE FROM {table} WHERE {owned}", (key, *span))


def _digest(message: Message, time: int) -> int:
    parts = [f"{message.role} {time} {message.failed} {message.subagent}", message.text, message.output]
    for edit in message.edits:
        parts += [edit.path, edit.action, *edit.added, "", *edit.removed]
    parts += [touch.kind + touch.path for touch in message.touches]
    parts += map(repr, message.commits)
    content = "\n".join(parts).encode(errors="replace")
    return int.from_bytes(sha1(content, usedforsecurity=False).digest()[:8], signed=True)


def _stored_text(text: str, typed: bool = False) -> tuple[str, str | None]:
    return (text := redact(text, typed=typed)), extra_terms(text)


_stored_call = lru_cache(maxsize=1024)(_stored_text)  # an agent names the same tools and files over and over


class _Rows:
    def __init__(self, files: FileKeys, key: int, transcript: Transcript) -> None:
        self._files, self._key, self._workspace = files, key, transcript.workspace
        self._undated = not transcript.created_at and not any(m.time for m in transcript.messages)
        self.tables: dict[str, list[tuple[object, ...]]] = {table: [] for table in _INSERTS}

    def add(self, id_: int, message: Message, time: int, digest: int) -> None:
        tables, files, inferred = self.tables, self._files, message.time is None
        if message.role == "tool" and len(message.text) < _SHORT:
            text, terms = _stored_call(message.text)
        else:
            text, terms = _stored_text(message.text, message.role == "user")
        output = None
        if message.output:
            kept = _REPORT_KEPT if message.tool_kind == "delegate" else _OUTPUT_KEPT
            output = without_middle(redact(message.output, typed=False), kept)
        tool, subagent = (
            message.tool and _stored_call(message.tool)[0],
            message.subagent and _stored_call(message.subagent)[0],
        )
        about = (id_, digest, message.role, time, inferred, tool, message.tool_kind, message.failed, subagent)
        tables["messages"].append((*about, text, terms, output))
        if message.role in ("user", "assistant"):
            for position, block in enumerate(code_blocks.find(text)):
                tables["code_blocks"].append((id_, position, block.language, len(block.code)))
        for touch in message.touches:
            tables["touches"].append((id_, files[touch.path], touch.kind))
        for edit in message.edits:
            lines = stored_lines(edit.added), stored_lines(edit.removed)
            tables["edits"].append(
                (self._key, id_, files[edit.path], time, self._undated, edit.action, *lines)
            )
        for claim in message.commits:
            folder = message.cwd or self._workspace
            ended = time + (_LONGEST_TURN_MS if inferred else _LONGEST_COMMAND_MS)
            ran = (
                time - _LONGEST_TURN_MS * self._undated,
                to_ms(message.ended_at) if message.ended_at else ended,
            )
            made = claim.hash, claim.subject and redact(claim.subject)
            tables["commit_claims"].append((self._key, id_, folder and files[folder], *ran, *made))
