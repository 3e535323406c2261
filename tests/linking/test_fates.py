"""What became of a conversation's edits, and the title that it takes from them."""

import pytest

from cursor_chat_history.linker import History
from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.program import run, run_json


def fate(chat, repo):
    with History() as history:
        history.sync(str(repo.path))
        return history.fate_of(chat.id, str(repo.path))


@pytest.fixture
def chat(shop):
    return ClaudeChat(shop.path).prompt("Add VAT").make("vat.py", rates("vat")).finish("Done.")


def test_work_is_uncommitted_then_present_then_replaced(shop, chat):
    seen = [fate(chat, shop)]
    shop.commit("VAT", at=after(hours=1))
    seen.append(fate(chat, shop))
    shop.git("mv", "vat.py", "tax.py")
    shop.commit("Rename", at=after(days=1))
    seen.append(fate(chat, shop))
    shop.commit("Rewrite", {"tax.py": rates("tax")}, at=after(days=2))
    assert [*seen, fate(chat, shop)] == ["uncommitted", "present", "present", "replaced"]


def test_work_on_another_branch_is_unmerged_here_and_setup_does_not_suggest_it(shop, chat):
    shop.git("checkout", "-qb", "feature")
    commit = shop.commit("VAT", at=after(hours=1))
    assert fate(chat, shop) == "present"
    shop.git("checkout", "-q", "main")
    assert fate(chat, shop) == "unmerged"
    assert "is not in this checkout's history" in run("why", commit, cwd=shop.path).stdout
    assert run_json("setup", "--no-claudemd", cwd=shop.path)["tryNext"].endswith(" list")


def test_work_that_was_thrown_away_is_discarded(shop, chat):
    (shop.path / "vat.py").unlink()
    assert fate(chat, shop) == "discarded"
    assert "Fate: discarded" in run("show", chat.id).stdout


def test_early_work_that_stands_outweighs_a_great_many_small_edits_that_were_thrown_away(shop):
    table = "".join(f"rate_of_region_{number} = {number}\n" for number in range(100))
    chat = ClaudeChat(shop.path).prompt("Add the rates").make("rates.py", table)
    for attempt in range(1001):
        chat.write("scratch.py", f"attempt_number = {attempt % 2}")
    assert fate(chat, shop) == "uncommitted"


def test_work_in_another_worktree_or_an_ignored_file_is_only_uncommitted(shop, tmp_path):
    shop.commit("Ignore", {".gitignore": "local/\n"}, at=after(days=-1))
    shop.git("worktree", "add", "-q", tmp_path / "second")
    elsewhere = ClaudeChat(tmp_path / "second").make("vat.py", rates("vat"))
    ignored = ClaudeChat(shop.path).make("local/post.py", rates("post"))
    assert (fate(elsewhere, shop), fate(ignored, shop)) == ("uncommitted", "uncommitted")


def test_a_conversation_that_only_read_has_no_fate(shop):
    assert fate(ClaudeChat(shop.path).prompt("Explain").read("cart.py"), shop) is None


def test_a_conversation_with_no_title_takes_that_of_its_largest_work(shop, chat):
    titled = ClaudeChat(shop.path).title("Its own").prompt("Go").write("a.py", rates("own"))
    titled.finish("Added the owner rates for export.")
    main = ClaudeChat(shop.path).prompt("Which branch am I on?").finish("On main.")
    main.prompt("Next").write("b.py", rates("small", 1)).finish("Added a small parcel rate.")
    main.prompt("More").write("c.py", rates("post")).finish("Added postage rates for each tier.")
    listed = {row["conversationId"]: row.get("title") for row in run_json("list")["conversations"]}
    assert listed == {titled.id: "Its own", main.id: "Added postage rates for each tier", chat.id: None}


def test_the_subject_of_its_own_commit_is_the_best_title(shop, chat):
    shop.commit("feat: charge VAT by tier", at=after(hours=1))
    assert run_json("list")["conversations"][0]["title"] == "Charge VAT by tier"


@pytest.mark.parametrize("is_tracked", [True, False])
def test_stashed_work_is_uncommitted_until_the_stash_is_dropped(shop, chat, is_tracked):
    if is_tracked:
        shop.git("add", "-A")
    shop.git("stash", "-u")
    assert fate(chat, shop) == "uncommitted"
    shop.git("stash", "drop")
    assert fate(chat, shop) == "discarded"


