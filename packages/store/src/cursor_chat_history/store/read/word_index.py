"""The full-text index: what someone typed as terms, and the messages that have a term.

No character that was typed is ever syntax. Message number 0 stands for a conversation's heading: its title,
summary and files.
"""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.message_ids import NUMBER_BITS, conversation_of, number_of
from cursor_chat_history.store.sqlite import LAST_CHARACTER, ReadTransaction, Sql, all_of, contains
from cursor_chat_history.store.words import STOP_WORDS, folded, split_names, storable

TextPart: TypeAlias = Literal["all", "prose", "code", "files"]

_MAX_QUERY_CHARACTERS = 1000
_MAX_PATTERN_CHARACTERS = 200
_MAX_TERMS = 50
_QUESTION_TERMS = 3

_PHRASE_OR_WORD = re.compile(r'"([^"]+)"|“([^”]+)”|(\S+)')
_WORD = re.compile(r"[^\W_]+")
_PUNCTUATION = re.compile(r"[^\w\s'’\u0300-\u036f\u0900-\u0e7f]|_")
_QUESTION_OPENING = re.compile(
    r"^(?:(?:why|when|where|how|what|which) (?:did|was|were|do|does)|the time) (?:we|i) ", re.I
)
_OPENING_MARKS = "\"'`“‘(¿"
_CLOSING_MARKS = "\"'`”’()?!,.;:。？"

# A word does not say which language it is in, so each that uses its script has a say.
_LANGUAGES = {
    "CYRILLIC": ("russian",),
    "GREEK": ("greek",),
    "ARABIC": ("arabic",),
    "ARMENIAN": ("armenian",),
    "LATIN": (
        "german",
        "spanish",
        "french",
        "portuguese",
        "italian",
        "dutch",
        "swedish",
        "polish",
        "turkish",
    ),
}
_SHORTEST_STEM = 3
_SHORTEST_LATIN_STEM = 5
_LONGEST_ENDING = 6
_MOST_WORDS_TRIED = 200

_TEXT_OF_PART = {
    "all": "messages.text",
    "prose": "iif(role = 'tool', '', prose_of(messages.text))",
    "code": "iif(tool_kind = 'shell', messages.text, code_of(messages.text))",
}
_EDITED_LINES = "added || char(10) || removed"
_HEADING = "coalesce(searchable_text, '') || coalesce(ai_summary, '')"
_HEADING_ID = f"key << {NUMBER_BITS}"
_FILE_NAME = "coalesce(path, location)"


@dataclass(frozen=True)
class Term:
    """A word or a phrase to look for."""

    text: str
    is_prefix: bool = False
    other_forms: tuple[str, ...] = ()
    """Words of the index that differ from it only by an ending that the index does not know."""

    @cached_property
    def match(self) -> str | None:
        """The term as an FTS5 expression. None if it is all punctuation, which is not indexed."""
        if not _WORD.search(self.text):
            return None
        phrase = _quoted(self.text)
        whole = f"{phrase}*" if self.is_prefix else phrase
        parts = _quoted(split_names(self.text))
        alternatives = [whole, *map(_quoted, self.other_forms)]
        if parts != phrase:
            alternatives.append(f"extra_terms: {parts}")
        return f"({' OR '.join(alternatives)})"

    @property
    def is_literal(self) -> bool:
        """Whether a hit must be checked against the text, as for `c++`: the index drops punctuation."""
        return bool(_PUNCTUATION.search(self.text))

    @property
    def is_plain(self) -> bool:
        """Whether it is a word of some language, and not a name from code."""
        return self.text.replace("-", "").isalpha() and (
            self.text[1:].islower() or not self.text.isascii() or self.text.isupper()
        )


def check_size(texts: Sequence[str]) -> None:
    """Raise if there are too many texts, or one is too long."""
    if len(texts) > _MAX_TERMS:
        raise InvalidInputError(f"Give at most {_MAX_TERMS} keywords or files, not {len(texts)}.")
    if any(len(text) > _MAX_QUERY_CHARACTERS for text in texts):
        raise InvalidInputError(
            f"A query, keyword or path can have at most {_MAX_QUERY_CHARACTERS} characters."
        )


