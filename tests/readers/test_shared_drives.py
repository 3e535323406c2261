"""Cursor's database seen from WSL. Here a scratch folder stands for the Windows drive, with a real writer."""

import json
import sqlite3
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from cursor_chat_history.readers.formats import sqlite_files
from cursor_chat_history.readers.formats.sqlite_files import _windows_drives, read_only
from cursor_chat_history.store import read_conversation
from cursor_chat_history.store.sqlite import read_only_uri
from support.cursor_chats import chat, put, user
from support.syncing import sync

pytestmark = pytest.mark.skipif("sys.platform != 'linux'", reason="WSL is Linux")


@pytest.fixture
def wsl(tmp_path, home, monkeypatch):
    """Describe the home folder as WSL describes a Windows drive."""
    (tmp_path / "release").write_text("6.6.87.2-microsoft-standard-WSL2\n")
    (tmp_path / "mounts").write_text(
        f"/dev/sdc / ext4 rw 0 0\nC:\\134 {home.resolve()} 9p rw,aname=drvfs 0 0\n"
    )
    monkeypatch.setattr(sqlite_files, "_KERNEL_RELEASE", tmp_path / "release")
    monkeypatch.setattr(sqlite_files, "_MOUNTS", tmp_path / "mounts")
    _windows_drives.cache_clear()
    yield
    _windows_drives.cache_clear()


@pytest.fixture
def database(wsl):
    return put(chat("c", [user("One")]))


@pytest.fixture
def cursor(database):
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        yield connection


def add_prompt(cursor):
    rows = chat("c", [user("One"), user("Two")])
    cursor.executemany(
        "INSERT INTO cursorDiskKV VALUES (?, ?)", [(k, json.dumps(v)) for k, v in rows.items()]
    )


def prompts(store):
    return [message.text for message in read_conversation(store, "c").messages]


def files_beside(database):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in database.parent.iterdir()}


def test_reading_leaves_no_file_beside_a_closed_database(database, store):
    before = files_beside(database)
    assert (sync(store).problems, prompts(store)) == ([], ["One"])
    assert files_beside(database) == before


def test_rows_in_the_log_come_with_the_next_checkpoint_and_no_file_is_touched(database, cursor, store):
    add_prompt(cursor)
    before = files_beside(database)
    assert (sync(store).problems, prompts(store)) == ([], ["One"])
    assert files_beside(database) == before
    cursor.execute("PRAGMA wal_checkpoint")
    assert (sync(store).problems, prompts(store)) == ([], ["One", "Two"])


def test_a_write_to_the_log_does_not_spoil_a_reading(database, cursor):
    add_prompt(cursor)
    with read_only(database) as connection:
        add_prompt(cursor)
        assert connection.execute("SELECT count(*) FROM cursorDiskKV").fetchone() == (2,)


def test_a_checkpoint_during_a_reading_makes_it_fail(database, cursor):
    add_prompt(cursor)
    with pytest.raises(sqlite3.OperationalError, match="being written"), read_only(database):
        cursor.execute("PRAGMA wal_checkpoint")


def test_a_file_that_a_checkpoint_left_half_done_is_reported_and_read_later(database, cursor, store):
    add_prompt(cursor)
    with closing(sqlite3.connect(database, isolation_level=None)) as holder:
        holder.execute("BEGIN")
        holder.execute("SELECT * FROM cursorDiskKV").fetchall()
        add_prompt(cursor)
        cursor.execute("PRAGMA wal_checkpoint")
        (problem,) = sync(store).problems
    assert "being written" in problem
    cursor.execute("PRAGMA wal_checkpoint")
    assert (sync(store).problems, prompts(store)) == ([], ["One", "Two"])


def test_the_linux_side_of_wsl_is_read_with_its_log(wsl, tmp_path):
    path = put({}, path=tmp_path / "linux/state.vscdb")
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        add_prompt(writer)
        with read_only(path) as connection:
            assert connection.execute("SELECT count(*) FROM cursorDiskKV").fetchone() == (3,)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\My App\state.vscdb"), "file:////server/share/My%20App/state.vscdb"),
        (PureWindowsPath(r"C:\Users\é#1\state.vscdb"), "file:///C:/Users/%C3%A9%231/state.vscdb"),
        (PurePosixPath("/home/100%?/state.vscdb"), "file:///home/100%25%3F/state.vscdb"),
    ],
)
def test_a_uri_has_no_host(path, uri):
    assert read_only_uri(path) == f"{uri}?mode=ro"


def test_sqlite_opens_a_path_that_begins_with_two_slashes(tmp_path):
    path = put({"key": "value"}, path=tmp_path / "state.vscdb")
    with read_only(f"/{path}") as connection:
        assert connection.execute("SELECT value FROM cursorDiskKV").fetchall() == [("value",)]
