"""What an agent is told of the things that the user turned down."""

import pytest

from support.claude_chats import ClaudeChat, after
from support.program import run
from support.recalling import told
from support.repositories import Repo
from support.syncing import sync

FLOATS = "amount = float(invoice.total) * exchange_rate\n"
DECIMALS = "amount = Decimal(invoice.total) * exchange_rate\n"
OBJECTION = "No, don't use floats for the amount: the ledger must add up to the cent"


def chat_in(repo):
    return ClaudeChat(repo.path, "money", after(days=1)).prompt("Convert the invoices")


def refuse_edit(chat, name, words):
    result = "The user doesn't want to proceed with this tool use."
    if words:
        result += f" To tell you how to proceed, the user said:\n{words}"
    arguments = {"file_path": str(chat.cwd / name), "old_string": "a", "new_string": FLOATS}
    return chat.tool("Edit", arguments, result, failed=True)


def refusals(repo, name="money.py", session="reader"):
    rows = told(repo.path, name, session).split("\n")
    return [row for row in rows if "refusing" in row or "taken back" in row]


def commit(repo, store):
    repo.commit("Convert", at=after(days=1, hours=1))
    sync(store, repo)


@pytest.mark.parametrize("is_typed_apart", [False, True])
def test_a_refused_edit_is_told_at_the_lines_that_took_its_place(shop, store, is_typed_apart):
    chat = refuse_edit(chat_in(shop), "money.py", "" if is_typed_apart else OBJECTION)
    if is_typed_apart:
        chat.prompt(OBJECTION)
    chat.make("money.py", DECIMALS).finish("Done.")
    commit(shop, store)
    assert refusals(shop) == [f'- L1, the user, refusing an earlier edit, 2026-03-03: "{OBJECTION}"']
    assert told(shop.path, "money.py", "another").count("ledger") == 1


def test_a_declined_proposal_is_quoted_and_marked_as_not_done(shop, store):
    chat = chat_in(shop).finish("There are nine invoices. I would hold each amount as a float.")
    chat.prompt(OBJECTION).make("money.py", DECIMALS).finish("Done.")
    commit(shop, store)
    (row,) = refusals(shop)
    assert row.endswith(
        f'"{OBJECTION}" Refused, and not what was done: "I would hold each amount as a float."'
    )


def test_what_the_user_asks_for_with_cant_we_is_not_called_refused(shop, store):
    chat = chat_in(shop).finish("I would hold each amount as a float. A Decimal would also do.")
    chat.prompt(f"Can't we use a Decimal? {OBJECTION}").make("money.py", DECIMALS).finish("Done.")
    commit(shop, store)
    (row,) = refusals(shop)
    assert row.endswith('Refused, and not what was done: "I would hold each amount as a float."')


def test_work_that_was_taken_back_is_told_until_it_returns(shop, store):
    chat = chat_in(shop).make("money.py", FLOATS).finish("Done.")
    chat.prompt(OBJECTION).edit("money.py", FLOATS, DECIMALS).finish("Done.")
    shop.write("money.py", DECIMALS)
    commit(shop, store)
    (row,) = refusals(shop)
    assert row.endswith(f'Refused, and not what was done: "{FLOATS.strip()}"')
    shop.write("money.py", DECIMALS + FLOATS)
    assert refusals(shop, session="later") == []


def test_a_refusal_that_left_no_lines_is_about_the_file_and_follows_its_new_name(shop, store):
    words = "Do not cache the prices here, they change by the minute"
    refuse_edit(chat_in(shop).read("cart.py"), "cart.py", words).finish("I left it.")
    sync(store, shop)
    assert refusals(shop, "cart.py") == [
        f'- This file, the user, refusing an earlier edit, 2026-03-03: "{words}"'
    ]
    shop.git("mv", "cart.py", "basket.py")
    commit(shop, store)
    assert len(refusals(shop, "basket.py", "next")) == 1
    run("forget", "money", "--yes", cwd=shop.path)
    assert refusals(shop, "basket.py", "later") == []


@pytest.mark.parametrize(
    "words",
    [
        "wait, let's discuss the invoice amount",
        "Let's not change the invoice amount in this branch",
        "No, that amount is fine. Convert the invoice totals too",
        "what does the exchange rate look like?",
        "really? Can't we convert the invoice total with a Decimal instead?",
    ],
)
def test_a_pause_or_a_question_refuses_no_approach(shop, store, words):
    refuse_edit(chat_in(shop), "money.py", words).make("money.py", DECIMALS).finish("Done.")
    commit(shop, store)
    assert refusals(shop) == []


