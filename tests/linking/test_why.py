"""Who wrote a line, and who did not."""

import json
from datetime import UTC, datetime

import pytest

from cursor_chat_history.linker import History, Target
from cursor_chat_history.linker.why.results import LineOrigin
from support.claude_chats import ClaudeChat, after
from support.code import CART, NEW, ROUNDED, SHIPPING, rates, rounding_chat
from support.hooking import posix_only
from support.program import call_tools, run, run_json
from support.syncing import ask_why


def origins(target, shop):
    return [(line.start_line, line.end_line, line.conversation_id) for line in ask_why(shop, target).lines]


def writer(target, shop):
    (origin,) = ask_why(shop, target).lines
    return origin.conversation_id if origin.explanation.startswith("This conversation wrote") else None


def test_a_line_leads_to_the_very_turn_that_wrote_it(shop):
    chat = ClaudeChat(shop.path).prompt("Add shipping").write("ship.py", SHIPPING).finish("Added shipping.")
    rounding_chat(shop.path, session=chat.session, at=after(minutes=5))
    commit = shop.commit("Both\n\nAs agreed.", {"cart.py": ROUNDED, "ship.py": SHIPPING}, at=after(hours=1))
    shown = run("why", "cart.py:2:17", cwd=shop.path).stdout
    parts = ["You (#4): Invoices are a cent off", "You asked (2026-03-02 09:05)", commit[:7], "As agreed."]
    assert sorted(parts, key=shown.index) == parts
    assert f"show {chat.session[:8]} --from 4" in shown
    (context,) = call_tools(("get_file_context", {"filePath": str(shop.path / "cart.py"), "startLine": 2}))
    assert context["lines"] == run_json("why", "cart.py:2", cwd=shop.path)["lines"]
    assert context["lines"][0]["turn"].keys() == {
        "messageNumber",
        "time",
        "promptNumber",
        "promptTime",
        "prompt",
    }
    assert context["lines"][0]["reasons"][0].keys() == {"text", "speaker", "messageNumber"}


def test_with_no_evidence_none_is_said_to_be_found_and_the_commit_speaks(shop):
    chat = rounding_chat(shop.path)
    message = "Round\n\nSee ticket 12.\n\nCo-authored-by: Claude <noreply@example.com>"
    shop.commit(message, {"cart.py": ROUNDED + "checked_by_hand = True\n"}, at=after(hours=1))
    assert origins("cart.py:1-99", shop) == [(1, 1, None), (2, 2, chat.id), (3, 3, None), (4, 4, None)]
    shown = run("why", "cart.py:4", cwd=shop.path).stdout
    for part in ("was found on this machine", "See ticket 12.", "Co-authored by Claude", "Other parts of it"):
        assert part in shown


def test_a_bare_brace_goes_with_the_lines_around_it(shop):
    code = "function first() {\n  return computed(1)\n}\n"
    chat = ClaudeChat(shop.path).write("a.js", code)
    shop.commit("Add", {"a.js": code + "\n" * 4 + "function mine() {\n  by_hand()\n}\n"}, at=after(hours=1))
    assert origins("a.js:3", shop) + origins("a.js:10", shop) == [(3, 3, chat.id), (10, 10, None)]


@pytest.mark.parametrize("name", ["cart.py", "never_committed.py"])
def test_uncommitted_lines_are_answered_from_edits(shop, name):
    chat = ClaudeChat(shop.path, at=datetime.now(UTC)).prompt("Round").edit(name, "", NEW)
    shop.write(name, ROUNDED)
    found = ask_why(shop, f"{name}:2")
    (origin,) = found.lines
    assert (origin.conversation_id, origin.commit_hash, origin.turn.prompt) == (chat.id, None, "Round")
    assert found.conversations[0].conversation.fate == "uncommitted"


@pytest.mark.parametrize("hours", [None, 0, 5], ids=["uncommitted", "same commit", "later commit"])
def test_renaming_a_word_is_not_writing_every_line_that_uses_it(shop, hours):
    shop.commit("Total", {"a.py": "total = price * count\n"}, at=after(days=-1))
    chat = ClaudeChat(shop.path).prompt("Rename price").edit("a.py", "price", "amount")
    if hours != 0:
        shop.commit("Rename", {"a.py": "total = amount * count\n"}, at=after(minutes=1))
    shop.write("a.py", "total = amount * count\nrefund_everyone(customer, amount * 100)\n")
    if hours is not None:
        shop.commit("By hand", at=after(hours=hours, minutes=2))
    assert [writer(f"a.py:{number}", shop) for number in (1, 2)] == [chat.id, None]


