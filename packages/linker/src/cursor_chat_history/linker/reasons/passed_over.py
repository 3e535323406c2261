"""The ranker's reasons where a model has chosen others. They stand in when none of its choice may leave."""

from collections.abc import Iterator

from cursor_chat_history.linker.reasons.choices import stored_choice
from cursor_chat_history.linker.reasons.explain import MOST_PASSAGES
from cursor_chat_history.linker.reasons.rank import Ranking
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.reasons.turns import said_until_turn_ends
from cursor_chat_history.store import Reason, Store


def passed_over(store: Store, subject: Subject) -> Iterator[Reason]:
    """Give the reasons that the lines had before a model chose. None if it found that nobody said why."""
    choice = stored_choice(store, subject)
    if choice and subject.conversation_key:
        said = said_until_turn_ends(store, subject.conversation_key, subject.message_number)
        reasons = Ranking(said, subject).reasons(MOST_PASSAGES)
        yield from (reason for reason in reasons if reason.passage_id not in choice)
