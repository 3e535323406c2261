"""What stands in a stored text for the parts that were taken out, and what marks our own output."""

MARK = "[redacted]"
PRIVATE_MARK = "[private]"

RECALL_OPENS = "[chat-history recall]"
RECALL_CLOSES = "[end of recall]"
"""These enclose what our hook tells an agent, so that it is never read back as the agent's own."""

HANDOFF_OPENS = "[chat-history hand-off]"
HANDOFF_CLOSES = "[end of hand-off]"
"""These enclose one conversation's quotes where they begin another, which must not keep them as its own."""

RULES_VERSION = 5
"""The version of the rules in `redaction/`, kept here so that a question need not load them.

Raise it when they find more. What is stored is then redacted again.
"""

Span = tuple[int, int]
"""The start and the end of a part of a text."""


def has_mark(text: str) -> bool:
    """Tell whether something was taken out of the text."""
    return MARK in text or PRIVATE_MARK in text
