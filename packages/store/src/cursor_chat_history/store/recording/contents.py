"""What a message says and did, in the form in which it is stored: redacted, and with long output cut."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from cursor_chat_history.store.recording.files import FileKeys
from cursor_chat_history.store.schema.instants import to_ms
from cursor_chat_history.store.text.hidden_lines import StoredLines, stored_lines
from cursor_chat_history.store.text.redaction import MARK, redact, redact_command, redact_output
from cursor_chat_history.store.text.secrets.files import is_secret_file, shows_secret_file
from cursor_chat_history.store.text.words import without_middle
from cursor_chat_history.store.transcript import Edit, Message

_SHORT = 300
_OUTPUT_KEPT = 800
_REPORT_KEPT = 8000
_LONGEST_COMMAND_MS = 5 * 60_000
_LONGEST_TURN_MS = 6 * 3_600_000


class StoredEdit(NamedTuple):
    file_key: int
    action: str
    added: StoredLines
    removed: StoredLines


class StoredClaim(NamedTuple):
    folder_key: int | None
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
    touches: Sequence[tuple[int, str]] = ()
    """As (file key, kind)."""
    claims: Sequence[StoredClaim] = ()

    def says_the_same(self, other: "Content") -> bool:
        return (
            (self.text, self.output, self.failed) == (other.text, other.output, other.failed)
            and set(self.edits) == set(other.edits)
            and set(self.touches) == set(other.touches)
            and set(self.claims) == set(other.claims)
        )


def stored_text(role: str, tool_kind: str | None, text: str) -> str:
    if tool_kind == "shell":
        return redact_command(text)
    if role == "tool" and len(text) < _SHORT:
        return stored_name(text)
    return redact(text, typed=role == "user")


@lru_cache(maxsize=1024)  # an agent names the same tools and files over and over
def stored_name(name: str) -> str:
    return redact(name, typed=False)


def redacted_output(tool_kind: str | None, text: str, output: str) -> str:
    """`text` is what the call acted on. An edit that failed quotes its file in the error."""
    is_secret = shows_secret_file(text) if tool_kind == "shell" else is_secret_file(text)
    return MARK if is_secret else redact_output(output)


def stored_edit(files: FileKeys, edit: Edit) -> StoredEdit:
    added = stored_lines(edit.path, edit.added, edit.after)
    removed = stored_lines(edit.path, edit.removed, edit.before)
    return StoredEdit(files[edit.path], edit.action, added, removed)


def content_of(message: Message, files: FileKeys) -> Content:
    content = Content(stored_text(message.role, message.tool_kind, message.text), None, message.failed)
    if message.output:
        kept = _REPORT_KEPT if message.tool_kind == "delegate" else _OUTPUT_KEPT
        output = redacted_output(message.tool_kind, message.text, message.output)
        content.output = without_middle(output, kept)
    if message.edits:
        content.edits = [stored_edit(files, edit) for edit in message.edits]
    if message.touches:
        content.touches = sorted({(files[touch.path], touch.kind) for touch in message.touches})
    return content


def claims_of(message: Message, folder_key: int | None, time: int, *, undated: bool) -> list[StoredClaim]:
    """Each with the span of time in which its commit can have been made."""
    started_at = time - _LONGEST_TURN_MS if undated else time
    if message.ended_at:
        ended_at = to_ms(message.ended_at)
    else:
        ended_at = time + (_LONGEST_COMMAND_MS if message.time else _LONGEST_TURN_MS)
    return [
        StoredClaim(folder_key, started_at, ended_at, claim.hash, claim.subject and redact(claim.subject))
        for claim in message.commits
    ]


def merged(held: Content, incoming: Content) -> Content:
    """All that either knows. A source can be ahead of us, or behind us if it was cut or restored."""
    has_result = bool(incoming.output or incoming.edits or incoming.failed)
    return replace(
        incoming,
        text=max(incoming.text, held.text, key=len),
        output=max(incoming.output or "", held.output or "", key=len) or None,
        failed=incoming.failed if has_result else held.failed,
        edits=_merged_edits(held.edits, incoming.edits),
        touches=sorted({*held.touches, *incoming.touches}),
        claims=_merged_claims(held.claims, incoming.claims, has_result),
    )


def _merged_edits(held: Sequence[StoredEdit], incoming: Sequence[StoredEdit]) -> list[StoredEdit]:
    kept = [edit for edit in held if not any(_covers(other, edit) for other in incoming)]
    return kept + [edit for edit in incoming if not any(_covers(other, edit) for other in kept)]


def _covers(edit: StoredEdit, other: StoredEdit) -> bool:
    sides = ((edit.added, other.added), (edit.removed, other.removed))
    return edit.file_key == other.file_key and all(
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
