"""The user's answers to Cursor's questions, which name the chosen options only by their ids."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.formats.fitting import fit, fit_each
from cursor_chat_history.readers.formats.loose_json import Fields, decoded, fields_at, text_at

_ANSWER_HEADING = re.compile(r"^Question ([^:\n]+): ", re.MULTILINE)
_SELECTED = "Selected option(s) "


def editor_answers(arguments: Fields, tool: wire.ToolData) -> list[str]:
    """The answer to each question of a call in the editor."""
    typed = fit(tool.additional_data, wire.ToolDetails).freeform_texts
    answers = fit_each(fields_at(decoded(tool.result)).get("answers"), wire.Answer)
    return _in_words(
        arguments,
        (
            replace(each, freeform_text=each.freeform_text or text_at(typed, each.question_id))
            for each in answers
        ),
    )


def cli_answers(arguments: Fields, result: str) -> list[str]:
    """The answer to each question, from what the command-line agent told the model."""
    _, *pieces = _ANSWER_HEADING.split(result)
    answers = []
    for question_id, piece in zip(pieces[::2], pieces[1::2], strict=True):
        said = piece.strip()
        if said.startswith(_SELECTED):
            chosen, _, typed = said.removeprefix(_SELECTED).partition(", freeform: ")
            answers.append(wire.Answer(question_id, chosen.split(", "), typed))
        elif said != "No answer provided":
            answers.append(wire.Answer(question_id, freeform_text=said))
    return _in_words(arguments, answers)


def _in_words(arguments: Fields, answers: Iterable[wire.Answer]) -> list[str]:
    by_question = {answer.question_id: answer for answer in answers}
    texts = []
    for question in fit_each(arguments.get("questions"), wire.Question):
        answer = by_question.get(question.id, wire.Answer())
        lines = [option.label for option in question.options if option.id in answer.selected_option_ids]
        texts.append("\n".join([*lines, answer.freeform_text]))
    return texts
