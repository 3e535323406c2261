"""Reasons where the turns before or after an edit change what was meant."""

from cursor_chat_history.linker.reasons.turns import said_until_turn_ends
from cursor_chat_history.store.read.conversations import conversation_key
from support.claude_chats import ClaudeChat
from support.syncing import ask_why

FLOATS = "amount = float(invoice.total) * exchange_rate\n"
DECIMALS = "amount = Decimal(invoice.total) * exchange_rate\n"
FOR_FLOATS = "I will hold the amount as a float, because that makes the invoice total fast to convert."
OBJECTION = "The ledger must add up to the cent, so the amount has to be a Decimal"


def quoted(repo):
    (origin,) = ask_why(repo, "money.py:1").lines
    return [reason.text for reason in (*origin.reasons, *(origin.related or ()))]


def test_the_argument_for_an_edit_that_the_user_had_replaced_is_not_quoted_for_its_replacement(shop):
    chat = ClaudeChat(shop.path).prompt("Convert the invoices").say(FOR_FLOATS).write("money.py", FLOATS)
    chat.finish("Done.").prompt(OBJECTION).edit("money.py", FLOATS, DECIMALS).finish("Done.")
    shop.write("money.py", DECIMALS)
    found = quoted(shop)
    assert (found[0], FOR_FLOATS in found) == (OBJECTION, False)


def test_nor_is_the_argument_for_an_edit_that_the_user_refused(shop):
    chat = ClaudeChat(shop.path).prompt("Convert the invoices").say(FOR_FLOATS)
    arguments = {"file_path": str(shop.path / "money.py"), "content": FLOATS}
    chat.tool("Write", arguments, "The user doesn't want to proceed with this tool use.", failed=True)
    chat.prompt(OBJECTION).make("money.py", DECIMALS).finish("Done.")
    found = quoted(shop)
    assert (found[0], FOR_FLOATS in found) == (OBJECTION, False)


def test_the_answer_to_a_later_why_is_a_reason(shop):
    answer = "The amount is a Decimal because a float would lose cents when the exchange rate is applied."
    chat = ClaudeChat(shop.path).prompt("Convert the invoices").make("money.py", DECIMALS).finish("Done.")
    chat.prompt("Why Decimal?").finish(answer)
    assert quoted(shop)[0] == answer


def test_a_request_from_long_ago_is_found_by_its_words_and_the_rest_is_not_read(store, shop):
    chat = ClaudeChat(shop.path)
    for turn in range(200):
        chat.prompt(OBJECTION if turn == 20 else f"Look at step {turn} of the plan").finish("It is fine.")
    chat.prompt("Convert the invoices").make("money.py", DECIMALS).finish("Done.")
    assert OBJECTION in quoted(shop)
    said = said_until_turn_ends(store, conversation_key(store, chat.id), 402)
    assert said[0].text == "Look at step 0 of the plan"
    assert len(said) < 100
