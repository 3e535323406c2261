"""Finding a conversation or a commit by a name that may be shortened."""

import os
import re

from sqlmodel import select

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.errors import AmbiguousError, NotFoundError
from cursor_chat_history.store.recording.commits import successors
from cursor_chat_history.store.schema.tables import Commit, Conversation
from cursor_chat_history.store.text.words import shortened

_LAST_CHARACTER = "\U0010ffff"
_HASH = re.compile(r"[0-9a-f]{4,64}")
_SHORT_ID = 8


def find_conversation(transaction: Transaction, name: str) -> Conversation:
    """By its id, with or without the agent's prefix, or by the start of either."""
    name = name.strip().encode(errors="replace").decode()
    column = "conversation_id" if ":" in name else "bare_id"
    query = f"""SELECT key, conversation_id FROM conversations WHERE {column} BETWEEN ? AND ?
        ORDER BY {column} LIMIT 9"""
    found = transaction.rows(query, (name, name + _LAST_CHARACTER)) if name else []
    found = (
        [row for row in found if row[1] == name]
        or [row for row in found if row[1].endswith(f":{name}")]
        or found
    )
    if not found:
        raise NotFoundError(
            f"No conversation has the id {shortened(name, 80)!r}. List or search to find its id."
        )
    if len(found) > 1:
        some = ", ".join(conversation_id for _, conversation_id in found[:4])
        raise AmbiguousError(f"The id {name!r} is ambiguous: it fits {some}. Give more of it.")
    return transaction.get_one(Conversation, found[0][0])


def find_commit(transaction: Transaction, name: str) -> Commit:
    """By its hash or the start of it. A hash that was rewritten before we saw it leads to its successor."""
    start = name.strip().lower()
    hashes = (
        transaction.column(
            """SELECT commit_hash FROM commits WHERE commit_hash BETWEEN ?1 AND ?1 || 'g'
        UNION SELECT old_hash FROM rewrites WHERE old_hash BETWEEN ?1 AND ?1 || 'g' LIMIT 4""",
            (start,),
        )
        if _HASH.fullmatch(start)
        else []
    )
    if len(hashes) > 1:
        some = ", ".join(commit_hash[:12] for commit_hash in hashes)
        raise AmbiguousError(f"The hash {name!r} is ambiguous: it fits {some}. Give more of it.")
    for commit_hash in successors(transaction, hashes[0]) if hashes else ():
        if commit := transaction.exec(select(Commit).where(Commit.commit_hash == commit_hash)).first():
            return commit
    raise NotFoundError(
        f"No commit {shortened(name, 80)!r} is known. Give at least 4 characters of its hash."
    )


def short_id(transaction: Transaction, conversation_id: str) -> str:
    """Eight characters, or more where ids begin alike, as those made from a clock do."""
    bare = conversation_id.split(":", 1)[-1]
    alike = transaction.column(
        "SELECT bare_id FROM conversations WHERE bare_id BETWEEN ? AND ? AND conversation_id != ?",
        (bare[:_SHORT_ID], bare[:_SHORT_ID] + _LAST_CHARACTER, conversation_id),
    )
    shared = max((len(os.path.commonprefix([bare, other])) for other in alike), default=0)  # noqa: RUF071
    return conversation_id if bare in alike else bare[: max(_SHORT_ID, shared + 1)]
