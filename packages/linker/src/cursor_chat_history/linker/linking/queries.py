"""What linking reads from the store.

That is the conversations which claim a commit or were at work near it, and which message wrote which lines
of a commit, as linking decided it.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from cursor_chat_history.linker.stored_repositories import StoredCommit, commits_with_files
from cursor_chat_history.store.dates import DAY_MS
from cursor_chat_history.store.message_ids import LAST_NUMBER, messages_of
from cursor_chat_history.store.read.edits import CHANGING_TOUCHES, IS_OWN, FileAction, edits_where
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, read

_IS_KNOWN_COMMIT = "EXISTS (SELECT 1 FROM commits WHERE commit_hash BETWEEN hash AND hash || 'g')"
_SAID_IN_REPOSITORY = f"""FROM conversations
    CROSS JOIN messages ON {messages_of("id", "conversations.key")}
    WHERE updated_at >= :since AND +created_at <= :until AND time BETWEEN :since AND :until
    AND id & {LAST_NUMBER} > inherited_count
    AND (+conversations.repository_key = :repository OR EXISTS (
        SELECT 1 FROM links WHERE conversation_key = conversations.key AND repository_key = :repository))"""


class Claim(NamedTuple):
    """A record that a conversation ran a command which made a commit, at some time in a span."""

    conversation_key: int
    conversation_id: str
    message_number: int | None
    started_at: int
    ended_at: int
    hash: str | None
    subject: str | None
    names_known_commit: bool
    conversation_began: int


class Choice(NamedTuple):
    """A link that the user made or removed by hand."""

    commit_hash: str
    conversation_key: int
    is_linked: bool
    last_message: int | None
    """The number of the conversation's last message before the commit."""


class RecentConversation(NamedTuple):
    """A conversation that was going on in the repository shortly before a commit."""

    conversation_key: int
    active_at: int
    message_number: int
    """That of its last message before the commit."""
    paths: list[str]
    """Those of the commit's files that it had edited or looked at."""
    has_authors_commit: bool
    """It is linked to another commit that the same author made just before."""


class UnlinkedConversation(NamedTuple):
    """A conversation that a user might expect to be linked to a commit."""

    conversation_id: str
    is_in_repository: bool
    was_removed: bool


class LinkedLines(NamedTuple):
    """The lines of one of a commit's files that one message wrote, as checksums."""

    conversation_key: int
    conversation_id: str
    commit_hash: str
    committed_at: int
    path: str
    message_number: int
    """0 for edits that only a hook reported."""
    edited_at: int
    checksums: list[str]
    adjusted: dict[str, str]
    """The lines that it wrote in another form, each with the checksum of that form."""

    @property
    def author(self) -> tuple[int, int]:
        return self.conversation_key, self.message_number

    def among(self, checksums: Collection[str]) -> "LinkedLines":
        """Keep only the lines that were written with one of these checksums."""
        return self._replace(
            checksums=[checksum for checksum in self.checksums if checksum in checksums],
            adjusted={now: was for now, was in self.adjusted.items() if was in checksums},
        )


class _LastMessage(NamedTuple):
    """A conversation's last message before a commit."""

    key: int
    active_at: int
    message_number: int
    has_authors_commit: bool


def claims_on(
    store: Database, repository_key: int, hashes: Iterable[str], since: int, until: int
) -> list[Claim]:
    """List the claims made in the repository at the time, and any others that name one of `hashes`."""
    with read(store) as transaction:
        return transaction.rows(
            Claim,
            f"""SELECT conversation_key, conversation_id, message_id & {LAST_NUMBER} AS message_number,
                started_at, ended_at, hash, subject, {_IS_KNOWN_COMMIT} AS names_known_commit,
                conversations.created_at AS conversation_began
            FROM commit_claims
            CROSS JOIN conversations ON conversations.key = conversation_key
            WHERE {IS_OWN} AND commit_claims.key IN (
                SELECT claim.key
                FROM commit_claims AS claim
                CROSS JOIN files ON files.key = folder_key
                WHERE repository_key = :repository AND ended_at >= :since AND started_at <= :until
                UNION
                SELECT key FROM commit_claims WHERE hash IN :prefixes)""",
            repository=repository_key,
            since=since,
            until=until,
            prefixes={whole[:length] for whole in hashes for length in (*range(7, 17), len(whole))},
        )


