"""Turning recall on and off, and bringing its answers up to date with the change log where it is on."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import in_history
from cursor_chat_history.linker.recall.answers import Author, FileAnswers, PreparedAnswer, refusal_answers
from cursor_chat_history.linker.recall.settings import RecallSettings, recall_settings
from cursor_chat_history.linker.results import Progress
from cursor_chat_history.linker.teammates import IS_NOT_STORED
from cursor_chat_history.linker.workers import results_of
from cursor_chat_history.store import NotFoundError, Store
from cursor_chat_history.store.change_log import (
    CONVERSATION,
    LINKS,
    REASSIGNED,
    SHARED,
    Advance,
    Change,
    Consumer,
    pending_changes,
)
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_range
from cursor_chat_history.store.read.links import repository_links
from cursor_chat_history.store.read.messages import IS_PROMPT
from cursor_chat_history.store.sqlite import Database, Sql, read
from cursor_chat_history.store.write.change_log import advance_consumer, subscribe, unsubscribe
from cursor_chat_history.store.write.transaction import WriteTransaction, write

RULES_VERSION = 7
"""Raise it when the choice of quotes changes. Every file is then prepared again."""

_RECALLING = Consumer("recalling", [CONVERSATION, REASSIGNED, LINKS, SHARED])


class _EditedFile(NamedTuple):
    path: str
    message_number: int


def switch_recall(store: Database, repository_key: int, *, enabled: bool, with_shared: bool) -> None:
    """Turn recall on or off in a repository. Its answers go at once, and a sync prepares them again."""
    row = {
        "repository_key": repository_key,
        "enabled": enabled,
        "with_shared": with_shared,
        "rules_version": 0,
    }
    with write(store) as transaction:
        transaction.delete("recall_answers", repository_key=repository_key)
        transaction.add_all("recall_settings", [row], "REPLACE")
        _subscribe_while_on(transaction)


def update_recall_subscription(store: Database) -> None:
    """Have the log keep changes for recall if that is on in any repository, and none otherwise."""
    with write(store) as transaction:
        _subscribe_while_on(transaction)


def prepare_recall(store: Store, progress: Progress) -> None:
    """Prepare the answers of the files that have changed, in each repository that has recall on."""
    update_recall_subscription(store)
    enabled = [settings for settings in recall_settings(store) if settings.enabled]
    if not enabled:
        return
    changes = pending_changes(store, _RECALLING)
    for settings in enabled:
        _prepare_repository(store, settings, changes, progress)
    if changes:
        advance_consumer(store, Advance(_RECALLING, changes[-1].position))


def _subscribe_while_on(transaction: WriteTransaction) -> None:
    if transaction.exists("SELECT 1 FROM recall_settings WHERE enabled"):
        subscribe(transaction, _RECALLING)
    else:
        unsubscribe(transaction, _RECALLING)


def _prepare_repository(
    store: Store, settings: RecallSettings, changes: Sequence[Change], progress: Progress
) -> None:
    key = settings.repository_key
    is_prepared = settings.rules_version == RULES_VERSION
    if settings.rules_version and not is_prepared:
        switch_recall(store, key, enabled=True, with_shared=settings.with_shared)

    relinked = {change.key for change in changes if change.kind == LINKS and change.repository_key == key}
    paths = _paths_of_commits(store, key, relinked) if is_prepared else _every_written_path(store, key)
    outdated = set()
    for change in changes:
        if change.kind in (CONVERSATION, REASSIGNED):
            for edit in _edited_since(store, key, change.key, change.since):
                paths.add(edit.path)
                outdated.add(Author(change.key, edit.message_number))
    if settings.with_shared and (not is_prepared or any(change.kind == SHARED for change in changes)):
        paths |= _unprepared_shared_paths(store, key)

    rule = Disclosure(store, Checkout(settings.top, settings.git_dir))
    changed = {change.key for change in changes if change.kind in (CONVERSATION, REASSIGNED)}
    at_work = _conversations_at_work(store, key, changed if is_prepared else None)
    for conversation_key, name in at_work.items():
        refusals = list(refusal_answers(store, settings, rule, conversation_key, name))
        _save_refusals(store, key, conversation_key, refusals)
    merged = _merged_commits(store, settings) if paths else set()
    in_order = sorted(paths)
    with closing(results_of(partial(_preparer, store, settings, outdated, merged), in_order)) as prepared:
        for done, (path, answers) in enumerate(zip(in_order, prepared, strict=True), start=1):
            _save_answers(store, key, path, answers)
            progress(f"Preparing recall for {os.path.basename(settings.top)}", done, len(paths))
    if not is_prepared:
        with write(store) as transaction:
            transaction.change("recall_settings", key, rules_version=RULES_VERSION)


def _preparer(
    store: Store, settings: RecallSettings, outdated: set[Author], merged: set[str]
) -> Callable[[str], list[PreparedAnswer]]:
    """Give the function that prepares one file's answers, in this process or in a worker."""
    rule = Disclosure(store, Checkout(settings.top, settings.git_dir))
    return lambda path: FileAnswers(store, settings, rule, path, outdated, merged).prepare()


def _merged_commits(store: Store, settings: RecallSettings) -> set[str]:
    """List the linked commits that HEAD has."""
    linked = {link.commit_hash for link in repository_links(store, settings.repository_key)}
    try:
        return in_history(Git.of(Checkout(settings.top, settings.git_dir)), linked, ["HEAD"])
    except (GitError, NotFoundError, OSError):  # it has no commit yet, or the checkout is gone
        return set()


