"""Making a transcript ready to store. This is the slow part of recording, so it holds no write lock."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import sha1
from typing import Self, TypeAlias

from cursor_chat_history.store.conversations.recording import contents
from cursor_chat_history.store.conversations.recording.contents import Content, StoredText
from cursor_chat_history.store.conversations.recording.matching import Outline, part_played
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import messages_of
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.text.folders import after_moves
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.text.words import shortened
from cursor_chat_history.store.times.instants import now, to_ms
from cursor_chat_history.store.transcript import Message, Transcript

OutputFilter: TypeAlias = Callable[[str, str], str]
"""Takes what a call acted on and its output, both redacted, and gives what to keep of the output."""


class PreparedTranscript:
    """A transcript with its messages in their stored form. Messages are given by their index."""

    def __init__(self, transcript: Transcript, output_filter: OutputFilter | None = None) -> None:
        self.transcript = transcript
        self.times = _message_times(transcript)
        self.outlines = list(map(_outline, transcript.messages, self.times))
        self.is_undated = not transcript.created_at and not any(
            message.time for message in transcript.messages
        )
        self.title = _given_title(transcript)
        self.ai_summary = redact(transcript.ai_summary or "").strip()
        self._output_filter = output_filter
        self._contents: dict[int, Content] = {}
        self._texts: dict[int, StoredText] = {}

    @classmethod
    def of_stored(
        cls, transcript: Transcript, stored: Sequence[Content], times: list[int], digests: Sequence[int]
    ) -> Self:
        """Take messages from another store. They are redacted already, and keep what they are known by."""
        prepared = cls(transcript)
        prepared.times = times
        prepared._contents = dict(enumerate(stored))
        for outline, digest in zip(prepared.outlines, digests, strict=True):
            outline.digest = digest
        return prepared

    def text(self, index: int) -> StoredText:
        if index not in self._texts:
            role = self.transcript.messages[index].role
            self._texts[index] = contents.stored_text(role, self._redacted(index).text)
        return self._texts[index]

    def content(self, index: int, time: int) -> Content:
        """Give a message's content, with its commits dated by `time`."""
        message = self.transcript.messages[index]
        if not message.commits:
            return self._redacted(index)
        folder = message.cwd or self.transcript.workspace
        if folder:
            folder = after_moves(folder, self.transcript.moved_folders)
        claims = contents.claims_of(message, folder, time, undated=self.is_undated)
        return replace(self._redacted(index), claims=claims)

    def _redacted(self, index: int) -> Content:
        if index not in self._contents:
            content = contents.content_of(self.transcript.messages[index], self.transcript.moved_folders)
            if content.output and self._output_filter:
                content.output = self._output_filter(content.text, content.output)
            self._contents[index] = content
        return self._contents[index]


def prepare(
    store: Database, transcript: Transcript, output_filter: OutputFilter | None = None
) -> PreparedTranscript:
    """Redact the messages that the store does not hold yet. Any others are redacted if they are needed."""
    prepared = PreparedTranscript(transcript, output_filter)
    with read(store) as reading:
        held = reading.column(
            int,
            f"""SELECT digest
            FROM conversations
            CROSS JOIN messages ON {messages_of("id", "key")}
            WHERE conversation_id = :id AND NOT copy_afresh""",
            id=transcript.conversation_id,
        )
    held_digests = set(held)
    for index, outline in enumerate(prepared.outlines):
        if outline.digest not in held_digests:
            prepared.text(index)
    return prepared


def _given_title(transcript: Transcript) -> str | None:
    """Give the agent's title, unless it is a prompt cut short: half a secret cannot be recognised."""
    if not transcript.title:
        return None
    opening = title_opening(transcript.title)
    for message in transcript.messages:
        was_cut_from_it = message.role == "user" and message.text.startswith(opening)
        if was_cut_from_it and not redact(message.text).startswith(opening):
            return None
    return shortened(redact(transcript.title), 200) or None


def title_opening(title: str) -> str:
    """Give the part of a title that a prompt would begin with, if the title was cut from it."""
    return title.removesuffix(" (fork)").rstrip(".…")


def _message_times(transcript: Transcript) -> list[int]:
    """A message with no time takes that of the one before it, or else the nearest that is known."""
    first = next((message.time for message in transcript.messages if message.time), None)
    reached = to_ms(first or transcript.created_at or transcript.updated_at or now())
    times = []
    for message in transcript.messages:
        if message.time:
            reached = to_ms(message.time)
        times.append(reached)
    return times


def _outline(message: Message, time: int) -> Outline:
    stated_time = time if message.time else None
    subagent = message.subagent and contents.redacted_name(message.subagent)
    digest = _digest(message, stated_time or 0)
    role = part_played(message.role, message.tool)
    return Outline(digest, role, message.tool_kind, subagent, stated_time, message.undone)


def _digest(message: Message, time: int) -> int:
    """Stored digests are compared with new ones, so what goes into it must never change."""
    parts = [f"{message.role} {time} {message.failed} {message.subagent}", message.text, message.output]
    for edit in message.edits:
        parts += [edit.path, edit.action, *edit.added, "", *edit.removed]
    parts += [touch.kind + touch.path for touch in message.touches]
    parts += map(repr, message.commits)
    content = "\n".join(parts).encode(errors="replace")
    return int.from_bytes(sha1(content, usedforsecurity=False).digest()[:8], signed=True)
