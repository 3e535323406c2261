"""Summaries over many conversations: where and when they ran, which files they wrote, and their labels."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date, datetime
from typing import NamedTuple

from cursor_chat_history.linker.teammates import IS_NOT_STORED
from cursor_chat_history.store import Filter
from cursor_chat_history.store.dates import from_ms, to_ms
from cursor_chat_history.store.read.commits import IS_SUPERSEDED
from cursor_chat_history.store.read.filters import filter_condition
from cursor_chat_history.store.redaction.files import is_secret_file
from cursor_chat_history.store.sqlite import Database, Sql, read, under

_MOST_BRANCHES = 200


class ProjectActivity(NamedTuple):
    """How much was said and committed in a project."""

    conversations: int
    last_active: datetime | None
    linked_commits: int


class Label(NamedTuple):
    """The few words that name a conversation where many are shown at once."""

    conversation_id: str
    title: str | None
    agent: str
    updated_at: datetime
    shared_by: str | None
    """The teammate whose conversation it is, if its messages are not on this machine."""
    project_name: str | None = None


class SharedWork(NamedTuple):
    """A teammate's conversation, by the latest commit that it has a note on."""

    conversation_id: str
    agent: str
    shared_by: str
    updated_at: datetime
    commit_hash: str
    quote: str | None
    speaker: str | None


class _Span(NamedTuple):
    key: int
    created_at: int
    updated_at: int


class _Rename(NamedTuple):
    old_path: str
    path: str


def recent_folders(store: Database) -> list[str]:
    """List each repository, and each workspace outside one, with the last to be worked in coming first."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT coalesce(top, workspace_root) AS folder
            FROM conversations
            LEFT JOIN repositories ON repositories.key = repository_key
            WHERE folder NOT NULL
            GROUP BY folder
            ORDER BY max(updated_at) DESC, folder""",
        )


def activity_in(store: Database, folder: str, git_dir: str | None) -> ProjectActivity:
    """Count the conversations that a filter by this project finds, and its repository's linked commits."""
    commits = f"""SELECT count(*)
        FROM repositories
        CROSS JOIN repository_commits AS member ON member.repository_key = repositories.key
        CROSS JOIN commits ON commits.key = member.commit_key
        WHERE git_dir = :git_dir AND (member.reachable OR NOT {IS_SUPERSEDED})"""
    is_linked = "EXISTS (SELECT 1 FROM links WHERE links.commit_key = commits.key)"
    with read(store) as transaction:
        times = transaction.column(
            int,
            "SELECT updated_at FROM conversations WHERE :is_inside",
            is_inside=filter_condition(transaction, Filter(project=folder)),
        )
        return ProjectActivity(
            conversations=len(times),
            last_active=from_ms(max(times)) if times else None,
            linked_commits=transaction.count(f"{commits} AND {is_linked}", git_dir=git_dir),
        )


def first_and_last_day(store: Database) -> tuple[date, date]:
    """Give the days between which the conversations ran, in the user's time zone. There must be some."""
    with read(store) as transaction:
        query = """SELECT 0 AS key, min(created_at) AS created_at, max(updated_at) AS updated_at
            FROM conversations WHERE :all"""
        span = transaction.only(_Span, query, all=filter_condition(transaction, Filter()))
    return from_ms(span.created_at).astimezone().date(), from_ms(span.updated_at).astimezone().date()


def conversations_between(store: Database, bounds: Sequence[datetime]) -> list[int]:
    """Count the conversations from each time to the next, just as a list that is narrowed to them does."""
    times = list(map(to_ms, bounds))
    counts = [0] * (len(bounds) - 1)
    lying_across = defaultdict(list)
    with read(store) as transaction:
        query = "SELECT key, created_at, updated_at FROM conversations WHERE :all AND updated_at >= :since"
        for span in transaction.each(
            _Span, query, all=filter_condition(transaction, Filter()), since=times[0]
        ):
            first, last = (bisect(times, time) - 1 for time in (span.created_at, span.updated_at))
            for index in range(max(first, 0), min(last + 1, len(counts))):
                if index in (first, last):
                    counts[index] += 1
                else:  # nothing may have been said then
                    lying_across[index].append(span.key)
        for index, keys in lying_across.items():
            only = Filter(since=bounds[index], until=bounds[index + 1])
            query = "SELECT count(*) FROM conversations WHERE key IN :keys AND :only"
            counts[index] += transaction.count(query, keys=keys, only=filter_condition(transaction, only))
    return counts


