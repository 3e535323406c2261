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


def drop_handoffs(message: Message) -> None:
    """Cut each hand-off in a message down to its heading. A prompt that was only that becomes a notice."""
    if message.role == "user" and _HANDOFF.fullmatch(message.text.strip()):
        message.role = "notice"
    message.text = _without_quotes(message.text)
    message.arguments = _without_quotes(message.arguments)
    if any(HANDOFF_OPENS in line for edit in message.edits for line in (*edit.added, *edit.removed)):
        message.edits = list(map(_edit_without_quotes, message.edits))


def _without_quotes(text: str) -> str:
    return _HANDOFF.sub(r"\g<heading>", text) if HANDOFF_OPENS in text else text


def _edit_without_quotes(edit: Edit) -> Edit:
    def kept(lines: Sequence[str]) -> list[str]:
        return _without_quotes("\n".join(lines)).split("\n") if lines else []

    added, removed = kept(edit.added), kept(edit.removed)
    if (added, removed) == (list(edit.added), list(edit.removed)):
        return edit
    return replace(edit, added=added, removed=removed, hunks=())
