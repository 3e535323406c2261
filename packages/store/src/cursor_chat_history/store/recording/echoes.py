"""Our own answers, where an agent ran one of our commands and its conversation kept the output."""

import re
from collections.abc import Iterable

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.text.words import LEFT_OUT
from cursor_chat_history.store.timeline_marks import without_rows

CLEARED = "[an answer that may have told of a forgotten conversation]"

_ASKS_US = re.compile(
    r"cursor-chat-history-mcp\S* (?:why|search|list|show|export|stats|link)\b"
    r"|\.cursor-chat-history[/\\]context"
)
_SHOWN_ID = 8
_WORD = re.compile(r"[\w-]+")


class Echoes:
    """Lasts one transaction."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        names = transaction.column(
            """SELECT name FROM exclusions WHERE kind = 'conversation'
            UNION SELECT conversation_id FROM kept_out EXCEPT SELECT conversation_id FROM conversations"""
        )
        self._forgotten = _short_ids(names)
        self._held: set[str] | None = None

    def without_forgotten(self, command: str, output: str) -> str:
        if not self._forgotten:
            return output
        if _ASKS_US.search(command):
            return output if self._is_only_about_others(command, output) else CLEARED
        # A subagent may pass an answer on. An id that is only a short word could be there by chance.
        if any(len(word) == _SHOWN_ID for word in _words(output) & self._forgotten):
            return CLEARED
        return without_rows(output)

    def _is_only_about_others(self, command: str, output: str) -> bool:
        if self._held is None:
            self._held = _short_ids(self._transaction.column("SELECT conversation_id FROM conversations"))
        if not self._forgotten.isdisjoint(_words(f"{command} {output}")):
            return False
        # The part that was left out may have named any conversation.
        evidence = command if LEFT_OUT in output else f"{command} {output}"
        return not self._held.isdisjoint(_words(evidence))


def clear_echoes(transaction: Transaction) -> list[int]:
    """Returns the ids of the messages that held one."""
    echoes = Echoes(transaction)
    cleared = []
    for id_, command, output in transaction.run(
        "SELECT id, text, output FROM messages WHERE output NOT NULL"
    ):
        kept = echoes.without_forgotten(command, output)
        if kept != output:
            cleared.append((kept, id_))
    transaction.run_many("UPDATE messages SET output = ? WHERE id = ?", cleared)
    return [id_ for _, id_ in cleared]


def _short_ids(conversation_ids: Iterable[str]) -> set[str]:
    return {name.split(":", 1)[-1][:_SHOWN_ID] for name in conversation_ids}


def _words(text: str) -> set[str]:
    return {word[:_SHOWN_ID] for word in _WORD.findall(text)}
