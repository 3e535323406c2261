"""A fork opens with a copy of another conversation and does not say which. The copy must not count twice."""

from itertools import takewhile

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.schema.message_ids import NUMBER_BITS, message_range, number_of


def settle_forks(transaction: Transaction, key: int) -> None:
    """Work out, for every conversation that shares a prompt with this one, how much of it is a copy."""
    if len(family := relatives(transaction, key)) > 1:
        settle_family(transaction, family)


def relatives(transaction: Transaction, key: int) -> list[int]:
    return transaction.column(
        f"""SELECT DISTINCT other.id >> {NUMBER_BITS} FROM messages AS own
        CROSS JOIN messages AS other ON other.digest = own.digest AND other.role = 'user'
        WHERE own.id BETWEEN ? AND ? AND own.role = 'user' AND NOT own.time_inferred""",
        message_range(key),
    )


def settle_family(transaction: Transaction, keys: list[int]) -> None:
    threads = {
        key: transaction.rows(
            "SELECT time, digest, id, role FROM messages WHERE id BETWEEN ? AND ? AND subagent IS NULL",
            message_range(key),
        )
        for key in keys
    }
    names = {
        key: transaction.value("SELECT conversation_id FROM conversations WHERE key = ?", (key,))
        for key in keys
    }
    seen: set[int] = set()
    # The original is the one that began first, or that stopped or went on first after the part they share.
    for key in sorted(keys, key=lambda key: ([message[0] for message in threads[key]], names[key])):
        copied = list(takewhile(lambda message: message[1] in seen, threads[key]))
        count = number_of(copied[-1][2]) if any(role != "user" for *_, role in copied) else 0
        transaction.run(
            """UPDATE conversations SET inherited_count = ?1, unlinked_since = created_at, unobserved = 1
            WHERE key = ?2 AND inherited_count != ?1""",
            (count, key),
        )
        seen.update(message[1] for message in threads[key])
