"""What was said in a Codex thread, and whether a text in the user's role is the person's."""

from datetime import datetime

from cursor_chat_history.readers.agents.codex import wire
from cursor_chat_history.readers.formats.fitting import Content, fit
from cursor_chat_history.readers.formats.loose_json import Fields, fields_at, list_at, text_at, text_of
from cursor_chat_history.store import Message, Role

_NOT_WORTH_KEEPING = (
    "<environment_context>",
    "# AGENTS.md",
    "<user_instructions>",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<user_shell_command>",
)
_BEFORE_SUMMARY = "Another language model started to solve this problem"
_NOTICES = (
    _BEFORE_SUMMARY,
    "A previous agent produced the plan below",
    "PLEASE IMPLEMENT THIS PLAN:",
    "Generate a file named AGENTS.md that serves as a contributor guide",
    "Warning: apply_patch was requested via",
    "<codex_internal_context",
    "<goal_context>",
    "<heartbeat>",
    "<hook_prompt",
    "<user_action>",
)
_AFTER_PLAN = "Implement the plan."
_IDE_REQUEST = "## My request for Codex:"
_IMAGE_PARTS = ("image", "local_image", "localImage", "input_image")
_NOTE_MARK = "user_note: "


def spoken(
    role: Role, content: Content, time: datetime | None, *, has_images: bool = False
) -> Message | None:
    """Make a message, unless it is empty or is context that Codex gave the model."""
    text = text_of(content)
    if role == "user":
        text = text.rpartition(_IDE_REQUEST)[2]
    text = text.strip()
    if text.startswith(_NOT_WORTH_KEEPING):
        return None
    if role == "user" and (text == _AFTER_PLAN or text.startswith(_NOTICES)):
        return Message("notice", text, time)
    if text:
        return Message(role, text, time)
    has_image_part = any(text_at(part, "type") in _IMAGE_PARTS for part in list_at(content))
    if role == "user" and (has_images or has_image_part):
        return Message("user", "[image]", time)
    return None


def compaction_summary(compacted: wire.Speech) -> str:
    """Give a compaction's summary, without the note to the model before it."""
    text = text_of(compacted.message)
    if text.startswith(_BEFORE_SUMMARY):
        text = text.partition("\n")[2]
    return text.strip()


def between_agents(said: wire.ModelMessage, time: datetime | None) -> Message | None:
    """Make a notice of one agent's message to another, unless all but its heading is encrypted."""
    text = text_of(said.content).strip()
    if not text or text.endswith("\nPayload:"):
        return None
    return Message("notice", text, time)


def answers_in(output: object, arguments: Fields) -> str:
    """Give what the person chose or typed for a call's questions, but for those marked as secret."""
    secret_ids = {question.id for question in fit(arguments, wire.Questions).questions if question.is_secret}
    lines = []
    for question_id, given in fit(fields_at(text_of(output)), wire.Answers).answers.items():
        if question_id not in secret_ids:
            lines += [answer.removeprefix(_NOTE_MARK) for answer in given.answers]
    return "\n".join(lines).strip()
