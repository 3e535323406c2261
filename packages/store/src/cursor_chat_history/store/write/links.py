"""Recording links. What the user chose by hand always wins, and follows a commit when it is rewritten."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from cursor_chat_history.store.change_log import REASSIGNED, Change
from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.read.commits import commit_named, commits_named, successors
from cursor_chat_history.store.read.conversations import conversation_named
from cursor_chat_history.store.read.links import NewLink, propose_link
from cursor_chat_history.store.results import ManualLink
from cursor_chat_history.store.sqlite import Database, Sql, any_of, read, under
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.commits import log_commits_changed
from cursor_chat_history.store.write.transaction import WriteTransaction, write


class _SuspendedChoice(NamedTuple):
    conversation_id: str
    commit_hash: str
    is_linked: bool
    confidence: float
    is_chosen_since: bool


_CHOICES_BY_HAND = """(
    SELECT conversation_key, commit_key, 1 AS is_linked, confidence FROM links WHERE status = 'manual'
    UNION ALL
    SELECT conversation_key, commit_key, 0, 0 FROM link_removals)"""


def record_link(
    store: Database,
    conversation_id: str,
    commit_hash: str,
    files: Sequence[str] | None = None,
    confidence: float = 1,
) -> ManualLink:
    """Link a conversation to a commit, as if by hand. With no `files`, the link has those that both share."""
    proposed = propose_link(store, conversation_id, commit_hash, files, confidence)
    with write(store) as transaction:
        key = conversation_named(transaction, proposed.conversation_id).key
        link = NewLink(
            conversation_key=key, evidence="manual", confidence=confidence, files=proposed.matched_files
        )
        for commit in commits_named(transaction, successors(transaction, proposed.commit_hash)):
            transaction.delete("link_removals", commit_key=commit.key, conversation_key=key)
            save_link(transaction, commit.key, None, link)
            # Linking then finds the lines that the conversation wrote.
            log_commits_changed(transaction, [commit.commit_hash])
    return proposed.model_copy(update={"status": "manual"})


def remove_link(store: Database, conversation_id: str, commit_hash: str) -> bool:
    """Keep a conversation and a commit apart from now on. Returns whether they had been linked."""
    with write(store) as transaction:
        key = conversation_named(transaction, conversation_id).key
        named = commit_named(transaction, commit_hash)
        was_linked = link_key(transaction, named.key, key) is not None
        for commit in commits_named(transaction, successors(transaction, named.commit_hash)):
            save_link_removal(transaction, commit.key, key)
        # The hook must not quote it until the next sync has seen which lines are still its own.
        transaction.delete("recall_answers", conversation_key=key)
        log_changes(transaction, [Change(REASSIGNED, key)])
    return was_linked


def suspend_choices(
    transaction: WriteTransaction, conversation_ids: Collection[str], projects: Collection[str]
) -> None:
    """Note what the user chose by hand for conversations, and projects' commits, that are about to go."""
    transaction.run(
        f"""INSERT OR REPLACE INTO suspended_choices
        SELECT conversation_id, commit_hash, is_linked, confidence
        FROM {_CHOICES_BY_HAND}
        JOIN conversations ON conversations.key = conversation_key
        JOIN commits ON commits.key = commit_key
        WHERE :is_going""",
        is_going=any_of(
            [
                Sql("conversation_id IN :ids", ids=list(conversation_ids)),
                *(under("repo_path", project) for project in projects),
            ]
        ),
    )


def suspended_hashes(store: Database) -> list[str]:
    """List the commits that suspended choices are about."""
    with read(store) as transaction:
        return transaction.column(str, "SELECT DISTINCT commit_hash FROM suspended_choices")


def resume_choices(store: Database) -> None:
    """Make the suspended choices again whose conversation and commit are both back. A newer one wins."""
    with read(store) as reading:
        choices = reading.rows(
            _SuspendedChoice,
            f"""SELECT conversation_id, commit_hash, is_linked, confidence,
                (conversations.key, commits.key) IN (
                    SELECT conversation_key, commit_key FROM {_CHOICES_BY_HAND}) AS is_chosen_since
            FROM suspended_choices
            CROSS JOIN conversations USING (conversation_id)
            CROSS JOIN commits USING (commit_hash)
            ORDER BY committed_at""",
        )
    for conversation_id, commit_hash, is_linked, confidence, is_chosen_since in choices:
        if is_linked and not is_chosen_since:
            record_link(store, conversation_id, commit_hash, confidence=confidence)
        elif not is_chosen_since:
            remove_link(store, conversation_id, commit_hash)
        with write(store) as writing:
            writing.delete("suspended_choices", conversation_id=conversation_id, commit_hash=commit_hash)


def save_link(
    transaction: WriteTransaction, commit_key: int, repository_key: int | None, link: NewLink
) -> None:
    """Add a link, or replace the one between the same conversation and commit."""
    columns = {
        "repository_key": repository_key,
        "status": "manual" if link.evidence == "manual" else "auto",
        "confidence": link.confidence,
        "evidence": link.evidence,
        "matched_lines": link.matched_lines,
        "total_lines": link.total_lines,
        "message_numbers": list(link.message_numbers),
    }
    key = link_key(transaction, commit_key, link.conversation_key)
    if key is None:
        key = transaction.add(
            "links",
            conversation_key=link.conversation_key,
            commit_key=commit_key,
            created_at=now_ms(),
            **columns,
        )
    else:
        transaction.change("links", key, **columns)
        transaction.delete("link_files", link_key=key)
    transaction.add_all("link_files", [{"link_key": key, "path": path} for path in link.files], "IGNORE")


def save_link_removal(transaction: WriteTransaction, commit_key: int, conversation_key: int) -> None:
    """Delete a link, and note that the user wants the two kept apart."""
    pair = {"commit_key": commit_key, "conversation_key": conversation_key}
    transaction.delete("links", **pair)
    transaction.add_all("link_removals", [pair], "IGNORE")


def link_key(transaction: WriteTransaction, commit_key: int, conversation_key: int) -> int | None:
    query = "SELECT key FROM links WHERE conversation_key = :conversation AND commit_key = :commit"
    return transaction.value(int, query, conversation=conversation_key, commit=commit_key)


def chosen_by_hand(transaction: WriteTransaction, commit_key: int) -> set[int]:
    """Give the conversations that the user linked to a commit, or removed from it."""
    keys = transaction.column(
        int,
        """SELECT conversation_key FROM links WHERE commit_key = :commit AND status = 'manual'
        UNION SELECT conversation_key FROM link_removals WHERE commit_key = :commit""",
        commit=commit_key,
    )
    return set(keys)
