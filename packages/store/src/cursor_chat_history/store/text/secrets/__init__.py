"""The rules that find secrets. Each module yields the spans of one kind, and `redaction` applies them.

Every pattern starts with fixed text and never backtracks far, so the time stays linear in the text.
"""

from typing import TypeAlias

Span: TypeAlias = tuple[int, int]
