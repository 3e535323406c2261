"""One line of the doctor's report."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Finding:
    subject: str
    status: Literal["ok", "absent", "warning", "broken"]
    summary: str
    details: list[str] = field(default_factory=list)
    remedy: str | None = None
