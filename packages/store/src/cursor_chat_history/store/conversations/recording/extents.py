"""The part of a stored conversation that a transcript tells of. Work on it must not grow with the rest."""

from collections.abc import Sequence
from typing import NamedTuple

from cursor_chat_history.store.conversations.recording.matching import Outline
from cursor_chat_history.store.database.message_ids import message_range, number_of
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.transcript import Transcript


class Extent(NamedTuple):
    key: int
    """The conversation's."""
    first_position: int
    first_id: int
    """No message from that position on has a lower id, whether it is held already or is added."""
    last_id: int

    @classmethod
    def whole(cls, key: int) -> "Extent":
        first, last = message_range(key)
        return cls(key, first, first, last)

    @property
    def is_whole(self) -> bool:
        return number_of(self.first_id) == 1

    def digests(self, reading: Reading) -> set[int]:
        query = "SELECT digest FROM messages WHERE id BETWEEN :first AND :last"
        return set(reading.column(int, query, first=self.first_id, last=self.last_id))


def extent_of(reading: Reading, key: int, outlines: Sequence[Outline], transcript: Transcript) -> Extent:
    """A transcript that is only a conversation's end begins with a prompt that we hold."""
    whole = Extent.whole(key)
    if not (transcript.continues and outlines):
        return whole
    position = reading.value(
        int,
        """SELECT min(+position)
        FROM messages
        WHERE digest = :digest AND role IN ('user', 'notice') AND +id BETWEEN :first AND :last""",
        digest=outlines[0].digest,
        first=whole.first_id,
        last=whole.last_id,
    )
    if position is None:
        return whole
    query = "SELECT min(+id) FROM messages WHERE position BETWEEN :start AND :last"
    first_id = reading.count(query, start=position, last=whole.last_id)
    return whole._replace(first_position=position, first_id=first_id)
