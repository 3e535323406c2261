"""Saving what the user will not share, and the addresses that they have shared under."""

from collections.abc import Collection, Iterable, Mapping

from cursor_chat_history.linker.disclosure.withheld import (
    SharingChoice,
    choices_in_table,
    current_choices,
    write_choices_copy,
)
from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.sqlite import Database
from cursor_chat_history.store.write.transaction import WriteTransaction, write


def withhold(store: Database, names: Mapping[str, str | None]) -> None:
    """Keep these from being published. Each name is given with its conversation, if that is known."""
    _record_choice(store, names, is_withheld=True)


def stop_withholding(store: Database, names: Collection[str]) -> None:
    """Let these names be published again."""
    _record_choice(store, dict.fromkeys(names), is_withheld=False)


def merge_withheld(store: Database, choices: Iterable[SharingChoice]) -> bool:
    """Withhold what another store does, unless it was published here since. Returns whether any was new."""
    with write(store) as transaction:
        current = current_choices(transaction, store.path)
        new = [
            choice
            for choice in choices
            if choice.is_withheld
            and (choice.name not in current or current[choice.name].chosen_at < choice.chosen_at)
        ]
        _save_choices(transaction, store, current, new)
    return any(choice.name not in current or not current[choice.name].is_withheld for choice in new)


def add_own_identity(store: Database, identity: str) -> None:
    """Remember a `Name <address>` that the user has notes under."""
    with write(store) as transaction:
        transaction.add_all("own_identities", [{"identity": identity}], "IGNORE")


def _record_choice(store: Database, names: Mapping[str, str | None], *, is_withheld: bool) -> None:
    if not names:
        return
    with write(store) as transaction:
        current = current_choices(transaction, store.path)
        # The clock may have been put back, or another machine's may be ahead.
        time = max([now_ms(), *(choice.chosen_at + 1 for choice in current.values())])
        new = [
            SharingChoice(name, conversation_id, is_withheld, time)
            for name, conversation_id in names.items()
            if is_withheld or name in current
        ]
        _save_choices(transaction, store, current, new)


def _save_choices(
    transaction: WriteTransaction,
    store: Database,
    current: Mapping[str, SharingChoice],
    new: list[SharingChoice],
) -> None:
    """Save the new choices in the copy and the table. The table also gets any that only the copy had."""
    if not new:
        return
    choices = dict(current)
    choices.update((choice.name, choice) for choice in new)
    write_choices_copy(store.path, choices.values())
    stored = set(choices_in_table(transaction))
    rows = [choice._asdict() for choice in choices.values() if choice not in stored]
    transaction.add_all("withheld", rows, "REPLACE")
