"""Copying notes into the store, and remembering what the user would not share."""

from collections.abc import Collection, Iterable, Mapping

from cursor_chat_history.linker.disclosure.withheld import SharingChoice, standing_choices, write_copy
from cursor_chat_history.store import schema
from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.sqlite import Database
from cursor_chat_history.store.write.transaction import WriteTransaction, write


def withhold(store: Database, names: Mapping[str, str | None]) -> None:
    """Keep these from being published. Each name is given with its conversation, if that is known."""
    _choose(store, names, is_withheld=True)


def stop_withholding(store: Database, names: Collection[str]) -> None:
    _choose(store, dict.fromkeys(names), is_withheld=False)


def merge_withheld(store: Database, choices: Iterable[SharingChoice]) -> bool:
    """Withhold what another store does, unless it was published here since. Returns whether any was new."""
    with write(store) as transaction:
        standing = standing_choices(transaction, store.path)
        new = [
            choice
            for choice in choices
            if choice.is_withheld
            and (choice.name not in standing or standing[choice.name].chosen_at < choice.chosen_at)
        ]
        _save_choices(transaction, store, standing, new)
    return any(choice.name not in standing or not standing[choice.name].is_withheld for choice in new)


def _choose(store: Database, names: Mapping[str, str | None], *, is_withheld: bool) -> None:
    if not names:
        return
    with write(store) as transaction:
        standing = standing_choices(transaction, store.path)
        # The clock may have been put back, or another machine's may be ahead.
        time = max([now_ms(), *(choice.chosen_at + 1 for choice in standing.values())])
        new = [
            SharingChoice(name, conversation_id, is_withheld, time)
            for name, conversation_id in names.items()
            if is_withheld or name in standing
        ]
        _save_choices(transaction, store, standing, new)


def _save_choices(
    transaction: WriteTransaction,
    store: Database,
    standing: Mapping[str, SharingChoice],
    new: list[SharingChoice],
) -> None:
    if not new:
        return
    choices = list({**standing, **{choice.name: choice for choice in new}}.values())
    write_copy(store.path, choices)
    transaction.add_all(schema.Withheld, [choice._asdict() for choice in choices], "REPLACE")
