"""The prompts that Cursor sends in the user's name, in the editor and on the command line alike."""

from collections.abc import Sequence
from datetime import datetime

from cursor_chat_history.readers.agents.common.prompts import prompt
from cursor_chat_history.store import Message, Touch

SUMMARY_OPENINGS = ("[Previous conversation summary]:", "Your conversation was summarized due to")

_FIXED_OPENINGS = (
    *SUMMARY_OPENINGS,
    "<system_notification>",
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
    "Execute the selected diff-tab",
    "You are the forked subagent",
)
# The button that builds a plan sends one of these, after the plan's title.
_BUILD_ORDERS = (
    "Implement the plan as specified, it is attached for your reference.",
    "Implement the following to-dos from the plan (the plan is attached for your reference).",
)
_END_OF_BUILD_ORDER = "Don't stop until you have completed all the to-dos."


def cursor_prompt(
    text: str, time: datetime | None, *, is_typed: bool = True, touches: Sequence[Touch] = ()
) -> Message:
    """Make a `user` message, or a `notice` if the words are Cursor's."""
    if text.startswith(_FIXED_OPENINGS):
        return prompt(text, time, is_typed=False, touches=touches)
    if any(f"\n{order}" in f"\n{text}" for order in _BUILD_ORDERS):
        added = text.partition(_END_OF_BUILD_ORDER)[2].strip()
        return prompt(added or text, time, is_typed=is_typed and bool(added), touches=touches)
    return prompt(text, time, is_typed=is_typed, touches=touches)