def _conversations_at_work(
    store: Database, repository_key: int, keys: Collection[int] | None
) -> dict[int, str]:
    """Give the ids of those of these conversations, or of all, that used a file of the repository."""
    query = """SELECT key, conversation_id
        FROM conversations
        WHERE :is_wanted AND EXISTS (
            SELECT 1 FROM conversation_files CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = conversations.key AND files.repository_key = :repository)"""
    is_wanted = Sql("1") if keys is None else Sql("key IN :keys", keys=keys)
    with read(store) as transaction:
        return transaction.mapping(int, str, query, is_wanted=is_wanted, repository=repository_key)


def _every_written_path(store: Database, repository_key: int) -> set[str]:
    """List the files that any conversation edited, under the names that they have had since too."""
    query = """WITH RECURSIVE written (name) AS (
            SELECT path FROM files
            WHERE repository_key = :repository AND EXISTS (SELECT 1 FROM edits WHERE file_key = files.key)
            UNION
            SELECT path FROM link_lines CROSS JOIN links ON links.key = link_key
            CROSS JOIN repository_commits AS member USING (commit_key)
            WHERE member.repository_key = :repository
            UNION
            SELECT path FROM written CROSS JOIN commit_files ON old_path = name
            CROSS JOIN repository_commits USING (commit_key)
            WHERE repository_key = :repository)
        SELECT name FROM written"""
    with read(store) as transaction:
        return set(transaction.column(str, query, repository=repository_key))


def _edited_since(
    store: Database, repository_key: int, conversation_key: int, since: int | None
) -> list[_EditedFile]:
    """List a conversation's edits from the turn of that time on. The rest of its turn may explain an edit."""
    first, last = message_range(conversation_key)
    with read(store) as transaction:
        turn_began = transaction.count(
            f"""SELECT time FROM messages
            WHERE position BETWEEN :first AND :last AND time <= :since AND {IS_PROMPT}
            ORDER BY position DESC
            LIMIT 1""",
            first=first,
            last=last,
            since=since,
        )
        return transaction.rows(
            _EditedFile,
            f"""SELECT DISTINCT path, coalesce(message_id & {LAST_NUMBER}, 0) AS message_number
            FROM edits
            CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = :key AND time >= :began AND repository_key = :repository""",
            key=conversation_key,
            began=turn_began,
            repository=repository_key,
        )


def _paths_of_commits(store: Database, repository_key: int, commit_keys: Collection[int]) -> set[str]:
    """List those of the commits' files that have written lines now, or had answers under either name."""
    with read(store) as transaction:
        paths = transaction.column(
            str,
            """SELECT path
            FROM commit_files
            WHERE commit_key IN :commits AND (
                EXISTS (SELECT 1 FROM link_lines WHERE link_lines.path = commit_files.path)
                OR EXISTS (
                    SELECT 1 FROM recall_answers
                    WHERE repository_key = :repository AND path IN (commit_files.path, old_path)))""",
            commits=commit_keys,
            repository=repository_key,
        )
    return set(paths)


def _unprepared_shared_paths(store: Database, repository_key: int) -> set[str]:
    """List the files that have a shared part with no answer yet."""
    query = f"""SELECT path
        FROM shared_notes
        CROSS JOIN shared_parts ON note_key = shared_notes.key
        WHERE repository_key = :repository AND {IS_NOT_STORED}
        AND NOT EXISTS (SELECT 1 FROM recall_answers WHERE part_key = shared_parts.key)"""
    with read(store) as transaction:
        return set(transaction.column(str, query, repository=repository_key))


def _save_answers(store: Database, repository_key: int, path: str, answers: Sequence[PreparedAnswer]) -> None:
    """Replace a file's answers. One whose shared part has just gone is left out."""
    with write(store) as transaction:
        parts = {answer.author.part_key for answer in answers}
        still_stored = {
            None,
            *transaction.column(int, "SELECT key FROM shared_parts WHERE key IN :keys", keys=parts),
        }
        rows = [
            _row(repository_key, path, answer) for answer in answers if answer.author.part_key in still_stored
        ]
        transaction.delete("recall_answers", repository_key=repository_key, path=path)
        transaction.add_all("recall_answers", rows)


def _save_refusals(
    store: Database,
    repository_key: int,
    conversation_key: int,
    refusals: Sequence[tuple[str, PreparedAnswer]],
) -> None:
    """Replace a conversation's refusals, each of which comes with its file's path."""
    with write(store) as transaction:
        transaction.run(
            """DELETE FROM recall_answers
            WHERE conversation_key = :key AND +repository_key = :repository
            AND json_extract(quotes, '$[0].is_refusal')""",
            key=conversation_key,
            repository=repository_key,
        )
        transaction.add_all("recall_answers", [_row(repository_key, *refusal) for refusal in refusals])


def _row(repository_key: int, path: str, answer: PreparedAnswer) -> dict[str, object]:
    return {
        "repository_key": repository_key,
        "path": path,
        **answer.author._asdict(),
        "time": answer.time,
        "checksums": sorted(answer.checksums),
        "quotes": [quote._asdict() for quote in answer.quotes],
    }
