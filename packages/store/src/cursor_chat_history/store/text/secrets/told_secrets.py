"""Secrets that are told in a sentence: a value of the right shape near a word that announces it."""

import re
from collections.abc import Iterator

from cursor_chat_history.store.text.marks import MARK
from cursor_chat_history.store.text.secrets import Span, cues, told_keys, told_passwords, values
from cursor_chat_history.store.text.secrets.public_tokens import is_public
from cursor_chat_history.store.text.secrets.screening import screen_by

CUE_SIGN = f"(?i:{cues.PASSWORD.pattern}|{cues.KEY.pattern}|{cues.LOGIN.pattern})|[a-z](?:Pass|Pw|Key)[^a-z]"
# Letters beside a digit or a symbol, capitals close together, or a number that is given as a value.
VALUE_SIGN = (
    "[A-Za-z]{3}[_.!@#$%^&*-]?[0-9]|[0-9][A-Za-z]+[0-9!]|[A-Za-z][0-9]+[A-Za-z]|[0-9][A-Za-z]{3}"
    "|[A-Za-z0-9][!@#$%^&*][A-Za-z0-9!]|[a-z][A-Z]+[a-z]?[A-Z][a-z]?[A-Z]|(?:^|: |is |=|：|是)[0-9]{4}"
)
_may_be_a_value = screen_by(VALUE_SIGN)

_WORD = re.compile(r"(?<![\w\\])[\w!#$%&*+?@^~.-]{4,}+", re.ASCII)
_GOES_ON_AS_CODE = re.compile(r"[/(\[\\]|://|=[^=\s]|:\d")
_PASSWORD_LABEL = re.compile(r"\b(?:[Pp]wd?|PW|[Pp]ass): \Z")  # `PASS` is a test's verdict
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LOOK_AROUND = 70


def told_spans(line: str) -> Iterator[Span]:
    for found in _WORD.finditer(line):
        if not _may_be_a_value(found[0]):
            continue
        word = found[0].lstrip("*.-").rstrip("*.?")
        start = found.start() + found[0].index(word)
        end = start + len(word)
        if _GOES_ON_AS_CODE.match(line, end):
            continue
        # A word that announced one secret does not announce the next, or each pass would find one more.
        lead = line[max(0, start - _LOOK_AROUND) : start].rpartition(MARK)[2]
        rest = line[end : end + _LOOK_AROUND].partition(MARK)[0]
        if _is_told(word, lead, rest):
            yield start, end


def _is_labelled_password(word: str, lead: str) -> bool:
    """Right after its label, a password may well read as a name from the code, as `Maple4Otter` does."""
    is_numbered = any(map(str.isdigit, word)) and word.isalnum()
    return is_numbered and values.is_strong_password(word) and bool(_PASSWORD_LABEL.search(lead))


def _is_told(word: str, lead: str, rest: str) -> bool:
    if word.isdigit():
        return told_passwords.is_told_as_pin(lead.lower(), rest)
    is_key_shaped = told_keys.is_key_shaped(word)
    is_password_shaped = values.is_password_shaped(word) or _is_labelled_password(word, lead)
    if not (is_key_shaped or is_password_shaped) or is_public(word, lead, ""):
        return False
    # So that `dbPass` has a cue in it.
    before = _HUMP.sub(" ", lead).lower()
    after = _HUMP.sub(" ", rest).lower()
    if is_key_shaped and told_keys.is_told_as_key(word, before, after):
        return True
    return is_password_shaped and (
        told_passwords.is_told_as_password(word, before, after)
        or told_passwords.is_told_as_login(word, lead.lower(), after)
        or told_keys.is_chosen_key(word, before)
    )
