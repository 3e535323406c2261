"""Adding repositories, and noting their state."""

from collections.abc import Iterable, Sequence

from sqlmodel import col, update

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.sql import under
from cursor_chat_history.store.database.tables import commits as tables
from cursor_chat_history.store.database.tables.conversations import File
from cursor_chat_history.store.database.writing import Writing, among, write
from cursor_chat_history.store.repositories.finding import SELECT_REPOSITORIES, Repository
from cursor_chat_history.store.times.instants import now_ms


def add_repository(store: Database, git_dir: str, top: str, birthmark: str | None) -> Repository:
    with write(store) as writing:
        return save_repository(writing, git_dir, top, birthmark)


def save_repository(writing: Writing, git_dir: str, top: str, birthmark: str | None) -> Repository:
    # Another process may have added it a moment ago.
    writing.add_all(tables.Repository, [{"git_dir": git_dir, "top": top, "birthmark": birthmark}], "IGNORE")
    _unplace_files(writing, top)
    return writing.only(Repository, f"{SELECT_REPOSITORIES} WHERE git_dir = :git_dir", git_dir=git_dir)


def follow_repository(store: Database, repository_key: int) -> None:
    with write(store) as writing:
        writing.change(tables.Repository, repository_key, followed=True)


def follow_worked_repositories(store: Database) -> None:
    """Follow each repository in which a conversation did more than look."""
    with write(store) as writing:
        keys = writing.column(
            int,
            """SELECT key
            FROM repositories
            WHERE NOT followed AND EXISTS (
                SELECT 1
                FROM files
                WHERE repository_key = repositories.key AND (
                    EXISTS (
                        SELECT 1 FROM conversation_files
                        WHERE file_key = files.key AND kind NOT IN ('read', 'open', 'reported'))
                    OR EXISTS (SELECT 1 FROM commit_claims WHERE folder_key = files.key)))""",
        )
        writing.change_all(tables.Repository, {key: {"followed": True} for key in keys})


def note_birthmark(store: Database, repository_key: int, birthmark: str | None) -> None:
    with write(store) as writing:
        writing.change(tables.Repository, repository_key, birthmark=birthmark)


def note_tips(
    store: Database,
    repository: Repository,
    refs_stamp: str,
    tips: Sequence[str],
    since: int | None,
    origin: str | None,
) -> None:
    """Note where a repository's branches and its remote are, and since when its commits are recorded."""
    columns = {"refs_stamp": refs_stamp, "tips": tips, "recorded_since": since, "origin": origin}
    with write(store) as writing:
        writing.change(tables.Repository, repository.key, **columns)


def add_former_places(store: Database, repository_key: int, folders: Iterable[str]) -> None:
    with write(store) as writing:
        save_former_places(writing, repository_key, folders)


def save_former_places(writing: Writing, repository_key: int, folders: Iterable[str]) -> None:
    for folder in folders:
        place = {"repository_key": repository_key, "folder": folder}
        writing.add_all(tables.FormerPlace, [{**place, "left_at": now_ms()}], "IGNORE")
        writing.run(update(tables.FormerPlace).filter_by(**place).values(left_at=now_ms()))


def place_again(store: Database, folder: str) -> None:
    """Have the files under a folder placed again: they were seen before it became a repository."""
    with write(store) as writing:
        _unplace_files(writing, folder)


def _unplace_files(writing: Writing, folder: str) -> None:
    keys = writing.column(int, "SELECT key FROM files WHERE :is_inside", is_inside=under("location", folder))
    writing.run(update(File).where(col(File.key).in_(among(keys))).values(placed=False))
