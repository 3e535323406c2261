"""A question that an agent puts to the user through a tool. Agents give it much the same arguments."""

from datetime import datetime

from msgspec import Struct

from cursor_chat_history.readers.formats.fitting import fit_each
from cursor_chat_history.readers.formats.loose_json import Fields
from cursor_chat_history.store import Message


class _Option(Struct):
    label: str = ""
    description: str = ""


class _Question(Struct):
    question: str = ""
    options: list[_Option] = []


def question_message(tool: str, arguments: Fields, time: datetime | None) -> Message | None:
    """Make one message of a call's `questions`, each with its options and their descriptions."""
    questions = fit_each(arguments.get("questions"), _Question)
    text = "\n\n".join(map(_written_out, questions)).strip()
    if not text:
        return None
    return Message("assistant", text, time, tool=tool)


def _written_out(question: _Question) -> str:
    lines = [question.question]
    for option in question.options:
        if option.description:
            lines.append(f"- {option.label}: {option.description}")
        elif option.label:
            lines.append(f"- {option.label}")
    return "\n".join(lines)
