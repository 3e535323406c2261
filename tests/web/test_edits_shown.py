"""An edit's diff, and its way to the code."""

import pytest
from playwright.sync_api import expect

from support import cursor_chats
from support.browsing import diff_shown, follow
from support.claude_chats import ClaudeChat, after
from support.program import run, run_json
from support.store_files import sql

STEPS = [f"    run_step_number_{number}(order)" for number in range(12)]
CHECKS = """def check_order(order):
    log_start_of_check(order)
    require_signed_in_customer(order)
    return order.has_items()


def check_refund(refund):
    load_refund_policy(refund)
    require_signed_in_customer(order)
    return refund.is_within_policy()
"""


def two_places(shop):
    changed = ["    open_the_till(order)", *STEPS[1:-1], "    close_the_till(order)"]
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Mind the till.")
    return chat.edit("src/steps.py", "\n".join(STEPS), "\n".join(changed))


def test_separate_places_are_separate_hunks_with_their_context(shop, serve, tab):
    chat = two_places(shop)
    diff = [
        f"-{STEPS[0]}",
        "+    open_the_till(order)",
        *(f" {step}" for step in STEPS[1:4]),
        "⋯",
        *(f" {step}" for step in STEPS[8:11]),
        f"-{STEPS[11]}",
        "+    close_the_till(order)",
    ]
    tab.goto(serve(chat.id, cwd=shop.path).url)
    assert diff_shown(tab.locator(".edit")) == diff
    as_text = ["@@" if line == "⋯" else line for line in diff]
    assert "\n".join(as_text) in run("export", chat.id).stdout
    assert "\n".join(f"    {line}" for line in as_text) in run("show", chat.id).stdout


