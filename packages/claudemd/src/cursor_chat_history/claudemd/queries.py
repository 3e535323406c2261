"""What timelines keep in the store: observations by folder, settings, and the folders that are behind."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from cursor_chat_history.store.change_log import Advance
from cursor_chat_history.store.message_ids import LAST_NUMBER, messages_of
from cursor_chat_history.store.sqlite import Database, columns_of, read
from cursor_chat_history.store.write.change_log import save_advance
from cursor_chat_history.store.write.observations import (
    OBSERVED_FILES,
    FileInCheckout,
    PublishedTitle,
    TimelineFolder,
    TimelineUpdate,
    folder_columns,
    observation_digest,
    save_stale_folders,
)
from cursor_chat_history.store.write.transaction import write


class Activity(NamedTuple):
    """An observation, as one folder sees it."""

    key: int
    conversation_key: int
    time: int
    local_time: str
    type: str
    title: str
    modified_here: bool
    """It changed one of the folder's own files."""
    in_this_checkout: bool
    undone: bool
    is_only_edit: bool
    """Its conversation edited in no other turn or folder."""
    is_of_this_project: bool
    """Its conversation is not another project's, and its title tells of no other project's work."""


class ObservedFile(NamedTuple):
    """A file of an observation, and whether its repository has timelines on."""

    repository_key: int
    checkout: str
    path: str
    modified: bool
    undone: bool
    is_published: bool


class _StaleFolderRow(NamedTuple):
    repository_key: int
    checkout: str
    folder: str
    need: int


class TimelineSettings(NamedTuple):
    """How a repository's timelines are written."""

    repository_key: int
    enabled: bool | None
    """Whether timelines are written. None until the user has said either way."""
    file_name: str
    excludes: list[str]
    since: int
    """When timelines were first turned on here."""
    whole_history: bool
    """Edits from before then are published too."""


def timeline_settings(store: Database, repository_key: int) -> TimelineSettings | None:
    """Give a repository's settings for timelines. None if it has never had any."""
    with read(store) as transaction:
        return transaction.row(
            TimelineSettings,
            f"""SELECT {columns_of(TimelineSettings, "publishing_settings")}
            FROM publishing_settings
            WHERE repository_key = :repository""",
            repository=repository_key,
        )


def stale_folders(store: Database) -> dict[TimelineFolder, TimelineUpdate]:
    """Give the folders whose timelines are behind, with what each is waiting for."""
    with read(store) as transaction:
        rows = transaction.rows(
            _StaleFolderRow, "SELECT repository_key, checkout, folder, need FROM stale_folders"
        )
    return {
        TimelineFolder(row.repository_key, row.checkout, row.folder): TimelineUpdate(row.need) for row in rows
    }


def observed_files(store: Database, observation_keys: Collection[int]) -> list[ObservedFile]:
    """List the files of these observations, in the repositories that have settings for timelines."""
    with read(store) as transaction:
        return transaction.rows(
            ObservedFile,
            f"""SELECT files.repository_key, checkout, path, modified, undone, enabled AS is_published
            FROM {OBSERVED_FILES}
            CROSS JOIN publishing_settings ON publishing_settings.repository_key = files.repository_key
            LEFT JOIN messages ON messages.id = message_id
            WHERE observations.key IN :keys""",
            keys=observation_keys,
        )


def observed_paths(store: Database, repository_key: int) -> dict[str, bool]:
    """Give every path that has had activity in any worktree, with whether it was modified."""
    with read(store) as transaction:
        paths = transaction.mapping(
            str,
            int,
            """SELECT path, max(modified)
            FROM files
            CROSS JOIN observation_files ON file_key = files.key
            WHERE repository_key = :repository
            GROUP BY path""",
            repository=repository_key,
        )
    return {path: bool(modified) for path, modified in paths.items()}


