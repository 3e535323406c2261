"""A long sync hands its parsing and redaction to other processes, and stores what it would have anyway."""

import subprocess
import sys
from pathlib import Path

import pytest

from cursor_chat_history.linker import History
from cursor_chat_history.linker.sync import read, run
from cursor_chat_history.linker.sync.prepare import run_in_workers
from cursor_chat_history.store import Store
from support.agent_histories import WRITERS
from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.cursor_chats import chat, put, replace, reply, user
from support.store_files import assert_sound, contents, files_holding, sql
from support.syncing import sync

TOKEN = "ghp_" + "a1B2" * 9
MANY = 60


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(read, "has_spare_core", lambda: True)


@pytest.fixture
def handed_over(monkeypatch):
    """What the workers answered, in order."""
    answers = []
    real = run_in_workers

    def watched(tasks):
        for task, found in real(tasks):
            answers.append(found)
            yield task, found

    monkeypatch.setattr(read, "run_in_workers", watched)
    return answers


def many_chats(folder):
    for n in range(MANY):
        said = ClaudeChat(folder, at=after(hours=n)).prompt(f"Use {TOKEN} for part {n}, naïvely 🙂")
        said.write(f"part{n}.py", rates(f"part{n}") + f'API_TOKEN = "{TOKEN}"\n')
        said.shell("git commit -m Rates", "[main 1a2b3c4] Rates").finish("Done:\n\n```py\nrates()\n```")
        bubbles = [user(f"Ask {n}"), replace(f"{folder}/a.py", "old line", f"new line {n}"), reply("Done")]
        put(chat(f"chat-{n}", bubbles, folder, minute=n))


def in_one_process(path, monkeypatch):
    with monkeypatch.context() as patch, Store.open(path) as alone:
        patch.setattr(read, "has_spare_core", lambda: False)
        sync(alone)
        return contents(alone)


def test_workers_store_what_one_process_would(store, repo, home, tmp_path, monkeypatch, handed_over):
    many_chats(repo.path)
    sync(store)
    assert len(handed_over) == 2 * MANY
    assert all(handed_over)
    assert contents(store) == in_one_process(tmp_path / "alone.sqlite", monkeypatch)
    assert files_holding(TOKEN, store.path.parent) == []
    assert_sound(store)


@pytest.mark.parametrize("chats", [1, MANY])
def test_workers_that_wait_for_a_large_source_are_used_or_ended(store, home, monkeypatch, chats):
    for n in range(chats):
        ClaudeChat(home).prompt(f"Question {n}")
    workers = []

    class Watched(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            if command[0] == sys.executable:
                workers.append(self)

    monkeypatch.setattr(subprocess, "Popen", Watched)
    monkeypatch.setattr(run, "has_spare_core", lambda: True)
    monkeypatch.setattr(run, "_LARGE_SOURCES_BYTES", 0)
    assert sync(store).conversations_changed == chats
    assert [worker.returncode is not None for worker in workers] == [True, True]


def test_every_agents_history_can_be_read_by_a_worker(store, repo, tmp_path, monkeypatch, handed_over):
    for name, write in WRITERS.items():
        write(repo.path, name)
    monkeypatch.setattr(read, "_MANY_TASKS", 1)
    sync(store)
    assert len(handed_over) >= len(WRITERS)
    assert all(handed_over)
    assert contents(store) == in_one_process(tmp_path / "alone.sqlite", monkeypatch)


@pytest.mark.parametrize("python", ["missing", "false"])
def test_nothing_is_lost_when_workers_cannot_start_or_die(store, home, monkeypatch, python):
    for n in range(MANY):
        ClaudeChat(home).prompt(f"Question {n}")
    monkeypatch.setattr(sys, "executable", python)
    assert sync(store).conversations_changed == MANY


def test_nothing_is_lost_when_python_prints_as_it_starts(store, home, monkeypatch):
    for n in range(MANY):
        ClaudeChat(home).prompt(f"Question {n}")
    (home / "sitecustomize.py").write_text("print('Welcome to this Python', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(home))
    assert sync(store).conversations_changed == MANY


def test_a_file_that_a_worker_cannot_read_is_reported_and_costs_no_other(store, home, monkeypatch):
    chats = [ClaudeChat(home).prompt(f"Question {n}") for n in range(MANY)]
    real = run_in_workers

    def after_one_has_gone(tasks):
        chats[30].file.unlink()
        return real(tasks)

    monkeypatch.setattr(read, "run_in_workers", after_one_has_gone)
    result = sync(store)
    assert result.conversations_changed == MANY - 1
    assert result.problems == [f"Claude Code: {chats[30].file}: No such file or directory"]


def test_a_program_that_syncs_at_its_top_level_is_not_run_again(store, home, tmp_path):
    for n in range(MANY):
        ClaudeChat(home).prompt(f"Question {n}")
    program = tmp_path / "program.py"
    program.write_text("from cursor_chat_history.linker import History\nprint('ran')\nHistory().sync()\n")
    assert subprocess.check_output([sys.executable, program], text=True) == "ran\n"
    assert sql(store, "SELECT count(*) FROM conversations") == [(MANY,)]


def test_files_of_a_project_that_has_moved_are_stored_where_they_are_now(store, repo, tmp_path):
    repo.commit("Begin", {"a.py": "pass\n"})
    sync(store, repo)
    for n in range(MANY):
        ClaudeChat(repo.path).prompt(f"Part {n}").write("a.py", rates(f"part{n}"))
    moved = Path(repo.path).rename(tmp_path / "moved").resolve()
    with History(store.path) as history:
        history.sync(str(moved))
    edited = sql(store, "SELECT DISTINCT location FROM edits JOIN files ON files.key = file_key")
    assert edited == [(f"{moved.as_posix()}/a.py",)]


def test_a_worker_does_not_load_what_only_the_sync_needs():
    program = "import sys, cursor_chat_history.linker.sync.prepare; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"sqlmodel", "sqlalchemy", "pydantic", "subprocess", "git"}.isdisjoint(loaded)
