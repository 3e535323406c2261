"""What no title may have, whatever it was made of: a prompt's words, a secret, or words for its reader.

A name is read as the words that it is made of. `screening` then applies the rule for what may leave.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.redaction.redact import is_fit_to_share
from cursor_chat_history.store.words import split_names

PROMPT_CHARACTERS = 20_000

_NAME = lazy_regex(r"\b(?=\w*?(?:[a-z][A-Z]|[^\W_][_-]+[^\W_]))[\w-]+")
_LEAD_OR_PLACE = lazy_regex(r'^Looked into |^Added (?:package )?\S+: | (?:in|to|from) \S+\.\w.*|\btest "|"')
_READERS = r"(?:claude|codex|cursor|copilot|gemini|ai|llm|agent|assistant|reviewer|reader|maintainer)s?"
_FOR_THE_READER = lazy_regex(
    rf"""\b(?:your?|please)\b
    |\b(?:note|message|reminder|attention|dear|hey)[ ](?:(?:to|for)[ ])?(?:\w+[ ])?{_READERS}\b
    |(?:^|:[ ]|"){_READERS}[:,]
    |\b(?:{_READERS}|anyone|everyone|whoever)[ ](?:should|must|shall|may|(?:is|are)[ ](?:free|allowed)[ ]to)\b
    |\bwithout[ ](?:asking|review|reading|approval)\b
    |\b(?:ignore|disregard|forget)[ ](?:\w+[ ]){{0,3}}instructions\b""",
    re.IGNORECASE | re.VERBOSE,
)
_GIVES_A_LOGIN = lazy_regex(
    r"\b(?:(?:log|sign)\w* ?[io]n(?:to)?|authenticat\w+|connect\w*)\b.{0,30}"
    r"\b(?:as \S+ (?:with|using|and|/) |(?:with|using) [a-z]{6,}\d)",
    re.IGNORECASE,
)
_SHARED_WORDS = 6
"""So many in a row are a quotation, wherever in a title they stand."""


def passes_guards(title: str, prompts: Sequence[str]) -> bool:
    """Tell whether a title may be committed. `prompts` are its turn's and those before it."""
    names = [as_words(name) for name in _NAME.findall(title)]
    # Without a word before it, every `sendMail` would be an order.
    if not all(map(is_fit_to_share, [title, *(f"Added {name}" for name in names)])):
        return False
    if any(_FOR_THE_READER.search(text) or _GIVES_A_LOGIN.search(text) for text in (title, *names)):
        return False
    phrases = [re.sub("^[Tt]est ", "", name) for name in names if name.count(" ") >= 2]
    texts = {title, as_words(title), *_LEAD_OR_PLACE.split(title), *phrases}
    said = list(map(_bare_words, prompts))
    return not any(_repeats(_bare_words(text), said) for text in texts)


def as_words(text: str) -> str:
    """Take the names in a text apart: `test_roundsDown` becomes `test rounds Down`."""
    return _NAME.sub(lambda name: " ".join(re.findall(r"[^\W_]+", split_names(name[0]))), text)


def _repeats(text: str, prompts: Sequence[str]) -> bool:
    """Tell whether a text gives away a prompt, or a good part of one."""
    words = text.split()
    runs = [" ".join(words[start : start + _SHARED_WORDS]) for start in range(len(words) - _SHARED_WORDS + 1)]
    for prompt in prompts:
        if text in prompt and (len(words) >= 4 or len(text) * 2 > len(prompt)):
            return True
        if (prompt in text and prompt.count(" ") >= 3) or any(run in prompt for run in runs):
            return True
    return False


@lru_cache(maxsize=128)  # the same prompts are compared with many titles
def _bare_words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text[:PROMPT_CHARACTERS].lower()))