def recent_shared_work(store: Database, git_dirs: Collection[str], limit: int) -> list[SharedWork]:
    """List the latest conversations that teammates have shared for these repositories."""
    with read(store) as transaction:
        return transaction.rows(
            SharedWork,
            f"""SELECT conversation_id, agent, shared_by, updated_at, commit_hash, text AS quote, speaker
            FROM (
                SELECT conversation_id, agent, shared_by, max(time) AS updated_at, commit_hash
                FROM shared_parts
                CROSS JOIN shared_notes ON shared_notes.key = note_key
                CROSS JOIN repositories ON repositories.key = repository_key
                WHERE git_dir IN :git_dirs AND {IS_NOT_STORED}
                GROUP BY conversation_id
                ORDER BY updated_at DESC
                LIMIT :limit) AS latest
            LEFT JOIN shared_quotes ON shared_quotes.key = (
                SELECT min(quote.key)
                FROM shared_parts AS part
                CROSS JOIN shared_notes AS note ON note.key = part.note_key
                CROSS JOIN shared_quotes AS quote ON quote.part_key = part.key
                WHERE part.conversation_id = latest.conversation_id AND note.commit_hash = latest.commit_hash)
            ORDER BY updated_at DESC""",
            git_dirs=git_dirs,
            limit=limit,
        )


def stored_branches(store: Database) -> list[str]:
    """List the branches that conversations worked on, latest first."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT branch
            FROM conversations
            WHERE branch NOT NULL
            GROUP BY branch
            ORDER BY max(updated_at) DESC
            LIMIT :limit""",
            limit=_MOST_BRANCHES,
        )


def labels_of(store: Database, conversation_ids: Collection[str]) -> dict[str, Label]:
    """Give the labels of stored conversations, by id."""
    with read(store) as transaction:
        labels = transaction.each(
            Label,
            """SELECT conversation_id, coalesce(title, work_title, first_message) AS title, agent, updated_at,
                NULL AS shared_by, project_name
            FROM conversations
            WHERE conversation_id IN :ids""",
            ids=conversation_ids,
        )
        return {label.conversation_id: label for label in labels}


def written_paths(store: Database, git_dir: str) -> set[str]:
    """Name the files that were edited in any of a repository's checkouts, other than files of secrets."""
    is_inside = Sql("repository_key = (SELECT key FROM repositories WHERE git_dir = :dir)", dir=git_dir)
    return _edited_files(store, "path", is_inside)


def written_under(store: Database, folder: str) -> set[str]:
    """Name the files that were edited under a folder in no repository, relative to it.

    Files of secrets are left out.
    """
    locations = _edited_files(store, "location", under("location", folder))
    return {location.removeprefix(f"{folder}/") for location in locations - {folder}}


def linked_paths(store: Database, git_dir: str) -> set[str]:
    """Name the files that some link is about, and what commits have since renamed them to."""
    repository_commits = """FROM repositories
        CROSS JOIN repository_commits AS member ON member.repository_key = repositories.key"""
    with read(store) as transaction:
        linked = transaction.column(
            str,
            f"""SELECT DISTINCT path
            {repository_commits}
            CROSS JOIN links USING (commit_key)
            CROSS JOIN link_files ON link_key = links.key
            WHERE git_dir = :git_dir""",
            git_dir=git_dir,
        )
        renames = transaction.rows(
            _Rename,
            f"""SELECT old_path, path
            {repository_commits}
            CROSS JOIN commit_files USING (commit_key)
            WHERE git_dir = :git_dir AND old_path NOT NULL
            ORDER BY committed_at""",
            git_dir=git_dir,
        )
    paths = set(linked)
    for rename in renames:
        if rename.old_path in paths:
            paths.add(rename.path)
    return paths


def _edited_files(store: Database, column: str, is_inside: Sql) -> set[str]:
    with read(store) as transaction:
        names = transaction.column(
            str,
            f"""SELECT {column}
            FROM files
            WHERE :is_inside AND EXISTS (SELECT 1 FROM edits WHERE file_key = files.key)""",
            is_inside=is_inside,
        )
    return {name for name in names if name and not is_secret_file(name)}
