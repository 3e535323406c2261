"""Amends, rebases and squashes, with no hook installed; and what the user chose by hand."""

import pytest

from cursor_chat_history.store import commit_conversations, conversation_commits
from support.claude_chats import ClaudeChat, after
from support.code import ROUNDED, SHIPPING, rates, rounding_chat
from support.program import run, run_json
from support.syncing import linked, sync


def rewrite(shop, how):
    later = {"at": after(hours=5)}
    if how.startswith("amend"):
        shop.git("commit", "--amend", *(["-m", "Reworded"] if "-m" in how else ["--no-edit"]), **later)
        return shop.head
    shop.git("switch", "main")
    shop.commit("Meanwhile", {"other.txt": "x"}, at=after(hours=4))
    if how == "cherry-pick":
        shop.git("cherry-pick", "topic", **later)
        shop.git("branch", "-D", "topic")
    elif how == "squash":
        shop.git("merge", "--squash", "topic")
        shop.commit("Cart work (#12)", author="Host", **later)
    else:
        shop.git("switch", "topic")
        shop.git(*how.split(), "main", **later)
    return shop.head


@pytest.mark.parametrize("synced_before", [True, False])
@pytest.mark.parametrize("how", ["amend", "amend -m", "rebase", "pull --rebase .", "cherry-pick"])
def test_the_new_hash_has_the_link_once_and_the_old_one_still_resolves(store, shop, how, synced_before):
    shop.git("switch", "-c", "topic")
    chat, old = rounding_chat(shop.path), shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    if synced_before:
        sync(store)
    new = rewrite(shop, how)
    assert linked(store, shop, new) == linked(store, shop, old) == [(chat.id, "lines")]
    assert [item.commit.commit_hash for item in conversation_commits(store, chat.id).results[0].commits] == [
        new
    ]
    assert commit_conversations(store, old).commit.replaced_by == new


@pytest.mark.parametrize("how", ["amend -m", "rebase"])
def test_having_made_a_commit_outlives_its_rewriting(store, shop, how):
    shop.git("switch", "-c", "topic")
    old = shop.commit("Round", {"cart.py": ROUNDED}, at=after(seconds=1))
    chat = ClaudeChat(shop.path).shell("git commit -am Round", f"[topic {old[:7]}] Round")
    assert linked(store, shop, rewrite(shop, how)) == [(chat.id, "commit")]


@pytest.mark.parametrize("synced_before", [True, False])
def test_a_squash_whose_branch_is_deleted_lists_both_chats(store, shop, synced_before):
    shop.git("switch", "-c", "topic")
    first, second = (
        rounding_chat(shop.path),
        ClaudeChat(shop.path, at=after(hours=2)).write("ship.py", SHIPPING),
    )
    shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    shop.commit("Ship", {"ship.py": SHIPPING}, at=after(hours=3))
    if synced_before:
        sync(store)
    shop.git("switch", "main")
    shop.git("merge", "--squash", "topic")
    squashed = shop.commit("Cart work (#12)", at=after(days=2), author="Host")
    shop.git("branch", "-D", "topic")
    shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("gc", "-q", "--prune=now")
    assert sorted(linked(store, shop, squashed)) == sorted([(first.id, "lines"), (second.id, "lines")])
    assert [
        item.commit.commit_hash for item in conversation_commits(store, second.id).results[0].commits
    ] == [squashed]


def test_an_edit_that_was_amended_in_later_is_linked(store, shop):
    shop.commit("Ship", {"ship.py": SHIPPING}, at=after(hours=-1))
    chat = rounding_chat(shop.path)
    shop.write("cart.py", ROUNDED)
    shop.git("commit", "-a", "--amend", "--no-edit", at=after(hours=1))
    assert linked(store, shop, shop.head) == [(chat.id, "lines")]


@pytest.mark.parametrize("how", ["amend -m", "rebase", "squash"])
def test_the_users_links_and_removals_outlive_relinking_and_rewriting(store, shop, how):
    shop.git("switch", "-c", "topic")
    writer, adviser = rounding_chat(shop.path), ClaudeChat(shop.path).prompt("Should totals be rounded?")
    old = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    run("link", "remove", "--conversation", writer.id, "--commit", old[:8], cwd=shop.path)
    made = run_json(
        "link",
        "manual",
        "--conversation",
        adviser.session[:8],
        "--commit",
        "HEAD",
        "--confidence",
        "0.8",
        cwd=shop.path,
    )
    assert made == {
        "conversationId": adviser.id,
        "commitHash": old,
        "matchedFiles": [],
        "confidence": 0.8,
        "status": "manual",
    }
    writer.prompt("More").edit("cart.py", "a", "b")
    assert linked(store, shop, old) == linked(store, shop, rewrite(shop, how)) == [(adviser.id, "manual")]