def choices_on(store: Database, hashes: Collection[str]) -> list[Choice]:
    """List what the user chose by hand for these commits."""
    with read(store) as transaction:
        return transaction.rows(
            Choice,
            f"""WITH named AS (SELECT key, commit_hash, authored_at FROM commits WHERE commit_hash IN :hashes)
            SELECT commit_hash, conversation_key, 1 AS is_linked,
                (SELECT max(id) & {LAST_NUMBER} FROM messages
                    WHERE {messages_of("id", "conversation_key")} AND time <= authored_at) AS last_message
            FROM named CROSS JOIN links ON commit_key = named.key
            WHERE status = 'manual'
            UNION ALL
            SELECT commit_hash, conversation_key, 0, NULL
            FROM named CROSS JOIN link_removals ON commit_key = named.key""",
            hashes=hashes,
        )


def unknown_claimed_hashes(
    store: Database, repository_key: int, changed_since: Mapping[int, int]
) -> list[str]:
    """List commits that we lack, and that these conversations made in the repository since these times."""
    with read(store) as transaction:
        return transaction.column(
            str,
            f"""SELECT DISTINCT hash
            FROM json_each(:changed) AS changed
            CROSS JOIN commit_claims ON conversation_key = CAST(changed.key AS INTEGER)
            CROSS JOIN files ON files.key = folder_key
            WHERE ended_at >= changed.value AND files.repository_key = :repository
            AND hash NOT NULL AND NOT {_IS_KNOWN_COMMIT}""",
            changed=changed_since,
            repository=repository_key,
        )


def has_unknown_commits(store: Database, conversation_key: int) -> bool:
    """Tell whether a conversation made a commit that no repository here has."""
    with read(store) as transaction:
        query = f"""SELECT 1
            FROM commit_claims
            WHERE conversation_key = :key AND hash NOT NULL AND NOT {_IS_KNOWN_COMMIT}"""
        return transaction.exists(query, key=conversation_key)


def has_recent_conversations(
    store: Database, repository_key: int, commit: StoredCommit, within_ms: int
) -> bool:
    """Tell whether `recent_conversations` would find any."""
    with read(store) as transaction:
        return transaction.exists(
            f"SELECT 1 {_SAID_IN_REPOSITORY} LIMIT 1",
            since=commit.authored_at - within_ms,
            until=commit.authored_at,
            repository=repository_key,
        )


def recent_conversations(
    store: Database, repository_key: int, commit: StoredCommit, within_ms: int
) -> list[RecentConversation]:
    """List the conversations that said something in the repository just before the commit was authored."""
    since = commit.authored_at - within_ms
    with read(store) as transaction:
        active = transaction.rows(
            _LastMessage,
            f"""SELECT conversations.key, max(time) AS active_at, id & {LAST_NUMBER} AS message_number,
            EXISTS (
                SELECT 1
                FROM links
                CROSS JOIN commits ON commits.key = commit_key
                WHERE conversation_key = conversations.key AND commit_key != :commit
                AND author = :author AND authored_at BETWEEN :since AND :until
            ) AS has_authors_commit
            {_SAID_IN_REPOSITORY}
            GROUP BY conversations.key""",
            since=since,
            until=commit.authored_at,
            author=commit.author,
            commit=commit.key,
            repository=repository_key,
        )
        return [
            RecentConversation(
                row.key,
                row.active_at,
                row.message_number,
                _paths_seen(transaction, row.key, repository_key, commit, row.active_at),
                row.has_authors_commit,
            )
            for row in active
        ]


def unlinked_around(
    store: Database, repository_key: int, commit: StoredCommit, window_ms: int
) -> list[UnlinkedConversation]:
    """List the conversations that a user might expect to be linked, and are not.

    They worked in the repository that day, or in the window on a file with the path of one of the commit's.
    """
    with read(store) as transaction:
        return transaction.rows(
            UnlinkedConversation,
            """SELECT conversation_id, max(files.repository_key IS :repository) AS is_in_repository,
                conversations.key IN (
                    SELECT conversation_key FROM link_removals WHERE commit_key = :commit) AS was_removed
            FROM conversations
            CROSS JOIN conversation_files ON conversation_key = conversations.key
            CROSS JOIN files ON files.key = file_key
            WHERE updated_at >= :since AND created_at <= :until
            AND conversations.key NOT IN (SELECT conversation_key FROM links WHERE commit_key = :commit)
            GROUP BY conversations.key
            HAVING was_removed
                OR (is_in_repository AND updated_at >= :day_before)
                OR max(kind != 'read' AND path IN (SELECT path FROM commit_files WHERE commit_key = :commit))
            ORDER BY updated_at DESC""",
            repository=repository_key,
            commit=commit.key,
            since=commit.authored_at - window_ms,
            day_before=commit.authored_at - DAY_MS,
            until=commit.committed_at,
        )