def test_an_edit_that_swaps_two_lines_is_not_empty(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Pay first.")
    chat.edit("src/steps.py", "pack(order)\npay(order)", "pay(order)\npack(order)")
    tab.goto(serve(chat.id, cwd=shop.path).url)
    assert diff_shown(tab.locator(".edit")) == ["+pay(order)", " pack(order)", "-pay(order)"]
    expect(tab.locator(".edit .size")).to_have_text("+1 −1")


def test_an_edit_stored_without_its_hunks_is_shown_as_two_parts_that_say_so(shop, serve, tab, store):
    chat = two_places(shop)
    run("sync", cwd=shop.path)
    chat.file.unlink()
    sql(store, "UPDATE edits SET hunks = NULL")
    tab.goto(serve(chat.id, cwd=shop.path).url)
    assert diff_shown(tab.locator(".edit")) == [
        "Removed, in one place or in several",
        f"-{STEPS[0]}",
        f"-{STEPS[11]}",
        "Added, in one place or in several",
        "+    open_the_till(order)",
        "+    close_the_till(order)",
    ]


def test_a_long_diff_is_whole_and_in_colour_once_unfolded(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Add the getters.")
    chat.write("getters.py", "".join(f"def get_{n}(): return {n}\n" for n in range(200)))
    tab.goto(serve(chat.id, cwd=shop.path).url)
    tab.click(".edit > summary")
    expect(tab.locator(".diff .added .k", has_text="def")).to_have_count(200)
    expect(tab.get_by_text("Show the whole edit")).to_have_count(0)


@pytest.mark.parametrize("is_committed", [True, False])
def test_the_way_to_the_code_leads_to_the_edits_own_copy_of_a_line(shop, serve, tab, is_committed):
    old = "    load_refund_policy(refund)\n"
    new = f"{old}    require_signed_in_customer(order)\n"
    shop.repo.commit("Add checks", {"checks.py": CHECKS.replace(new, old)}, at=after(days=2))
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Refunds need a login.").edit("checks.py", old, new)
    shop.repo.write("checks.py", CHECKS)
    if is_committed:
        shop.repo.commit("Require a login", at=after(days=3, minutes=5))
    tab.goto(serve(chat.id, cwd=shop.path).url)
    follow(tab, "text=See the code as it is now")
    expect(tab.locator(".row.chosen")).to_have_id("L9")


@pytest.mark.parametrize(
    "context", ["", "    require_signed_in_customer(order)\n    return order.has_items()\n"]
)
def test_an_edit_that_only_removed_lines_leads_to_where_they_were(shop, serve, tab, context):
    gone = "    log_start_of_check(order)\n"
    shop.repo.commit("Add checks", {"checks.py": CHECKS}, at=after(days=2))
    chat = (
        ClaudeChat(shop.path, at=after(days=3)).prompt("Log less.").edit("checks.py", gone + context, context)
    )
    shop.repo.commit("Log less", {"checks.py": CHECKS.replace(gone, "")}, at=after(days=3, minutes=5))
    shop.repo.commit(
        "Import", {"checks.py": "import logging\n\n\n" + CHECKS.replace(gone, "")}, at=after(days=4)
    )
    tab.goto(serve(chat.id, cwd=shop.path).url)
    follow(tab, "text=See the code as it is now")
    expect(tab.locator(".row.chosen")).to_have_id("L5" if context else "L4")


def test_an_edit_that_was_refused_says_so_and_shows_what_it_would_have_changed(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Speed it up.")
    change = {
        "file_path": f"{shop.path}/src/cart.py",
        "old_string": "exact = True",
        "new_string": "exact = False",
    }
    chat.refused("Edit", change, "No, cents matter.").edit("src/cart.py", "nowhere", "else", failed=True)
    tab.goto(serve(chat.id, cwd=shop.path).url)
    expect(tab.locator(".outline li")).to_have_text(
        ["Speed it up.", "refused Edit cart.py", "answer No, cents matter."]
    )
    expect(tab.locator(".step .tag")).to_have_text(["refused", "failed"])
    tab.locator("text=The change that it asked for").first.click()
    assert diff_shown(tab.locator(".step").first) == ["-exact = True", "+exact = False"]


def test_an_edit_that_was_rejected_in_cursor_is_refused_too(shop, serve, tab):
    rejected = cursor_chats.replace(
        shop.path / "src/cart.py", "exact = True", "exact = False", userDecision="rejected"
    )
    cursor_chats.put(
        cursor_chats.chat("cursor-chat", [cursor_chats.user("Speed it up."), rejected], shop.path)
    )
    tab.goto(serve("cursor-chat", cwd=shop.path).url)
    expect(tab.locator(".step .tag")).to_have_text("refused")
    assert diff_shown(tab.locator(".step")) == ["-exact = True", "+exact = False"]


def fates(tab):
    return tab.locator(".edit > summary .tag[title]")


def test_an_edit_that_cut_lines_short_is_not_present_once_they_are_whole_again(shop, serve, tab):
    whole = "customer_name: str = field(alias='name')\n"
    short = "customer_name: str\n"
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Add a model.").make("model.py", whole)
    chat.edit("model.py", whole, short).edit("model.py", short, whole)
    shop.repo.commit("Add a model", at=after(days=3, minutes=5))
    tab.goto(serve(chat.id, cwd=shop.path).url)
    expect(fates(tab).nth(1)).not_to_have_text("present")
    expect(fates(tab).nth(2)).to_have_text("present")


def test_the_old_name_of_a_rename_that_was_committed_is_not_called_uncommitted(shop, serve, tab):
    chat = (
        ClaudeChat(shop.path, at=after(days=3)).prompt("Rename it.").shell("git mv src/cart.py src/basket.py")
    )
    shop.repo.git("mv", "src/cart.py", "src/basket.py")
    shop.repo.commit("Rename the cart", at=after(days=3, minutes=5))
    tab.goto(serve(chat.id, cwd=shop.path).url)
    expect(fates(tab)).to_have_text(["present"])


def test_of_two_edits_that_added_the_same_line_each_copy_names_its_own(shop):
    same = "    require_signed_in_customer(order)\n"
    shop.repo.commit("Add checks", {"checks.py": CHECKS.replace(same, "")}, at=after(days=2))
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Require a login.")
    for above in ("    load_refund_policy(refund)\n", "    log_start_of_check(order)\n"):
        chat.edit("checks.py", above, above + same)
    shop.repo.commit("Require a login", {"checks.py": CHECKS}, at=after(days=3, minutes=5))
    for line, message in ((9, 2), (3, 3)):
        (origin,) = run_json("why", f"checks.py:{line}", cwd=shop.path)["lines"]
        assert origin["turn"]["messageNumber"] == message


def test_an_edit_of_which_only_a_repeated_line_is_left_does_not_link_to_that_line(shop, serve, tab):
    def checks(name):
        steps = "".join(f"    verify_{name}_step_{number}(order)\n" for number in range(5))
        return f"def check_{name}(order):\n    require_signed_in_customer(order)\n{steps}\n\n"

    shop.repo.commit("Check orders", {"checks.py": checks("order")}, at=after(days=2))
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Check refunds too.")
    chat.edit("checks.py", "def check_order(order):\n", checks("refund") + "def check_order(order):\n")
    shop.repo.commit(
        "Check refunds", {"checks.py": checks("refund") + checks("order")}, at=after(days=3, minutes=5)
    )
    shop.repo.commit("Check gifts instead", {"checks.py": checks("gift") + checks("order")}, at=after(days=4))
    tab.goto(serve(chat.id, cwd=shop.path).url)
    # Git blames line 2 on the edit, but only line 1 took the place of one that was its own.
    assert "line=1&" in tab.locator("text=See the code as it is now").get_attribute("href")
