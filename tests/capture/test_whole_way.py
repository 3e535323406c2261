"""The installed scripts, real git and a real client, with no manual sync."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from cursor_chat_history.store import commit_conversations, conversation_commits
from cursor_chat_history.store.paths import log_path
from support.claude_chats import ClaudeChat, after
from support.code import CART, NEW, OLD, ROUNDED, SHIPPING
from support.hooking import cursor_edit, cursor_event, fire, posix_only
from support.program import call_tools, run
from support.store_files import contents
from support.syncing import eventually, settle

pytestmark = posix_only


@pytest.fixture
def shop(repo, home):
    (home / ".cursor").mkdir()
    repo.commit("Add the cart", {"src/cart.py": CART}, at=after(days=-1))
    run("setup", "--claudemd", cwd=repo.path)
    yield repo
    settle()


def link_of(store, commit):
    return eventually(lambda: [(row[0], row[4]) for row in contents(store)["links"] if row[1] == commit])


def test_an_edit_a_stop_and_a_commit_give_a_timeline_and_a_link(shop, store, home):
    script, bare = home / ".cursor/hooks/cursor-history-link.sh", {"PATH": "/nowhere"}
    shop.write("src/cart.py", ROUNDED)
    assert fire(cursor_edit(shop.path, "src/cart.py", OLD, NEW), script=script, env=bare) == "{}\n"
    fire(cursor_event("stop", shop.path), script=script)
    eventually((shop.path / "src/CLAUDE.md").exists)
    commit = shop.commit("Round")
    assert link_of(store, commit) == [("c1", "lines")]
    (found,) = call_tools(("get_commit_conversations", {"commitHash": commit[:8]}))
    assert [item["link"]["matchedFiles"] for item in found["conversations"]] == [["src/cart.py"]]
    assert shop.git("status", "--porcelain") == ""
    assert "last fired" in run("doctor", cwd=shop.path).stdout


def test_a_commit_from_a_client_with_a_bare_path_is_linked_by_the_agents_id(shop, store, tmp_path):
    (bin_folder := tmp_path / "bin").mkdir()
    (bin_folder / "git").symlink_to(shutil.which("git"))
    commit = shop.commit(
        "Ship", {"ship.py": SHIPPING}, env={"PATH": str(bin_folder), "CLAUDE_CODE_SESSION_ID": "s9"}
    )
    assert link_of(store, commit) == [("claude-code:s9", "commit")]
    by_hand = shop.commit("Mine", {"mine.py": "x"}, env={"CLAUDECODE": "1"})
    run("sync")
    assert commit_conversations(store, by_hand).conversations == []


def test_a_commit_never_causes_a_timeline_to_be_written(shop, store):
    chat = (
        ClaudeChat(shop.path, at=datetime.now(UTC))
        .prompt("Round")
        .edit("src/cart.py", OLD, NEW)
        .finish("Fixed the totals.")
    )
    link_of(store, shop.commit("Round", {"src/cart.py": ROUNDED}, at=chat.now))
    settle()
    assert shop.git("status", "--porcelain") == ""


def test_manual_links_follow_a_squashing_rebase_of_thirty_commits(shop, store):
    base, chat = shop.head, ClaudeChat(shop.path).prompt("Advice")
    no_hooks = {"GIT_CONFIG_PARAMETERS": "'core.hooksPath=none'"}  # only the rebase's are looked at
    commits = [shop.commit(f"Step {n}", {f"f{n}.txt": str(n)}, env=no_hooks) for n in range(30)]
    run("link", "manual", "--conversation", chat.id, "--commit", commits[1], cwd=shop.path)
    editor = {"GIT_SEQUENCE_EDITOR": "sed -i.bak 2s/pick/fixup/", "CLAUDE_CODE_SESSION_ID": "rebaser"}
    shop.git("rebase", "-i", "--force-rebase", base, env=editor)
    squashed = shop.git("rev-parse", "HEAD~28")
    assert link_of(store, squashed) == [(chat.id, "manual")]
    run("sync")
    assert [item.commit.commit_hash for item in conversation_commits(store, chat.id).results[0].commits] == [
        squashed
    ]
    assert (
        commit_conversations(store, commits[-1]).commit.replaced_by,
        len(contents(store)["conversations"]),
    ) == (shop.head, 1)
    assert not Path(log_path()).exists()


def test_with_the_program_gone_edits_and_commits_go_through_and_the_doctor_says_so(shop, home):
    script = home / ".cursor/hooks/cursor-history-link.sh"
    for file in (script, shop.path / ".git/hooks/post-commit"):
        file.write_text(file.read_text().replace("program=/", "program=/gone/"))
    assert fire(cursor_event("stop", shop.path), script=script) == "{}\n"
    shop.commit("Still works")
    done = run("doctor", cwd=shop.path, check=False)
    assert (done.returncode, done.stdout.count("which is gone"), "could not be run" in done.stdout) == (
        1,
        2,
        True,
    )
    run("setup", cwd=shop.path)
    run("doctor", cwd=shop.path)
