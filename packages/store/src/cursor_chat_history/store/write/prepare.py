"""Making a transcript ready to store: its messages redacted, dated, and with long output cut.

This is the slow part of recording, so it holds no write lock.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from hashlib import sha1
from typing import NamedTuple, Self, TypeAlias

from cursor_chat_history.store.code_lines import StoredLines
from cursor_chat_history.store.dates import now, to_ms
from cursor_chat_history.store.hunks import DIVIDER, one_sided
from cursor_chat_history.store.marks import MARK
from cursor_chat_history.store.paths import after_moves
from cursor_chat_history.store.redaction.diffs import stored_hunks
from cursor_chat_history.store.redaction.files import (
    PrivateFiles,
    is_secret_file,
    shows_private_passage,
    shows_secret_file,
)
from cursor_chat_history.store.redaction.redact import (
    redact,
    redact_command,
    redact_output,
    stored_lines,
)
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.transcript import Edit, Message, Transcript
from cursor_chat_history.store.words import extra_terms, find_blocks, shortened, without_middle
from cursor_chat_history.store.write.match import MessageOutline, matching_role, range_covered_by

OutputFilter: TypeAlias = Callable[[str, str], str]
"""Takes what a call acted on and its output, both redacted, and gives what to keep of the output."""

_QUOTES_THE_USER = re.compile(r"user said:|following feedback:")
_LONGEST_NAME = 300
_OUTPUT_KEPT = 800
_REPORT_KEPT = 8000
_ARGUMENTS_KEPT = 4000
_LONGEST_COMMAND_MS = 5 * 60_000
_LONGEST_TURN_MS = 6 * 3_600_000


class StoredEdit(NamedTuple):
    """An edit as it is stored, with both sides redacted."""

    location: str
    action: str
    added: StoredLines
    removed: StoredLines
    hunks: str | None = None

    @property
    def without_hunks(self) -> "StoredEdit":
        """What it is known by. Two records of one edit may differ in how much context they have."""
        return self._replace(hunks=None)


class StoredTouch(NamedTuple):
    location: str
    kind: str


class StoredClaim(NamedTuple):
    """A command's claim to have made a commit, with the span of time in which that can have been."""

    folder: str | None
    started_at: int
    ended_at: int
    hash: str | None
    subject: str | None


@dataclass(slots=True)
class MessageContent:
    """What a message says and did, in the form in which it is stored."""

    text: str
    output: str | None
    failed: bool
    edits: Sequence[StoredEdit] = ()
    touches: Sequence[StoredTouch] = ()
    claims: Sequence[StoredClaim] = ()
    other_folders: Sequence[str] = ()
    saw_private: bool = False
    refused: bool = False
    arguments: str | None = None

    def says_the_same(self, other: "MessageContent") -> bool:
        """Compare all but the details that are only shown: hunks, arguments, and why a call failed."""
        return (
            (self.text, self.output, self.failed) == (other.text, other.output, other.failed)
            and {edit.without_hunks for edit in self.edits} == {edit.without_hunks for edit in other.edits}
            and set(self.touches) == set(other.touches)
            and set(self.claims) == set(other.claims)
            and set(self.other_folders) == set(other.other_folders)
        )


