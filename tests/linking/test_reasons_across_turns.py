"""Reasons where the turns before or after an edit change what was meant."""

import pytest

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


FALSE_CLAIM = "The amount must be a Decimal because the old printer rejects floats."


def denied_afterwards(chat):
    chat.prompt("Convert the invoices").say(FALSE_CLAIM).make("money.py", DECIMALS).finish("Done.")
    chat.prompt("That's wrong, we have no old printer. Keep it, since the ledger must add up.").finish("OK.")


def denied_with_another_change(chat):
    chat.prompt("Convert the invoices").say(FALSE_CLAIM).make("money.py", DECIMALS).finish("Done.")
    chat.prompt("No, that is wrong. Our printer takes floats. Say so in the notes.").make("NOTES", "Floats\n")


def listed_as_false(chat):
    chat.prompt("Convert the invoices").say(f"These claims of the wiki are false:\n\n- {FALSE_CLAIM}")
    chat.make("money.py", DECIMALS)


def quoted_and_disowned(chat):
    chat.prompt(f"Bob wrote:\n\n> {FALSE_CLAIM}\n\nHe is mistaken. {OBJECTION}").make("money.py", DECIMALS)


def mixed_up(chat):
    chat.prompt(FALSE_CLAIM).finish("Shall I go ahead?")
    chat.prompt("Sorry, I mixed that up. It is for the ledger.").make("money.py", DECIMALS)


def passed_over_for_another_way(chat):
    chat.prompt("Convert the invoices").finish(
        "We could round the amount because the old printer rejects floats."
    )
    chat.prompt("Hmm, I'd rather have a Decimal.").make("money.py", DECIMALS)


def asked_and_answered_with_no(chat):
    chat.prompt("Is the amount wrong because the old printer rejects floats?").finish(f"No. {OBJECTION}.")
    chat.prompt("ok fix it").make("money.py", DECIMALS)


@pytest.mark.parametrize(
    "hold",
    [
        denied_afterwards,
        denied_with_another_change,
        listed_as_false,
        quoted_and_disowned,
        mixed_up,
        passed_over_for_another_way,
        asked_and_answered_with_no,
    ],
)
def test_a_claim_that_was_taken_back_is_not_quoted(shop, hold):
    hold(ClaudeChat(shop.path))
    found = quoted(shop)
    assert found
    assert not any("rejects floats" in text for text in found)


def test_what_the_user_says_after_the_edit_is_not_marked_as_about_the_earlier_code(shop):
    denied_afterwards(ClaudeChat(shop.path))
    (origin,) = ask_why(shop, "money.py:1").lines
    (denial,) = [each for each in (*origin.reasons, *(origin.related or ())) if "ledger" in each.text]
    assert not denial.before_change


def test_what_was_agreed_to_is_still_the_reason_after_the_user_breaks_in_to_steer(shop):
    cause = "The invoice total loses cents, because a float cannot hold the amount. Shall I use a Decimal?"
    chat = ClaudeChat(shop.path).prompt("Invoices are a cent off").finish(cause).prompt("yes")
    chat.refused(
        "Write", {"file_path": str(shop.path / "tax.py"), "content": "rate = 1"}, "Leave tax.py alone."
    )
    chat.make("money.py", DECIMALS).finish("Done.")
    (origin,) = ask_why(shop, "money.py:1").lines
    assert cause in [reason.text for reason in origin.reasons]
