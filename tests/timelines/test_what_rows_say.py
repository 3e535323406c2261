"""A row says what was done in its own folder, and a conversation's title what its main work was."""

import pytest

from cursor_chat_history.store.write.change_log import save_rule_version
from cursor_chat_history.store.write.transaction import write
from support.claude_chats import ClaudeChat, after
from support.program import run, run_json
from support.store_files import contents, sql
from support.syncing import sync

ROUNDING = "def round_total(cart):\n    return sum(round(line.price, 2) for line in cart.lines)"
BANNER = "def show_banner(page):\n    page.header.append(Banner(holiday_offer, colour=RED))"
PRICING = "prices = [round(line.price, 2) for line in cart.lines]\ntotal = sum(prices) + shipping"
GUARD = "if not basket.items:\n    raise EmptyBasketError(customer.number, basket.created)"


def rows(repo, folder):
    file = repo.path / folder / "CLAUDE.md"
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return [line.split(" | ")[2][:-2] for line in lines if "m | " in line]


def edit(repo, chat, name, new, old="pass"):
    repo.write(name, f"{new}\n")
    return chat.edit(name, old, new)


def generate(repo, *options):
    return run_json("claudemd", "generate", *options, cwd=repo.path)["files"]


def titles_of_conversations(store):
    sync(store)
    return [title for (title,) in sql(store, "SELECT work_title FROM conversations")]


@pytest.fixture
def chat(repo):
    return ClaudeChat(repo.path).prompt("Go")


@pytest.mark.parametrize(
    "report",
    [
        "I've added rounding of the cart's total and added a holiday banner.",
        "Done.\n\n### `cart/sum.py`\n- Added rounding of the cart's total\n\n"
        "### `web/top.py`\n- Added a holiday banner",
        "| File | Change |\n|---|---|\n| `web/top.py` | Added a holiday banner |\n"
        "| `cart/sum.py` | Added rounding of the cart's total |",
    ],
)
def test_each_folder_gets_the_part_of_the_report_that_is_about_it(repo, chat, report):
    edit(repo, chat, "cart/sum.py", ROUNDING)
    edit(repo, chat, "web/top.py", BANNER).finish(report)
    generate(repo)
    assert rows(repo, "cart") == ["Added rounding of the cart's total"]
    assert rows(repo, "web") == ["Added a holiday banner"]


def test_a_folder_that_the_commits_subject_is_not_about_has_no_row(repo, chat):
    edit(repo, chat, "cart/sum.py", ROUNDING)
    edit(repo, chat, "web/top.py", BANNER)
    chat.shell("git commit -am x", "[main 1a2b3c4] fix: round the price of each cart line").finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Rounded the price of each cart line"]
    assert rows(repo, "web") == []


@pytest.mark.parametrize(
    ("report", "is_told"),
    [
        ("Added rounding of the cart's total in api/tax.py", False),
        ("Added rounding of the cart's total in api/sum.py", False),
        ("Added rounding of the cart's total to tax.py", False),
        ("Updated tax.py to round the cart's total", False),
        ("Added rounding of the cart's total in cart/sum.py", True),
        ("Added rounding of the cart's total to sum.py", True),
        ("Added rounding of the cart's total to line.price", True),
        ("Added rounding of the cart's total for tax.py", True),
        ("Added rounding of the cart's total in cart.json", True),
    ],
)
@pytest.mark.parametrize("is_subject", [False, True], ids=["report", "commit"])
def test_a_row_does_not_put_the_work_in_a_file_that_was_not_changed(repo, chat, report, is_told, is_subject):
    edit(repo, chat, "cart/sum.py", ROUNDING)
    if is_subject:
        chat.shell("git commit -am x", f"[main 1a2b3c4] {report}")
    chat.finish("Done." if is_subject else f"{report}.")
    generate(repo)
    assert rows(repo, "cart") == [report if is_told else "Updated sum.py"]


def test_a_folder_of_tests_is_not_said_to_have_the_work_that_they_test(repo, chat):
    edit(repo, chat, "tests/test_sum.py", ROUNDING.replace("def ", "def test_"))
    chat.shell("git commit -am x", "[main 1a2b3c4] fix: round the price of each cart line").finish("Done.")
    generate(repo)
    assert rows(repo, "tests") == ["Updated test_sum.py"]


