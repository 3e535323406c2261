"""A link as it is handed to the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

EvidenceKind: TypeAlias = Literal["commit", "lines", "files", "manual"]


@dataclass(frozen=True, slots=True, kw_only=True)
class NewLink:
    conversation_key: int
    evidence: EvidenceKind
    confidence: float
    files: Sequence[str] = ()
    matched_lines: int = 0
    total_lines: int = 0
    uncertain: bool = False
    message_numbers: Sequence[int] = ()
