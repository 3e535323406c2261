"""A job gives the same result whenever and wherever it runs, and finding files needs no parser."""

import json
import multiprocessing
import pickle
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from cursor_chat_history.readers import READERS, Job, Report
from cursor_chat_history.readers.locations import user_folders
from support.agent_histories import PROMPT, WRITERS, save
from support.cursor_chats import chat, put, reply, user, window

BY_NAME = {reader.name: reader for reader in READERS if reader.agent not in ("claude-code", "codex")}
IN_DATABASES = ("cursor-editor", "cursor-chat-tabs", "cursor-cli", "opencode", "kilo")
HELLO = [user("Why retry?"), reply("To survive a timeout.")]


def jobs_of(name):
    report = Report()
    return BY_NAME[name].jobs(sorted(BY_NAME[name].files(report)), report)


def copied(job):
    return pickle.loads(pickle.dumps(job))


def comparable(outcome):
    outcome.transcript.other_projects = sorted(outcome.transcript.other_projects)
    return outcome


def workspaces(name):
    return {job.conversation_id: copied(job).run().transcript.workspace for job in jobs_of(name)}


@pytest.fixture(scope="module")
def another_process(tmp_path_factory):
    """A process with an empty home of its own, so that a job can rely only on what it carries."""
    home = str(tmp_path_factory.mktemp("elsewhere"))
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as executor:
        with pytest.MonkeyPatch.context() as patch:
            for name in ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
                patch.setenv(name, home)
            executor.submit(int).result()  # the first task starts it
        yield executor


@pytest.fixture
def connections(monkeypatch):
    """The address and the connection of every SQLite database that is opened from now on."""
    opened = []
    connect = sqlite3.connect

    def recording_connect(address, **options):
        connection = connect(address, **options)
        opened.append((str(address), connection))
        return connection

    monkeypatch.setattr(sqlite3, "connect", recording_connect)
    return opened


@pytest.mark.parametrize("name", BY_NAME)
def test_a_job_gives_the_same_at_once_later_and_in_another_process(name, tmp_path, another_process):
    for chat_name in ("one", "two"):
        WRITERS[name](tmp_path / "shop", chat_name)
    jobs = []
    at_once = []
    for job in jobs_of(name):
        jobs.append(job)
        at_once.append(comparable(job.run()))

    assert [outcome.transcript.messages[0].text for outcome in at_once] == [PROMPT, PROMPT]
    assert [comparable(job.run()) for job in jobs] == at_once
    assert [comparable(outcome) for outcome in another_process.map(Job.run, jobs)] == at_once


@pytest.mark.parametrize("name", IN_DATABASES)
def test_no_connection_stays_open_after_a_job(name, tmp_path, connections):
    WRITERS[name](tmp_path / "shop", "one")
    connections.clear()
    for job in list(jobs_of(name)):
        job.run()
    assert connections
    for _, connection in connections:
        with pytest.raises(sqlite3.ProgrammingError, match="closed"):
            connection.execute("SELECT 1")


def test_cursor_can_empty_its_log_between_any_two_jobs():
    path = put(chat("one", HELLO) | chat("two", HELLO))
    was_blocked = []
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as cursor:
        for job in jobs_of("cursor-editor"):
            job.run()
            cursor.execute("INSERT INTO ItemTable VALUES ('setting', 'value')")
            was_blocked.append(cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
    assert was_blocked == [0, 0]


def test_cursors_windows_are_searched_once_for_all_the_chats_of_a_listing(connections):
    put(chat("one", HELLO) | chat("two", HELLO))
    window(
        "w", {"folder": "file:///w/app"}, {"composer.composerData": {"selectedComposerIds": ["one", "two"]}}
    )
    connections.clear()
    assert workspaces("cursor-editor") == {"one": "/w/app", "two": "/w/app"}
    assert sum("workspaceStorage" in address for address, _ in connections) == 1


def test_cursors_windows_are_not_searched_for_a_chat_that_names_its_folder(connections):
    put(chat("one", HELLO, "/w/app"))
    window("w", {"folder": "file:///w/other"})
    connections.clear()
    assert workspaces("cursor-editor") == {"one": "/w/app"}
    assert not any("workspaceStorage" in address for address, _ in connections)


def test_the_next_listing_sees_a_new_cursor_window_and_a_new_header():
    put(chat("one", HELLO) | chat("two", HELLO))
    assert workspaces("cursor-editor") == {"one": None, "two": None}
    window("w", {"folder": "file:///w/app"}, {"composer.composerData": {"selectedComposerIds": ["one"]}})
    header = {"composerId": "two", "workspaceIdentifier": {"uri": "file:///w/api"}}
    put({"composer.composerHeaders": {"allComposers": [header]}}, "ItemTable")
    assert workspaces("cursor-editor") == {"one": "/w/app", "two": "/w/api"}


def test_a_change_to_clines_index_of_tasks_is_seen(tmp_path):
    name, rows = WRITERS["cline-tasks"](tmp_path, "one")
    rows.with_name("history_item.json").unlink()
    for folder in ("/w/app", "/w/moved"):
        save(rows.parents[2] / "state/taskHistory.json", [{"id": "one", "cwdOnTaskInitialization": folder}])
        assert workspaces("cline-tasks") == {name: folder}


DISCOVERY = """
import json, sys

from cursor_chat_history.readers import READERS, Report

found = []
for reader in READERS:
    if reader.name in sys.argv[1:] and reader.locations() and list(reader.files(Report())):
        found.append(reader.name)
parsers = [name for name in sys.modules if name.endswith(("msgspec", "json5", "zstandard", ".wire"))]
print(json.dumps([sorted(found), parsers]))
"""


def discover():
    """The readers that find files in a fresh process, and the parsers that it imported to do so."""
    command = [sys.executable, "-c", DISCOVERY, *BY_NAME]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def test_finding_files_imports_no_parser(tmp_path):
    for name in BY_NAME:
        WRITERS[name](tmp_path / "shop", name)
    save(Path(user_folders("Code")[0], "settings.json"), {"roo-cline.customStoragePath": ""})
    assert discover() == [sorted(BY_NAME), []]


def test_a_custom_storage_path_is_found_with_json5_alone(tmp_path):
    save(tmp_path / "custom/tasks/one/ui_messages.json", [])
    settings = {"roo-cline.customStoragePath": str(tmp_path / "custom")}
    save(Path(user_folders("Code")[0], "settings.json"), settings)
    assert discover() == [["roo-tasks"], ["json5"]]
