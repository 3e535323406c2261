"""A commit as it is handed to the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple


class ChangedFile(NamedTuple):
    path: str
    """Relative to the top of the repository."""
    status: str = "M"
    """`A` for added, `M` for modified, `D` for deleted or `R` for renamed."""
    old_path: str | None = None


@dataclass(slots=True, kw_only=True)
class Commit:
    hash: str
    author: str
    message: str
    authored_at: datetime
    committed_at: datetime
    files: Sequence[ChangedFile]
    parents: Sequence[str] = ()
    branch: str | None = None