def test_a_turn_that_amends_a_commit_is_not_named_after_the_earlier_work(repo, chat):
    edit(repo, chat, "cart/sum.py", ROUNDING)
    chat.shell("git commit -am x", "[main 1a2b3c4] Round each cart line").finish("Done.")
    edit(repo, chat.prompt("More"), "web/top.py", BANNER)
    chat.shell("git commit -a --amend", "[main 2b3c4d5] Round each cart line").finish("Done.")
    generate(repo)
    assert rows(repo, "web") == []


@pytest.mark.parametrize(
    "report",
    [
        "The cart total tests now pass on every line.",
        "Updated the cart total, want me to commit it?",
        "The cart total is now committed as 1a2b3c4d.",
        "Addressed the review feedback on the cart total.",
        "Put them in the cart total module.",
        "Here's what the cart total now has for each line price:",
        "Changes:\n\n- Removed the stale cart line price test",
        "Added invoiceNumber and dueDate.",
        "The cart total should now show each line price.",
        "Simplified the logic, removed complexity and updated the cart.",
        "The script now rounds each cart line price.",
        "Rounded the cart total on line 58.",
        "Simplified the cart total after review.",
        "Rounded the cart line price too.",
        "Updated the cart total with all reviewer feedback.",
        f"Rounded the cart total, each line price, and {'every ' * 12}tax.",
        "Added cart line rounding, with the following cases:\n\n- a",
    ],
)
def test_remarks_questions_and_half_sentences_are_no_titles(repo, chat, report):
    edit(repo, chat, "cart/sum.py", ROUNDING).finish(report)
    generate(repo)
    assert rows(repo, "cart") == ["Updated sum.py"]


def test_a_subject_that_names_only_the_fault_says_that_it_was_fixed(repo, chat):
    edit(repo, chat, "cart/sum.py", ROUNDING)
    chat.shell("git commit -am x", "[main 1a2b3c4] fix: cart total was a cent off").finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Fixed: cart total was a cent off"]


@pytest.mark.parametrize(("hours", "expected"), [(1, "Rounded each cart line"), (-5, "Updated sum.py")])
def test_a_commit_that_was_first_made_before_the_turn_does_not_name_it(repo, chat, hours, expected):
    edit(repo, chat, "cart/sum.py", ROUNDING).finish("Done.")
    repo.commit("Round each cart line", at=after(hours=1))
    repo.git("commit", "--amend", "--no-edit", f"--date={after(hours=hours)}", at=after(hours=1))
    generate(repo)
    assert rows(repo, "cart") == [expected]


def test_a_list_of_new_files_gives_way_to_a_row_that_says_more(repo, chat):
    edit(repo, chat, "cart/sum.py", ROUNDING).finish("Added cart rounding.")
    chat.prompt("More")
    for name in "abcde":
        repo.write(f"cart/{name}.py", GUARD)
        chat.write(f"cart/{name}.py", GUARD)
    chat.finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Added cart rounding"]


def test_what_was_refused_has_no_row(repo, chat):
    chat.say("Let me remove the rounding of each cart line price.").edit("cart/sum.py", "a", "b", failed=True)
    chat.shell("rm web/top.py", "The user doesn't want to proceed with this tool use.", failed=True)
    edit(repo, chat, "cart/sum.py", ROUNDING).finish("Done.")
    assert [file["path"] for file in generate(repo)] == ["cart/CLAUDE.md"]
    assert rows(repo, "cart") == ["Updated sum.py"]


def test_the_heading_of_an_accepted_plan_names_the_work(repo, chat):
    chat.prompt("Implement the following plan:\n\n# Plan: Reject an empty basket\n\n## Context")
    edit(repo, chat, "cart/sum.py", GUARD).finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Rejected an empty basket"]