def test_a_link_that_the_user_removed_takes_its_lines_with_it_and_one_confirmed_keeps_them(shop):
    chat = rounding_chat(shop.path)
    shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    pair = ("--conversation", chat.id, "--commit", "HEAD")
    run("link", "remove", *pair, cwd=shop.path)
    assert writer("cart.py:2", shop) is None
    run("link", "manual", *pair, cwd=shop.path)
    assert writer("cart.py:2", shop) == chat.id


def test_a_block_that_repeats_an_older_one_goes_to_the_chat_that_added_it(shop):
    block = (
        "    result = client.post(path, json=payload)\n    assert result.status_code == 200, result.text\n"
    )
    shop.commit("Orders", {"t.py": f"def test_orders():\n{block}"}, at=after(days=-20))
    more = f"{block}\n\ndef test_refunds():\n{block}"
    chat = ClaudeChat(shop.path).edit("t.py", block, more)
    shop.commit("Refunds", {"t.py": f"def test_orders():\n{more}"}, at=after(hours=1))
    assert (writer("t.py:2", shop), writer("t.py:7", shop)) == (None, chat.id)


ZONES = "".join(f"rate_{n} = lookup_rate('zone {n}', basket)\n" for n in range(4))


@pytest.mark.parametrize(
    ("later", "place"),
    [
        ({"zones.py": rates("post"), "moved.py": ZONES}, "moved.py:2"),
        ({"zones.py": rates("post") + ZONES}, "zones.py:8"),
        ({"zones.py": ZONES.replace("'", '"') + rates("post")}, "zones.py:2"),
        ({"zones.py": ZONES.replace("(", "(\n    ") + rates("post")}, "zones.py:4"),
    ],
    ids=["to another file", "within the file", "restyled", "rewrapped"],
)
def test_a_line_is_followed_through_a_commit_that_only_carried_it(shop, later, place):
    chat = ClaudeChat(shop.path).prompt("Add zones").write("zones.py", ZONES + rates("post"))
    first = shop.commit("Zones", {"zones.py": ZONES + rates("post")}, at=after(hours=1))
    tidying = shop.commit("Tidy", later, at=after(days=20))
    (origin,) = ask_why(shop, place).lines
    assert (origin.conversation_id, origin.commit_hash, origin.carried_by) == (chat.id, first, [tidying])
    assert ask_why(shop, place, with_history=True).history[-1].conversation.conversation_id == chat.id


def test_a_short_line_that_was_deleted_here_and_typed_there_has_not_moved(shop):
    ClaudeChat(shop.path).write("a.py", f"{rates('vat')}log.flush()\n")
    shop.commit("VAT", {"a.py": f"{rates('vat')}log.flush()\n"}, at=after(hours=1))
    shop.commit("Mine", {"a.py": rates("vat"), "b.py": "by_hand = 1\nlog.flush()\n"}, at=after(days=1))
    assert writer("b.py:2", shop) is None


def test_a_revert_that_was_reverted_gives_the_lines_back(shop):
    chat = ClaudeChat(shop.path).write("vat.py", rates("vat"))
    shop.commit("VAT", {"vat.py": rates("vat")}, at=after(hours=1))
    for day in (1, 2):
        shop.git("revert", "--no-edit", "HEAD", at=after(days=day))
    assert writer("vat.py:2", shop) == chat.id


def test_an_agent_that_wrapped_old_code_in_a_condition_can_tell_why(shop):
    wrapped = "    if items:\n        amount = sum(item.price for item in items)"
    old = CART.splitlines()[1]
    chat = ClaudeChat(shop.path).prompt("Guard the empty cart").edit("cart.py", old, wrapped)
    shop.commit("Guard", {"cart.py": CART.replace(old, wrapped)}, at=after(hours=1))
    (origin,) = ask_why(shop, "cart.py:3").lines
    assert (origin.conversation_id, "moved or indented older code" in origin.explanation) == (chat.id, True)
    assert [origin.evidence for origin in ask_why(shop, "cart.py:2-3").lines] == ["wrote", "moved"]
    assert "This conversation wrote" not in origin.explanation
    change = ask_why(shop, "cart.py:3", with_history=True).history[0]
    assert change.conversation.conversation_id == chat.id


