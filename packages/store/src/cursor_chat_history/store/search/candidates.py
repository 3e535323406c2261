"""What to search for, and among which conversations."""

# MERGED store.search.candidates: What to search for, and among which conversations.
# MERGED store.search.ranking (part): From a search's terms to its conversations in order, within a project if there is one.

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from operator import rshift
from typing import NamedTuple

from cursor_chat_history.store.message_ids import NUMBER_BITS, conversation_of, message_id, number_of
from cursor_chat_history.store.paths import as_folder
from cursor_chat_history.store.read.filters import Operator, Search, opened_in
from cursor_chat_history.store.read.word_index import (
    Term,
    TextPart,
    edits_with,
    is_question,
    keyword_terms,
    message_lengths,
    messages_like,
    messages_with,
)
from cursor_chat_history.store.sqlite import ReadTransaction, Sql

_SHORTEST_PREFIX = 4
_PAGE_CHARACTERS = 2000
_MESSAGES_TRIED = 200


class Totals(NamedTuple):
    """Of the whole store."""

    conversations: int
    messages: int


@dataclass
class Hits:
    """The messages that hold one term."""

    ids: Sequence[int]

    def __post_init__(self) -> None:
        self.counts = Counter(map(rshift, self.ids, repeat(NUMBER_BITS)))

    def within(self, key: int) -> Sequence[int]:
        start = bisect_left(self.ids, message_id(key, 0))
        return self.ids[start : start + self.counts.get(key, 0)]

    def rarity(self, totals: Totals) -> float:
        """Among conversations."""
        holders = len(self.counts)
        return math.log(1 + (totals.conversations - holders + 0.5) / (holders + 0.5)) + 0.05

    def rarity_in_messages(self, totals: Totals) -> float:
        """A word that every long conversation has somewhere may still single out a message."""
        return math.log(2 + totals.messages / (len(self.ids) + 1))


class Candidate(NamedTuple):
    key: int
    message_count: int
    inherited_count: int
    updated_at: int
    is_near: int
    """1 if it is of the project that the search was made in."""


class Qualified(NamedTuple):
    hits: list[Hits]
    """One for each term."""
    candidates: dict[int, Candidate]
    is_partial: bool
    """None has everything that was asked, in one place if it is a question."""


class CandidateFinder:
    def __init__(
        self, transaction: ReadTransaction, search: Search, words: list[Term], keywords: list[Term]
    ) -> None:
        self._transaction = transaction
        self._search = search
        self._words = words
        self._is_question = is_question(search.query)
        self._part: TextPart = "all" if search.include_code else "prose"
        if search.type == "code" or search.type == "files":
            self._part = search.type
        self._by_word = list(map(self._said_or_written, words))
        self._by_keyword = list(map(self._said_or_written, keywords))
        self._by_pattern: list[Hits] = []
        if search.like_pattern:
            self._by_pattern = [Hits(messages_like(transaction, search.like_pattern, self._part))]

    def find(self, condition: Sql) -> Qualified:
        """Find the conversations that meet every kind of term; if there are none, those that meet some."""
        kinds: list[tuple[list[Hits], Operator]] = [
            (self._by_word, "AND"),
            (self._by_keyword, self._search.operator),
            (self._by_pattern, "AND"),
        ]
        meeting = [_keys_meeting(hits, operator) for hits, operator in kinds if hits]
        if not meeting:
            return Qualified([], self._candidates(condition, self._has_the_part(), []), is_partial=False)
        others = self._by_keyword + self._by_pattern
        hits = self._by_word + others
        exact = self.among(condition, set.intersection(*meeting), hits)
        # Any long conversation has all the words of a question somewhere, and the right one may lack one.
        only_asks = not others and self._is_question
        if exact and (not only_asks or self._are_together(exact)):
            return Qualified(hits, exact, is_partial=False)
        by_word = list(map(self._or_as_prefix, self._words, self._by_word))
        some = set[int]().union(*(found.counts for found in by_word), *meeting)
        hits = by_word + others
        return Qualified(hits, self.among(condition, some, hits), is_partial=True)

    def among(self, condition: Sql, keys: Collection[int], hits: list[Hits]) -> dict[int, Candidate]:
        return self._candidates(condition, Sql("key IN :keys", keys=list(keys)), hits)

    def phrase(self) -> Hits:
        """Find the messages that hold the query's words just as they were typed."""
        whole = keyword_terms([re.sub(r"\W+", " ", self._search.query)])
        if len(self._words) > 1 and whole and self._part == "all":
            return self._said(whole[0])
        return Hits([])

    def _said(self, term: Term) -> Hits:
        return Hits(messages_with(self._transaction, term, self._part))

    def _said_or_written(self, term: Term) -> Hits:
        """A name that nobody said may still be in an edit."""
        hits = self._said(term)
        if (
            hits.ids
            or self._part != "all"
            or (term.text.isalpha() and term.text.islower() and self._is_question)
        ):
            return hits  # reading every edit is slow, and a plain word of a question is no name
        return Hits(edits_with(self._transaction, term))

    def _or_as_prefix(self, word: Term, hits: Hits) -> Hits:
        if hits.ids or not word.text.isalpha() or len(word.text) < _SHORTEST_PREFIX:
            return hits
        return self._said(replace(word, is_prefix=True))

    def _are_together(self, keys: Container[int]) -> bool:
        """Tell whether a message of these conversations that is no longer than a page holds every word."""
        shared = set.intersection(*(set(hits.ids) for hits in self._by_word))
        ids = [id_ for id_ in shared if conversation_of(id_) in keys][:_MESSAGES_TRIED]
        return any(length <= _PAGE_CHARACTERS for length in message_lengths(self._transaction, ids).values())

    def _has_the_part(self) -> Sql:
        return Sql({"code": "code_block_count + edit_count", "files": "file_count"}.get(self._part, "1"))

    def _candidates(self, condition: Sql, is_chosen: Sql, hits: list[Hits]) -> dict[int, Candidate]:
        folder = as_folder(self._search.near or "")
        rows = self._transaction.each(
            Candidate,
            """SELECT key, message_count, inherited_count, updated_at, coalesce(:is_near, 0) AS is_near
            FROM conversations
            WHERE :condition AND :is_chosen""",
            is_near=opened_in(folder) if folder else Sql("0"),
            condition=condition,
            is_chosen=is_chosen,
        )
        return {row.key: row for row in rows if not is_only_copied(row, hits)}


def _keys_meeting(terms: list[Hits], operator: Operator) -> set[int]:
    keys = [set(hits.counts) for hits in terms]
    return set.intersection(*keys) if operator == "AND" else set.union(*keys)


def is_only_copied(candidate: Candidate, terms: Sequence[Hits]) -> bool:
    """Tell whether a fork merely inherited the words that were found in it."""
    if not candidate.inherited_count:
        return False
    numbers = [number_of(id_) for hits in terms for id_ in hits.within(candidate.key)]
    return 0 < max(numbers, default=0) <= candidate.inherited_count