def commit_times(store: Database, repository_key: int, since: int, until: int) -> dict[int, int]:
    """Give the key and time of each commit that was committed in the span."""
    with read(store) as transaction:
        return transaction.mapping(
            int,
            int,
            """SELECT commit_key, committed_at
            FROM repository_commits
            WHERE repository_key = :repository AND committed_at BETWEEN :since AND :until""",
            repository=repository_key,
            since=since,
            until=until,
        )


def linked_commit_keys(store: Database, commit_keys: Collection[int]) -> set[int]:
    """Pick those of the commits that have a link."""
    with read(store) as transaction:
        return set(
            transaction.column(
                int, "SELECT commit_key FROM links WHERE commit_key IN :keys", keys=commit_keys
            )
        )


def lines_of_commit(store: Database, commit_hash: str, path: str | None = None) -> list[LinkedLines]:
    """List the linked lines of one of a commit's files, or of all."""
    return _linked_lines(
        store,
        Sql(
            """links.key IN (
                SELECT own.key FROM commits JOIN links AS own ON own.commit_key = commits.key
                WHERE commit_hash = :hash)
            AND coalesce(+path = :path, 1)""",
            hash=commit_hash,
            path=path,
        ),
    )


def lines_of_conversation(store: Database, conversation_key: int) -> list[LinkedLines]:
    """List a conversation's linked lines, oldest commit first."""
    return _linked_lines(store, Sql("conversation_key = :key", key=conversation_key))


def lines_of_files(
    store: Database, repository_key: int, paths: Collection[str], edited_before: int | None = None
) -> list[LinkedLines]:
    """List the linked lines of these files in all of a repository's commits, oldest first."""
    condition = Sql(
        """path IN :paths AND coalesce(edited_at < :before, 1) AND EXISTS (
            SELECT 1 FROM repository_commits AS member
            WHERE member.commit_key = links.commit_key AND member.repository_key = :repository)""",
        paths=paths,
        before=edited_before,
        repository=repository_key,
    )
    return _linked_lines(store, condition)


class _WrittenLines(NamedTuple):
    time: int
    """That of the edit, or of its commit if that is earlier: an agent may give no true times."""
    checksums: str
    """As JSON, since looking for a few in all of them is quicker than parsing each."""


def times_first_written(store: Database, checksums: Iterable[str]) -> dict[str, int]:
    """Tell when each of these lines was first written, in any file, by an edit that a commit took."""
    wanted = set(checksums)
    query = """SELECT min(edited_at, committed_at) AS time, checksums || adjusted AS checksums
        FROM link_lines
        CROSS JOIN links ON links.key = link_key
        CROSS JOIN commits ON commits.key = commit_key
        ORDER BY time DESC"""
    with read(store) as transaction:
        rows = transaction.each(_WrittenLines, query)
        return {found: time for time, own in rows for found in wanted.intersection(own.split('"'))}


def text_added_to(store: Database, file_keys: Collection[int]) -> str:
    """Give all that edits have added to these files."""
    with read(store) as transaction:
        query = "SELECT added FROM edits WHERE file_key IN :files"
        return "\n".join(transaction.column(str, query, files=list(file_keys)))


class Rename(NamedTuple):
    path: str
    old_path: str
    committed_at: int


def renames_between(
    store: Database, repository_key: int, paths: Collection[str], since: int, until: int
) -> list[Rename]:
    """List the renames that gave files these paths between two times, the latest first.

    One is left out once another file has taken the old name.
    """
    with read(store) as transaction:
        return transaction.rows(
            Rename,
            """SELECT path, old_path, committed_at
            FROM commit_files AS renamed INDEXED BY renamed_files
            CROSS JOIN repository_commits AS member USING (commit_key)
            WHERE old_path NOT NULL AND path IN :paths
            AND repository_key = :repository AND committed_at BETWEEN :since AND :until
            AND NOT EXISTS (
                SELECT 1 FROM commit_files AS later CROSS JOIN commits ON commits.key = later.commit_key
                WHERE later.path = renamed.old_path AND later.status IN ('A', 'R')
                AND commits.committed_at >= member.committed_at)
            AND NOT EXISTS (
                SELECT 1 FROM files CROSS JOIN edits ON file_key = files.key
                WHERE files.repository_key = :repository AND files.path = renamed.old_path
                AND action = 'create' AND time >= member.committed_at)
            ORDER BY committed_at DESC""",
            paths=paths,
            repository=repository_key,
            since=since,
            until=until,
        )


