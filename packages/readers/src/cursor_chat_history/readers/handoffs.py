"""Our hand-offs, where they turn up in another conversation.

Their quotes are the first conversation's words, and would outlive a `forget` there. So only the line that
names it is kept. A copy may be wrapped or rendered, and may lack either end.

The patterns are left as text, since few readings need them compiled.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from cursor_chat_history.store import Edit, Message
from cursor_chat_history.store.marks import HANDOFF_CLOSES, HANDOFF_OPENS

# Between two words there may be a line break, and then the margin of a reply, a diff or a numbered listing.
_GAP = r"(?:[\s>+]|\d{1,6}[→\t]){0,300}"
# A copy of rendered Markdown has other bullets, or none, and no marks before its headings.
_MARK = rf"(?:(?:[-*•◦●▪‣·–]|\#\#){_GAP})?"
_BLANK_LINE = r"\n[\r >]*\n"
_IN_PARAGRAPH = rf"(?:(?!{_BLANK_LINE})[\s\S])"


def _wrapped(*phrases: str) -> str:
    """Make a pattern for any of some phrases, broken at any space or hyphen. `NUMBER` stands for one."""
    each = (_GAP.join(map(re.escape, re.findall(r"[^ -]+-?|-", phrase))) for phrase in phrases)
    return f"(?:{'|'.join(each)})".replace("NUMBER", r"\d[\d,]*")


_NEVER_WRAPPED = HANDOFF_OPENS.partition("-")[0]
_HEADING = rf"""{_wrapped(f"{HANDOFF_OPENS} from")} [^,]{{1,100}}
    {_wrapped(", which ended on NUMBER-NUMBER-")} {_GAP} \d\d"""
_SECTION = _wrapped(
    "Goal at the start",
    "Asked and decided along the way",
    "Refused or ruled out",
    "Work so far",
    "Where it stopped",
)
_BEFORE_A_QUOTE = _wrapped(
    "#NUMBER User:",
    "#NUMBER Agent:",
    "#NUMBER Approved plan:",
    "Earlier, #NUMBER Agent:",
    "#NUMBER The user refused",
    "It broke off at #NUMBER",
    "Still open on its to-do list:",
)
_BEFORE_OTHER_WORDS = _wrapped(
    "These are quotes from it",
    "#NUMBER It began with a hand-off",
    "NUMBER more of the user's messages",
    "NUMBER commits are linked to it",
    "Files:",
    "Commit, now",
    "Its work is",
    "Its work was",
    "That was never answered",
)
_OUR_LINE = rf"{_MARK}(?:{_SECTION}|{_BEFORE_A_QUOTE}|{_BEFORE_OTHER_WORDS})"
_CLOSED_QUOTE = rf"“ (?: (?![“”]){_IN_PARAGRAPH} | “[^“”]{{0,700}}” ){{0,1500}} ”"
_UNWRAPPED = r"These are quotes .{0,300} you change anything"
# That line is whole only at a width of over 200, and then only a line nearly as long can have been broken.
_IN_UNWRAPPED_LINE = rf"(?: [^\n] | (?!{_BLANK_LINE}) (?<=[^\n]{{180}}) \n )"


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
    handoff = _handoffs(text).match(text) if _may_have_heading(text) else None
    return handoff is not None and handoff.end() == len(text) and not _words_put_in(handoff)


def _may_have_heading(text: str) -> bool:
    return _NEVER_WRAPPED in text


def _handoffs(text: str) -> re.Pattern[str]:
    """Give the pattern of the hand-offs in a text. One whose end is cut off goes as far as our lines do."""
    in_line = _in_line(text)
    other_line = rf"{_OUR_LINE} (?: {in_line}{{0,1500}}? (?={_GAP}{_OUR_LINE}) | [^\n]* )"
    return re.compile(
        rf"""(?P<heading>{_HEADING})
        (?: (?P<whole> [\s\S]{{0,8000}}? ) {_wrapped(HANDOFF_CLOSES)}
          | (?: {_GAP} (?: {_MARK} {_quoting_line(in_line)} | {other_line} ) )*
        )""",
        re.VERBOSE,
    )


def _in_line(text: str) -> str:
    """Give the pattern of one character of a line of ours, which in a wrapped text may be a line break."""
    return _IN_UNWRAPPED_LINE if re.search(_UNWRAPPED, text) else _IN_PARAGRAPH


def _quoting_line(in_line: str) -> str:
    """Make the pattern of a line with a quote, and with those that follow it in brackets."""
    quote = rf"[^“”]{{0,60}} (?: {_CLOSED_QUOTE} | “{in_line}{{0,1500}} )"
    return rf"""(?P<label>{_BEFORE_A_QUOTE}) {quote}
        (?: {_GAP} \( (?:to|stopping|Agent:) \s {quote} \)? )*
        (?: (?!{_OUR_LINE}) [^\n] )*"""


def _words_put_in(handoff: re.Match[str]) -> list[str]:
    """Pick what somebody wrote between a hand-off's lines. Wrapped ones end with a quote or a paragraph."""
    body = (handoff["whole"] or "").replace("\r", "")
    between = r"\n" if re.search(_UNWRAPPED, body) else _BLANK_LINE
    body = re.sub(_MARK + _quoting_line(_in_line(body)), "\n\n", body, flags=re.VERBOSE)
    parts = re.split(between, body)[1:]
    return [part.strip() for part in parts if not re.match(rf"{_GAP}(?:{_OUR_LINE}|\Z)", part)]


def _without_quotes(text: str) -> str:
    if _may_have_heading(text):
        text = _handoffs(text).sub(lambda found: "\n".join([found["heading"], *_words_put_in(found)]), text)
    if "“" in text:  # a part of a hand-off has no heading, as in the diff of a file that holds one
        text = re.sub(
            _quoting_line(_in_line(text)), r"\g<label> [a hand-off's quote]", text, flags=re.VERBOSE
        )
    return text


def _edit_without_quotes(edit: Edit) -> Edit:
    def kept(lines: Sequence[str]) -> list[str]:
        return _without_quotes("\n".join(lines)).split("\n") if lines else []

    texts = map("\n".join, (edit.added, edit.removed, *edit.hunks))
    if all(_without_quotes(text) == text for text in texts):
        return edit
    return replace(edit, added=kept(edit.added), removed=kept(edit.removed), hunks=())
