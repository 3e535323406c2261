"""A title for a conversation that has none of its own. Its first prompt often has little to do with it."""

from collections import defaultdict
from collections.abc import Collection

from cursor_chat_history.store import Store
from cursor_chat_history.store.observations import ObservedWork, observed_work, save_work_titles

RULES_VERSION = 1
"""Raise it when the choice changes. Every conversation is then titled again."""

_BARE_VERBS = ("Updated", "Added", "Deleted")


def title_by_main_work(store: Store, conversation_keys: Collection[int] | None) -> None:
    """Take the title of the work that changed the most. With no keys, do so for every conversation."""
    sizes: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for work in observed_work(store, conversation_keys):
        own = sizes[work.conversation_key]
        if work.size and not _names_only_files(work):
            own[work.title.removeprefix("Part of: ")] += work.size
    titles = {key: max(own, key=own.__getitem__, default=None) for key, own in sizes.items()}
    save_work_titles(store, titles, RULES_VERSION)


def _names_only_files(work: ObservedWork) -> bool:
    """Then the first prompt says more."""
    verb, *words = work.title.replace(",", "").split()
    fillers = {"and", "more", "file", "files"}
    return verb in _BARE_VERBS and all(
        word in work.file_names or word in fillers or word.isdigit() for word in words
    )