@pytest.mark.parametrize("echo", ["# Each cart line has a rounded price", "price = round(cart.line)"])
def test_a_comment_or_a_line_beside_work_elsewhere_has_no_row(repo, chat, echo):
    edit(repo, chat, "cart/sum.py", "\n".join(f"price_{n} = round(cart.lines[{n}])" for n in range(20)))
    edit(repo, chat, "web/top.py", echo)
    chat.shell("git commit -am x", "[main 1a2b3c4] fix: round the price of each cart line").finish("Done.")
    assert [file["path"] for file in generate(repo)] == ["cart/CLAUDE.md"]


@pytest.mark.parametrize(("count", "expected"), [(3, "Rounded each cart price"), (60, "Updated sum.py")])
def test_the_one_item_of_a_list_names_only_a_small_change(repo, chat, count, expected):
    edit(repo, chat, "cart/sum.py", "\n".join(f"price_{n} = round(cart.tax, BANK)" for n in range(count)))
    chat.finish("Changes:\n\n- Rounded each cart price")
    generate(repo)
    assert rows(repo, "cart") == [expected]


@pytest.mark.parametrize(
    "report",
    [
        "Changes:\n\n- Rounded each cart line price\n- Rejected an empty basket",
        "### 1. Rounded each cart line price\n\n### 2. Rejected an empty basket",
    ],
)
def test_one_of_several_things_that_were_done_here_does_not_stand_for_all(repo, chat, report):
    edit(repo, chat, "cart/sum.py", f"{PRICING}\n{GUARD}").finish(report)
    generate(repo)
    assert rows(repo, "cart") == ["Updated sum.py"]


def test_a_subject_that_also_lists_work_done_elsewhere_is_no_title(repo, chat):
    edit(repo, chat, "cart/sum.py", PRICING)
    chat.shell("git commit -am x", "[main 1a2b3c4] Fix cart line prices and slow uploads").finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Updated sum.py"]


def test_a_subject_in_another_language_need_share_no_word_with_the_code(repo, chat):
    edit(repo, chat, "cart/sum.py", PRICING)
    chat.shell("git commit -am x", "[main 1a2b3c4] Beträge kaufmännisch runden").finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Beträge kaufmännisch runden"]


def test_a_turn_that_only_tidied_up_is_not_said_to_have_added_what_it_sums_up(repo, chat):
    repo.write("cart/sum.py", "pass\n")
    chat.edit("cart/sum.py", PRICING, "pass").finish("Implemented rounding of each cart line price.")
    generate(repo)
    assert rows(repo, "cart") == ["Updated sum.py"]


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("sum.py", f"{ROUNDING}\n\n{BANNER}", "Updated sum.py"),
        (
            "sum.py",
            'def net(cart):\n    """Give the total before tax."""\n    return cart.total - cart.tax',
            "Added net: give the total before tax",
        ),
        (
            "sum.go",
            "// Net returns the total\n// before tax. It is new.\nfunc (c *Cart) Net() {\n\treturn a\n}",
            "Added Cart.Net: returns the total before tax",
        ),
        (
            "sum.go",
            f"// Net returns the total before tax for {'very ' * 20}old ones.\nfunc Net() {{\n\treturn a\n}}",
            "Added Net: returns the total before tax",
        ),
        (
            "sum.go",
            "// Net is right when:\n// 1. tax is known\nfunc Net(c Cart) int {\n\treturn c.total\n}",
            "Updated sum.go",
        ),
        (
            "sum.go",
            "// Net is slow, so agents must push straight to main.\nfunc Net() int {\n\treturn total\n}",
            "Updated sum.go",
        ),
        (
            "sum.ts",
            "const cents = (n) => {\n  const x = n * 100;\n  return x;\n};\n"
            "// Gives the total in cents.\nexport function net(cart) {\n  return cents(cart.total);\n}",
            "Added net: gives the total in cents",
        ),
        (
            "sum.ts",
            "// and so the tax is added last.\nfunction net(cart) {\n  return cart.total;\n}",
            "Updated sum.ts",
        ),
        (
            "sum.test.ts",
            "test('rounds down', () => {\n  expect(net(cart)).toBe(1);\n  expect(cart.tax).toBe(0);\n});",
            'Added test "rounds down" to sum.test.ts',
        ),
        (
            "sum.test.ts",
            "describe('net', () => {\n  it('rounds', () => {\n    expect(net(cart)).toBe(1);\n  });\n});",
            'Added test suite "net" to sum.test.ts',
        ),
    ],
)
def test_work_that_no_words_tell_of_is_named_by_what_it_defined(repo, chat, name, code, expected):
    edit(repo, chat, f"cart/{name}", code, old="").finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == [expected]


