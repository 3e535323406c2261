"""Which folders' timelines are behind. A folder stays listed until its file has been written."""

import posixpath
from collections.abc import Iterable
from enum import IntEnum

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.queries.timelines import OBSERVED_FILES, Folder
from cursor_chat_history.store.schema.message_ids import LAST_NUMBER, messages_of
from cursor_chat_history.store.text.words import counted
from cursor_chat_history.store.timeline_marks import TIMELINE_FILES
from cursor_chat_history.store.timeline_rows import Row


class Duty(IntEnum):
    """Each includes those before it."""

    WITHDRAW = 0
    """Take out rows that were forgotten or undone, even where timelines are off."""
    UPDATE = 1
    CREATE = 2


def has_unannounced(transaction: Transaction) -> bool:
    return bool(transaction.value("SELECT 1 FROM observations WHERE NOT announced"))


def announce(transaction: Transaction) -> None:
    """List the folders of new observations, and of those that were undone."""
    rows = transaction.rows(
        f"""SELECT files.repository_key, checkout, path, modified, enabled, undone FROM {OBSERVED_FILES}
        CROSS JOIN timeline_settings ON timeline_settings.repository_key = files.repository_key
        LEFT JOIN messages ON messages.id = message_id
        WHERE NOT announced AND (enabled OR undone)"""
    )
    duties = []
    for repository_key, checkout, path, modified, enabled, undone in rows:
        folder = Folder(repository_key, checkout, posixpath.dirname(path))
        if not enabled:
            duties.append((folder, Duty.WITHDRAW))
        else:
            duties.append((folder, Duty.CREATE if modified and not undone else Duty.UPDATE))
    owe(transaction, duties)
    transaction.run("UPDATE observations SET announced = 1 WHERE NOT announced")


def owe(transaction: Transaction, duties: Iterable[tuple[Folder, Duty]]) -> None:
    transaction.run_many(
        """INSERT INTO timeline_backlog (repository_key, checkout, folder, duty) VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET duty = max(duty, excluded.duty)""",
        {(*folder, int(duty)) for folder, duty in duties},
    )


def owed(transaction: Transaction) -> dict[Folder, Duty]:
    """Some are held back: an agent that has read a timeline could not edit it after we had rewritten it."""
    rows = transaction.rows("SELECT repository_key, checkout, folder, duty FROM timeline_backlog")
    duties = {Folder(*folder): Duty(duty) for *folder, duty in rows}
    if not duties:
        return duties
    for repository_key, checkout, path in transaction.rows(
        f"""SELECT files.repository_key, checkout, path FROM conversations INDEXED BY conversations_to_observe
        CROSS JOIN touches ON {messages_of("message_id", "conversations.key")}
        CROSS JOIN files ON files.key = file_key
        WHERE unobserved AND message_id & {LAST_NUMBER} > observed_count
        AND path NOT NULL AND name {AMONG}""",
        (listed(TIMELINE_FILES),),
    ):
        folder = Folder(repository_key, checkout, posixpath.dirname(path))
        if duties.get(folder, Duty.WITHDRAW) != Duty.WITHDRAW:
            del duties[folder]
    return duties


def settle(transaction: Transaction, duties: Iterable[tuple[Folder, Duty]]) -> None:
    transaction.run_many(
        "DELETE FROM timeline_backlog WHERE (repository_key, checkout, folder) = (?, ?, ?) AND duty <= ?",
        [(*folder, int(duty)) for folder, duty in duties],
    )


def retire_rows(transaction: Transaction, observation_keys: Iterable[int]) -> None:
    """Have these observations' rows taken out of every checkout that we know, now and if they come back."""
    chosen = (listed(observation_keys),)
    rows = transaction.rows(f"SELECT local_time, type, title FROM observations WHERE key {AMONG}", chosen)
    transaction.run_many(
        "INSERT OR IGNORE INTO retired_rows (digest) VALUES (?)", [(Row(*row).digest,) for row in rows]
    )
    places = transaction.rows(
        f"""SELECT DISTINCT files.repository_key, checkouts.checkout, path FROM {OBSERVED_FILES}
        JOIN (SELECT repository_key, checkout FROM files UNION SELECT key, top FROM repositories) AS checkouts
            ON checkouts.repository_key = files.repository_key
        WHERE observations.key {AMONG}""",
        chosen,
    )
    folders = (Folder(key, checkout, posixpath.dirname(path)) for key, checkout, path in places)
    owe(transaction, ((folder, Duty.WITHDRAW) for folder in folders))


def withhold_title(transaction: Transaction, observation_key: int) -> None:
    """Replace a title by one that only counts the files."""
    query = "SELECT count(*), total(modified) FROM observation_files WHERE observation_key = ?"
    files, modified = transaction.rows(query, (observation_key,))[0]
    title = f"Updated {counted(int(modified), 'file')}" if modified else f"Read {counted(files, 'file')}"
    if title != transaction.value("SELECT title FROM observations WHERE key = ?", (observation_key,)):
        retire_rows(transaction, [observation_key])
        transaction.run("UPDATE observations SET title = ? WHERE key = ?", (title, observation_key))
