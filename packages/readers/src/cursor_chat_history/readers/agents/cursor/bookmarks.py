"""Telling which of the editor's chats have changed, without a look at each.

A new message is a new row, and SQLite numbers a new row above all the others. But Cursor also rewrites rows
in place, and the numbers of deleted rows at the top are used again. So the chats that were in use lately are
always looked at, and new rows are counted from one that is still there. What this misses, such as the
renaming of an old chat, is found by the next whole listing.
"""

import time
from collections.abc import Iterable

from msgspec import Struct

from cursor_chat_history.readers.agents.cursor.database import REVIEWS, Database
from cursor_chat_history.readers.formats.resume_points import checksum

RECENT_MS = 86_400_000

_FEW_CHATS = 200
"""So many take no time to list."""
_ANCHORS = 200
_ROWS_IN_USE = 10
_MOST_NEW_ROWS = 20_000
_CHAT_ROWS = ("bubbleId", "composerData", "composerConvHeaders", REVIEWS)


class Bookmark(Struct):
    """One database, as it was when its listing began."""

    anchors: list[tuple[int, int]]
    """Its last rows, the newest first: each one's number, and a checksum of its key."""
    chat_count: int = 0
    in_use: dict[str, float] = {}
    """When each recent chat was last seen to change."""
    parents: dict[str, str] = {}
    """For each subagent, the chat that started it."""


def bookmark_at_end(database: Database) -> Bookmark:
    last = database.last_keys(_ANCHORS)
    anchors = [(number, checksum(key)) for number, key in last]
    # A chat's own time stands still during a turn, so the last rows tell best which one is going on.
    return Bookmark(anchors, in_use=_in_use_now(key for _, key in last[:_ROWS_IN_USE]))


def chats_in_use(database: Database, bookmark: Bookmark) -> dict[str, float] | None:
    """Give the chats that have new rows or are recent, each with its time. None if all must be listed."""
    if bookmark.chat_count <= _FEW_CHATS:
        return None
    standing = (number for number, key in bookmark.anchors if checksum(database.key_at(number)) == key)
    anchor = next(standing, None)
    if anchor is None:
        return None
    keys = database.keys_after(anchor, _MOST_NEW_ROWS)
    if len(keys) == _MOST_NEW_ROWS:
        return None

    day_ago = time.time() * 1000 - RECENT_MS
    return {chat: changed for chat, changed in bookmark.in_use.items() if changed > day_ago} | _in_use_now(
        keys
    )


def _in_use_now(keys: Iterable[str]) -> dict[str, float]:
    parts = (key.partition(":") for key in keys)
    chats = (rest.partition(":")[0] for kind, _, rest in parts if kind in _CHAT_ROWS)
    return dict.fromkeys(chats, time.time() * 1000)
