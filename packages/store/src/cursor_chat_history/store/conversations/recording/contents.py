"""What a message says and did, in the form in which it is stored: redacted, and with long output cut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from cursor_chat_history.store.conversations.recording.private_files import (
    PrivateFiles,
    shows_private_passage,
)
from cursor_chat_history.store.text.code_blocks import find_blocks
from cursor_chat_history.store.text.folders import after_moves
from cursor_chat_history.store.text.hidden_lines import StoredLines
from cursor_chat_history.store.text.marks import MARK
from cursor_chat_history.store.text.redacting_edits import stored_lines
from cursor_chat_history.store.text.redaction import redact, redact_command, redact_output
from cursor_chat_history.store.text.secrets.files import is_secret_file, shows_secret_file
from cursor_chat_history.store.text.words import extra_terms, without_middle
from cursor_chat_history.store.times.instants import to_ms
from cursor_chat_history.store.transcript import Edit, Message

_SHORT = 300
_OUTPUT_KEPT = 800
_REPORT_KEPT = 8000
_LONGEST_COMMAND_MS = 5 * 60_000
_LONGEST_TURN_MS = 6 * 3_600_000


class Derived(NamedTuple):
    """What is worked out from a message's text, for search and for figures."""

    extra_terms: str | None
    code_blocks: Sequence[tuple[str, int]]
    """The language and the size of each."""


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
    text, output, saw_private = private_files.screen(message, workspace)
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