def activity_in(store: Database, folder: TimelineFolder) -> list[Activity]:
    """List the observations of the folder's own files, and not its subfolders', newest first."""
    with read(store) as transaction:
        return transaction.rows(
            Activity,
            """SELECT observations.key, conversation_key, observations.time, local_time, type,
                observations.title,
                max(modified) AS modified_here,
                max(checkout = :checkout) AS in_this_checkout,
                undone,
                NOT EXISTS (
                    SELECT 1
                    FROM observations AS other
                    WHERE other.conversation_key = conversations.key AND other.key != observations.key
                    AND other.type NOT IN ('discovery', 'decision')
                ) AS is_only_edit,
                (conversations.repository_key IS NULL
                    OR conversations.repository_key = :repository
                    OR substr(:checkout, 1, length(workspace_root) + 1) = workspace_root || '/')
                AND NOT EXISTS (
                    SELECT 1
                    FROM observation_files AS other
                    CROSS JOIN files AS elsewhere ON elsewhere.key = other.file_key
                    WHERE other.observation_key = observations.key AND other.modified
                    AND elsewhere.repository_key != :repository
                ) AS is_of_this_project
            FROM files
            CROSS JOIN observation_files ON file_key = files.key
            CROSS JOIN observations ON observations.key = observation_key
            CROSS JOIN conversations ON conversations.key = conversation_key
            LEFT JOIN messages ON messages.id = message_id
            WHERE +files.repository_key = :repository AND path > :folder || '/' AND path < :folder || '0'
            AND instr(substr(path, length(:folder) + 2), '/') = 0
            GROUP BY observations.key
            ORDER BY observations.time DESC, observations.title""",
            repository=folder.repository_key,
            folder=folder.path,
            checkout=folder.checkout,
        )


def touched_since_observed(
    store: Database, conversation_keys: Collection[int], names: Collection[str]
) -> list[FileInCheckout]:
    """List the files of these names that the conversations have touched in turns not yet observed."""
    with read(store) as transaction:
        return transaction.rows(
            FileInCheckout,
            f"""SELECT files.repository_key, checkout, path
            FROM conversations
            CROSS JOIN touches ON {messages_of("message_id", "conversations.key")}
            CROSS JOIN files ON files.key = file_key
            WHERE conversations.key IN :keys AND message_id & {LAST_NUMBER} > observed_count
            AND path NOT NULL AND +name IN :names""",
            keys=conversation_keys,
            names=names,
        )


def withdrawn_digests(store: Database) -> set[str]:
    """Give the digests of the observations that are gone or undone, whatever their folder."""
    with read(store) as transaction:
        retired = transaction.column(str, "SELECT digest FROM retired_observations")
        undone = transaction.rows(
            PublishedTitle,
            """SELECT local_time, title
            FROM observations
            CROSS JOIN messages ON messages.id = message_id
            WHERE undone""",
        )
    return {*retired, *(observation_digest(row.local_time, row.title) for row in undone)}


def modified_paths(store: Database, observation_key: int) -> list[str]:
    """List the paths that an observation's turn modified."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT DISTINCT path
            FROM observation_files
            CROSS JOIN files ON files.key = file_key
            WHERE observation_key = :key AND modified AND path NOT NULL""",
            key=observation_key,
        )


def observation_edits(store: Database, observation_key: int) -> dict[int, str]:
    """Give the key and the path of each edit that an observation tells of."""
    with read(store) as transaction:
        return transaction.mapping(
            int,
            str,
            """SELECT edits.key, path
            FROM edits
            CROSS JOIN files ON files.key = file_key
            WHERE observation_key = :key AND path NOT NULL""",
            key=observation_key,
        )


def neighbours_of(store: Database, activity: Activity) -> list[int]:
    """List the conversation's other observations, the nearest in time first."""
    with read(store) as transaction:
        return transaction.column(
            int,
            """SELECT key
            FROM observations
            WHERE conversation_key = :conversation AND key != :key
            ORDER BY abs(time - :time), key""",
            conversation=activity.conversation_key,
            key=activity.key,
            time=activity.time,
        )


def save_timeline_settings(store: Database, settings: TimelineSettings) -> None:
    with write(store) as transaction:
        transaction.add_all("publishing_settings", [settings._asdict()], "REPLACE")


def mark_stale(
    store: Database, needs: Iterable[tuple[TimelineFolder, TimelineUpdate]], advance: Advance
) -> None:
    """Note what these folders wait for, together with the consumer's progress through the change log."""
    with write(store) as transaction:
        save_stale_folders(transaction, needs)
        save_advance(transaction, advance)


def mark_fresh(store: Database, met: Mapping[TimelineFolder, TimelineUpdate]) -> None:
    """Note that these updates have been made. A greater one that has come since is still pending."""
    with write(store) as transaction:
        for folder, need in met.items():
            transaction.run(
                """DELETE FROM stale_folders
                WHERE repository_key = :repository_key AND checkout = :checkout AND folder = :folder
                AND need <= :met""",
                met=int(need),
                **folder_columns(folder),
            )
