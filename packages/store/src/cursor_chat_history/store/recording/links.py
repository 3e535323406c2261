"""Recording links. What the user chose by hand always wins, and follows a commit when it is rewritten."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from cursor_chat_history.store.answers.links import ManualLink
from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.queries.lookup import find_commit, find_conversation
from cursor_chat_history.store.recording.commits import predecessors, successors
from cursor_chat_history.store.schema.instants import now, to_ms

EvidenceKind: TypeAlias = Literal["commit", "lines", "files", "manual"]


@dataclass(frozen=True, slots=True, kw_only=True)
class NewLink:
    conversation_key: int
    evidence: EvidenceKind
    confidence: float
    files: Sequence[str] = ()
    matched_lines: int = 0
    total_lines: int = 0
    uncertain: bool = False
    message_numbers: Sequence[int] = ()


def replace_links(
    transaction: Transaction, repository_key: int, commit_key: int, commit_hash: str, links: Sequence[NewLink]
) -> None:
    """Make `links` the automatic links that this repository gives the commit."""
    _inherit_choices(transaction, commit_key, commit_hash)
    chosen = _chosen(transaction, commit_key)
    transaction.run(
        f"DELETE FROM links WHERE commit_key = ? AND repository_key = ? AND NOT conversation_key {AMONG}",
        (commit_key, repository_key, listed(link.conversation_key for link in links)),
    )
    for link in links:
        if link.conversation_key not in chosen:
            _put(transaction, commit_key, repository_key, link)


def confirm_link(store: Store, proposed: ManualLink) -> ManualLink:
    with store.writing() as transaction:
        key = find_conversation(transaction, proposed.conversation_id).key
        link = NewLink(
            conversation_key=key,
            evidence="manual",
            confidence=proposed.confidence,
            files=proposed.matched_files,
        )
        for commit_key in _keys(transaction, successors(transaction, proposed.commit_hash)):
            transaction.run(
                "DELETE FROM link_removals WHERE commit_key = ? AND conversation_key = ?", (commit_key, key)
            )
            _put(transaction, commit_key, None, link)
    return proposed.model_copy(update={"status": "manual"})


def remove_link(store: Store, conversation_id: str, commit_hash: str) -> bool:
    """The two stay apart from now on. Returns whether they had been linked."""
    with store.writing() as transaction:
        key, commit = (
            find_conversation(transaction, conversation_id).key,
            find_commit(transaction, commit_hash),
        )
        linked = transaction.value(
            "SELECT 1 FROM links WHERE conversation_key = ? AND commit_key = ?", (key, commit.key)
        )
        for commit_key in _keys(transaction, successors(transaction, commit.commit_hash)):
            _remove(transaction, commit_key, key)
    return bool(linked)


def _chosen(transaction: Transaction, commit_key: int) -> set[int]:
    return set(
        transaction.column(
            """SELECT conversation_key FROM links WHERE commit_key = ?1 AND status = 'manual'
            UNION SELECT conversation_key FROM link_removals WHERE commit_key = ?1""",
            (commit_key,),
        )
    )


def _inherit_choices(transaction: Transaction, commit_key: int, commit_hash: str) -> None:
    for old_key in _keys(transaction, predecessors(transaction, commit_hash)[1:]):
        for conversation_key in _chosen(transaction, old_key) - _chosen(transaction, commit_key):
            query = "SELECT key, confidence FROM links WHERE commit_key = ? AND conversation_key = ?"
            old_link = transaction.run(query, (old_key, conversation_key)).fetchone()
            if old_link is None:
                _remove(transaction, commit_key, conversation_key)
                continue
            files = transaction.column("SELECT path FROM link_files WHERE link_key = ?", old_link[:1])
            link = NewLink(
                conversation_key=conversation_key, evidence="manual", confidence=old_link[1], files=files
            )
            _put(transaction, commit_key, None, link)


def _keys(transaction: Transaction, hashes: Iterable[str]) -> list[int]:
    found = (transaction.value("SELECT key FROM commits WHERE commit_hash = ?", (h,)) for h in hashes)
    return [key for key in found if key]


def _remove(transaction: Transaction, commit_key: int, conversation_key: int) -> None:
    pair = commit_key, conversation_key
    transaction.run("DELETE FROM links WHERE commit_key = ? AND conversation_key = ?", pair)
    transaction.run("INSERT OR IGNORE INTO link_removals VALUES (?, ?)", pair)


def _put(transaction: Transaction, commit_key: int, repository_key: int | None, link: NewLink) -> None:
    columns = {
        "repository_key": repository_key,
        "status": "manual" if link.evidence == "manual" else "auto",
        "confidence": link.confidence,
        "evidence": link.evidence,
        "matched_lines": link.matched_lines,
        "total_lines": link.total_lines,
        "uncertain": link.uncertain,
        "message_numbers": " ".join(map(str, link.message_numbers)),
    }
    key = transaction.value(
        f"""INSERT INTO links (conversation_key, commit_key, created_at, {", ".join(columns)})
        VALUES (?, ?, ?{", ?" * len(columns)}) ON CONFLICT (conversation_key, commit_key)
        DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in columns)} RETURNING key""",
        (link.conversation_key, commit_key, to_ms(now()), *columns.values()),
    )
    transaction.run("DELETE FROM link_files WHERE link_key = ?", (key,))
    transaction.run_many(
        "INSERT OR IGNORE INTO link_files VALUES (?, ?)", [(key, path) for path in link.files]
    )