def test_a_question_that_gives_a_cause_is_a_refusal(shop, store):
    words = "Can you use a Decimal instead, because the ledger must add up to the cent?"
    refuse_edit(chat_in(shop), "money.py", words).make("money.py", DECIMALS).finish("Done.")
    commit(shop, store)
    (row,) = refusals(shop)
    assert row.endswith(f'"{words}"')


@pytest.mark.parametrize(
    ("words", "aside"),
    [
        ("No, don't use floats for the amount.", " By the way, lunch is at noon."),
        (
            "No, don't use floats, because the ledger must add up to the cent.",
            " Acme is about to cancel their contract on Friday, keep that between us.",
        ),
        ("No, don't use floats here. Our ledger has to add up to the cent when the auditors come.", ""),
    ],
)
def test_a_refusal_is_told_with_its_cause_and_without_an_aside(shop, store, words, aside):
    refuse_edit(chat_in(shop), "money.py", words + aside).make("money.py", DECIMALS).finish("Done.")
    commit(shop, store)
    (row,) = refusals(shop)
    assert row.endswith(f'"{words}"')


@pytest.mark.parametrize("answer", ["OK, go ahead", "Fine, do it your way"])
@pytest.mark.parametrize("was_an_edit", [False, True])
def test_an_objection_that_the_user_gave_up_is_not_told(shop, store, was_an_edit, answer):
    chat = chat_in(shop).read("money.py")
    if was_an_edit:
        refuse_edit(chat, "money.py", OBJECTION)
    else:
        chat.finish("I would hold each amount as a float.").prompt(OBJECTION)
    chat.finish("The chart takes nothing else.").prompt(answer).make("money.py", FLOATS).finish("Done.")
    commit(shop, store)
    assert refusals(shop) == []


@pytest.mark.parametrize(
    ("answer", "added"),
    [
        ("On second thought the chart may have them", "points = list(map(to_double, totals))\n"),
        ("Feed the chart too", "chart_amount = float(amount)\n"),
    ],
)
def test_a_refusal_is_not_told_if_the_user_relents_after_it_was_obeyed(shop, store, answer, added):
    chat = chat_in(shop).finish("I would hold each amount as a float.")
    chat.prompt(OBJECTION).make("money.py", DECIMALS).finish("Done.")
    chat.prompt(answer).edit("money.py", "", added).finish("Done.")
    shop.write("money.py", DECIMALS + added)
    commit(shop, store)
    assert refusals(shop) == []


def test_a_proposal_that_was_carried_out_in_another_place_is_not_called_undone(shop, store):
    words = "No, don't convert the amount in the cart, it belongs in money.py"
    chat = chat_in(shop).finish("I will convert each amount in the cart.")
    chat.prompt(words).make("money.py", DECIMALS).finish("Done.")
    commit(shop, store)
    (row,) = refusals(shop)
    assert row.endswith(f'"{words}"')


def test_a_line_that_was_only_moved_is_not_called_undone(shop, store):
    call = "from money import amount\nreceipt.show(amount)\n"
    chat = chat_in(shop).make("till.py", FLOATS).finish("Done.")
    chat.prompt("No, I don't want the exchange rate in the till").edit("till.py", FLOATS, call)
    chat.make("money.py", FLOATS).finish("Done.")
    shop.write("till.py", call)
    commit(shop, store)
    (row,) = refusals(shop, "till.py")
    assert row.endswith('in the till"')


def test_a_sentence_is_not_quoted_as_a_refusal_and_again_as_a_reason(shop, store):
    why = "The amount must be a Decimal, because the ledger must add up to the cent."
    chat = chat_in(shop).finish("I would hold each amount as a float.")
    chat.prompt(f"No, don't use floats.\n\n{why}").make("money.py", DECIMALS).finish("Done.")
    commit(shop, store)
    assert told(shop.path, "money.py").count(why) == 1


def test_a_refusal_from_a_turn_in_another_project_is_not_told(shop, store, tmp_path):
    client = Repo.create(tmp_path / "client")
    chat = chat_in(shop).make(client.path / "bid.py", FLOATS)
    refuse_edit(chat, "money.py", OBJECTION).make("money.py", DECIMALS).finish("Done.")
    commit(shop, store)
    assert refusals(shop) == []


def test_a_refusal_is_told_no_more_once_it_is_rewound(shop, store):
    chat = chat_in(shop).finish("I would hold each amount as a float.")
    fork = chat.last
    chat.prompt(OBJECTION).make("money.py", DECIMALS).finish("Done.")
    sync(store, shop)
    assert refusals(shop)
    chat.last = fork
    chat.prompt("Go ahead").finish("Right.")
    sync(store, shop)
    assert refusals(shop, session="later") == []