def test_a_notebooks_cell_is_known_by_its_source(shop):
    def notebook(source):
        cell = {"cell_type": "code", "source": source.splitlines(True)}
        return json.dumps({"cells": [cell]}, indent=1)

    source = 'label = "churn\\n"\n' + rates("churn")
    shop.commit("Start", {"n.ipynb": notebook("")}, at=after(days=-20))
    chat = ClaudeChat(shop.path).edit("n.ipynb", "", source)
    shop.commit("Churn", {"n.ipynb": notebook(source)}, at=after(hours=1))
    assert origins("n.ipynb:6-9", shop) == [(6, 9, chat.id)]


@posix_only
@pytest.mark.parametrize(
    "clean",
    [
        "printf 'version https://example.com/v1\\noid sha256:%s\\nsize 9\\n' $(cksum | tr -d ' ')",
        "grep -v output",
    ],
    ids=["a pointer", "fewer lines"],
)
def test_a_file_that_a_filter_changes_on_its_way_into_git(shop, clean):
    shop.git("config", "filter.ours.clean", clean)
    shop.commit("Filter", {".gitattributes": "*.csv filter=ours\n"}, at=after(days=-20))
    chat = ClaudeChat(shop.path).make("rates.csv", "output\n" * 2 + rates("vat"))
    commit = shop.commit("Rates", at=after(hours=1))
    (origin,) = ask_why(shop, "rates.csv:7").lines
    assert (origin.conversation_id, origin.commit_hash) == (chat.id, commit)


def test_a_file_that_a_command_changed_beside_an_edit_is_not_said_to_be_written(shop):
    chat = ClaudeChat(shop.path).prompt("Regenerate").shell("generate > cart.py").write("ship.py", SHIPPING)
    shop.commit("Both", {"cart.py": ROUNDED, "ship.py": SHIPPING}, at=after(hours=1))
    (origin,) = ask_why(shop, "cart.py:2").lines
    assert (origin.conversation_id, "left no lines" in origin.explanation) == (chat.id, True)


def test_a_lines_evidence_decides_its_sentence_and_its_fate_and_stays_out_of_the_json(shop):
    def seen(target):
        context = ask_why(shop, target)
        (origin,) = context.lines
        assert "evidence" not in origin.to_json()
        fates = [item.conversation.fate for item in context.conversations]
        return origin.evidence, origin.explanation, fates

    chat = (
        ClaudeChat(shop.path)
        .prompt("Round")
        .shell(r"sed -i -E 's/(item.price)/round(\1, 2)/' cart.py")
        .make("ship.py", SHIPPING)
    )
    chat.finish("Done.")
    not_committed = "This conversation wrote this line, not committed yet."
    assert seen("ship.py:1") == ("wrote", not_committed, ["uncommitted"])
    shop.commit("All", {"cart.py": ROUNDED, "vat.py": rates("vat")}, at=after(hours=1))
    assert seen("ship.py:1-2") == ("wrote", "This conversation wrote these lines.", ["present"])
    changed = "This conversation changed the file for this commit, in a way that left no lines to compare."
    assert seen("cart.py:2") == ("changed_file", changed, ["present"])
    none_found = "No conversation that wrote this line was found on this machine."
    assert seen("vat.py:1") == ("none", none_found, [None])
    assert "evidence" not in LineOrigin.model_json_schema()["properties"]


def test_the_path_that_a_container_gave_a_file_still_answers(shop):
    chat = ClaudeChat("/workspaces/shop-1f3a").prompt("Add VAT").write("vat.py", rates("vat"))
    shop.commit("VAT", {"vat.py": rates("vat")}, at=after(hours=1))
    assert writer("/workspaces/shop-1f3a/vat.py:2", shop) == chat.id


