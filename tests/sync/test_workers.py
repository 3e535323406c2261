"""A long sync hands its parsing and redaction to other processes, and stores what it would have anyway."""

import pickle
import subprocess
import sys
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest

from cursor_chat_history.linker import History
from cursor_chat_history.linker.sync import read
from cursor_chat_history.linker.sync.prepare import carry_out_all
from cursor_chat_history.linker.workers import shared_results
from cursor_chat_history.store import Store
from support.agent_histories import WRITERS
from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.cursor_chats import chat, put, replace, reply, user
from support.store_files import assert_sound, contents, files_holding, sql
from support.syncing import sync
from support.workers import bring_in_workers, keep_out_workers

TOKEN = "ghp_" + "a1B2" * 9
MANY = 60


@pytest.fixture
def handed_over(monkeypatch):
    """What the workers answered."""
    return bring_in_workers(monkeypatch)


def many_chats(folder):
    for n in range(MANY):
        said = ClaudeChat(folder, at=after(hours=n)).prompt(f"Use {TOKEN} for part {n}, naïvely 🙂")
        said.write(f"part{n}.py", rates(f"part{n}") + f'API_TOKEN = "{TOKEN}"\n')
        said.shell("git commit -m Rates", "[main 1a2b3c4] Rates").finish("Done:\n\n```py\nrates()\n```")
        bubbles = [user(f"Ask {n}"), replace(f"{folder}/a.py", "old line", f"new line {n}"), reply("Done")]
        put(chat(f"chat-{n}", bubbles, folder, minute=n))


def in_one_process(path, monkeypatch):
    with monkeypatch.context() as patch, Store.open(path) as alone:
        keep_out_workers(patch)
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


def test_results_keep_their_order_whoever_works_them_out(monkeypatch):
    answers = bring_in_workers(monkeypatch, for_every_item=False)

    def slowly_until_workers_answer(number):
        time.sleep(0 if answers else 0.05)
        return number

    numbers = range(1000)
    answering = partial(nullcontext, pickle.dumps)
    assert list(shared_results(slowly_until_workers_answer, numbers, answering, pickle.loads)) == [*numbers]
    assert 0 < len(answers) < len(numbers)


@pytest.mark.parametrize("chats", [1, MANY])
def test_workers_are_ended_whether_or_not_they_were_of_use(store, home, monkeypatch, chats):
    for n in range(chats):
        ClaudeChat(home).prompt(f"Question {n}")
    workers = []

    class Watched(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            if command[0] == sys.executable:
                workers.append(self)

    monkeypatch.setattr(subprocess, "Popen", Watched)
    bring_in_workers(monkeypatch, for_every_item=False)
    assert sync(store).conversations_changed == chats
    assert [worker.returncode is not None for worker in workers] == [True, True]


def test_every_agents_history_can_be_read_by_a_worker(store, repo, tmp_path, monkeypatch, handed_over):
    for name, write in WRITERS.items():
        write(repo.path, name)
    sync(store)
    assert len(handed_over) >= len(WRITERS)
    assert all(handed_over)
    assert contents(store) == in_one_process(tmp_path / "alone.sqlite", monkeypatch)


@pytest.mark.parametrize("python", ["missing", "false"])
def test_nothing_is_lost_when_workers_cannot_start_or_die(store, home, monkeypatch, python):
    for n in range(MANY):
        ClaudeChat(home).prompt(f"Question {n}")
    bring_in_workers(monkeypatch, for_every_item=False)
    monkeypatch.setattr(sys, "executable", python)
    assert sync(store).conversations_changed == MANY


@pytest.mark.usefixtures("handed_over")
def test_nothing_is_lost_when_python_prints_as_it_starts(store, home, monkeypatch):
    for n in range(MANY):
        ClaudeChat(home).prompt(f"Question {n}")
    (home / "sitecustomize.py").write_text("print('Welcome to this Python', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(home))
    assert sync(store).conversations_changed == MANY


@pytest.mark.usefixtures("handed_over")
def test_a_file_that_a_worker_cannot_read_is_reported_and_costs_no_other(store, home, monkeypatch):
    chats = [ClaudeChat(home).prompt(f"Question {n}") for n in range(MANY)]

    def after_one_has_gone(*arguments):
        chats[30].file.unlink()
        return carry_out_all(*arguments)

    monkeypatch.setattr(read, "carry_out_all", after_one_has_gone)
    result = sync(store)
    assert result.conversations_changed == MANY - 1
    assert result.problems == [f"Claude Code: {chats[30].file}: No such file or directory"]


def test_a_program_that_syncs_at_its_top_level_is_not_run_again(store, home, tmp_path):
    for n in range(MANY):
        ClaudeChat(home).prompt(f"Question {n}")
    program = tmp_path / "program.py"
    program.write_text(
        "from cursor_chat_history.linker import History, workers\n"
        "workers._TRIAL_SECONDS = workers._WORTH_SHARING_SECONDS = 0\n"
        "print('ran')\nHistory().sync()\n"
    )
    assert subprocess.check_output([sys.executable, program], text=True) == "ran\n"
    assert sql(store, "SELECT count(*) FROM conversations") == [(MANY,)]


@pytest.mark.usefixtures("handed_over")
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


def test_a_program_can_end_while_a_thread_of_its_own_shares_work():
    program = """if True:
        import functools, threading, time
        from cursor_chat_history.linker import workers
        workers.spare_cores = lambda: 1
        results = workers.results_of(functools.partial(functools.partial, time.sleep), [0.5] * 500)
        threading.Thread(target=list, args=[results], daemon=True).start()
        time.sleep(1)"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=30).stderr == b""


def test_a_worker_does_not_load_what_only_the_sync_needs():
    program = "import sys, cursor_chat_history.linker.sync.prepare; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"sqlmodel", "sqlalchemy", "pydantic", "subprocess", "git"}.isdisjoint(loaded)
