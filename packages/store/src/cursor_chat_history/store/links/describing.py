"""Links as they are stored, and as answers show them, each with its reason in one sentence."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.answers.links import Evidence, LinkRow
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.text.words import counted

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
    uncertain: bool
    message_numbers: list[int]
    created_at: datetime
    files: list[str]


_SELECT = """SELECT links.key, conversation_key, conversation_id, commit_key, commit_hash,
        status, confidence, evidence, matched_lines, total_lines, uncertain, message_numbers,
        links.created_at,
        (SELECT json_group_array(path) FROM link_files WHERE link_key = links.key) AS files
    FROM links
    CROSS JOIN conversations ON conversations.key = conversation_key
    CROSS JOIN commits ON commits.key = commit_key"""


def commit_links(store: Database, commit_key: int) -> list[StoredLink]:
    """List a commit's links, strongest first."""
    with read(store) as reading:
        return links_of_commit(reading, commit_key)


def conversation_links(store: Database, conversation_key: int) -> list[StoredLink]:
    with read(store) as reading:
        return links_of_conversation(reading, conversation_key)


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


def link_row(link: StoredLink) -> LinkRow:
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
            uncertain=link.uncertain,
        ),
        explanation=explain_link(link),
    )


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
    if link.uncertain and not link.message_numbers:
        return f"Uncertain: the commit follows up this conversation on {place}, but has none of its lines."
    if link.uncertain:
        return (
            f"Uncertain: this conversation worked on {place}, but no lines show that the commit is its work."
        )
    return f"This conversation worked on {place} before the commit, and left no lines to compare."


def _weakness(link: StoredLink) -> tuple[float, int, int, str]:
    return -link.confidence, _STRENGTH.index(link.evidence), -link.matched_lines, link.conversation_id