def test_history_follows_a_rename_from_any_folder(shop):
    chat = rounding_chat(shop.path)
    shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    (shop.path / "src").mkdir()
    shop.git("mv", "cart.py", "src/basket.py")
    shop.commit("Move", at=after(days=20))
    assert origins("src/basket.py:2", shop) == [(2, 2, chat.id)]
    (item,) = run_json("why", "basket.py", cwd=shop.path / "src")["conversations"]
    assert (item["conversation"]["conversationId"], item["conversation"]["fate"]) == (chat.id, "present")


def test_each_earlier_change_to_a_line_comes_with_its_own_reason(shop):
    first = rounding_chat(shop.path)
    shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    finer = NEW.replace("2)", "digits)")
    second = ClaudeChat(shop.path, at=after(days=1)).prompt("Some currencies have three decimal digits")
    second.edit("cart.py", NEW, finer)
    shop.commit("Digits", {"cart.py": ROUNDED.replace(NEW, finer)}, at=after(days=1, hours=1))
    shop.write("cart.py", "# Not committed\n" + ROUNDED.replace(NEW, finer))
    changes = ask_why(shop, "cart.py:3", with_history=True).history
    assert [change.commit.message for change in changes] == ["Digits", "Round", "Add the cart"]
    assert [change.conversation.conversation_id for change in changes[:2]] == [second.id, first.id]
    shown = run("why", "cart.py:3", "--history", cwd=shop.path).stdout
    assert (
        shown.index("three decimal digits") < shown.index("a cent off") < shown.index("made this change was")
    )


def test_a_file_puts_first_the_conversation_with_the_most_lines_left(shop):
    chats = []
    for day, (word, lines) in enumerate([("gone", 9), ("most", 6), ("some", 3)]):
        chats.append(ClaudeChat(shop.path, at=after(days=day)).edit("r.py", "", rates(word, lines)))
        kept = rates("most", 6) if word == "some" else ""
        shop.commit(word, {"r.py": kept + rates(word, lines)}, at=after(days=day, hours=1))
    found = ask_why(shop, "r.py").conversations
    assert [
        (item.conversation.conversation_id, item.lines_present, item.conversation.fate) for item in found
    ] == [
        (chats[1].id, 6, "present"),
        (chats[2].id, 3, "present"),
        (chats[0].id, 0, "replaced"),
    ]


@pytest.mark.parametrize(
    ("source", "name", "span"),
    [
        ("x = 1\n\nasync def pay(\n    a,\n) -> int:\n    pay()\n\n    return a\n\ny = 2\n", "pay", (3, 8)),
        ("class A:\n  def pay():\n    1\nclass B:\n  def pay():\n    2\n", "B.pay", (5, 6)),
        ("func (a *A) Pay() {\n}\n\nfunc (b *B) Pay() error {\n\treturn nil\n}\n", "B.Pay", (4, 6)),
        ("pay(1)\nexport const pay = async (a) => {\n  go()\n}\n", "pay", (2, 4)),
        ("class A {\n  public int pay(int a)\n  {\n    return pay(a);\n  }\n}\n", "pay", (2, 5)),
        ("def paid?\n  true\nend\n\ndef other\nend\n", "paid?", (1, 3)),
    ],
)
def test_a_function_is_found_by_its_name(shop, source, name, span):
    shop.write("code.txt", source)
    assert origins(f"code.txt:{name}", shop) == [(*span, None)]


def test_a_commit_by_any_name_gives_its_reasons(shop):
    rounding_chat(shop.path)
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    with History() as history:
        history.sync(str(shop.path))
        for name in ("HEAD", commit[:6], "main"):
            (item,) = history.why(Target.parse(name, str(shop.path))).conversations
            assert any(reason.text.startswith("Invoices are a cent off") for reason in item.reasons)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cart.py:9"], "only 3 lines"),
        (["cart.py:3-1"], "forwards"),
        (["cart.py:0"], "from 1"),
        (["cart.py:subtotal"], "no function or class subtotal"),
        (["cart.py", "--history"], "FILE:LINE"),
        (["nowhere.py"], "neither a file nor a commit"),
    ],
)
def test_a_target_that_is_not_there_names_the_cause(shop, arguments, cause):
    done = run("why", *arguments, cwd=shop.path, check=False)
    assert (done.returncode, done.stdout, cause in done.stderr) == (1, "", True)
