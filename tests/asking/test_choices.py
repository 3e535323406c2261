"""A model's choice is stored, and serves every later question about those lines."""

import sqlite3
from contextlib import closing

import pytest

from cursor_chat_history.linker import History
from support.choosing import Model
from support.claude_chats import after
from support.code import rates
from support.program import call_tools
from support.recalling import enable, told

REQUEST = "The ferry rates must follow the contract, because auditors check each tier"
TIDES = "Tiers are priced one at a time, because the harbour bills each tide on its own."
FUEL = "We cannot cache a basket, since the fuel surcharge changes every single hour."


def write_ferry(author):
    chat = author.chat().prompt(REQUEST).say(f"{TIDES}\n\n{FUEL}").make("ferry.py", rates("ferry"))
    return chat.finish("Done.")


@pytest.fixture
def chat(author):
    chat = write_ferry(author)
    author.commit("Add ferry", at=after(hours=1))
    author.push()
    return chat


def quotes(machine, target, *options):
    found = machine.json("why", target, *options)
    holders = found.get("lines") or found["conversations"]
    return [reason["text"] for holder in holders for reason in holder["reasons"]]


def stored_choices(machine):
    with closing(sqlite3.connect(machine.store_file)) as connection:
        return connection.execute("SELECT * FROM chosen_reasons").fetchall()


def test_the_chosen_passages_are_quoted_in_the_models_order_and_never_paid_for_again(author, chat, model):
    assert quotes(author, "ferry.py:2", *model.chooses("fuel", "tide").options) == [FUEL, TIDES]
    assert quotes(author, "ferry.py:2") == [FUEL, TIDES]
    again = author.run("why", "ferry.py:2", *model.chooses("auditors").options)
    assert "answered 1 question before" in again.stderr
    with author.at_work():
        question = ("get_file_context", {"filePath": "ferry.py", "startLine": 2, "endLine": 2})
        assert FUEL in str(call_tools(question, cwd=author.repo.path))
    assert len(model.prompts) == 1
    assert "fuel" not in str(stored_choices(author))


def test_asking_again_replaces_the_choices_for_those_lines(author, chat, model):
    quotes(author, "ferry.py:2", *model.chooses("fuel").options)
    assert quotes(author, "ferry.py:1-3", "--ask-again", *model.chooses("tide").options) == [TIDES]
    assert quotes(author, "ferry.py:2") == [TIDES]


def test_none_means_that_nobody_said_why_of_those_lines_only(author, chat, model):
    usual = quotes(author, "ferry.py:1-6")
    assert usual
    assert quotes(author, "ferry.py:2", *model.options) == []
    assert quotes(author, "ferry.py:2") == []
    assert quotes(author, "ferry.py:1-6") == usual


def test_a_choice_for_a_range_serves_each_line(author, chat, model):
    quotes(author, "ferry.py:1-6", *model.chooses("fuel").options)
    assert quotes(author, "ferry.py:4", *model.options) == [FUEL]
    assert len(model.prompts) == 1


def test_choices_for_lines_serve_their_range_and_their_file(author, chat, model):
    quotes(author, "ferry.py:2", *model.chooses("fuel").options)
    quotes(author, "ferry.py:5", *model.chooses("tide").options)
    assert quotes(author, "ferry.py:2") == [FUEL]
    assert quotes(author, "ferry.py:1-6") == [FUEL, TIDES]
    assert FUEL in quotes(author, "ferry.py")


def test_a_line_that_an_edit_has_twice_is_two_questions(author, model):
    body = "    pass\n" * 9 + "    return None\n"
    code = f"def tide_price(basket):\n{body}def fuel_price(basket):\n{body}"
    author.chat().prompt(REQUEST).say(f"{TIDES}\n\n{FUEL}").make("ferry.py", code)
    author.commit("Add ferry", at=after(hours=1))
    assert quotes(author, "ferry.py:11", *model.chooses("tide").options) == [TIDES]
    assert quotes(author, "ferry.py:22", *model.chooses("fuel").options) == [FUEL]
    assert quotes(author, "ferry.py:11") == [TIDES]


@pytest.mark.parametrize("target", ["ferry.py", "HEAD", "HEAD~1..HEAD"])
def test_a_file_a_commit_and_a_range_of_commits_can_be_asked_about(author, chat, model, target):
    assert quotes(author, target, *model.chooses("fuel").options) == [FUEL]
    assert "ferry_rate_3" in model.prompts[0]


def test_a_choice_survives_a_commit_a_rebase_and_lines_that_move(author, model):
    write_ferry(author)
    quotes(author, "ferry.py:2", *model.chooses("fuel").options)
    author.repo.git("switch", "-qc", "ferry")
    author.commit("Add ferry\n\nFor the summer.", at=after(hours=1))
    author.repo.git("switch", "-q", "main")
    author.commit("Other work", {"other.py": "x = 1\n"}, at=after(hours=2))
    author.repo.git("rebase", "main", "ferry", at=after(hours=3))
    author.repo.write("ferry.py", f"import tides\n{rates('ferry')}")
    assert quotes(author, "ferry.py:3", *model.options) == [FUEL]
    assert len(model.prompts) == 1


