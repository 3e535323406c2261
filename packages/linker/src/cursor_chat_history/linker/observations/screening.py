"""Taking back the observations' titles that may not leave, before a timeline has them or afterwards.

`disclosure` decides. It is asked again when a conversation goes on, and when the user drops more.
"""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple
from zlib import crc32

from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.disclosure.withheld import WithheldNames, withheld_names
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.observations.guards import as_words
from cursor_chat_history.linker.observations.titles import names_only_files
from cursor_chat_history.linker.stored_repositories import all_repositories
from cursor_chat_history.store import Store
from cursor_chat_history.store.change_log import (
    CONVERSATION,
    OBSERVATION,
    REASSIGNED,
    Advance,
    Consumer,
    pending_changes,
    rule_version,
)
from cursor_chat_history.store.message_ids import LAST_NUMBER
from cursor_chat_history.store.read.links import repository_links
from cursor_chat_history.store.sqlite import Database, Sql, read
from cursor_chat_history.store.write.change_log import save_advance, save_rule_version, subscribe
from cursor_chat_history.store.write.observations import OBSERVED_FILES, withhold_title
from cursor_chat_history.store.write.transaction import write

_SCREENING = Consumer("screening titles", [CONVERSATION, OBSERVATION, REASSIGNED])

_RULES_VERSION = 2
"""Raise it when the rule bars more. Every title is then screened again."""


class _Title(NamedTuple):
    """An observation's title, with the repository whose timelines would have it."""

    key: int
    text: str
    conversation_id: str
    message_number: int | None
    repository_key: int
    file_names: list[str]


def screen_changed_titles(store: Store) -> None:
    """Screen what is new in the repositories that have, or once had, timelines."""
    with read(store) as transaction:
        repositories = transaction.column(int, "SELECT repository_key FROM publishing_settings")
    if not repositories:
        return
    with write(store) as transaction:
        is_new = subscribe(transaction, _SCREENING)
    changes = pending_changes(store, _SCREENING)
    # What the user has dropped is a part of the rule.
    version = crc32(repr((_RULES_VERSION, sorted(withheld_names(store)))).encode())
    is_chosen = Sql("files.repository_key IN :repositories", repositories=repositories)
    if not is_new and rule_version(store, _SCREENING.name) == version:
        if not changes:
            return
        is_chosen = Sql(
            """+files.repository_key IN :repositories
            AND (observations.key IN :observations OR conversation_key IN :conversations)""",
            repositories=repositories,
            observations=[change.key for change in changes if change.kind == OBSERVATION],
            conversations=[change.key for change in changes if change.kind != OBSERVATION],
        )
    _screen(store, is_chosen)
    with write(store) as transaction:
        save_rule_version(transaction, _SCREENING.name, version)
        if changes:
            save_advance(transaction, Advance(_SCREENING, changes[-1].position))


def screen_titles_of(store: Store, conversation_keys: Collection[int]) -> None:
    """Screen these conversations' titles, whether or not timelines are on."""
    _screen(store, Sql("conversation_key IN :keys", keys=conversation_keys))


def _screen(store: Store, is_chosen: Sql) -> None:
    """Give each barred title one that only counts files. Its row then leaves the timelines."""
    withheld = WithheldNames(withheld_names(store))
    repositories = {repository.key: repository for repository in all_repositories(store)}

    @cache
    def rule_in(key: int) -> Disclosure:
        commits = {link.commit_hash for link in repository_links(store, key)} if withheld else ()
        return Disclosure(
            store, Checkout(repositories[key].top, repositories[key].git_dir), commits, withheld
        )

    barred = [
        title
        for title in _titles(store, is_chosen)
        if not names_only_files(title.text, title.file_names)
        and not all(
            rule_in(title.repository_key).lets_row_leave(title.conversation_id, title.message_number, text)
            for text in {title.text, as_words(title.text)}
        )
    ]
    with write(store) as transaction:
        for title in barred:
            withhold_title(transaction, title.key, title.text)


def _titles(store: Database, is_chosen: Sql) -> list[_Title]:
    """List the chosen titles. A rewound turn has no row, and is screened if it comes back."""
    with read(store) as transaction:
        return transaction.rows(
            _Title,
            f"""SELECT observations.key, observations.title AS text, conversation_id,
                message_id & {LAST_NUMBER} AS message_number, files.repository_key,
                json_group_array(name) AS file_names
            FROM {OBSERVED_FILES}
            CROSS JOIN conversations ON conversations.key = conversation_key
            LEFT JOIN messages ON messages.id = message_id
            WHERE :is_chosen AND files.repository_key NOT NULL AND undone IS NOT 1
            GROUP BY observations.key, files.repository_key""",
            is_chosen=is_chosen,
        )