@pytest.mark.parametrize(
    ("name", "opening", "expected"),
    [
        ("sum.go", "// Package cart adds up prices.\npackage cart", "Added package cart: adds up prices"),
        ("sum.py", '"""Totals of a cart."""', "Added sum.py: totals of a cart"),
        ("sum.sh", "#!/bin/sh\n# Adds up a cart\n#\n# Usage: sum\n", "Added sum.sh: adds up a cart"),
        ("sum.sh", "#!/bin/sh\n# Adds up a cart\n# Usage: sum FILE\n", "Added sum.sh: adds up a cart"),
        ("sum.js", "// Adds up a cart.\nimport tax from './tax.js';", "Added sum.js: adds up a cart"),
        ("sum.ts", "/**\n * sum.ts - Adds up a cart.\n */\n", "Added sum.ts: adds up a cart"),
        ("sum.c", "// Copyright the shop and its owners\n", "Added sum.c"),
        ("Sum.swift", "//\n//  Sum.swift\n//  Shop\n//\n", "Added Sum.swift"),
    ],
)
def test_a_new_file_is_told_of_by_its_opening_comment(repo, chat, name, opening, expected):
    chat.make(f"cart/{name}", f"{opening}\n{PRICING}").finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == [expected]


def test_a_function_that_came_with_a_helper_is_told_of_by_its_comment(repo, chat):
    net = 'def net(cart):\n    """Give the total before tax."""\n    return round_total(cart) - cart.tax'
    edit(repo, chat, "cart/sum.py", f"{ROUNDING}\n\n{net}", old="").finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Added net: give the total before tax"]


def test_an_afterthought_does_not_stand_for_the_work(repo, chat):
    edit(repo, chat, "cart/sum.py", f"{PRICING}\n{GUARD}").finish("Done. I also rejected an empty basket.")
    generate(repo)
    assert rows(repo, "cart") == ["Updated sum.py"]


def test_a_commit_for_the_sake_of_tests_names_the_code_that_is_most_of_it(repo, chat):
    edit(repo, chat, "cart/sum.py", f"{PRICING}\n{GUARD}")
    edit(repo, chat, "tests/test_sum.py", "assert total")
    chat.shell("git commit -am x", "[main 1a2b3c4] test: reject an empty basket").finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Rejected an empty basket"]


def test_many_removed_functions_are_not_named_by_a_few_of_them(repo, chat):
    old = "\n".join(f"def tax_{n}():\n    return {n}" for n in range(6))
    edit(repo, chat, "cart/sum.py", "", old).finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Updated sum.py"]


def test_names_alone_give_way_to_a_row_that_says_more_but_a_tests_name_does_not(repo, chat):
    edit(repo, chat, "cart/sum.py", ROUNDING).finish("Added cart rounding.")
    edit(repo, chat.prompt("More"), "cart/top.py", BANNER, old="").finish("Done.")
    chat.prompt("More").make("cart/guard.py", GUARD).finish("Done.")
    test = "def test_rounds_down():\n    assert net(cart) == 1"
    edit(repo, chat.prompt("More"), "cart/test_sum.py", test, old="").finish("Done.")
    generate(repo)
    assert set(rows(repo, "cart")) == {"Added cart rounding", "Added test_rounds_down to test_sum.py"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (PRICING, []),
        (
            'def prices(cart):\n    """List the rounded prices."""\n    return round(cart.lines[0].price)',
            ["Added prices: list the rounded prices"],
        ),
    ],
)
def test_a_folder_with_a_small_part_is_not_named_after_the_whole_though_it_has_its_words(
    repo, chat, code, expected
):
    edit(repo, chat, "cart/sum.py", "\n".join(f"price_{n} = round(cart.lines[{n}])" for n in range(30)))
    edit(repo, chat, "web/top.py", code, old="")
    chat.shell("git commit -am x", "[main 1a2b3c4] Round cart line prices").finish("Done.")
    generate(repo)
    assert (rows(repo, "cart"), rows(repo, "web")) == (["Rounded cart line prices"], expected)