def test_none_lapses_when_a_commit_brings_a_message_that_the_model_has_not_seen(author, model):
    write_ferry(author)
    quotes(author, "ferry.py:2", *model.options)
    author.commit("Add ferry\n\nThe old table overcharged every island crossing.", at=after(hours=1))
    quotes(author, "ferry.py:2", *model.options)
    assert len(model.prompts) == 2


def test_forgetting_the_conversation_removes_its_choices(author, chat, model):
    quotes(author, "ferry.py:2", *model.chooses("fuel").options)
    assert len(stored_choices(author)) == 1
    author.run("forget", chat.id, "--yes")
    assert stored_choices(author) == []


def test_an_import_brings_choices_once_and_keeps_this_machines_own(team, author, chat, model):
    quotes(author, "ferry.py:2", *model.chooses("fuel").options)
    laptop = team.machine("Author", folder="laptop")
    laptop.run("import", author.store_file)
    assert quotes(laptop, "ferry.py:2") == [FUEL]
    quotes(laptop, "ferry.py:2", "--ask-again", *model.chooses("tide").options)
    laptop.run("import", author.store_file)
    assert quotes(laptop, "ferry.py:2") == [TIDES]
    assert len(stored_choices(laptop)) == 1


def test_recovery_keeps_choices(author, chat, model):
    quotes(author, "ferry.py:2", *model.chooses("fuel").options)
    with History(author.store_file) as history:
        history.recover()
    assert quotes(author, "ferry.py:2") == [FUEL]


def test_recall_follows_a_new_choice_at_once(author, chat, model):
    with author.at_work():
        enable(author.repo)
        assert "auditors" in told(author.repo.path, "ferry.py", "first")
        quotes(author, "ferry.py:2", *model.chooses("tide").options)
        note = told(author.repo.path, "ferry.py", "second")
    assert "each tide" in note
    assert "auditors" not in note


def test_a_push_shares_what_the_model_chose_and_why_then_knows_it(author, chat, model):
    assert list(author.offered(*model.chooses("fuel").options).values()) == [FUEL]
    assert list(author.offered().values()) == [FUEL]
    assert quotes(author, "ferry.py:3", *model.options) == [FUEL]
    assert len(model.prompts) == 1


def test_passages_that_cannot_leave_take_no_place_from_one_that_can(author, model):
    thoughts = [
        "Perhaps the mainland office rounds upward, because its ledger has no cents.",
        "Perhaps bicycles travel free, because the council subsidises them.",
        "Perhaps winter crossings cost extra, because storms double the crew.",
    ]
    chat = author.chat().prompt(REQUEST)
    chat.record("assistant", [{"type": "thinking", "thinking": "\n\n".join(thoughts)}])
    chat.say(FUEL).make("ferry.py", rates("ferry"))
    author.commit(
        "Add ferry\n\nThe old table overcharged, because it counted islands twice.", at=after(hours=1)
    )
    author.push()
    offered = author.offered(*model.chooses("islands", "Perhaps", "fuel").options)
    assert list(offered.values()) == [FUEL]


def test_lines_with_only_a_commit_go_to_a_named_model_and_an_exclusion_removes_the_choice(
    author, programs, model
):
    claude = Model(programs, "claude")
    author.repo.git("switch", "-qc", "ferry")
    author.commit(f"Add ferry\n\n{TIDES}\n\n{FUEL}", {"ferry.py": rates("ferry")}, at=after(hours=1))
    assert "only a commit's message is known" in author.run("why", "ferry.py:2", "--ask").stderr
    assert claude.prompts == []
    assert quotes(author, "ferry.py:2", *model.chooses("fuel").options) == [FUEL]

    author.repo.git("switch", "-q", "main")
    author.commit("Other work", {"other.py": "x = 1\n"}, at=after(hours=2))
    author.repo.git("rebase", "main", "ferry", at=after(hours=3))
    assert quotes(author, "ferry.py:2") == [FUEL]

    author.run("exclude", author.repo.path, "--yes")
    assert stored_choices(author) == []


def test_a_chosen_passage_of_the_commits_message_is_for_why_and_not_for_a_note(author, model):
    islands = "The old table overcharged, because it counted every island twice."
    write_ferry(author)
    author.commit(f"Add ferry\n\n{islands}", at=after(hours=1))
    author.push()
    assert list(author.offered(*model.chooses("island", "fuel").options).values()) == [FUEL]
    assert quotes(author, "ferry.py:2") == [islands, FUEL]


def test_the_usual_reason_leaves_when_all_that_the_model_chose_must_stay(author, model):
    chat = author.chat().prompt(REQUEST)
    chat.record("assistant", [{"type": "thinking", "thinking": FUEL}])
    chat.make("ferry.py", rates("ferry"))
    author.commit("Add ferry", at=after(hours=1))
    author.push()
    options = model.chooses("fuel").options
    assert list(author.offered(*options).values()) == [REQUEST]
    for target in ("HEAD", "ferry.py", "ferry.py:2"):
        text = author.run("why", target, "--format", "markdown", *options).stdout
        assert (REQUEST in text, FUEL in text) == (True, False)


def test_no_other_reason_goes_in_the_stead_of_a_chosen_one_that_was_dropped(author, chat, model):
    (label,) = author.offered(*model.chooses("fuel").options)
    assert author.offered("--drop", label) == author.offered() == {}
    assert "auditors" not in author.markdown("ferry.py:2")
