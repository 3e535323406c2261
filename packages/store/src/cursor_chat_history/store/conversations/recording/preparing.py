"""Making a transcript ready to store. This is the slow part of recording, so it holds no write lock."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha1
from typing import Self, TypeAlias

from cursor_chat_history.store.conversations.recording import contents
from cursor_chat_history.store.conversations.recording.contents import Content, Derived, StoredEdit
from cursor_chat_history.store.conversations.recording.extents import extent_of
from cursor_chat_history.store.conversations.recording.matching import Outline, part_played
from cursor_chat_history.store.conversations.recording.private_files import PrivateFiles
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.text.folders import after_moves
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.text.words import shortened
from cursor_chat_history.store.times.instants import now, to_ms
from cursor_chat_history.store.transcript import Message, Transcript

OutputFilter: TypeAlias = Callable[[str, str], str]
"""Takes what a call acted on and its output, both redacted, and gives what to keep of the output."""


@dataclass(slots=True)
class PreparedTranscript:
    """A transcript with its messages in their stored form. Messages are given by their index.

    It is plain data, so that another process can make it.
    """

    transcript: Transcript
    times: list[int]
    outlines: list[Outline]
    is_undated: bool
    title: str | None
    ai_summary: str
    redacted: dict[int, Content] = field(default_factory=dict)
    derivations: dict[int, Derived] = field(default_factory=dict)
    """These two are filled as messages are asked for."""
    private_files: PrivateFiles = field(default_factory=PrivateFiles)

    @classmethod
    def of(cls, transcript: Transcript, private_files: PrivateFiles | None = None) -> Self:
        private_files = private_files or PrivateFiles()
        _note_inherited_passages(transcript, private_files)
        times = _message_times(transcript)
        has_time = transcript.created_at or any(message.time for message in transcript.messages)
        return cls(
            transcript,
            times,
            outlines=list(map(_outline, transcript.messages, times)),
            is_undated=not has_time,
            title=_given_title(transcript),
            ai_summary=redact(transcript.ai_summary or "").strip(),
            private_files=private_files,
        )

    @classmethod
    def of_stored(
        cls, transcript: Transcript, stored: Sequence[Content], times: list[int], digests: Sequence[int]
    ) -> Self:
        """Take messages from another store. They are redacted already, and keep what they are known by."""
        prepared = cls.of(transcript)
        prepared.times = times
        prepared.redacted = dict(enumerate(stored))
        for outline, digest in zip(prepared.outlines, digests, strict=True):
            outline.digest = digest
        return prepared

    def redact_everything(self) -> None:
        """Redact every message now, and let go of the originals."""
        for index in range(len(self.transcript.messages)):
            self.derived(index)
        for message in self.transcript.messages:
            message.text = message.output = message.unkept_output = ""
            for edit in message.edits:
                edit.added = edit.removed = edit.before = edit.after = ()
        self.private_files = PrivateFiles()

    def filter_outputs(self, output_filter: OutputFilter) -> None:
        for index, message in enumerate(self.transcript.messages):
            content = self._redacted(index) if message.output else self.redacted.get(index)
            if content and content.output:
                content.output = output_filter(content.text, content.output)

    def edits(self) -> Iterator[StoredEdit]:
        for index, message in enumerate(self.transcript.messages):
            if message.edits:
                yield from self._redacted(index).edits

    def text(self, index: int) -> str:
        return self._redacted(index).text

    def derived(self, index: int) -> Derived:
        if index not in self.derivations:
            role = self.transcript.messages[index].role
            self.derivations[index] = contents.derived_from(role, self.text(index))
        return self.derivations[index]

    def content(self, index: int, time: int) -> Content:
        """Give a message's content, with its files where they are now and its commits dated by `time`."""
        content = self._redacted(index)
        if self.transcript.moved_folders:
            content = contents.moved(content, self.transcript.moved_folders)
        message = self.transcript.messages[index]
        if not message.commits:
            return content

        folder = message.cwd or self.transcript.workspace
        if folder:
            folder = after_moves(folder, self.transcript.moved_folders)
        return replace(content, claims=contents.claims_of(message, folder, time, undated=self.is_undated))

    def _redacted(self, index: int) -> Content:
        if index not in self.redacted:
            message = self.transcript.messages[index]
            self.redacted[index] = contents.content_of(message, self.transcript.workspace, self.private_files)
        return self.redacted[index]


def redact_new_messages(store: Database, prepared: PreparedTranscript) -> None:
    """Redact the messages that the store does not hold yet. Any others are redacted if they are needed."""
    if len(prepared.derivations) == len(prepared.outlines):
        return
    with read(store) as reading:
        query = "SELECT key FROM conversations WHERE conversation_id = :id AND NOT copy_afresh"
        key = reading.value(int, query, id=prepared.transcript.conversation_id)
        held = extent_of(reading, key, prepared.outlines, prepared.transcript).digests(reading) if key else ()
    for index, outline in enumerate(prepared.outlines):
        if outline.digest not in held:
            prepared.derived(index)


def _note_inherited_passages(transcript: Transcript, private_files: PrivateFiles) -> None:
    """A fork may repeat a private passage that its original saw, from its first message on."""
    inherited = (
        contents.content_of(message, transcript.workspace, private_files) for message in transcript.inherited
    )
    if transcript.messages and any(content.saw_private for content in inherited):
        transcript.messages[0].saw_private = True
    transcript.inherited = ()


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
    for touch in message.touches:
        parts.append(touch.kind + touch.path)
    for claim in message.commits:
        parts.append(repr(claim))
    content = "\n".join(parts).encode(errors="replace")
    return int.from_bytes(sha1(content, usedforsecurity=False).digest()[:8], signed=True)
