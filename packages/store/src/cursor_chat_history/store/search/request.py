"""What to search for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

SearchType: TypeAlias = Literal["all", "project", "files", "code"]
Operator: TypeAlias = Literal["AND", "OR"]


@dataclass(frozen=True)
class Search:
    query: str = ""
    """Words, all of which should be in the conversation, and "quoted phrases"."""
    keywords: Sequence[str] = ()
    operator: Operator = "OR"
    like_pattern: str = ""
    """With SQL's `%` and `_`, anywhere in a message."""
    type: SearchType = "all"
    include_code: bool = True
    near: str | None = None
    """A project's folder. Its conversations come first among equals."""
