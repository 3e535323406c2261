"""Reading a model's output. Question A has the passages 1 to 3, and B has 4 to 6."""

import pytest

from cursor_chat_history.linker.ask.process import AskError
from cursor_chat_history.linker.ask.prompt import Prompt, Question
from cursor_chat_history.linker.ask.reply import choices_in
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.store import Reason


def question(*numbers):
    passages = [Reason(text=f"Wait 5 s, part {n}", speaker="user", message_number=n) for n in numbers]
    return Question(Subject("cart.py", ("wait(5)",)), passages, "> wait(5)")


PROMPT = Prompt([question(1, 2, 3), question(4, 5, 6)])


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("A: 3, 1\nB: none", [[3, 1], []]),
        ("**Question A:** [2]\n- B: 6 and 4.", [[2], [6, 4]]),
        ("A: 2, B: 5", [[2], [5]]),
        ("A: 2 (not 3, which is a guess)\nB: none - 5 only says what", [[2], []]),
        ("I read all 6 passages.\n\nA: 2\nB: 4\n\nThat took 3 seconds.", [[2], [4]]),
        ("A: 2", [[2], None]),
        ("3 3 99 1", [[3, 1], []]),
        ("5\n2\n", [[2], [5]]),
        ("1. [3]\n2. [6]", [[3], [6]]),
        ("```json\n[2, 4]\n```", [[2], [4]]),
        ("\x1b[1m2\x1b[0m\nTokens used: 5", [[2], []]),
        ("[2] (user, message 1) Wait 5 s, part 2", [[2], []]),
        ("<think>1\nor 3?</think>2", [[2], []]),
        ("The best passage is 2, then 1. It took 3.5 s on v4.", [[2, 1], []]),
        ("Of the 6, [2] tells why the upload failed.", [[2], []]),
        (f"{PROMPT.text()}\nA: 2\nB: 4", [[2], [4]]),
        ("None.", [[], []]),
        ("Nobody said why.", [[], []]),
        ("", [[], []]),
    ],
)
def test_an_answer_is_read_for_its_numbers_alone(output, expected):
    choices = choices_in(output, PROMPT)
    assert [chosen and [reason.message_number for reason in chosen] for chosen in choices] == expected


@pytest.mark.parametrize(
    "output",
    [
        "API Error: 429. Retry in 5 seconds.",
        "You have reached your 5-hour limit. It resets at 3 pm.",
        "Please run /login",
        "Your API key expired 2 days ago",
        "Loading model 2 of 3",
        "Passage 3 comes close, but none is a reason.",
        "<think>It may be 2",
        "404",
        PROMPT.text(),
    ],
)
def test_output_that_may_be_something_else_is_no_choice(output):
    with pytest.raises(AskError):
        choices_in(output, PROMPT)
