"""Making a transcript ready to store. This is the slow part of recording, so it holds no write lock."""

# MERGED store.conversations.recording.preparing: Making a transcript ready to store. This is the slow part of recording, so it holds no write lock.
# MERGED store.conversations.recording.contents: What a message says and did, in the form in which it is stored: redacted, and with long output cut.

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from hashlib import sha1
from typing import NamedTuple, Self, TypeAlias

from cursor_chat_history.store.code_lines import StoredLines
from cursor_chat_history.store.dates import now, to_ms
from cursor_chat_history.store.marks import MARK
from cursor_chat_history.store.paths import after_moves
from cursor_chat_history.store.redaction.files import (
    PrivateFiles,
    is_secret_file,
    shows_private_passage,
    shows_secret_file,
)
from cursor_chat_history.store.redaction.redact import redact, redact_command, redact_output, stored_lines
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.transcript import Edit, Message, Transcript
from cursor_chat_history.store.words import extra_terms, find_blocks, shortened, without_middle
from cursor_chat_history.store.write.match import Outline, part_played, range_covered_by

OutputFilter: TypeAlias = Callable[[str, str], str]
"""Takes what a call acted on and its output, both redacted, and gives what to keep of the output."""

_SHORT = 300
_OUTPUT_KEPT = 800
_REPORT_KEPT = 8000
_LONGEST_COMMAND_MS = 5 * 60_000
_LONGEST_TURN_MS = 6 * 3_600_000


class StoredEdit(NamedTuple):
    location: str
    action: str
    added: StoredLines
    removed: StoredLines


class StoredTouch(NamedTuple):
    location: str
    kind: str


class StoredClaim(NamedTuple):
    folder: str | None
    started_at: int
    ended_at: int
    hash: str | None
    subject: str | None


@dataclass(slots=True)
class Content:
    text: str
    output: str | None
    failed: bool
    edits: Sequence[StoredEdit] = ()
    touches: Sequence[StoredTouch] = ()
    claims: Sequence[StoredClaim] = ()
    other_folders: Sequence[str] = ()
    saw_private: bool = False

    def says_the_same(self, other: "Content") -> bool:
        return (
            (self.text, self.output, self.failed) == (other.text, other.output, other.failed)
            and set(self.edits) == set(other.edits)
            and set(self.touches) == set(other.touches)
            and set(self.claims) == set(other.claims)
            and set(self.other_folders) == set(other.other_folders)
        )


class Derived(NamedTuple):
    """What is worked out from a message's text, for search and for figures."""

    extra_terms: str | None
    code_blocks: Sequence[tuple[str, int]]
    """The language and the size of each."""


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
            self.derivations[index] = derived_from(role, self.text(index))
        return self.derivations[index]

    def content(self, index: int, time: int) -> Content:
        """Give a message's content, with its files where they are now and its commits dated by `time`."""
        content = self._redacted(index)
        if self.transcript.moved_folders:
            content = moved(content, self.transcript.moved_folders)
        message = self.transcript.messages[index]
        if not message.commits:
            return content

        folder = message.cwd or self.transcript.workspace
        if folder:
            folder = after_moves(folder, self.transcript.moved_folders)
        return replace(content, claims=claims_of(message, folder, time, undated=self.is_undated))

    def _redacted(self, index: int) -> Content:
        if index not in self.redacted:
            message = self.transcript.messages[index]
            self.redacted[index] = content_of(message, self.transcript.workspace, self.private_files)
        return self.redacted[index]


def redact_new_messages(store: Database, prepared: PreparedTranscript) -> None:
    """Redact the messages that the store does not hold yet. Any others are redacted if they are needed."""
    if len(prepared.derivations) == len(prepared.outlines):
        return
    with read(store) as transaction:
        query = "SELECT key FROM conversations WHERE conversation_id = :id AND NOT copy_afresh"
        key = transaction.value(int, query, id=prepared.transcript.conversation_id)
        held = (
            range_covered_by(transaction, key, prepared.outlines, prepared.transcript).digests(transaction)
            if key
            else ()
        )
    for index, outline in enumerate(prepared.outlines):
        if outline.digest not in held:
            prepared.derived(index)


def _note_inherited_passages(transcript: Transcript, private_files: PrivateFiles) -> None:
    """A fork may repeat a private passage that its original saw, from its first message on."""
    inherited = (content_of(message, transcript.workspace, private_files) for message in transcript.inherited)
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
    subagent = message.subagent and redacted_name(message.subagent)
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


def redacted_text(role: str, tool_kind: str | None, text: str) -> str:
    if tool_kind == "shell":
        return redact_command(text)
    if role == "tool" and len(text) < _SHORT:
        return redacted_name(text)
    return redact(text, typed=role in ("user", "notice"))


@lru_cache(maxsize=1024)  # an agent names the same tools and files over and over
def redacted_name(name: str) -> str:
    return redact(name, typed=False)


