"""What the user has dropped from a push or retracted, and how a quote is recognised as that.

A quote is remembered by digests of its sentences, so it is known however it is cut and whoever repeats it.

The choices are in the store, and a copy is kept in a file beside it. The copy outlives a store that is
damaged, deleted or replaced by an older one, so none of those publishes anything again.
"""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from cursor_chat_history.linker.reasons.quotes import sentences_of
from cursor_chat_history.store.paths import OWNER_ONLY, replace_file
from cursor_chat_history.store.sqlite import Database, ReadTransaction, columns_of, read
from cursor_chat_history.store.words import STOP_WORDS

# Scripts that are written without spaces have a word to each character here.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|(?:(?![\u3040-\u30ff\u3400-\u9fff])[^\W_])+")
_MOST_WORDS = 30
"""A long sentence is known by its beginning, since a quote may cut it short."""
_LEAST_DRAWN = 0.5
_OPENING_WORDS = 2
_OPENING_DIGITS = 5
# Dropping one quote that begins so must not drop every other.
_SAYS_NOTHING = re.compile(
    r"(?:good|great|nice) (?:catch|point|question|call|idea)|you(?: a)?(?: re|re)? (?:absolutely )?right"
    r"|found (?:it|the (?:bug|issue|problem))|all (?:done|tests pass)|thank you|got it|go (?:on|ahead)"
)


class SharingChoice(NamedTuple):
    """The user's choice to withhold a name, or to publish it after all. A row of the table `withheld`."""

    name: str
    conversation_id: str | None
    is_withheld: bool
    chosen_at: int


class WithheldNames:
    """A set of withheld names, which can be looked for in a text.

    A name is a conversation's id, a commit's hash, a quote's label or a sentence's digest.
    """

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = frozenset(names)
        self._openings = {name[:_OPENING_DIGITS] for name in self.names}
        self._covered: dict[str, tuple[list[str], set[int]]] = {}

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __bool__(self) -> bool:
        return bool(self.names)

    def __or__(self, names: Iterable[str]) -> "WithheldNames":
        return WithheldNames(self.names.union(names))

    def has_quote(self, conversation_id: str, text: str) -> bool:
        """Tell whether a text is a withheld quote, or has a withheld sentence."""
        return any(self.names_in(conversation_id, text))

    def names_in(self, conversation_id: str, text: str) -> Iterator[str]:
        """Give the withheld names that a text has: its own label, and the sentences anywhere in it."""
        if not self.names:
            return
        if label_of(conversation_id, text) in self.names:
            yield label_of(conversation_id, text)
        yield from (name for name, _ in self._sentences_in(_words(text)))

    def has_part_of(self, quote: str, message: str) -> bool:
        """Tell whether a quote has a part of a withheld sentence. A line's end in its message may cut one."""
        words, covered = self._covered_in(message)
        if not covered:
            return False
        quoted = _words(quote)
        for start in range(len(words)):
            end = start + len(quoted)
            if words[start:end] == quoted and not covered.isdisjoint(range(start, end)):
                return True
        return False

    def passages_in(self, message: str) -> Iterator[str]:
        """Give the words of each withheld sentence in a message, and all that follow a long one."""
        words = _words(message)
        for _, indexes in self._sentences_in(words):
            end = indexes.stop if len(indexes) < _MOST_WORDS else None
            yield " ".join(words[indexes.start : end])

    def _covered_in(self, message: str) -> tuple[list[str], set[int]]:
        """Give a message's words, and the indexes of those that are in a withheld sentence."""
        if message not in self._covered:
            words = _words(message)
            self._covered[message] = (
                words,
                {index for _, indexes in self._sentences_in(words) for index in indexes},
            )
        return self._covered[message]

    def _sentences_in(self, words: list[str]) -> Iterator[tuple[str, range]]:
        """Give each withheld sentence's name, with the indexes of its words."""
        for start in range(len(words)):
            if _opening_digest(words[start : start + _OPENING_WORDS]) not in self._openings:
                continue
            for end in range(start + _OPENING_WORDS, min(len(words), start + _MOST_WORDS) + 1):
                name = _sentence_digest(words[start:end])
                if name in self.names:
                    yield name, range(start, end)


def label_of(conversation_id: str, text: str) -> str:
    """Name a quote, for the user to drop it by. It has the same name in every preview."""
    return "q" + sha256(f"{conversation_id} {text}".encode()).hexdigest()[:7]


def names_of_quote(conversation_id: str, text: str) -> set[str]:
    """Give the names by which a quote is remembered: its label, and a digest of each of its sentences."""
    sentences = [_words(sentence) for sentence in sentences_of(text)]
    distinctive = [
        words
        for words in sentences
        if len(words) >= _OPENING_WORDS and not _SAYS_NOTHING.fullmatch(" ".join(words))
    ]
    return {
        label_of(conversation_id, text),
        *(_sentence_digest(words[:_MOST_WORDS]) for words in distinctive),
    }


def is_drawn_from(title: str, text: str) -> bool:
    """Tell whether a title may have been made of a text, by changing its verb and cutting it short."""
    own = set(_words(title)[1:]) - STOP_WORDS
    return len(own.intersection(_words(text))) > _LEAST_DRAWN * len(own)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _sentence_digest(words: list[str]) -> str:
    """Name a sentence. Its opening's digest comes first, so a text is searched only where that occurs."""
    return _opening_digest(words[:_OPENING_WORDS]) + sha256(" ".join(words).encode()).hexdigest()[:12]


def _opening_digest(words: list[str]) -> str:
    return f"s{sha256(' '.join(words).encode()).hexdigest()}"[:_OPENING_DIGITS]


def withheld_names(store: Database) -> set[str]:
    """Give every name that is withheld now."""
    return {choice.name for choice in sharing_choices(store) if choice.is_withheld}


def sharing_choices(store: Database) -> list[SharingChoice]:
    """Give the latest choice for each name."""
    with read(store) as transaction:
        return list(current_choices(transaction, store.path).values())


def current_choices(transaction: ReadTransaction, store: Path) -> dict[str, SharingChoice]:
    """Give the latest choice for each name, from the table or from the copy."""
    choices = [*_read_choices_copy(store), *choices_in_table(transaction)]
    choices.sort(key=lambda choice: choice.chosen_at)
    return {choice.name: choice for choice in choices}


def choices_in_table(transaction: ReadTransaction) -> list[SharingChoice]:
    """Read the table alone. It lacks some choices if the store was replaced by an older one."""
    return transaction.rows(SharingChoice, f"SELECT {columns_of(SharingChoice, 'withheld')} FROM withheld")


def write_choices_copy(store: Path, choices: Iterable[SharingChoice]) -> None:
    """Replace the copy beside the store. The same choices always make the same file."""
    in_order = sorted(choices, key=lambda choice: (choice.chosen_at, choice.name))
    replace_file(_copy_path(store), TypeAdapter(list[SharingChoice]).dump_json(in_order), OWNER_ONLY)


def _read_choices_copy(store: Path) -> list[SharingChoice]:
    try:
        content = _copy_path(store).read_bytes()
        return TypeAdapter(list[SharingChoice]).validate_json(content)
    except (FileNotFoundError, ValidationError):
        return []


def _copy_path(store: Path) -> Path:
    return store.with_name(f"{store.name}.withheld.json")