def query_terms(query: str) -> list[Term]:
    """Split a query into words and quoted phrases. Stop words are dropped unless there are no others."""
    check_size([query])
    terms = []
    stop_words = []
    for in_straight_quotes, in_curly_quotes, word in _PHRASE_OR_WORD.findall(storable(query)):
        phrase = (in_straight_quotes or in_curly_quotes).strip()
        bare = word.lstrip(_OPENING_MARKS).rstrip(_CLOSING_MARKS)
        if not word:
            if phrase:
                terms.append(Term(phrase))
        elif not _WORD.search(bare):
            terms.append(Term(word))
        elif re.split("['’]", bare.lower())[0] in STOP_WORDS:
            stop_words.append(Term(bare))
        else:
            terms.append(Term(bare))
    return list(dict.fromkeys(terms or stop_words))[:_MAX_TERMS]


def keyword_terms(keywords: Sequence[str]) -> list[Term]:
    """Make one term of each keyword, however many words it has."""
    check_size(keywords)
    texts = (storable(keyword).strip() for keyword in keywords)
    return list(dict.fromkeys(Term(text) for text in texts if text))


def is_question(query: str) -> bool:
    """Tell a question from a list of terms: it has several words that matter, and stop words too."""
    return _QUESTION_TERMS <= len(query_terms(query)) < len({*_PHRASE_OR_WORD.findall(query)})


def subject_of(query: str) -> str:
    """Leave out the opening that only makes it a question, which is like every other question."""
    return _QUESTION_OPENING.sub("", query.strip()).rstrip("?")


def with_other_forms(transaction: ReadTransaction, term: Term) -> Term:
    """Add to a term the words of the index that differ from it only by their ending.

    The index knows the endings of English, and Snowball's stemmers know the rest. A word in plain ASCII is
    taken to be English, unless the index does not have it.
    """
    word = term.text.lower()
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if not word.isalpha() or script not in _LANGUAGES:
        return term
    query = "SELECT 1 FROM message_search WHERE message_search MATCH :match"
    if word.isascii() and (len(word) <= _SHORTEST_LATIN_STEM or transaction.exists(query, match=term.match)):
        return term
    import snowballstemmer  # slow, and most searches do without

    forms: set[str] = set()
    for language in _LANGUAGES[script]:
        stem_of = snowballstemmer.stemmer(language).stemWord
        stem = folded(stem_of(word))
        if len(stem) >= (_SHORTEST_LATIN_STEM if script == "LATIN" else _SHORTEST_STEM):
            # The index keeps the accents of scripts other than Latin.
            beginnings = {stem, stem_of(word), word[: len(stem)]}
            alike = (other for start in beginnings for other in _words_beginning(transaction, start))
            forms.update(other for other in alike if stem in (folded(other), folded(stem_of(other))))
    return replace(term, other_forms=tuple(sorted(forms)))


def messages_with(transaction: ReadTransaction, term: Term, part: TextPart = "all") -> list[int]:
    """List the ids of the messages that hold the term in that part of their text, in ascending order."""
    if part == "files":
        return sorted(_naming_files(transaction, term))
    found = _in_messages(transaction, term, part)
    if part == "code":
        return sorted({*found, *edits_with(transaction, term)})
    found += _in_headings(transaction, term)
    if part == "all" and ("." in term.text or "/" in term.text):  # an attached file is in no message's text
        found += _naming_files(transaction, term)
    return sorted(set(found) if term.is_literal else found)


def messages_like(transaction: ReadTransaction, pattern: str, part: TextPart) -> list[int]:
    """List the messages that fit a LIKE pattern. It takes linear time: SQLite never backtracks over `%`."""
    if len(pattern) > _MAX_PATTERN_CHARACTERS:
        raise InvalidInputError(f"A pattern can have at most {_MAX_PATTERN_CHARACTERS} characters.")

    def like(text: str) -> Sql:
        return Sql(f"{text} LIKE :pattern", pattern=f"%{pattern}%")

    if part == "files":
        return sorted(_with_files(transaction, like(_FILE_NAME)))
    found = _select_ids(transaction, "id", "messages", like(_TEXT_OF_PART[part]))
    if part == "code":
        return sorted({*found, *_in_edits(transaction, like(_EDITED_LINES))})
    return sorted(found + _select_ids(transaction, _HEADING_ID, "conversations", like(_HEADING)))


