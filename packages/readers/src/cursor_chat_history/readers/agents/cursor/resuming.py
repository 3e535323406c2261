"""Where the next reading of a long chat in Cursor's editor can begin: at a prompt well in the past."""

from collections.abc import Sequence

from msgspec import Struct

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.bubbles import USER

LIVE_BUBBLES = 50
"""Cursor may still be rewriting so many of a chat's last bubbles, so they are always read again."""

_SHORT_CHAT = 200


class Point(Struct):
    place: int
    """The prompt's, in the chat's list of bubbles."""
    bubble: int
    """A checksum of its id."""
    row_number: int
    rows_before: tuple[int, int]
    """The chat's rows below the prompt's, as `Database.rows_below` sums them up."""
    surroundings: int
    """A checksum of all that lies outside the bubbles, and bears on the messages before the prompt."""
    folder: int = 0
    """Which of its window's folders the chat belongs to."""
    messages_before: int = 0
    had_subagents: bool = False
    skipped: dict[str, int] = {}


def settled_prompt(listed: Sequence[wire.ListedBubble], earliest: int) -> int | None:
    """Give the place of the last prompt before the live bubbles. None if the chat is quick to read whole."""
    if len(listed) <= _SHORT_CHAT:
        return None
    places = range(len(listed) - LIVE_BUBBLES, earliest - 1, -1)
    return next((place for place in places if listed[place].type == USER), None)
