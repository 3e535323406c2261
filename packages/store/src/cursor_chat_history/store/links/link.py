"""What was decided about a commit, as it is handed to the store."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

EvidenceKind: TypeAlias = Literal["commit", "lines", "files", "manual"]
Hint: TypeAlias = Literal["unproven", "follow-up", "looked", "active"]
"""Why a conversation is nearby, from the most telling to the least."""


class WrittenLines(NamedTuple):
    """The lines of a commit that one message wrote in one file."""

    path: str
    message_number: int
    """0 for edits that only a hook told of."""
    edited_at: int
    checksums: Collection[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class NewLink:
    conversation_key: int
    evidence: EvidenceKind
    confidence: float
    files: Sequence[str] = ()
    matched_lines: int = 0
    total_lines: int = 0
    message_numbers: Sequence[int] = ()
    written: Sequence[WrittenLines] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class NewNearby:
    conversation_key: int
    hint: Hint
    confidence: float
    files: Sequence[str] = ()
    message_numbers: Sequence[int] = ()


class Decided(NamedTuple):
    links: Sequence[NewLink]
    nearby: Sequence[NewNearby]