class Deletion(NamedTuple):
    """A file with linked lines, and a commit that deleted it."""

    path: str
    commit_hash: str


def deletions_around(store: Database, repository_key: int, time: int, within_ms: int) -> list[Deletion]:
    """List those that were committed near a time, or near the last commit if that is earlier."""
    with read(store) as transaction:
        return transaction.rows(
            Deletion,
            """SELECT path, (SELECT commit_hash FROM commits WHERE key = commit_key) AS commit_hash
            FROM repository_commits
            CROSS JOIN commit_files USING (commit_key)
            WHERE repository_key = :repository AND committed_at <= :time + :within
            AND committed_at >= min(:time, (
                SELECT max(committed_at) FROM repository_commits WHERE repository_key = :repository
            )) - :within
            AND status = 'D'
            AND EXISTS (SELECT 1 FROM link_lines WHERE link_lines.path = commit_files.path)""",
            repository=repository_key,
            time=time,
            within=within_ms,
        )


def last_deletion(store: Database, repository_key: int, path: str, until: int) -> list[StoredCommit]:
    """Give the last commit that deleted a file by a time, if any did."""
    with read(store) as transaction:
        keys = transaction.column(
            int,
            """SELECT commit_key
            FROM commit_files CROSS JOIN repository_commits USING (commit_key)
            WHERE path = :path AND status = 'D' AND repository_key = :repository AND committed_at <= :until
            ORDER BY committed_at DESC
            LIMIT 1""",
            path=path,
            repository=repository_key,
            until=until,
        )
        return commits_with_files(transaction, keys) if keys else []


def paths_changed_with(store: Database, repository_key: int, path: str, since: int, until: int) -> list[str]:
    """List the files to which commits between two times may have moved a file's lines, by all their names."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """WITH RECURSIVE named (name) AS (
                VALUES (:path)
                UNION
                SELECT other.path
                FROM commit_files AS own
                CROSS JOIN repository_commits USING (commit_key)
                CROSS JOIN commit_files AS other USING (commit_key)
                WHERE own.path = :path AND own.status != 'A' AND other.status != 'D'
                AND repository_key = :repository AND committed_at BETWEEN :since AND :until
                UNION
                SELECT path FROM named CROSS JOIN commit_files ON old_path = name)
            SELECT name FROM named WHERE name != :path""",
            path=path,
            repository=repository_key,
            since=since,
            until=until,
        )


class FileChange(NamedTuple):
    """When a commit changed a file, and whether it made it."""

    committed_at: int
    is_new: bool


def change_to(store: Database, commit_hash: str, path: str) -> FileChange | None:
    """Tell of a commit's change to a file. None if the store lacks it."""
    with read(store) as transaction:
        query = """SELECT committed_at, status = 'A' AS is_new
            FROM commits CROSS JOIN commit_files ON commit_key = commits.key
            WHERE commit_hash = :hash AND +path = :path"""
        return next(iter(transaction.rows(FileChange, query, hash=commit_hash, path=path)), None)


def _paths_seen(
    transaction: ReadTransaction, key: int, repository_key: int, commit: StoredCommit, until: int
) -> list[str]:
    """List those of the commit's files that a conversation had edited or looked at by then."""
    return transaction.column(
        str,
        f"""SELECT DISTINCT path
        FROM conversation_files
        CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :key AND repository_key = :repository AND path IN :paths AND (
            EXISTS (
                SELECT 1 FROM edits
                WHERE conversation_key = :key AND file_key = files.key AND time <= :until)
            OR EXISTS (
                SELECT 1
                FROM touches
                CROSS JOIN messages ON id = message_id
                WHERE {messages_of("message_id", ":key")}
                AND touches.file_key = files.key AND time <= :until))""",
        key=key,
        repository=repository_key,
        paths=[file.path for file in commit.files],
        until=until,
    )


