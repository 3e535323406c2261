"""The rules that find secrets. Each module yields the spans of one kind, and `redaction` applies them.

No pattern backtracks far, and a value is judged by the few characters around it, so
the time stays linear in the text.
"""

from typing import TypeAlias

Span: TypeAlias = tuple[int, int]
