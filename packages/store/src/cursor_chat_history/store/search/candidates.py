"""From a search's terms to the conversations that have them, before any is ranked."""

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
from cursor_chat_history.store.query import Operator, Search
from cursor_chat_history.store.read.filters import opened_in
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
    """How many conversations and messages the whole store has."""

    conversations: int
    messages: int


@dataclass
class Hits:
    """The ids of the messages that have one term, ascending, and how many each conversation has."""

    ids: Sequence[int]

    def __post_init__(self) -> None:
        self.counts = Counter(map(rshift, self.ids, repeat(NUMBER_BITS)))

    def within(self, key: int) -> Sequence[int]:
        """Give the hits in one conversation."""
        start = bisect_left(self.ids, message_id(key, 0))
        return self.ids[start : start + self.counts.get(key, 0)]

    def rarity(self, totals: Totals) -> float:
        """Give the term's inverse document frequency among conversations."""
        conversations = len(self.counts)
        return math.log(1 + (totals.conversations - conversations + 0.5) / (conversations + 0.5)) + 0.05

    def rarity_in_messages(self, totals: Totals) -> float:
        """Give the same among messages. A word that every long conversation has may still single one out."""
        return math.log(2 + totals.messages / (len(self.ids) + 1))


class Candidate(NamedTuple):
    """What ranking needs to know of a conversation."""

    key: int
    message_count: int
    inherited_count: int
    updated_at: int
    is_near: int
    """1 if it is of the project that the search was made in."""


class Matches(NamedTuple):
    """The candidates of a search, with the hits that they were found by."""

    hits: list[Hits]
    """The hits of each term."""
    candidates: dict[int, Candidate]
    is_partial: bool
    """Whether none has everything that was asked; for a question, within one short message."""


class CandidateFinder:
    """Looks each term up once, and then finds the candidates under any condition."""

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
        self._word_hits = list(map(self._said_or_written, words))
        self._keyword_hits = list(map(self._said_or_written, keywords))
        self._pattern_hits: list[Hits] = []
        if search.like_pattern:
            self._pattern_hits = [Hits(messages_like(transaction, search.like_pattern, self._part))]

    def find(self, condition: Sql) -> Matches:
        """Find the conversations that meet every kind of term; if there are none, those that meet some."""
        kinds: list[tuple[list[Hits], Operator]] = [
            (self._word_hits, "AND"),
            (self._keyword_hits, self._search.operator),
            (self._pattern_hits, "AND"),
        ]
        meeting = [_keys_meeting(hits, operator) for hits, operator in kinds if hits]
        if not meeting:
            return Matches([], self._read_candidates(condition, self._has_the_part(), []), is_partial=False)
        others = self._keyword_hits + self._pattern_hits
        hits = self._word_hits + others
        exact = self.among(condition, set.intersection(*meeting), hits)
        # Any long conversation has all the words of a question somewhere, and the right one may lack one.
        is_only_question = not others and self._is_question
        if exact and (not is_only_question or self._are_together(exact)):
            return Matches(hits, exact, is_partial=False)
        word_hits = list(map(self._or_as_prefix, self._words, self._word_hits))
        some = set[int]().union(*(found.counts for found in word_hits), *meeting)
        hits = word_hits + others
        return Matches(hits, self.among(condition, some, hits), is_partial=True)

    def among(self, condition: Sql, keys: Collection[int], hits: list[Hits]) -> dict[int, Candidate]:
        """Read those of these conversations that meet the condition."""
        return self._read_candidates(condition, Sql("key IN :keys", keys=list(keys)), hits)

    def phrase(self) -> Hits:
        """Find the messages that hold the query's words just as they were typed."""
        whole = keyword_terms([re.sub(r"\W+", " ", self._search.query)])
        if len(self._words) > 1 and whole and self._part == "all":
            return self._said(whole[0])
        return Hits([])

    def _said(self, term: Term) -> Hits:
        return Hits(messages_with(self._transaction, term, self._part))

    def _said_or_written(self, term: Term) -> Hits:
        """Look for a term in messages, or else in edits: a name that nobody said may still be in one."""
        hits = self._said(term)
        is_word_of_question = term.text.isalpha() and term.text.islower() and self._is_question
        if hits.ids or self._part != "all" or is_word_of_question:
            return hits  # reading every edit is slow, and a plain word of a question is no name
        return Hits(edits_with(self._transaction, term))

    def _or_as_prefix(self, word: Term, hits: Hits) -> Hits:
        if hits.ids or not word.text.isalpha() or len(word.text) < _SHORTEST_PREFIX:
            return hits
        return self._said(replace(word, is_prefix=True))

    def _are_together(self, keys: Container[int]) -> bool:
        """Tell whether a message of these conversations that is no longer than a page holds every word."""
        shared = set.intersection(*(set(hits.ids) for hits in self._word_hits))
        ids = [id_ for id_ in shared if conversation_of(id_) in keys][:_MESSAGES_TRIED]
        return any(length <= _PAGE_CHARACTERS for length in message_lengths(self._transaction, ids).values())

    def _has_the_part(self) -> Sql:
        return Sql({"code": "code_block_count + edit_count", "files": "file_count"}.get(self._part, "1"))

    def _read_candidates(self, condition: Sql, is_chosen: Sql, hits: list[Hits]) -> dict[int, Candidate]:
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
        return {row.key: row for row in rows if not _is_only_inherited(row, hits)}


def _keys_meeting(terms: list[Hits], operator: Operator) -> set[int]:
    keys = [set(hits.counts) for hits in terms]
    return set.intersection(*keys) if operator == "AND" else set.union(*keys)


def _is_only_inherited(candidate: Candidate, terms: Sequence[Hits]) -> bool:
    """Tell whether a fork merely inherited the words that were found in it."""
    if not candidate.inherited_count:
        return False
    numbers = [number_of(id_) for hits in terms for id_ in hits.within(candidate.key)]
    return 0 < max(numbers, default=0) <= candidate.inherited_count