def _linked_lines(store: Database, condition: Sql) -> list[LinkedLines]:
    with read(store) as transaction:
        return transaction.rows(
            LinkedLines,
            """SELECT conversation_key, conversation_id, commit_hash, committed_at,
                path, message_number, edited_at, checksums, adjusted
            FROM link_lines
            JOIN links ON links.key = link_key
            JOIN conversations ON conversations.key = conversation_key
            JOIN commits ON commits.key = commit_key
            WHERE :condition
            ORDER BY committed_at, edited_at, message_number""",
            condition=condition,
        )


def edits_between(
    store: Database, repository_key: int, paths: Collection[str], since: int, until: int
) -> list[FileAction]:
    """List the edits of these paths between two times, leaving out what forks copied."""
    condition = Sql(
        f"""{IS_OWN} AND +files.repository_key = :repository AND path IN :paths
        AND time BETWEEN :since AND :until""",
        repository=repository_key,
        paths=paths,
        since=since,
        until=until,
    )
    return edits_where(store, condition)


def were_changed_together(
    store: Database,
    repository_key: int,
    sources: Collection[str],
    paths: Collection[str],
    span: tuple[int, int],
) -> bool:
    """Tell whether a commit in a span of time changed one of the sources, and another of the paths."""
    with read(store) as transaction:
        return transaction.exists(
            """SELECT 1
            FROM commit_files AS own
            CROSS JOIN repository_commits USING (commit_key)
            CROSS JOIN commit_files AS source USING (commit_key)
            WHERE own.path IN :paths AND +source.path IN :sources AND source.path != own.path
            AND repository_key = :repository AND committed_at BETWEEN :since AND :until""",
            paths=paths,
            sources=sources,
            repository=repository_key,
            since=span[0],
            until=span[1],
        )


def paths_edited_between(store: Database, repository_key: int, since: int, until: int) -> set[str]:
    with read(store) as transaction:
        query = """SELECT path
            FROM files
            WHERE repository_key = :repository
            AND EXISTS (SELECT 1 FROM edits WHERE file_key = files.key AND time BETWEEN :since AND :until)"""
        return set(transaction.column(str, query, repository=repository_key, since=since, until=until))


class EditTime(NamedTuple):
    key: int
    path: str
    time: int


def edit_times(store: Database, repository_key: int, since: int, until: int) -> list[EditTime]:
    """List the edits that added lines between two times, without reading the lines."""
    with read(store) as transaction:
        return transaction.rows(
            EditTime,
            f"""SELECT edits.key, path, time
            FROM files
            CROSS JOIN edits ON file_key = files.key
            CROSS JOIN conversations ON conversations.key = conversation_key
            WHERE {IS_OWN} AND files.repository_key = :repository AND time BETWEEN :since AND :until
            AND added != ''""",
            repository=repository_key,
            since=since,
            until=until,
        )


def edits_by_key(store: Database, keys: Collection[int]) -> list[FileAction]:
    condition = Sql("edits.key IN :keys", keys=keys)
    return edits_where(store, condition, tables="edits CROSS JOIN files ON file_key = files.key")


class _TouchRow(NamedTuple):
    conversation_key: int
    conversation_id: str
    message_number: int | None
    path: str
    touched_at: int
    kind: str
    next_commit_at: int | None


def touches_between(
    store: Database, repository_key: int, paths: Collection[str], since: int, until: int
) -> list[FileAction]:
    """List what was done to the files with no lines to show for it."""
    with read(store) as transaction:
        touches = transaction.each(
            _TouchRow,
            f"""SELECT conversation_key, conversation_id, message_id & {LAST_NUMBER} AS message_number, path,
                coalesce(time, created_at) AS touched_at, listed.kind,
                (SELECT min(ended_at) FROM commit_claims AS claim
                    WHERE claim.conversation_key = conversations.key AND +ended_at >= messages.time
                ) AS next_commit_at
            FROM files
            CROSS JOIN conversation_files AS listed ON listed.file_key = files.key
            CROSS JOIN conversations ON conversations.key = conversation_key
            LEFT JOIN touches ON {messages_of("message_id", "conversation_key")}
                AND touches.file_key = files.key AND touches.kind = listed.kind
            LEFT JOIN messages ON messages.id = message_id
            WHERE +files.repository_key = :repository AND path IN :paths
            AND listed.kind IN {CHANGING_TOUCHES}
            AND updated_at >= :since AND created_at <= :until AND touched_at BETWEEN :since AND :until
            AND {IS_OWN}""",
            repository=repository_key,
            paths=paths,
            since=since,
            until=until,
        )
        return [FileAction(*touch) for touch in touches]