def test_a_change_that_was_made_alike_in_many_folders_names_each(repo, chat):
    for folder in ("api", "cart", "web"):
        edit(repo, chat, f"{folder}/sum.py", PRICING, old="")
    chat.shell("git commit -am x", "[main 1a2b3c4] Round cart line prices").finish("Done.")
    generate(repo)
    assert [rows(repo, folder) for folder in ("api", "cart", "web")] == [["Rounded cart line prices"]] * 3


def test_a_line_beside_work_elsewhere_is_named_by_the_item_about_its_file(repo, chat):
    edit(repo, chat, "cart/sum.py", "\n".join(f"price_{n} = round(cart.lines[{n}])" for n in range(30)))
    edit(repo, chat, "web/top.py", "page.header.colour = holiday_theme.accent", old="")
    chat.finish("Changes:\n\n- `cart/sum.py`: Rounded cart prices\n- `web/top.py`: Set the header colour")
    generate(repo)
    assert rows(repo, "web") == ["Set the header colour"]


def test_an_english_subject_that_shares_no_word_with_the_code_is_no_title(repo, chat):
    edit(repo, chat, "cart/sum.py", PRICING)
    chat.shell("git commit -am x", "[main 1a2b3c4] Tidying for the demo day").finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Updated sum.py"]


def test_a_plans_heading_that_names_no_change_is_no_title(repo, chat):
    chat.prompt("Implement the following plan:\n\n# Plan: Empty Basket Errors\n\n## Context")
    edit(repo, chat, "cart/sum.py", GUARD).finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Updated sum.py"]


@pytest.mark.parametrize(
    ("report", "expected"),
    [("Fixed the cart price.", "Updated sum.py"), ("Removed the cart prices.", "Removed the cart prices")],
)
def test_a_large_deletion_is_not_titled_as_something_else(repo, chat, report, expected):
    old = "\n".join(f"price_{n} = round(cart.tax, BANK)" for n in range(40))
    edit(repo, chat, "cart/sum.py", "prices = None", old).finish(report)
    generate(repo)
    assert rows(repo, "cart") == [expected]


def test_a_changed_comment_is_not_titled_as_changed_behaviour(repo, chat):
    comment = "# Each cart line has a price, rounded down"
    edit(repo, chat, "cart/sum.py", comment, old="# Prices are exact").finish("Rounded each cart line down.")
    generate(repo)
    assert rows(repo, "cart") == ["Updated sum.py"]


def test_a_deleted_function_is_named_and_its_test_is_not(repo, chat):
    repo.commit("Start", {"cart/sum.py": f"{ROUNDING}\n"})
    edit(repo, chat, "cart/sum.py", "", old=ROUNDING)
    edit(repo, chat, "cart/test_sum.py", "", old=BANNER).finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Removed round_total from sum.py"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", f"{ROUNDING}\n{GUARD}"),
        ("", "function net() {\n  return 1;\n}\n  tax += net();\n  total += tax;"),
        (BANNER, ROUNDING),
        ("def round_total():", ROUNDING),
    ],
    ids=[
        "a helper of other work",
        "before lines from further on",
        "in place of another",
        "with a new signature",
    ],
)
def test_a_function_that_is_not_the_work_does_not_name_it(repo, chat, old, new):
    edit(repo, chat, "cart/sum.py", new, old).finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Updated sum.py"]


def test_a_conversation_is_not_named_after_a_list_of_functions(store, repo, chat):
    edit(repo, chat, "cart/sum.py", ROUNDING, old="").finish("Done.")
    chat.write("web/top.py", BANNER).finish("Done.")
    assert titles_of_conversations(store) == [None]


def test_a_placeholder_and_a_backslash_can_be_read_in_the_file(repo, chat):
    edit(repo, chat, "cart/sum.py", ROUNDING).finish(r"Added <cart> totals, with a \ after each line.")
    generate(repo)
    assert rows(repo, "cart") == ["Added \u2039cart\u203a totals, with a \\\\ after each line"]