def edits_with(transaction: ReadTransaction, term: Term) -> list[int]:
    """List the messages whose edits hold the term. Those lines are not indexed, so this reads them all."""
    return sorted(set(_in_edits(transaction, _has_term(_EDITED_LINES, term))))


def message_lengths(transaction: ReadTransaction, ids: list[int]) -> dict[int, int]:
    return transaction.mapping(
        int,
        int,
        f"""SELECT id, length(text) FROM messages WHERE id IN :ids
        UNION ALL
        SELECT {_HEADING_ID}, length({_HEADING}) FROM conversations WHERE key IN :headings""",
        ids=ids,
        headings=[conversation_of(id_) for id_ in ids if not number_of(id_)],
    )


def _quoted(text: str) -> str:
    return '"' + text.replace('"', " ") + '"'


def _words_beginning(transaction: ReadTransaction, start: str) -> list[str]:
    return transaction.column(
        str,
        """SELECT term FROM message_words
        WHERE term >= :start AND term < :end AND length(term) <= :longest
        LIMIT :most""",
        start=start,
        end=start + LAST_CHARACTER,
        longest=len(start) + _LONGEST_ENDING,
        most=_MOST_WORDS_TRIED,
    )


def _select_ids(transaction: ReadTransaction, column: str, tables: str, condition: Sql) -> list[int]:
    """Read ids as one value: a common word has tens of thousands of rows, and fetching each is slow."""
    joined = transaction.value(
        str, f"SELECT group_concat({column}) FROM {tables} WHERE :condition", condition=condition
    )
    ids: list[int] = json.loads(f"[{joined or ''}]")
    return ids


def _has_term(text: str, term: Term) -> Sql:
    if term.text.isascii():
        return contains(text, term.text)
    return Sql(f"instr(folded({text}), :term)", term=folded(term.text))


def _in_messages(transaction: ReadTransaction, term: Term, part: TextPart) -> list[int]:
    has_term = _has_term(_TEXT_OF_PART[part], term)
    if not term.match:
        return _select_ids(transaction, "id", "messages", has_term)
    matches = Sql("message_search MATCH :match", match=term.match)
    if term.is_literal or part == "code":
        check = has_term
    elif part == "prose":  # other forms of the word count, where there is no code
        check = Sql(
            "role != 'tool' AND (NOT EXISTS (SELECT 1 FROM code_blocks WHERE message_id = id) OR :has_term)",
            has_term=has_term,
        )
    else:
        return _select_ids(transaction, "rowid", "message_search", matches)
    tables = "message_search CROSS JOIN messages ON id = message_search.rowid"
    return _select_ids(transaction, "id", tables, all_of([check, matches]))


def _in_headings(transaction: ReadTransaction, term: Term) -> list[int]:
    conditions = []
    if term.is_literal or not term.match:
        conditions.append(_has_term(_HEADING, term))
    if term.match:
        indexed = "key IN (SELECT rowid FROM conversation_search WHERE conversation_search MATCH :match)"
        conditions.append(Sql(indexed, match=term.match))
    return _select_ids(transaction, _HEADING_ID, "conversations", all_of(conditions))


def _in_edits(transaction: ReadTransaction, condition: Sql) -> list[int]:
    return _select_ids(
        transaction, f"coalesce(message_id, conversation_key << {NUMBER_BITS})", "edits", condition
    )


def _naming_files(transaction: ReadTransaction, term: Term) -> list[int]:
    if "*" not in term.text:
        return _with_files(transaction, _has_term(_FILE_NAME, term))
    return _with_files(transaction, Sql("location GLOB '*/' || :glob", glob=term.text.replace("**/", "*")))


def _with_files(transaction: ReadTransaction, is_the_file: Sql) -> list[int]:
    """List the conversations with such a file, each by its first edit of it, or else by its heading."""
    first_edit = """SELECT min(message_id) FROM edits
        WHERE conversation_key = conversation_files.conversation_key AND file_key = files.key"""
    return _select_ids(
        transaction,
        f"DISTINCT coalesce(({first_edit}), conversation_key << {NUMBER_BITS})",
        "files CROSS JOIN conversation_files ON file_key = files.key",
        Sql(":is_the_file AND kind != 'workspace'", is_the_file=is_the_file),
    )
