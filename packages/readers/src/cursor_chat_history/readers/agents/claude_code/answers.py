"""What the person said in a tool's result: an answer to a question, or why they refused a call."""

import re

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.loose_json import fields_at, text_of

QUESTION_TOOL = "AskUserQuestion"

_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
_BEFORE_REASON = "the user said:\n"
_AFTER_REASON = "\n\nNote: The user's next message"
_WANTS_TO_TALK = ("The user wants to clarify these questions", "The user has indicated they have provided")
_ANSWER_SO_FAR = re.compile(r"^  Answer: (.+)$", re.MULTILINE)
_QUOTED_ANSWER = re.compile(r'"="(.{1,5000}?)"(?=, "|\.(?: |$))', re.DOTALL)


def reason_for_refusing(output: str) -> str:
    """Give what the person typed as they refused a call, if anything."""
    if not output.startswith(_REFUSALS):
        return ""
    reason = output.partition(_BEFORE_REASON)[2].partition(_AFTER_REASON)[0].strip()
    if reason.startswith(_WANTS_TO_TALK):  # Claude Code's words for leaving questions half answered
        return "\n".join(_ANSWER_SO_FAR.findall(reason))
    return reason


def answers_in(output: str, details: object) -> str:
    """Give what the person chose or typed, a line for each question, from `toolUseResult` if it is there."""
    result = fit(fields_at(details), wire.QuestionResult)
    if not result.answers:
        return "\n".join(_QUOTED_ANSWER.findall(output))
    lines = []
    for question, answer in result.answers.items():
        lines.append(text_of(answer))
        if question in result.annotations:
            lines.append(result.annotations[question].notes)
    return "\n".join(filter(None, lines)).strip()
