"""What stands in a stored text for the parts that were taken out, and what marks our own words."""

# MERGED store.text.marks: What stands in a stored text for the parts that were taken out, and what marks our own words.
# MERGED store.text.rules_version: The version of the rules for secrets. It is apart from them, so that a question need not load them.

MARK = "[redacted]"
PRIVATE_MARK = "[private]"

RECALL_OPENS = "[chat-history recall]"
RECALL_CLOSES = "[end of recall]"
"""These enclose what our hook tells an agent, so that it is never read back as the agent's own."""

RULES_VERSION = 4
"""Raise it when the rules in `secrets/` find more. What is stored is then redacted again."""


def has_mark(text: str) -> bool:
    return MARK in text or PRIVATE_MARK in text


Span = tuple[int, int]
"""The start and the end of a part of a text that is to be taken out."""
