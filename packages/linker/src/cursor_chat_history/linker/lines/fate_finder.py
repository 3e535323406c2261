"""Choosing the checkout from which a conversation's fate is seen."""

import os
from collections import Counter
from collections.abc import Collection

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.lines.fates import Fates
from cursor_chat_history.store import Store
from cursor_chat_history.store.answers import Fate
from cursor_chat_history.store.conversations import conversation_key
from cursor_chat_history.store.links import edit_counts_by_repository, reach_of
from cursor_chat_history.store.repositories import followed_repositories


class FateFinder:
    """It is the current one if the conversation worked in that repository, and otherwise its own."""

    def __init__(self, store: Store, current: Checkout | None, expected: Collection[str] = ()) -> None:
        """`expected` are the conversations that will be asked about. Knowing them saves runs of git."""
        self._expected = [conversation_key(store, conversation_id) for conversation_id in expected]
        self._store = store
        self._current = current
        self._checkouts = {
            repository.key: Checkout(repository.top, repository.git_dir)
            for repository in followed_repositories(store)
            if os.path.isdir(repository.top)
        }
        self._fates: dict[Checkout, Fates] = {}

    def of(self, conversation_id: str, paths: Collection[str] | None = None) -> Fate | None:
        key = conversation_key(self._store, conversation_id)
        worked_in = [name for reach in reach_of(self._store, [key]) for name in reach.repository_keys]
        edited = Counter(edit_counts_by_repository(self._store, key) if worked_in else {})
        worked_in = [name for name in worked_in if name in self._checkouts and (edited[name] or not edited)]
        if not worked_in:
            return None
        checkout = self._checkouts[max(worked_in, key=edited.__getitem__)]
        if self._current and self._current.git_dir in (self._checkouts[name].git_dir for name in worked_in):
            checkout = self._current
        if checkout not in self._fates:
            self._fates[checkout] = Fates(self._store, checkout)
            self._fates[checkout].expect(self._expected)
        return self._fates[checkout].of(key, paths)
