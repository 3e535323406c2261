"""Without a hook to say so, a rewrite is known by what git keeps: the author and the author's date."""

from collections.abc import Collection

from cursor_chat_history.store import Store
from cursor_chat_history.store.commits import StoredCommit, record_rewrites, same_authorship


def notice_rewrites(store: Store, hashes: Collection[str]) -> None:
    """Record which of these commits were made out of others, or had others made out of them."""
    rewrites = []
    for pair in same_authorship(store, hashes):
        if _is_rewrite(*pair):
            old, new = sorted(
                pair, key=lambda commit: (commit.committed_at, commit.is_reachable, commit.hash)
            )
            rewrites.append((old.hash, new.hash))
    record_rewrites(store, rewrites)


def _is_rewrite(one: StoredCommit, other: StoredCommit) -> bool:
    """It must keep the subject, or else take the old commit's place."""
    if one.parents == [other.hash] or other.parents == [one.hash]:
        return False
    took_its_place = one.parents == other.parents and one.is_reachable != other.is_reachable
    return one.subject == other.subject or took_its_place