class DerivedText(NamedTuple):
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
    outlines: list[MessageOutline]
    is_undated: bool
    """The source gave only the time when the conversation ended."""
    title: str | None
    ai_summary: str
    redacted: dict[int, MessageContent] = field(default_factory=dict)
    derivations: dict[int, DerivedText] = field(default_factory=dict)
    """These two are filled as messages are asked for."""
    private_files: PrivateFiles = field(default_factory=PrivateFiles)

    @classmethod
    def of(cls, transcript: Transcript, private_files: PrivateFiles | None = None) -> Self:
        """Prepare what a reader gave. Its messages are redacted when they are first asked for."""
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
        cls,
        transcript: Transcript,
        stored: Sequence[MessageContent],
        times: list[int],
        digests: Sequence[int],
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
            message.text = message.arguments = message.output = message.unkept_output = ""
            message.attempted_edits = ()
            for edit in message.edits:
                edit.added = edit.removed = edit.hunks = edit.before = edit.after = ()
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

    def derived(self, index: int) -> DerivedText:
        if index not in self.derivations:
            role = self.transcript.messages[index].role
            self.derivations[index] = derived_from(role, self.text(index))
        return self.derivations[index]

    def content(self, index: int, time: int) -> MessageContent:
        """Give a message's content, with its files where they are now and its commits dated by `time`."""
        content = self._redacted(index)
        if self.transcript.moved_folders:
            content = with_moved_folders(content, self.transcript.moved_folders)
        message = self.transcript.messages[index]
        if not message.commits:
            return content

        folder = message.cwd or self.transcript.workspace
        if folder:
            folder = after_moves(folder, self.transcript.moved_folders)
        return replace(content, claims=_claims_of(message, folder, time, undated=self.is_undated))

    def _redacted(self, index: int) -> MessageContent:
        if index not in self.redacted:
            message = self.transcript.messages[index]
            self.redacted[index] = _content_of(message, self.transcript.workspace, self.private_files)
        return self.redacted[index]


def redact_new_messages(store: Database, prepared: PreparedTranscript) -> None:
    """Redact the messages that the store does not have yet. Any others are redacted if they are needed."""
    if len(prepared.derivations) == len(prepared.outlines):
        return
    with read(store) as transaction:
        query = "SELECT key FROM conversations WHERE conversation_id = :id AND NOT copy_afresh"
        key = transaction.value(int, query, id=prepared.transcript.conversation_id)
        stored: set[int] = set()
        if key:
            covered = range_covered_by(transaction, key, prepared.outlines, prepared.transcript)
            stored = covered.digests(transaction)
    for index, outline in enumerate(prepared.outlines):
        if outline.digest not in stored:
            prepared.derived(index)


def stored_edit(edit: Edit, private_files: PrivateFiles) -> StoredEdit:
    """Redact an edit, with any lines that its file shows to be private."""
    is_private = private_files.test_for(edit)
    added = stored_lines(edit.path, edit.added, edit.after, is_private)
    removed = stored_lines(edit.path, edit.removed, edit.before, is_private)
    is_whole_file = edit.action != "update" and not (edit.added and edit.removed)
    hunks = None if is_whole_file else stored_hunks(edit, is_private)
    return StoredEdit(edit.path, edit.action, added, removed, hunks or None)


def redacted_text(role: str, tool_kind: str | None, text: str) -> str:
    """Redact a message's text by the rules for its role and its tool."""
    if tool_kind == "shell":
        return redact_command(text)
    if role == "tool" and len(text) < _LONGEST_NAME:
        return redacted_name(text)
    return redact(text, typed=role in ("user", "notice"))


@lru_cache(maxsize=1024)  # an agent names the same tools and files over and over
def redacted_name(name: str) -> str:
    return redact(name, typed=False)


def redacted_output(tool_kind: str | None, text: str, output: str) -> str:
    """Redact what a call gave. `text` is what it acted on: a failed edit quotes its file in the error."""
    is_secret = shows_secret_file(text) if tool_kind == "shell" else is_secret_file(text)
    if is_secret:
        return MARK
    # A refusal repeats what the user typed, in which a tag that is left open hides the rest.
    return redact_output(redact(output) if _QUOTES_THE_USER.search(output) else output)


@lru_cache(maxsize=256)
def redacted_arguments(arguments: str) -> str:
    """Redact what a tool was given. If one argument is a secret file, another may be its content."""
    values = (line.rpartition(": ")[2].strip(' ",') for line in arguments.split("\n"))
    return MARK if any(map(is_secret_file, values)) else redact_command(arguments)


def derived_from(role: str, text: str) -> DerivedText:
    if role == "tool" and len(text) < _LONGEST_NAME:
        return _derived_from_name(text)
    blocks = find_blocks(text) if role in ("user", "assistant") else []
    return DerivedText(extra_terms(text), [(block.language, len(block.code)) for block in blocks])


def title_opening(title: str) -> str:
    """Give the part of a title that a prompt would begin with, if the title was cut from it."""
    return title.removesuffix(" (fork)").rstrip(".…")


