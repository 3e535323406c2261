"""What linking needs to know of commits and of the work that conversations did."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.recording.commits import ChangedFile
from cursor_chat_history.store.schema.instants import DAY_MS
from cursor_chat_history.store.schema.message_ids import LAST_NUMBER, messages_of
from cursor_chat_history.store.text.code_lines import Lines
from cursor_chat_history.store.text.hidden_lines import StoredLines, revealed

_OWN = f"coalesce(message_id & {LAST_NUMBER} > inherited_count, 1)"
_EDITS = f"""SELECT conversation_key, conversation_id, message_id & {LAST_NUMBER}, coalesce(path, location),
        time, action, undated, added, removed, added_checksums, removed_checksums
    FROM files CROSS JOIN edits ON file_key = files.key
    CROSS JOIN conversations ON conversations.key = conversation_key WHERE {_OWN}"""


@dataclass(frozen=True)
class StoredCommit:
    """Times here are epoch milliseconds."""

    key: int
    hash: str
    parents: list[str]
    author: str
    subject: str
    authored_at: int
    committed_at: int
    files: list[ChangedFile]


@dataclass(frozen=True, eq=False)
class Work:
    """An edit of one file, or a touch, which has no text."""

    conversation_key: int
    conversation_id: str
    message_number: int | None
    path: str
    time: int
    kind: str
    """An edit's action or a touch's kind."""
    undated: bool = False
    added_text: str = ""
    removed_text: str = ""
    added_checksums: str = ""
    removed_checksums: str = ""

    def seen_against(self, added: str, removed: str = "") -> "Work":
        """The same edit, with the lines that redaction hid taken from a real change that has them."""
        if not (self.added_checksums or self.removed_checksums):
            return self
        return replace(
            self,
            added_text=revealed(StoredLines(self.added_text, self.added_checksums), added),
            removed_text=revealed(StoredLines(self.removed_text, self.removed_checksums), removed),
        )

    @property
    def has_text(self) -> bool:
        return bool(self.added_text or self.removed_text)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.added_text, self.removed_text)


class Claim(NamedTuple):
    conversation_key: int
    conversation_id: str
    message_number: int | None
    started_at: int
    ended_at: int
    hash: str | None
    subject: str | None
    names_known_commit: bool


class Sitting(NamedTuple):
    conversation_key: int
    active_at: int
    paths: list[str]


def commits_by_key(transaction: Transaction, keys: Iterable[int]) -> list[StoredCommit]:
    chosen = (listed(keys),)
    files = defaultdict(list)
    for key, *file in transaction.rows(f"SELECT * FROM commit_files WHERE commit_key {AMONG}", chosen):
        files[key].append(ChangedFile(*file))
    rows = transaction.rows(
        f"""SELECT key, commit_hash, parents, author, message, authored_at, committed_at FROM commits
        WHERE key {AMONG}""",
        chosen,
    )
    return [
        StoredCommit(
            key, hash_, parents.split(), author, message.partition("\n")[0], authored, committed, files[key]
        )
        for key, hash_, parents, author, message, authored, committed in rows
    ]


def commit_keys_between(transaction: Transaction, repository_key: int, since: int, until: int) -> list[int]:
    query = (
        "SELECT commit_key FROM repository_commits WHERE repository_key = ? AND committed_at BETWEEN ? AND ?"
    )
    return transaction.column(query, (repository_key, since, until))


def edits_of(
    transaction: Transaction, repository_key: int | None, paths: Iterable[str], since: int, until: int
) -> list[Work]:
    """With no repository, `paths` are absolute."""
    place = "+files.repository_key = ?1 AND path" if repository_key else "?1 IS NULL AND location"
    query = f"{_EDITS} AND {place} {AMONG} AND time BETWEEN ? AND ?"
    return [Work(*row) for row in transaction.rows(query, (repository_key, listed(paths), since, until))]


def edits_in(
    transaction: Transaction, file_keys: Iterable[int], conversation_key: int | None, limit: int = -1
) -> list[Work]:
    """The newest first, by one conversation or by any."""
    query = f"""{_EDITS} AND files.key {AMONG} AND coalesce(conversation_key = ?, 1)
        ORDER BY time DESC, edits.key DESC LIMIT ?"""
    return [Work(*row) for row in transaction.rows(query, (listed(file_keys), conversation_key, limit))]


def touches_of(
    transaction: Transaction, repository_key: int, paths: Iterable[str], since: int, until: int
) -> list[Work]:
    """Reading a file is not working on it, so reads are left out."""
    rows = transaction.rows(
        f"""SELECT conversation_key, conversation_id, message_id & {LAST_NUMBER}, path,
            coalesce(time, created_at) AS at, listed.kind
        FROM files CROSS JOIN conversation_files AS listed ON listed.file_key = files.key
        CROSS JOIN conversations ON conversations.key = conversation_key
        LEFT JOIN touches ON {messages_of("message_id", "conversation_key")}
            AND touches.file_key = files.key AND touches.kind = listed.kind
        LEFT JOIN messages ON messages.id = message_id
        WHERE +files.repository_key = ?1 AND path {AMONG}
        AND listed.kind IN ('shell', 'reported', 'tracked', 'attached')
        AND updated_at >= ?3 AND created_at <= ?4 AND at BETWEEN ?3 AND ?4 AND {_OWN}""",
        (repository_key, listed(paths), since, until),
    )
    return [Work(*row) for row in rows]


def claims_on(
    transaction: Transaction, repository_key: int, hashes: Iterable[str], since: int, until: int
) -> list[Claim]:
    """Claims made in the repository at the time, and those made anywhere that name one of `hashes`."""
    prefixes = {hash_[:length] for hash_ in hashes for length in (*range(7, 17), len(hash_))}
    rows = transaction.rows(
        f"""SELECT conversation_key, conversation_id, message_id & {LAST_NUMBER}, started_at, ended_at,
        hash, subject,
            EXISTS (SELECT 1 FROM commits WHERE commit_hash BETWEEN hash AND hash || 'g')
        FROM commit_claims CROSS JOIN conversations ON conversations.key = conversation_key
        WHERE {_OWN} AND commit_claims.key IN (
            SELECT claim.key FROM commit_claims AS claim CROSS JOIN files ON files.key = folder_key
            WHERE repository_key = ? AND ended_at >= ? AND started_at <= ?
            UNION SELECT key FROM commit_claims WHERE hash {AMONG})""",
        (repository_key, since, until, listed(prefixes)),
    )
    return [Claim(*row) for row in rows]


def sittings_before(
    transaction: Transaction, repository_key: int, commit: StoredCommit, length_ms: int
) -> list[Sitting]:
    """Conversations that were just then at work with the commit's author, and had been in its files."""
    since = commit.authored_at - length_ms
    rows = transaction.rows(
        f"""SELECT conversation_key, (SELECT max(time) FROM messages
            WHERE {messages_of("id", "conversation_key")} AND time <= :time) AS active_at
        FROM commits CROSS JOIN links ON commit_key = commits.key
        WHERE authored_at BETWEEN :since AND :time AND author = :author AND commits.key != :commit
        AND repository_key = :repository AND NOT uncertain GROUP BY 1 HAVING active_at >= :since""",
        {
            "since": since,
            "time": commit.authored_at,
            "author": commit.author,
            "commit": commit.key,
            "repository": repository_key,
        },
    )
    seen = f"""SELECT DISTINCT path FROM conversation_files CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = ?1 AND repository_key = ?2 AND path {AMONG} AND (
            EXISTS (SELECT 1 FROM edits WHERE conversation_key = ?1 AND file_key = files.key AND time <= ?4)
            OR EXISTS (SELECT 1 FROM touches CROSS JOIN messages ON id = message_id
                WHERE {messages_of("message_id", "?1")} AND touches.file_key = files.key AND time <= ?4))"""
    paths = listed(file.path for file in commit.files)
    found = (
        Sitting(key, time, transaction.column(seen, (key, repository_key, paths, time))) for key, time in rows
    )
    return [sitting for sitting in found if sitting.paths]


