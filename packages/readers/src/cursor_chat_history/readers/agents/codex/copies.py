"""The lines that a thread copied from elsewhere, for which it gets no credit.

A fork or a subagent may begin with its parent's history. An import replays another agent's conversation.
"""

from collections.abc import Iterable

import msgspec

from cursor_chat_history.readers.agents.codex import wire
from cursor_chat_history.readers.agents.codex.rollouts import Origin
from cursor_chat_history.readers.formats.loose_json import text_at

_IMPORTED_TURN = "external-import-turn-"
_HISTORY = ("event_msg", "response_item", "compacted")


class Copies:
    """Takes a thread's lines in order. `original` has the lines of the thread that it was forked from."""

    def __init__(self, origin: Origin, original: Iterable[wire.Line]) -> None:
        self._origin = origin
        self._is_in_copied_turn = False
        self._original_turns: set[str] = set()
        self._original_lines: set[int] = set()
        """Those from before Codex gave its turns ids, which are known only by their content."""
        for line in original:
            turn_id = text_at(line.payload, "turn_id")
            if turn_id:
                self._original_turns.add(turn_id)
            elif not self._original_turns:
                self._original_lines.add(_content_hash(line))

    def includes(self, line: wire.Line) -> bool:
        """Whether the next line is a copy."""
        turn_id = text_at(line.payload, "turn_id")
        if turn_id:
            self._is_in_copied_turn = self._is_copied_turn(turn_id)
            self._original_lines.clear()
        if self._original_lines and line.type in _HISTORY:
            if _content_hash(line) in self._original_lines:
                return True
            self._original_lines.clear()  # the copy has ended, and a later likeness is chance
        if isinstance(line.ordinal, int) and line.ordinal < self._origin.first_own_ordinal:
            return True
        return self._is_in_copied_turn

    def _is_copied_turn(self, turn_id: str) -> bool:
        if turn_id.startswith(_IMPORTED_TURN):
            return True
        if not self._origin.forked_from:
            return False
        return turn_id in self._original_turns or _is_older(turn_id, self._origin.thread_id)


def _content_hash(line: wire.Line) -> int:
    return hash(msgspec.json.encode(line.payload))


def _is_older(turn_id: str, thread_id: str) -> bool:
    """Compare two UUIDs of version 7, which begin with their time. False for any others."""
    are_version_7 = turn_id[14:15] == thread_id[14:15] == "7"
    return are_version_7 and turn_id[:13] < thread_id[:13]
