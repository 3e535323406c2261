"""Our hand-offs, where they turn up in another conversation.

Their quotes are the first conversation's words, and would outlive a `forget` there. So only the line that
names it is kept.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from cursor_chat_history.store import Edit, Message
from cursor_chat_history.store.marks import HANDOFF_CLOSES, HANDOFF_OPENS

_HANDOFF = re.compile(
    rf"""(?P<heading>{re.escape(HANDOFF_OPENS)}\ from\ \S+,\s+which\s+ended\s+on\s+[\d-]{{10}})
    (?: (?s:.{{0,8000}}?) {re.escape(HANDOFF_CLOSES)}
      # With its end cut off, it goes as far as the lines look like ours.
      | (?: \s*\n[\ >]* (?:These\ are\ quotes|\#\#\ |-\ ) [^\n]* )*
    )""",
    re.VERBOSE,
)
# A part of a hand-off has no heading, as in the diff of a file that holds one.
_STRAY_QUOTE = re.compile(r"(- (?:Earlier, )?#\d+ (?:User|Agent|Approved plan):) “.*")
_QUOTE_OPENS = ": “"


def drop_handoffs(message: Message) -> None:
    """Cut each hand-off in a message down to its heading. A prompt that was only that becomes a notice."""
    if message.role == "user" and _HANDOFF.fullmatch(message.text.strip()):
        message.role = "notice"
    message.text = _without_quotes(message.text)
    message.arguments = _without_quotes(message.arguments)
    message.output = _without_quotes(message.output)
    if message.edits:
        message.edits = list(map(_edit_without_quotes, message.edits))


def _without_quotes(text: str) -> str:
    if HANDOFF_OPENS in text:
        text = _HANDOFF.sub(r"\g<heading>", text)
    return _STRAY_QUOTE.sub(r"\1 [a hand-off's quote]", text) if _QUOTE_OPENS in text else text


def _edit_without_quotes(edit: Edit) -> Edit:
    def kept(lines: Sequence[str]) -> list[str]:
        return _without_quotes("\n".join(lines)).split("\n") if lines else []

    texts = map("\n".join, (edit.added, edit.removed, *edit.hunks))
    if all(_without_quotes(text) == text for text in texts):
        return edit
    return replace(edit, added=kept(edit.added), removed=kept(edit.removed), hunks=())