def unlinked_around(
    transaction: Transaction, repository_key: int, commit: StoredCommit, window_ms: int
) -> list[tuple[str, bool, bool]]:
    """Conversations that a user might expect to be linked: (id, in this repository, unlinked by hand).

    These worked in the repository that day, or on a file with the path of one of the commit's in the window.
    """
    return transaction.rows(
        """SELECT conversation_id, max(files.repository_key IS :repository) AS is_here, conversations.key IN (
            SELECT conversation_key FROM link_removals WHERE commit_key = :commit) AS was_removed
        FROM conversations CROSS JOIN conversation_files ON conversation_key = conversations.key
        CROSS JOIN files ON files.key = file_key
        WHERE updated_at >= :since AND created_at <= :until
        AND conversations.key NOT IN (SELECT conversation_key FROM links WHERE commit_key = :commit)
        GROUP BY conversations.key HAVING was_removed OR (is_here AND updated_at >= :day)
            OR max(kind != 'read' AND path IN (SELECT path FROM commit_files WHERE commit_key = :commit))
        ORDER BY updated_at DESC""",
        {
            "repository": repository_key,
            "commit": commit.key,
            "since": commit.authored_at - window_ms,
            "day": commit.authored_at - DAY_MS,
            "until": commit.committed_at,
        },
    )


def unknown_claimed_hashes(transaction: Transaction, repository_key: int) -> list[str]:
    """Commits that newly read conversations made in the repository, and that no branch has shown us."""
    return transaction.column(
        """SELECT DISTINCT hash FROM conversations CROSS JOIN commit_claims
        ON conversation_key = conversations.key
        CROSS JOIN files ON files.key = folder_key
        WHERE unlinked_since NOT NULL AND ended_at >= unlinked_since AND files.repository_key = ?
        AND hash NOT NULL
        AND NOT EXISTS (SELECT 1 FROM commits WHERE commit_hash BETWEEN hash AND hash || 'g')""",
        (repository_key,),
    )


def first_activity(transaction: Transaction) -> int | None:
    earliest: int | None = transaction.value("SELECT min(created_at) FROM conversations")
    return earliest
