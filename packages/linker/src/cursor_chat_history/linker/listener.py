"""How a sync reaches the files that other packages make from the store, and that must follow it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from cursor_chat_history.store import Store
from cursor_chat_history.store.change_log import Consumer


class Unwritten(NamedTuple):
    """A timeline that is behind and could not be written, and why."""

    path: str
    reason: str


class SyncListener:
    """What a sync calls to keep timelines and context files up to date. This base class does nothing."""

    consumers: Sequence[Consumer] = ()
    """The subscribers that `write_timelines` advances. A question syncs first while one is behind."""

    def may_hold_timeline(self, path: str) -> bool:
        """Tell whether a file may have generated lines, which are nobody's work."""
        return False

    def without_timeline(self, text: str) -> str:
        """Keep only the hand-written among some of such a file's lines."""
        return text

    def without_rows(self, text: str) -> str:
        """Take timelines' rows out of any text."""
        return text

    def write_timelines(self, store: Store, in_mid_turn: Collection[int]) -> list[Unwritten]:
        """Write the timelines that are behind, and never raise. `in_mid_turn` are chats still at work."""
        return []

    def remove_copies_of(self, conversation_ids: Collection[str]) -> None:
        """Delete the files that hold these conversations."""

    def sync_in_background(self) -> None:
        """Start a process that does what a question cannot wait for."""
