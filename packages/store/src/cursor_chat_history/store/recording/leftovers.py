"""Text that was taken out of the tables, and may linger elsewhere. The note outlives an interruption."""

from collections.abc import Iterable

from cursor_chat_history.store.database import AMONG, Store, Transaction, listed


def note_leftovers(transaction: Transaction, conversation_ids: Iterable[str]) -> None:
    transaction.run_many(
        "INSERT OR REPLACE INTO leftovers (conversation_id) VALUES (?)",
        [(name,) for name in conversation_ids],
    )


def leftovers(transaction: Transaction) -> list[str]:
    return transaction.column("SELECT conversation_id FROM leftovers")


def clear_free_pages(store: Store) -> None:
    with store.reading() as transaction:
        lingering = transaction.column("SELECT conversation_id FROM leftovers WHERE in_free_pages")
    if lingering:
        store.compact()
        with store.writing() as transaction:
            query = f"UPDATE leftovers SET in_free_pages = 0 WHERE conversation_id {AMONG}"
            transaction.run(query, (listed(lingering),))


def mark_cleared(transaction: Transaction, conversation_ids: Iterable[str]) -> None:
    query = f"DELETE FROM leftovers WHERE NOT in_free_pages AND conversation_id {AMONG}"
    transaction.run(query, (listed(conversation_ids),))
