"""Questions that an agent put to the user, and the user's answers."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import zip_longest

from cursor_chat_history.readers.formats.loose_json import Fields, fields_at, list_at, text_at
from cursor_chat_history.readers.transcripts.tool_calls import first_text
from cursor_chat_history.store import Message


def questions_in(arguments: Fields) -> list[str]:
    """The text of each question in a call's arguments, which hold one or a list of them."""
    questions = list_at(arguments, "questions") or [arguments]
    return [_with_options(fields_at(question)) for question in questions]


def question_message(tool: str, arguments: Fields, time: datetime | None) -> Message | None:
    """Make one message of all a call's questions, where the answers come in a record of their own."""
    text = "\n\n".join(questions_in(arguments)).strip()
    return Message("assistant", text, time, tool=tool) if text else None


def exchange(
    tool: str,
    questions: Iterable[str],
    answers: Sequence[str] = (),
    asked_at: datetime | None = None,
    answered_at: datetime | None = None,
) -> Iterator[Message]:
    """Each question, followed by its answer if it has one. An answer then needs no words but the user's."""
    for question, said in zip_longest(questions, answers, fillvalue=""):
        if question:
            yield Message("assistant", question, asked_at, tool=tool)
        yield from answer(tool, said, answered_at)


def answer(tool: str, text: str, time: datetime | None) -> Iterator[Message]:
    """The user's answer to a question, or their reason for rejecting a call, unless it is empty."""
    if text.strip():
        yield Message("user", text.strip(), time, tool=tool)


def _with_options(question: Fields) -> str:
    lines = [first_text(question, ("question", "prompt", "message", "title")).strip()]
    for key in ("options", "choices", "suggest"):
        lines += [f"- {text}" for text in map(_option_text, list_at(question, key)) if text]
    return "\n".join(lines).strip()


def _option_text(option: object) -> str:
    if isinstance(option, str):
        return option
    label = first_text(fields_at(option), ("label", "answer", "text"))
    description = text_at(option, "description")
    return f"{label}: {description}" if description else label