def test_reverted_work_is_not_present_for_its_twin_in_the_same_file(shop):
    block = rates("vat", 3)
    first, second = rates("first"), rates("second")
    shop.commit("Old", {"a.py": first + second}, at=after(days=-1))
    kept = ClaudeChat(shop.path).edit("a.py", first, first + block)
    shop.commit("Here", {"a.py": first + block + second}, at=after(hours=1))
    reverted = ClaudeChat(shop.path, at=after(hours=2)).edit("a.py", second, second + block)
    shop.commit("There", {"a.py": first + block + second + block}, at=after(hours=3))
    shop.git("revert", "--no-edit", "HEAD", at=after(hours=4))
    assert (fate(kept, shop), fate(reverted, shop)) == ("present", "replaced")


def test_a_reverted_copy_of_a_persons_block_is_not_present(shop):
    block = rates("vat", 15)
    old = rates("first") + block + rates("second")
    shop.commit("Old", {"a.py": old}, at=after(days=-1))
    chat = ClaudeChat(shop.path).edit("a.py", rates("second"), rates("second") + block)
    shop.commit("Copy", {"a.py": old + block}, at=after(hours=1))
    shop.git("revert", "--no-edit", "HEAD", at=after(hours=2))
    assert fate(chat, shop) == "replaced"


def test_work_that_another_conversation_wrote_again_is_replaced(shop, chat):
    shop.commit("VAT", at=after(hours=1))
    shop.commit("Drop it", {"vat.py": rates("tax")}, at=after(days=1))
    other = ClaudeChat(shop.path, at=after(days=30)).make("vat.py", rates("vat"))
    shop.commit("VAT after all", at=after(days=30, hours=1))
    assert (fate(chat, shop), fate(other, shop)) == ("replaced", "present")


@pytest.mark.parametrize(
    "changed", ["base_fee = flat_amount(customer.country)", "base_fee = order.subtotal * fee_rate * 2"]
)
def test_a_real_change_in_a_commit_that_is_listed_as_formatting_keeps_its_own_writer(shop, changed):
    line = "base_fee = order.subtotal * fee_rate"
    ClaudeChat(shop.path).make("fee.py", f"{line}\n")
    shop.commit("Fees", at=after(hours=1))
    second = ClaudeChat(shop.path, at=after(days=30)).edit("fee.py", line, changed)
    listed = shop.commit("Format", {"fee.py": f"{changed}\n"}, at=after(days=30, hours=1))
    shop.commit("Ignore that", {".git-blame-ignore-revs": f"{listed}\n"}, at=after(days=31))
    assert run_json("why", "fee.py:1", cwd=shop.path)["lines"][0]["conversationId"] == second.id
    assert fate(second, shop) == "present"


def test_discarded_work_stays_so_when_another_conversation_writes_the_same_lines(shop, chat):
    (shop.path / "vat.py").unlink()
    later = ClaudeChat(shop.path, at=after(days=1)).edit("vat.py", "", rates("vat"))
    shop.write("vat.py", rates("vat"))
    assert (fate(chat, shop), fate(later, shop)) == ("discarded", "uncommitted")
    shop.commit("VAT", at=after(days=1, hours=1))
    assert (fate(chat, shop), fate(later, shop)) == ("discarded", "present")


def test_work_on_a_branch_stays_unmerged_when_another_conversation_writes_it_here(shop, chat):
    shop.git("checkout", "-qb", "feature")
    shop.commit("VAT", at=after(hours=1))
    shop.git("checkout", "-q", "main")
    ClaudeChat(shop.path, at=after(days=1)).edit("vat.py", "", rates("vat"))
    shop.commit("VAT again", {"vat.py": rates("vat")}, at=after(days=1, hours=1))
    assert fate(chat, shop) == "unmerged"


def test_uncommitted_work_that_a_person_moves_to_an_older_file_is_not_discarded(shop, chat):
    (shop.path / "vat.py").unlink()
    shop.write("cart.py", (shop.path / "cart.py").read_text() + rates("vat"))
    assert fate(chat, shop) == "uncommitted"
    shop.commit("VAT", at=after(hours=1))
    assert fate(chat, shop) == "present"


def test_a_discarded_copy_is_not_present_for_its_original(shop):
    shop.commit("VAT", {"tax.py": rates("vat")}, at=after(days=-1))
    chat = ClaudeChat(shop.path).write("vat.py", rates("vat"))
    shop.commit("More", {"tax.py": rates("vat") + rates("fee")}, at=after(hours=1))
    assert fate(chat, shop) == "discarded"
