"""Telling what a person typed from all else that Claude Code writes in the user's role."""

import re

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.formats import tagged_text
from cursor_chat_history.readers.formats.fitting import fit

_INJECTED = (
    "[Request interrupted by user",
    "<local-command-",
    "<task-notification>",
    "Stop hook feedback:",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "Operation stopped by hook:",
)
_ORDERS_TO_MODEL = re.compile(
    r"\n(?:If you need specific details from before|(?:Please c|C)ontinue the conversation)"
)


def typed_text(text: str) -> str:
    """What the person typed, if anything."""
    text = tagged_text.without(text, "system-reminder", "ide_opened_file", "ide_selection")
    if text.startswith(("<command-name>", "<command-message>")):
        name = tagged_text.inside(text, "command-name")
        arguments = tagged_text.inside(text, "command-args")
        return " ".join(filter(None, (name, arguments)))
    if text.startswith(_INJECTED) or text == "Tool loaded.":
        return ""
    return text


def is_from_person(record: wire.Record) -> bool:
    """Whether a person is the record's origin, as is taken for granted in versions that name none."""
    return record.origin is None or fit(record.origin, wire.Origin).kind in ("", "human")


def is_prompt(record: wire.Record) -> bool:
    """Whether the record is one that begins a turn, even if it holds no typed text."""
    if record.type != "user" or record.is_compact_summary:
        return False
    if record.message and any(block.type == "tool_result" for block in record.message.blocks):
        return False
    return is_from_person(record)


def compaction_summary(text: str) -> str:
    """A compaction's summary, without the notes before it and the orders to the model after it."""
    before, _, summary = text.partition("\nSummary:")
    return _ORDERS_TO_MODEL.split(summary or before)[0].strip()
