"""Telling what the person said from what stands in their place."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from cursor_chat_history.store import Message, Role, Touch

IMAGE = "[image]"
"""The text of a prompt that is only an image."""

# Commands that look after the session. Any other, such as `/review the cart`, asks for work.
_HOUSEKEEPING = re.compile(
    r"/(?:auth|chat|clear|compact|compress|context|exit|fork|help|login|logout|mcp|memory|model|new|quit"
    r"|resume|rewind|settings|smol|stats|summarize|theme|tools|undo|usage)(?:\s|$)"
)


def prompt(
    text: str, time: datetime | None = None, *, is_typed: bool = True, touches: Sequence[Touch] = ()
) -> Message:
    """Make a `user` message, or a `notice` of a housekeeping command or of text that nobody typed."""
    role: Role = "user" if is_typed and not _HOUSEKEEPING.match(text) else "notice"
    return Message(role, text, time, touches=touches)


def mark_briefs(messages: Iterable[Message]) -> None:
    """Make notices of the prompts of a subagent whose parent is gone, since the parent wrote them."""
    for message in messages:
        if message.role == "user" and not message.tool:
            message.role = "notice"
