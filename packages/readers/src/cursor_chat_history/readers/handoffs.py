"""Our hand-offs, where they turn up in another conversation.

Their quotes are the first conversation's words, and would outlive a `forget` there. So only the line that
names it is kept.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from cursor_chat_history.store import Edit, Message
from cursor_chat_history.store.marks import HANDOFF_CLOSES, HANDOFF_OPENS

_OUR_LINE = r"""[\ >]* (?: These\ are\ quotes | \#\#\ [A-Z] | $
    | -\ (?: \#\d | Earlier,\ \# | Files: | Commit,\ now | [\d,]+\ (?:commits|more) | Its\ work | It\ broke
        | That\ was\ never | Still\ open ) )"""
# An editor may have wrapped the text, at any space or hyphen.
_OPENS, _CLOSES = (
    r"\s*".join(map(re.escape, re.findall(r"[^ -]+-?", mark))) for mark in (HANDOFF_OPENS, HANDOFF_CLOSES)
)
_HANDOFF = re.compile(
    rf"""(?P<heading>{_OPENS}
        \s+from\s[^,]{{1,100}},\s+which\s+ended\s+on\s+\d{{4}}-\s*\d\d-\s*\d\d)
    (?: (?P<whole> (?s:.{{0,8000}}?) ) {_CLOSES}
      # With its end cut off, it goes as far as the lines look like ours.
      | (?: \s*\n (?=[^\n]) {_OUR_LINE} [^\n]* )*
    )""",
    re.VERBOSE,
)
_IS_OURS = re.compile(_OUR_LINE, re.VERBOSE)
_UNWRAPPED = re.compile(r"These are quotes .* you change anything")
# A part of a hand-off has no heading, as in the diff of a file that holds one.
_STRAY_QUOTE = re.compile(r"(- (?:Earlier, )?#\d+ (?:User|Agent|Approved plan):) “.*")
_QUOTE_OPENS = ": “"


def drop_handoffs(message: Message) -> None:
    """Cut each hand-off in a message down to its heading. A prompt that was only that becomes a notice."""
    if message.role == "user" and _is_only_a_handoff(message.text.strip()):
        message.role = "notice"
    message.text = _without_quotes(message.text)
    message.arguments = _without_quotes(message.arguments)
    message.output = _without_quotes(message.output)
    if message.edits:
        message.edits = list(map(_edit_without_quotes, message.edits))
    if message.attempted_edits:
        message.attempted_edits = list(map(_edit_without_quotes, message.attempted_edits))


def _is_only_a_handoff(text: str) -> bool:
    handoff = _HANDOFF.fullmatch(text)
    return handoff is not None and not _words_put_in(handoff)


def _words_put_in(handoff: re.Match[str]) -> list[str]:
    """Pick what somebody wrote between a hand-off's lines or, if it was wrapped, between its paragraphs."""
    body = handoff["whole"] or ""
    parts = re.split(r"\n" if _UNWRAPPED.search(body) else r"\n[ >]*\n", body.replace("\r", ""))
    return [part.strip() for part in parts[1:] if not _IS_OURS.match(part.strip())]


def _without_quotes(text: str) -> str:
    if HANDOFF_OPENS.partition("-")[0] in text:
        text = _HANDOFF.sub(lambda handoff: "\n".join([handoff["heading"], *_words_put_in(handoff)]), text)
    return _STRAY_QUOTE.sub(r"\1 [a hand-off's quote]", text) if _QUOTE_OPENS in text else text


def _edit_without_quotes(edit: Edit) -> Edit:
    def kept(lines: Sequence[str]) -> list[str]:
        return _without_quotes("\n".join(lines)).split("\n") if lines else []

    texts = map("\n".join, (edit.added, edit.removed, *edit.hunks))
    if all(_without_quotes(text) == text for text in texts):
        return edit
    return replace(edit, added=kept(edit.added), removed=kept(edit.removed), hunks=())