def with_moved_folders(content: MessageContent, moved_folders: Mapping[str, str]) -> MessageContent:
    """Give the same content, with its files where they are now."""
    edits = [edit._replace(location=after_moves(edit.location, moved_folders)) for edit in content.edits]
    touches = (StoredTouch(after_moves(location, moved_folders), kind) for location, kind in content.touches)
    folders = [after_moves(folder, moved_folders) for folder in content.other_folders]
    return replace(content, edits=edits, touches=list(dict.fromkeys(touches)), other_folders=folders)


def _note_inherited_passages(transcript: Transcript, private_files: PrivateFiles) -> None:
    """Mark a fork whose original saw a private passage, since it may repeat that from its first message."""
    inherited = (
        _content_of(message, transcript.workspace, private_files) for message in transcript.inherited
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


def _message_times(transcript: Transcript) -> list[int]:
    """Give each message a time. One with none takes that of the one before it, or else the nearest known."""
    first = next((message.time for message in transcript.messages if message.time), None)
    reached = to_ms(first or transcript.created_at or transcript.updated_at or now())
    times = []
    for message in transcript.messages:
        if message.time:
            reached = to_ms(message.time)
        times.append(reached)
    return times


def _outline(message: Message, time: int) -> MessageOutline:
    stated_time = time if message.time else None
    subagent = message.subagent and redacted_name(message.subagent)
    digest = _digest(message, stated_time or 0)
    role = matching_role(message.role, message.tool)
    return MessageOutline(digest, role, message.tool_kind, subagent, stated_time, message.undone)


def _digest(message: Message, time: int) -> int:
    """Hash a message as it was read. Stored digests are compared with new ones, so this must never change."""
    parts = [f"{message.role} {time} {message.failed} {message.subagent}", message.text, message.output]
    for edit in message.edits:
        parts += [edit.path, edit.action, *edit.added, "", *edit.removed]
    for touch in message.touches:
        parts.append(touch.kind + touch.path)
    for claim in message.commits:
        parts.append(repr(claim))
    content = "\n".join(parts).encode(errors="replace")
    return int.from_bytes(sha1(content, usedforsecurity=False).digest()[:8], signed=True)


def _content_of(message: Message, workspace: str | None, private_files: PrivateFiles) -> MessageContent:
    text, output, saw_private = private_files.mask(message, workspace)
    content = MessageContent(redacted_text(message.role, message.tool_kind, text), None, message.failed)
    content.other_folders = message.other_folders
    if output:
        kept = _REPORT_KEPT if message.tool_kind == "delegate" else _OUTPUT_KEPT
        content.output = without_middle(redacted_output(message.tool_kind, text, output), kept)
    if message.edits:
        content.edits = [stored_edit(edit, private_files) for edit in message.edits]
    if message.touches:
        content.touches = list({StoredTouch(touch.path, touch.kind): None for touch in message.touches})
    content.saw_private = saw_private or shows_private_passage(message, content.text)
    content.refused = message.refused
    arguments = _attempted_diff(message.attempted_edits, private_files)
    if message.arguments and not content.saw_private:  # a search for a private line has that line
        arguments = MARK if is_secret_file(text) else redacted_arguments(message.arguments)
    content.arguments = without_middle(arguments, _ARGUMENTS_KEPT) or None
    return content


def _attempted_diff(edits: Sequence[Edit], private_files: PrivateFiles) -> str:
    """Give the changes that a call would have made, redacted as if it had made them."""
    diffs = []
    for edit in edits:
        hunks = edit.hunks or list(filter(None, (one_sided("-", edit.removed), one_sided("+", edit.added))))
        # The file on disk never had these lines, so it cannot vouch for any that are new.
        partial_edit = replace(edit, hunks=hunks, action="update", has_whole_file=False)
        diffs.append(stored_hunks(partial_edit, private_files.test_for(partial_edit)))
    return f"\n{DIVIDER}\n".join(filter(None, diffs))


def _claims_of(message: Message, folder: str | None, time: int, *, undated: bool) -> list[StoredClaim]:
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


@lru_cache(maxsize=1024)
def _derived_from_name(name: str) -> DerivedText:
    return DerivedText(extra_terms(name), ())
