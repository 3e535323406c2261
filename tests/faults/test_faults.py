"""After each fault the store is sound, and the next sync gives what an undisturbed one would have."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from cursor_chat_history.store import Store
from cursor_chat_history.store.hook_inbox import waiting_notes
from cursor_chat_history.store.paths import log_path, store_path
from support import cursor_chats
from support.claude_chats import ClaudeChat, after
from support.hooking import cursor_edit, cursor_event, fire, posix_only
from support.killing import sync_killed_after
from support.program import PROGRAM, call_tools_over_stdio, run
from support.store_files import assert_sound, contents
from support.syncing import settle, sync
from support.typescript_store import write_typescript_store


@pytest.fixture
def shop(repo):
    for n in range(12):
        line = f"setting_number = {n}"
        chat = (
            ClaudeChat(repo.path, f"chat{n}", after(hours=n))
            .prompt(f"Set number {n}")
            .say("Thinking aloud. " * 400)
        )
        chat.write(f"lib/f{n}.py", line).finish(f"Added setting s{n}.")
        repo.commit(f"Setting {n}", {f"lib/f{n}.py": line}, at=after(hours=n, minutes=30))
    return repo


def synced(path=None):
    with Store.open(path) as store:
        sync(store)
        assert_sound(store)
        return contents(store)


def wipe():
    shutil.rmtree(Path(store_path()).parent)


def test_a_sync_killed_at_fifty_random_points(shop, tmp_path):
    for n in range(3):
        fire(cursor_edit(shop.path, "lib/hooked.py", "", f"hooked_number = {n}"))
    shutil.copytree(Path(store_path()).parent, tmp_path / "before")
    whole, expected, rng = sync_killed_after(None), synced(), random.Random(1)
    assert (len(expected["links"]), len(expected["edits"])) == (12, 15)
    for _ in range(50):
        wipe()
        shutil.copytree(tmp_path / "before", Path(store_path()).parent)
        sync_killed_after(rng.uniform(0, whole))
        assert synced() == expected


def test_a_migration_killed_midway():
    write_typescript_store(3000)
    whole, expected = sync_killed_after(None), synced()
    for step in range(1, 7):
        wipe()
        write_typescript_store(3000)
        sync_killed_after(whole * step / 12)
        assert synced() == expected


@posix_only
@pytest.mark.parametrize("room", [0, 100_000, 700_000])
def test_a_disk_that_fills_up(shop, tmp_path, room):
    import resource

    fire(cursor_edit(shop.path, "lib/hooked.py", "", "acknowledged = 1"))
    done = subprocess.run(
        [PROGRAM, "sync"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, done.stderr.startswith("Error: "), "links.sqlite" in done.stderr) == (
        1,
        True,
        True,
    )
    found = synced()
    assert "acknowledged = 1" in [row[3] for row in found["edits"]]
    assert found["links"] == synced(tmp_path / "undisturbed.sqlite")["links"]


@posix_only
def test_a_read_only_data_folder(shop):
    is_root = os.geteuid() == 0
    if is_root and not shutil.which("setpriv"):
        pytest.skip("root ignores permissions")
    program = [*(["setpriv", "--bounding-set=-dac_override"] if is_root else []), PROGRAM]
    expected, folder = synced(), Path(store_path()).parent
    for path in (*folder.iterdir(), folder):
        path.chmod(0o500)
    payload = json.dumps(cursor_event("stop", shop.path))
    hook = subprocess.run([*program, "link", "capture-hook"], input=payload, capture_output=True, text=True)
    assert (hook.returncode, hook.stdout, "Permission denied" in Path(log_path()).read_text()) == (
        0,
        "{}\n",
        True,
    )
    for command in ("sync", "doctor"):
        done = subprocess.run([*program, command], capture_output=True, text=True)
        assert (done.returncode, "links.sqlite" in done.stdout + done.stderr, "Traceback" in done.stderr) == (
            1,
            True,
            False,
        )
    for path in (folder, *folder.iterdir()):
        path.chmod(0o700)
    assert synced() == expected


@posix_only
def test_two_servers_twenty_hooks_and_a_rebase_while_cursor_writes(shop, tmp_path):
    database, finished = cursor_chats.put({}), threading.Event()
    run("link", "install-git-hook", cwd=shop.path)

    def write_as_cursor():
        bubbles = []
        with closing(
            sqlite3.connect(database, timeout=0)
        ) as cursor:  # with no patience, any wait would raise
            while not finished.wait(0.05):
                bubbles.append(cursor_chats.user(f"Message {len(bubbles)}"))
                with cursor:
                    rows = [
                        (key, json.dumps(row))
                        for key, row in cursor_chats.chat("live", bubbles, "/w/app").items()
                    ]
                    cursor.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", rows[-2:])
        return len(bubbles)

    def hooks(n):
        fire(cursor_edit(shop.path, "lib/hooked.py", "", f"hooked_number = {n}", conversation=f"c{n}"))
        fire(cursor_event("stop", shop.path, conversation=f"c{n}"))

    with ThreadPoolExecutor(24) as pool:
        writer = pool.submit(write_as_cursor)
        try:
            jobs = [
                pool.submit(call_tools_over_stdio, *[("search_conversations", {"query": "number"})] * 5)
                for _ in range(2)
            ]
            jobs += [pool.submit(shop.git, "rebase", "--root", "--force-rebase", at=after(days=1))]
            jobs += [pool.submit(hooks, n) for n in range(20)]
            for job in jobs:
                job.result()
        finally:
            finished.set()
    settle()
    found, fresh = synced(), synced(tmp_path / "undisturbed.sqlite")
    assert (len(found["edits"]), found["messages"]) == (32, fresh["messages"])
    assert [row for row in found["links"] if row[1] in shop.git("rev-list", "HEAD")] == fresh["links"]
    assert sum(row[0] == "live" for row in found["messages"]) == writer.result()
    assert (waiting_notes(), Path(log_path()).exists()) == ([], False)


@pytest.mark.parametrize("damage", ["pages", "cut short"])
def test_a_corrupt_store_is_named_never_overwritten_and_recovered(shop, home, damage):
    synced()
    next(home.rglob("chat0.jsonl")).unlink()
    run("link", "manual", "--conversation", "chat0", "--commit", shop.head)
    expected, path = synced(), Path(store_path())
    with closing(sqlite3.connect(path)) as database:
        size = database.execute("PRAGMA page_size").fetchone()[0]
        roots = database.execute(
            "SELECT rootpage FROM sqlite_master WHERE name IN ('sources', 'message_search_data')"
        ).fetchall()
    data = bytearray(path.read_bytes())
    for (page,) in roots if damage == "pages" else ():
        data[(page - 1) * size : page * size] = b"\xff" * size
    path.write_bytes(data := data if damage == "pages" else data[: -2 * size])

    for command in ("sync", "list", "doctor"):
        done = run(command, check=False)
        assert (done.returncode, "is corrupt" in done.stdout + done.stderr, path.read_bytes() == data) == (
            1,
            True,
            True,
        )
    run("doctor", "--recover")
    assert [file.read_bytes() for file in path.parent.glob("*.corrupt-*[0-9]")] == [data]
    assert synced() == expected
