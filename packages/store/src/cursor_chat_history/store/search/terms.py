"""What someone typed, as terms that the index can be asked for. No character of it is ever syntax."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.text.words import STOP_WORDS, split_names, storable

MAX_QUERY_CHARACTERS = 1000
MAX_TERMS = 50
_QUESTION_TERMS = 3

_PIECE = re.compile(r'"([^"]+)"|“([^”]+)”|(\S+)')
_WORD = re.compile(r"[^\W_]+")
_PUNCTUATION = re.compile(r"[^\w\s'’\u0300-\u036f\u0900-\u0e7f]|_")
_ASKING = re.compile(
    r"^(?:(?:why|when|where|how|what|which) (?:did|was|were|do|does)|the time) (?:we|i) ", re.I
)
_OPENS = "\"'`“‘(¿"
_CLOSES = "\"'`”’()?!,.;:。？"


@dataclass(frozen=True)
class Term:
    text: str
    is_prefix: bool = False
    other_forms: tuple[str, ...] = ()
    """Words of the index that differ from it only by an ending that the index does not know."""

    @property
    def match(self) -> str | None:
        """For FTS5. None if the term is all punctuation, which is not indexed."""
        if not _WORD.search(self.text):
            return None
        phrase = _phrase(self.text)
        whole = f"{phrase}*" if self.is_prefix else phrase
        parts = _phrase(split_names(self.text))
        ways = [whole, *map(_phrase, self.other_forms)]
        if parts != phrase:
            ways.append(f"extra_terms: {parts}")
        return f"({' OR '.join(ways)})"

    @property
    def is_literal(self) -> bool:
        """The index drops punctuation, so a hit for `c++` or `max_size` is checked against the text."""
        return bool(_PUNCTUATION.search(self.text))

    @property
    def is_plain(self) -> bool:
        """It is a word of some language, and not a name from code."""
        return self.text.replace("-", "").isalpha() and (
            self.text[1:].islower() or not self.text.isascii() or self.text.isupper()
        )


def check_size(texts: Sequence[str]) -> None:
    if len(texts) > MAX_TERMS:
        raise InvalidInputError(f"Give at most {MAX_TERMS} keywords or files, not {len(texts)}.")
    if any(len(text) > MAX_QUERY_CHARACTERS for text in texts):
        raise InvalidInputError(
            f"A query, keyword or path can have at most {MAX_QUERY_CHARACTERS} characters."
        )


def query_terms(query: str) -> list[Term]:
    """Split a query into words and quoted phrases. Small words are dropped unless there are no others."""
    check_size([query])
    terms = []
    small = []
    for in_straight_quotes, in_curly_quotes, word in _PIECE.findall(storable(query)):
        phrase = (in_straight_quotes or in_curly_quotes).strip()
        bare = word.lstrip(_OPENS).rstrip(_CLOSES)
        if not word:
            if phrase:
                terms.append(Term(phrase))
        elif not _WORD.search(bare):
            terms.append(Term(word))
        elif re.split("['’]", bare.lower())[0] in STOP_WORDS:
            small.append(Term(bare))
        else:
            terms.append(Term(bare))
    return list(dict.fromkeys(terms or small))[:MAX_TERMS]


def is_question(query: str) -> bool:
    """Plain words, as opposed to a list of terms: several that matter, and small ones between them."""
    return _QUESTION_TERMS <= len(query_terms(query)) < len({*_PIECE.findall(query)})


def subject_of(query: str) -> str:
    """Leave out the opening that only makes it a question, which is like every other question."""
    return _ASKING.sub("", query.strip()).rstrip("?")


def keyword_terms(keywords: Sequence[str]) -> list[Term]:
    check_size(keywords)
    texts = (storable(keyword).strip() for keyword in keywords)
    return list(dict.fromkeys(Term(text) for text in texts if text))


def _phrase(text: str) -> str:
    return '"' + text.replace('"', " ") + '"'
