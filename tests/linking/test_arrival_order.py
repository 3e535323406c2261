import os
import random

import pytest

from cursor_chat_history.cli.wiring import users_history
from cursor_chat_history.store import Store
from support.claude_chats import ClaudeChat, after
from support.code import ROUNDED, rounding_chat
from support.store_files import contents
from support.syncing import sync


def invent(repo, rng):
    """Chats that edit, overwrite, discard and commit in a few files, and a person who does too."""
    chats, files, commits = [ClaudeChat(repo.path, f"chat{n}") for n in range(4)], {}, []
    for step in range(40):
        time, chat, name = after(minutes=step * 25), rng.choice(chats), f"file{rng.randrange(3)}.py"
        line, lines, roll = f"shared_value = {rng.randrange(12)}", files.setdefault(name, []), rng.random()
        if roll < 0.55:
            old = lines.pop() if lines and rng.random() < 0.3 else ""
            chat.at(time).prompt(f"Step {step}").edit(name, old, line)
            lines += [line] if rng.random() < 0.8 else []
        elif roll < 0.7:
            lines.append(f"by_other_means = {step}")
            if rng.random() < 0.5:
                chat.at(time).shell(f"generate >> {name}")
        else:
            commits.append(
                repo.commit(
                    f"Commit {step}", {n: "\n".join(text) + "\n" for n, text in files.items()}, at=time
                )
            )
            if rng.random() < 0.3:
                chat.at(time).shell("git commit -a", f"[main {commits[-1][:7]}] Commit {step}")
    return [chat.file for chat in chats if chat.file.exists()], commits


@pytest.mark.parametrize("seed", range(int(os.environ.get("ARRIVAL_SEEDS", 6))))
def test_links_do_not_depend_on_the_order_in_which_things_arrived(store, repo, tmp_path, seed):
    rng = random.Random(seed)
    transcripts, commits = invent(repo, rng)
    sync(store, repo)

    waiting = {file: file.read_text().splitlines(keepends=True) for file in transcripts}
    for file in transcripts:
        file.unlink()
    repo.git("update-ref", "-d", "refs/heads/main")
    with Store.open(tmp_path / "piecemeal.sqlite") as piecemeal:
        while sources := [*(file for file, lines in waiting.items() if lines), *["git"] * bool(commits)]:
            source, count = rng.choice(sources), rng.randint(1, 7)
            if source == "git":
                repo.git("update-ref", "refs/heads/main", commits[:count][-1])
                del commits[:count]
            else:
                with source.open("a") as file:
                    file.writelines(waiting[source][:count])
                del waiting[source][:count]
            sync(piecemeal, repo)
        assert contents(piecemeal)["links"] == contents(store)["links"] != []


def test_a_file_that_a_chat_first_meets_today_has_no_older_commit_linked_again(store, shop):
    chat = rounding_chat(shop.path)
    shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    sync(store, shop)
    chat.at(after(days=2)).prompt("What does it say?").read("README.md")
    steps = []
    with users_history(store.path) as history:
        history.sync(str(shop.path), lambda step, done, total: steps.append(step))
    assert "Reading Claude Code" in steps
    assert "Linking shop" not in steps