def test_a_link_made_by_hand_does_not_pass_to_another_branchs_change_of_the_same_lines(store, shop):
    shop.git("switch", "-c", "topic")
    adviser = ClaudeChat(shop.path).prompt("Should totals be rounded?")
    old = shop.commit("Tax", {"cart.py": rates("tax", 6)}, at=after(hours=1))
    run("link", "manual", "--conversation", adviser.id, "--commit", old, cwd=shop.path)
    shop.git("switch", "main")
    other = shop.commit("Duty", {"cart.py": rates("tax", 3) + rates("duty")}, at=after(hours=2))
    assert linked(store, shop, other) == []


@pytest.mark.parametrize(
    "way", ["other work", "squash", "squash with earlier work", "squash with later work"]
)
def test_a_link_made_by_hand_on_one_line_passes_only_to_its_own_branchs_squash(store, shop, way):
    shop.git("switch", "-c", "topic")
    adviser = ClaudeChat(shop.path).prompt("Should totals be rounded?")
    if "earlier" in way:
        shop.commit("Tax", {"tax.py": rates("tax")}, at=after(minutes=30))
    old = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    run("link", "manual", "--conversation", adviser.id, "--commit", old, cwd=shop.path)
    if "later" in way:
        shop.commit("Tax", {"tax.py": rates("tax")}, at=after(hours=2))
    if way == "other work":
        shop.git("switch", "main")
        other = shop.commit("Duty", {"cart.py": ROUNDED + rates("duty")}, at=after(hours=2))
        assert linked(store, shop, other) == []
    else:
        assert linked(store, shop, rewrite(shop, "squash")) == [(adviser.id, "manual")]


def test_a_link_made_by_hand_does_not_pass_to_a_later_commit_that_has_its_lines_again(store, shop):
    adviser = ClaudeChat(shop.path).prompt("Should totals be rounded?")
    old = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    run("link", "manual", "--conversation", adviser.id, "--commit", old, cwd=shop.path)
    assert linked(store, shop, shop.commit("Copy", {"cart.py": ROUNDED * 2}, at=after(hours=2))) == []


@pytest.mark.parametrize(
    "files",
    [
        {"tax.py": "", "rates.py": rates("tax")},
        {"tax.py": rates("tax").replace("(basket", "(\n    basket")},
        {"tax.py": rates("tax", 3) + rates("duty", 9)},
    ],
    ids=["moved", "rewrapped", "half rewritten"],
)
def test_a_link_made_by_hand_follows_a_squash_though_the_branch_changed_the_lines_again(store, shop, files):
    shop.git("switch", "-c", "topic")
    adviser = ClaudeChat(shop.path).prompt("Should each tier have a rate?")
    old = shop.commit("Tax", {"tax.py": rates("tax")}, at=after(hours=1))
    run("link", "manual", "--conversation", adviser.id, "--commit", old, cwd=shop.path)
    shop.commit("Tidy", files, at=after(hours=2))
    assert linked(store, shop, rewrite(shop, "squash")) == [(adviser.id, "manual")]


@pytest.mark.parametrize("how", ["rebase", "squash"])
def test_work_keeps_its_chat_when_main_has_renamed_its_file_meanwhile(store, shop, how):
    shop.commit("Tax", {"tax.py": rates("tax", 12)}, at=after(hours=-1))
    shop.git("switch", "-c", "topic")
    chat = ClaudeChat(shop.path).edit("tax.py", "", rates("duty", 3))
    shop.commit("Duty", {"tax.py": rates("tax", 12) + rates("duty", 3)}, at=after(hours=1))
    shop.git("switch", "main")
    shop.git("mv", "tax.py", "rates.py")
    renamed = shop.commit("Rename", at=after(hours=2))
    assert linked(store, shop, rewrite(shop, how)) == [(chat.id, "lines")]
    assert linked(store, shop, renamed) == []


def test_the_work_on_a_new_file_with_the_old_name_is_not_taken_for_the_renamed_files(store, shop):
    shop.commit("Tax", {"tax.py": rates("tax", 12)}, at=after(hours=-2))
    shop.git("mv", "tax.py", "rates.py")
    shop.commit("Rename", at=after(hours=-1))
    ClaudeChat(shop.path).write("tax.py", rates("duty", 3))
    by_hand = shop.commit("Copy", {"rates.py": rates("tax", 12) + rates("duty", 3)}, at=after(hours=1))
    assert linked(store, shop, by_hand) == []


def test_a_link_made_by_hand_does_not_pass_to_the_same_lines_in_another_file(store, shop):
    shop.git("switch", "-c", "topic")
    adviser = ClaudeChat(shop.path).prompt("Should each tier have a rate?")
    old = shop.commit("Tax", {"cart.py": rates("tax")}, at=after(hours=1))
    run("link", "manual", "--conversation", adviser.id, "--commit", old, cwd=shop.path)
    shop.git("switch", "main")
    assert linked(store, shop, shop.commit("Rates", {"rates.py": rates("tax")}, at=after(hours=2))) == []
