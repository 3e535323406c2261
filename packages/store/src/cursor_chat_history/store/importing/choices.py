"""The links that the user made or removed by hand."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from cursor_chat_history.store.commits.finding import commits_named
from cursor_chat_history.store.conversations.finding import key_of
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.database.tables.commits import Commit
from cursor_chat_history.store.database.writing import Writing, write
from cursor_chat_history.store.links.recording import chosen_by_hand, record_link, remove_link
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.times.instants import now_ms


class Choice(NamedTuple):
    """It describes its commit, which the other machine may not have fetched yet."""

    conversation_id: str
    is_linked: bool
    confidence: float
    files: list[str]
    commit_hash: str
    author: str
    message: str
    authored_at: int


def choices_by_hand(store: Database, conversation_ids: Collection[str]) -> list[Choice]:
    with read(store) as reading:
        return reading.rows(
            Choice,
            """SELECT conversation_id, is_linked, confidence, files, commit_hash, author, message, authored_at
            FROM (
                SELECT conversation_key, commit_key, 1 AS is_linked, confidence,
                    (SELECT json_group_array(path) FROM link_files WHERE link_key = links.key) AS files
                FROM links
                WHERE status = 'manual'
                UNION ALL
                SELECT conversation_key, commit_key, 0, 0, '[]' FROM link_removals)
            JOIN conversations ON conversations.key = conversation_key
            JOIN commits ON commits.key = commit_key
            WHERE conversation_id IN :ids""",
            ids=list(conversation_ids),
        )


def merge_choices(store: Database, choices: Iterable[Choice]) -> int:
    """Make the same choices here, and return how many were new. One that was made here stands."""
    made = 0
    for choice in choices:
        with write(store) as writing:
            key = key_of(writing, choice.conversation_id)
            if key is None or key in chosen_by_hand(writing, _commit_key(writing, choice)):
                continue
        if choice.is_linked:
            record_link(store, choice.conversation_id, choice.commit_hash, choice.files, choice.confidence)
        else:
            remove_link(store, choice.conversation_id, choice.commit_hash)
        made += 1
    return made


def _commit_key(writing: Writing, choice: Choice) -> int:
    for commit in commits_named(writing, [choice.commit_hash]):
        return commit.key
    # The rest is filled in when a repository turns out to have it.
    return writing.add(
        Commit,
        commit_hash=choice.commit_hash,
        repo_path="",
        branch=None,
        author=choice.author,
        parents=[],
        authored_at=choice.authored_at,
        committed_at=choice.authored_at,
        created_at=now_ms(),
        message=redact(choice.message, typed=False),
    )