def redacted_output(tool_kind: str | None, text: str, output: str) -> str:
    """Redact what a call gave. `text` is what it acted on: a failed edit quotes its file in the error."""
    is_secret = shows_secret_file(text) if tool_kind == "shell" else is_secret_file(text)
    return MARK if is_secret else redact_output(output)


def derived_from(role: str, text: str) -> Derived:
    if role == "tool" and len(text) < _SHORT:
        return _derived_from_name(text)
    blocks = find_blocks(text) if role in ("user", "assistant") else []
    return Derived(extra_terms(text), [(block.language, len(block.code)) for block in blocks])


@lru_cache(maxsize=1024)
def _derived_from_name(name: str) -> Derived:
    return Derived(extra_terms(name), ())


def stored_edit(edit: Edit, private_files: PrivateFiles) -> StoredEdit:
    file = private_files[edit.path]
    is_private = file.test_for(edit) if file else None
    added = stored_lines(edit.path, edit.added, edit.after, is_private)
    removed = stored_lines(edit.path, edit.removed, edit.before, is_private)
    return StoredEdit(edit.path, edit.action, added, removed)


def content_of(message: Message, workspace: str | None, private_files: PrivateFiles) -> Content:
    text, output, saw_private = private_files.mask(message, workspace)
    content = Content(redacted_text(message.role, message.tool_kind, text), None, message.failed)
    content.other_folders = message.other_folders
    if output:
        kept = _REPORT_KEPT if message.tool_kind == "delegate" else _OUTPUT_KEPT
        content.output = without_middle(redacted_output(message.tool_kind, text, output), kept)
    if message.edits:
        content.edits = [stored_edit(edit, private_files) for edit in message.edits]
    if message.touches:
        content.touches = list({StoredTouch(touch.path, touch.kind): None for touch in message.touches})
    content.saw_private = saw_private or shows_private_passage(message, content.text)
    return content


def moved(content: Content, moved_folders: Mapping[str, str]) -> Content:
    """Give the same content, with its files where they are now."""
    edits = [edit._replace(location=after_moves(edit.location, moved_folders)) for edit in content.edits]
    touches = (StoredTouch(after_moves(location, moved_folders), kind) for location, kind in content.touches)
    folders = [after_moves(folder, moved_folders) for folder in content.other_folders]
    return replace(content, edits=edits, touches=list(dict.fromkeys(touches)), other_folders=folders)


def claims_of(message: Message, folder: str | None, time: int, *, undated: bool) -> list[StoredClaim]:
    """Give the message's commits, each with the span of time in which it can have been made."""
    started_at = time - _LONGEST_TURN_MS if undated else time
    if message.ended_at:
        ended_at = to_ms(message.ended_at)
    elif message.time:
        ended_at = time + _LONGEST_COMMAND_MS
    else:
        ended_at = time + _LONGEST_TURN_MS
    return [
        StoredClaim(folder, started_at, ended_at, claim.hash, claim.subject and redact(claim.subject))
        for claim in message.commits
    ]


def is_unfinished(held: Content, incoming: Content) -> bool:
    """Tell whether a message was read while it was still being written, or before its result came."""
    if incoming.text != held.text:
        return incoming.text.startswith(held.text)
    return not (held.output or held.edits or held.touches or held.failed)


def merged(held: Content, incoming: Content) -> Content:
    """Join all that either knows. A source can be ahead of us, or behind us if it was cut or restored."""
    has_result = bool(incoming.output or incoming.edits or incoming.failed)
    return replace(
        incoming,
        text=max(incoming.text, held.text, key=len),
        output=max(incoming.output or "", held.output or "", key=len) or None,
        failed=incoming.failed if has_result else held.failed,
        edits=_merged_edits(held.edits, incoming.edits),
        touches=sorted({*held.touches, *incoming.touches}),
        claims=_merged_claims(held.claims, incoming.claims, has_result),
        other_folders=sorted({*held.other_folders, *incoming.other_folders}),
    )


def _merged_edits(held: Sequence[StoredEdit], incoming: Sequence[StoredEdit]) -> list[StoredEdit]:
    kept = [edit for edit in held if not any(_covers(other, edit) for other in incoming)]
    return kept + [edit for edit in incoming if not any(_covers(other, edit) for other in kept)]


def _covers(edit: StoredEdit, other: StoredEdit) -> bool:
    sides = ((edit.added, other.added), (edit.removed, other.removed))
    return edit.location == other.location and all(
        set(part.text.splitlines()) <= set(whole.text.splitlines()) for whole, part in sides
    )


def _merged_claims(
    held: Sequence[StoredClaim], incoming: Sequence[StoredClaim], has_result: bool
) -> Sequence[StoredClaim]:
    """A claim with no hash is what a command was about to do, so its result overrules it."""
    if not has_result:
        return held or incoming
    named = {claim.hash for claim in incoming}
    return [*(claim for claim in held if claim.hash and claim.hash not in named), *incoming]