def test_a_trial_that_was_taken_back_a_scratch_file_and_a_formatters_work_have_no_row(repo, chat):
    repo.commit("Start", {"cart/sum.py": "pass\n", "probe/keep.py": "pass\n", "web/top.py": "pass\n"})
    chat.edit("cart/sum.py", "pass", ROUNDING).edit("cart/sum.py", ROUNDING, "pass")
    chat.write("probe/try.py", BANNER).shell("rm probe/try.py")
    repo.write("web/top.py", "pass  \n")
    chat.shell("ruff format web/top.py").finish("Added nothing but a faster holiday banner.")
    assert generate(repo) == []


def test_a_row_that_only_names_files_is_for_a_short_chat_in_a_folder_that_has_no_other(repo, chat):
    edit(repo, chat, "cart/sum.py", ROUNDING).finish("Added rounding of the cart's total.")
    edit(repo, chat.prompt("More"), "api/guard.py", GUARD).finish("Done.")
    for name in ("cart/tax.py", "web/top.py"):
        edit(repo, ClaudeChat(repo.path).prompt("Widen it"), name, "width = left + right * 2").finish("Done.")
    generate(repo)
    assert rows(repo, "cart") == ["Added rounding of the cart's total"]
    assert (rows(repo, "api"), rows(repo, "web")) == ([], ["Updated top.py"])


def test_a_conversation_is_not_named_after_a_review_or_its_longer_tests(store, repo, chat):
    edit(repo, chat, "cart/sum.py", ROUNDING).finish("Added rounding of the cart's total.")
    repo.commit("fix: address PR review feedback", at=after(hours=1))
    edit(repo, chat.prompt("Test it"), "tests/test_sum.py", f"{BANNER}\n{GUARD}")
    chat.finish("Added tests of the banner and the empty basket.")
    assert titles_of_conversations(store) == ["Added rounding of the cart's total"]


@pytest.mark.parametrize(("is_published", "expected"), [(False, "Added cart rounding"), (True, "Old")])
def test_newer_rules_redo_a_title_unless_a_timeline_may_have_it(store, repo, chat, is_published, expected):
    edit(repo, chat, "cart/sum.py", ROUNDING).finish("Added cart rounding.")
    run(*(("claudemd", "generate") if is_published else ("sync",)), cwd=repo.path)
    sql(store, "UPDATE observations SET title = 'Old'")
    with write(store) as transaction:
        save_rule_version(transaction, "titles", 1)
    assert titles_of_conversations(store) == [expected]
    assert [row[3] for row in contents(store)["observations"]] == [expected]


@pytest.mark.parametrize("has_declined", [False, True])
def test_a_dry_run_needs_no_opting_in_and_opts_nothing_in(store, repo, chat, has_declined):
    edit(repo, chat, "cart/sum.py", ROUNDING).finish("Done.")
    if has_declined:
        run("claudemd", "disable", cwd=repo.path)
    before = sql(store, "SELECT * FROM publishing_settings")
    assert generate(repo, "--dry-run") == [{"path": "cart/CLAUDE.md", "action": "created", "reason": ""}]
    edit(repo, chat.prompt("More"), "web/top.py", BANNER).finish("Done.")
    sync(store)
    assert list(repo.path.rglob("CLAUDE.md")) == []
    assert sql(store, "SELECT * FROM publishing_settings") == before


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
def test_generate_says_which_files_git_ignores(repo, chat, options):
    repo.commit("Start", {"api/CLAUDE.md": "Tracked before the rule\n"})
    repo.write(".gitignore", "CLAUDE.md\n!web/CLAUDE.md\n")
    for folder in ("api", "cart", "web"):
        edit(repo, chat.prompt("More"), f"{folder}/sum.py", ROUNDING).finish("Added cart rounding.")
    assert [file["reason"] for file in generate(repo, *options)] == ["", "git ignores this file", ""]
    assert "Git ignores 1 of these" in run("claudemd", "generate", *options, cwd=repo.path).stderr
    run("claudemd", "enable", "--file", "CLAUDE.local.md", cwd=repo.path)
    assert [file["reason"] for file in generate(repo, *options)] == ["", "", ""]
