"""Links as they are stored, and as answers show them, each with its reason in one sentence."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.answers.base import TokenUse
from cursor_chat_history.store.answers.links import Evidence, LinkRow
from cursor_chat_history.store.conversations.tokens import tokens_used
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql
from cursor_chat_history.store.text.words import counted

_KEY = "SELECT key FROM commits WHERE commit_hash = :hash"
_STRENGTH = ("manual", "commit", "lines", "files")


class StoredLink(NamedTuple):
    key: int
    conversation_key: int
    conversation_id: str
    commit_key: int
    commit_hash: str
    status: str
    confidence: float
    evidence: str
    matched_lines: int
    total_lines: int
    message_numbers: list[int]
    created_at: datetime
    files: list[str]


_SELECT = """SELECT links.key, conversation_key, conversation_id, commit_key, commit_hash,
        status, confidence, evidence, matched_lines, total_lines, message_numbers,
        links.created_at,
        (SELECT json_group_array(path) FROM link_files WHERE link_key = links.key) AS files
    FROM links
    CROSS JOIN conversations ON conversations.key = conversation_key
    CROSS JOIN commits ON commits.key = commit_key"""


def links_to(store: Database, commit_hash: str) -> list[StoredLink]:
    """List the links of this very commit, strongest first."""
    with read(store) as reading:
        links = reading.rows(
            StoredLink, f"{_SELECT} WHERE commit_key = :key", key=Sql(_KEY, hash=commit_hash)
        )
    return sorted(links, key=_weakness)


def conversation_links(store: Database, conversation_key: int) -> list[StoredLink]:
    with read(store) as reading:
        return links_of_conversation(reading, conversation_key)


def repository_links(store: Database, repository_key: int) -> list[StoredLink]:
    """List the links of all of a repository's commits, oldest commit first."""
    with read(store) as reading:
        return reading.rows(
            StoredLink,
            f"""{_SELECT}
            WHERE EXISTS (
                SELECT 1 FROM repository_commits AS held
                WHERE held.commit_key = commits.key AND held.repository_key = :repository)
            ORDER BY committed_at, commits.key, confidence DESC, conversation_id""",
            repository=repository_key,
        )


def linked_commit_keys(store: Database, commit_keys: Collection[int]) -> set[int]:
    """Pick those of the commits that have a link."""
    with read(store) as reading:
        return set(
            reading.column(int, "SELECT commit_key FROM links WHERE commit_key IN :keys", keys=commit_keys)
        )


def links_of_commit(reading: Reading, commit_key: int) -> list[StoredLink]:
    links = reading.rows(StoredLink, f"{_SELECT} WHERE commit_key = :key", key=commit_key)
    return sorted(links, key=_weakness)


def links_of_conversation(reading: Reading, conversation_key: int) -> list[StoredLink]:
    return reading.rows(StoredLink, f"{_SELECT} WHERE conversation_key = :key", key=conversation_key)


def link_row(reading: Reading, link: StoredLink) -> LinkRow:
    return LinkRow(
        conversation_id=link.conversation_id,
        commit_hash=link.commit_hash,
        matched_files=link.files,
        confidence=link.confidence,
        status=link.status,
        created_at=link.created_at,
        evidence=Evidence(
            kind=link.evidence,
            matched_lines=link.matched_lines,
            total_lines=link.total_lines,
            message_numbers=link.message_numbers,
        ),
        explanation=explain_link(link),
        tokens=_tokens_for(reading, link),
    )


def _tokens_for(reading: Reading, link: StoredLink) -> TokenUse | None:
    """Count from the last message behind the conversation's previous commit, so that none counts twice."""
    if not link.message_numbers:
        return None
    last = max(link.message_numbers)
    previous = reading.count(
        """SELECT max(last)
        FROM (
            SELECT (SELECT max(value) FROM json_each(message_numbers)) AS last
            FROM links
            WHERE conversation_key = :key)
        WHERE last < :last""",
        key=link.conversation_key,
        last=last,
    )
    return tokens_used(reading, [link.conversation_key], previous, last)[0]


def explain_link(link: StoredLink) -> str:
    place = link.files[0] if len(link.files) == 1 else counted(len(link.files), "file")
    lines = f"{counted(link.total_lines, 'changed line')}, in {place}"
    if link.evidence == "manual":
        return "Linked by hand."
    if link.evidence == "commit" and not link.matched_lines:
        return "This conversation made the commit."
    if link.evidence == "commit":
        return f"This conversation made the commit and wrote {link.matched_lines:,} of its {lines}."
    if link.evidence == "lines":
        return f"This conversation wrote {link.matched_lines:,} of the commit's {lines}."
    return f"This conversation worked on {place} before the commit, and left no lines to compare."


def _weakness(link: StoredLink) -> tuple[float, int, int, str]:
    return -link.confidence, _STRENGTH.index(link.evidence), -link.matched_lines, link.conversation_id
