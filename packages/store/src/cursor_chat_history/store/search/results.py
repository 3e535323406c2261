"""A search from request to results."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace

from cursor_chat_history.store.answers.conversations import Found, SearchResults
from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.queries.describing import FileLists, conversations_by_key, listed_fields
from cursor_chat_history.store.queries.filters import Filter
from cursor_chat_history.store.queries.projects import as_folder, narrow_to_project, opened_in, project_match
from cursor_chat_history.store.queries.scope import Scope, narrowed
from cursor_chat_history.store.queries.sql import Where
from cursor_chat_history.store.schema.message_ids import conversation_of
from cursor_chat_history.store.search import ranking
from cursor_chat_history.store.search.excerpts import Highlighter, excerpts
from cursor_chat_history.store.search.matching import (
    TextPart,
    edits_with,
    message_lengths,
    messages_like,
    messages_with,
)
from cursor_chat_history.store.search.ranking import Candidate, Hits
from cursor_chat_history.store.search.request import Search
from cursor_chat_history.store.search.terms import Term, is_question, keyword_terms, query_terms

_SHORTEST_PREFIX = 4
_PAGE_CHARACTERS, _MESSAGES_TRIED = 2000, 200


def search_conversations(
    store: Store,
    search: Search,
    only: Filter | None = None,
    *,
    limit: int = 10,
    offset: int = 0,
    scope: Scope | None = None,
) -> SearchResults:
    """Conversations that meet every kind of term; if there are none, those that meet some."""
    only, project = only or Filter(), search.query if search.type == "project" else None
    words, keywords = query_terms("" if project else search.query), keyword_terms(search.keywords)
    if not (words or keywords or search.like_pattern or search.type != "all" or only != Filter()):
        raise InvalidInputError("Give a query, keywords, a pattern, a date or a project to search for.")
    with store.reading() as transaction:
        where = only.where(transaction)
        if project or (search.type == "project" and search.near):
            narrow_to_project(transaction, where, project or search.near or "")
        matcher = _Matcher(transaction, search, where)
        terms, candidates, partial = matcher.find(words, keywords)
        elsewhere = None
        if scope:
            inside = scope.among(transaction, candidates)
            elsewhere = len(candidates) - len(inside)
            if inside or partial or not elsewhere:
                candidates = {key: candidates[key] for key in inside}
            else:  # only other projects have all that was asked, and this one may have a part of it
                matcher = _Matcher(transaction, search, narrowed(transaction, where, scope)[0])
                terms, candidates, partial = matcher.find(words, keywords)
        total = transaction.value("SELECT max(key) FROM conversations") or 0
        phrase = matcher.phrase(words) if candidates and not partial else Hits([])
        ranked = ranking.rank(candidates, terms, phrase, total, lambda ids: message_lengths(transaction, ids))
        page = dict(ranked[offset : offset + limit])
        highlighter = Highlighter(
            [*(t.text for t in (*words, *keywords)), *re.split("[%_]", search.like_pattern)]
        )
        found = []
        for conversation in conversations_by_key(transaction, list(page)):
            item = Found(**listed_fields(conversation, FileLists(transaction, conversation)))
            weights = ranking.message_weights(conversation.key, terms, phrase, total)
            item.excerpts = excerpts(transaction, conversation, weights, highlighter)
            item.relevance_score = round(page[conversation.key], 2)
            if project:
                item.relevance_score, item.match_details = project_match(
                    conversation, project, item.relevant_files
                )
            found.append(item)
    return SearchResults(
        conversations=found,
        total_results=len(found),
        total_found=len(ranked),
        elsewhere=elsewhere,
        query=search.query or " ".join(search.keywords) or search.like_pattern,
        partial=partial and bool(found),
    )


class _Matcher:
    def __init__(self, transaction: Transaction, search: Search, where: Where) -> None:
        self._transaction, self._search, self._where = transaction, search, where
        self._part: TextPart = "all" if search.include_code else "prose"
        if search.type == "code" or search.type == "files":
            self._part = search.type

    def find(self, words: list[Term], keywords: list[Term]) -> tuple[list[Hits], dict[int, Candidate], bool]:
        """Each term's hits, the conversations that qualify, and whether they do so only in part."""
        by_word, by_keyword = [*map(self._found, words)], [*map(self._found, keywords)]
        pattern = self._search.like_pattern
        by_pattern = [Hits(messages_like(self._transaction, pattern, self._part))] if pattern else []
        kinds = [
            _meeting(by_word, "AND"),
            _meeting(by_keyword, self._search.operator),
            _meeting(by_pattern, "AND"),
        ]
        terms, asked = by_word + by_keyword + by_pattern, [keys for keys in kinds if keys is not None]
        if not asked:
            return [], self._candidates(None, []), False
        exact = self._candidates(set.intersection(*asked), terms)
        # Any long conversation has all the words of a question somewhere, and the right one may lack one.
        only_asks = not (keywords or pattern) and is_question(self._search.query)
        if exact and (not only_asks or self._together(by_word, exact)):
            return terms, exact, False
        by_word = [hits if hits.ids else self._begun(word) for word, hits in zip(words, by_word, strict=True)]
        terms = by_word + by_keyword + by_pattern
        some = set[int]().union(*(hits.counts for hits in by_word), *asked)
        return terms, self._candidates(some, terms), True

    def phrase(self, words: list[Term]) -> Hits:
        """The messages that hold the query's words just as they were typed."""
        whole = keyword_terms([re.sub(r"\W+", " ", self._search.query)])
        return self._hits(whole[0]) if len(words) > 1 and whole and self._part == "all" else Hits([])

    def _hits(self, term: Term) -> Hits:
        return Hits(messages_with(self._transaction, term, self._part))

    def _found(self, term: Term) -> Hits:
        """A name that nobody said may still have been written."""
        hits = self._hits(term)
        return hits if hits.ids or self._part != "all" else Hits(edits_with(self._transaction, term))

    def _together(self, terms: list[Hits], keys: Container[int]) -> bool:
        """Whether a message of these conversations that is no longer than a page holds every term."""
        shared = set.intersection(*(set(hits.ids) for hits in terms)) if terms else set()
        ids = [id_ for id_ in shared if conversation_of(id_) in keys][:_MESSAGES_TRIED]
        return any(length <= _PAGE_CHARACTERS for length in message_lengths(self._transaction, ids).values())

    def _begun(self, word: Term) -> Hits:
        may_be_start = word.text.isalpha() and len(word.text) >= _SHORTEST_PREFIX
        return self._hits(replace(word, is_prefix=True)) if may_be_start else Hits([])

    def _candidates(self, keys: set[int] | None, terms: Sequence[Hits]) -> dict[int, Candidate]:
        folder = as_folder(self._search.near or "")
        is_near, parameters = opened_in(folder) if folder else ("0", [])
        unfiltered = {"code": "code_block_count + edit_count", "files": "file_count"}.get(self._part, "1")
        rows = self._transaction.rows(
            f"""SELECT key, message_count, inherited_count, updated_at, coalesce({is_near}, 0)
            FROM conversations
            WHERE {self._where} AND {unfiltered if keys is None else f"key {AMONG}"}""",
            [*parameters, *self._where.parameters, *([] if keys is None else [listed(keys)])],
        )
        found = ((row[0], Candidate._make(row[1:])) for row in rows)
        return {
            key: c for key, c in found if not (c.inherited_count and ranking.is_only_copied(key, c, terms))
        }


def _meeting(terms: list[Hits], operator: str) -> set[int] | None:
    keys = [set(hits.counts) for hits in terms]
    return (set.intersection(*keys) if operator == "AND" else set.union(*keys)) if keys else None
