"""Our own answers, where an agent ran one of our commands and its conversation kept the output."""

import re
from collections.abc import Iterable
from functools import cached_property

from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.store import Store
from cursor_chat_history.store.conversations import stored_ids
from cursor_chat_history.store.exclusions import forgotten_ids
from cursor_chat_history.store.text import LEFT_OUT

CLEARED = "[an answer that may have told of a forgotten conversation]"

_ASKS_US = re.compile(
    r"cursor-chat-history-mcp\S* (?:why|search|list|show|export|stats|link)\b"
    r"|\.cursor-chat-history[/\\]context"
)
_SHOWN_ID = 8
_WORD = re.compile(r"[\w-]+")


class Echoes:
    """Goes by what the store holds when it is made."""

    def __init__(self, store: Store, copies: Copies) -> None:
        self._store = store
        self._copies = copies
        self.forgotten = _short_ids(forgotten_ids(store))

    def without_forgotten(self, command: str, output: str) -> str:
        if not self.forgotten:
            return output
        if _ASKS_US.search(command):
            return output if self._is_only_about_others(command, output) else CLEARED
        # A subagent may pass an answer on. An id that is only a short word could be there by chance.
        if any(len(word) == _SHOWN_ID for word in _words(output) & self.forgotten):
            return CLEARED
        return self._copies.without_rows(output)

    def _is_only_about_others(self, command: str, output: str) -> bool:
        if not self.forgotten.isdisjoint(_words(f"{command} {output}")):
            return False
        # The part that was left out may have named any conversation.
        evidence = command if LEFT_OUT in output else f"{command} {output}"
        return not self._held.isdisjoint(_words(evidence))

    @cached_property
    def _held(self) -> set[str]:
        return _short_ids(stored_ids(self._store))


def _short_ids(conversation_ids: Iterable[str]) -> set[str]:
    return {name.split(":", 1)[-1][:_SHOWN_ID] for name in conversation_ids}


def _words(text: str) -> set[str]:
    return {word[:_SHOWN_ID] for word in _WORD.findall(text)}
