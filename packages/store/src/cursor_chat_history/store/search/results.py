"""A search from request to results."""

import re
from functools import partial

from cursor_chat_history.store.answers.conversations import FoundConversation, SearchResults
from cursor_chat_history.store.conversations.describing import FileLists, summary_of
from cursor_chat_history.store.conversations.finding import conversations_by_key
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql, all_of
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.search import ranking
from cursor_chat_history.store.search.candidates import CandidateFinder, Qualified
from cursor_chat_history.store.search.excerpts import excerpts
from cursor_chat_history.store.search.filters import passing
from cursor_chat_history.store.search.matching import message_lengths
from cursor_chat_history.store.search.projects import in_project, project_match
from cursor_chat_history.store.search.ranking import Hits
from cursor_chat_history.store.search.request import Filter, Scope, Search
from cursor_chat_history.store.search.scope import in_scope, keys_in_scope
from cursor_chat_history.store.search.terms import Term, keyword_terms, query_terms


def search_conversations(
    store: Database,
    search: Search,
    only: Filter | None = None,
    *,
    limit: int = 10,
    offset: int = 0,
    scope: Scope | None = None,
) -> SearchResults:
    """Rank the conversations that meet every kind of term; if there are none, those that meet some."""
    only = only or Filter()
    project = search.query if search.type == "project" else None
    words = query_terms("" if project else search.query)
    keywords = keyword_terms(search.keywords)
    if not (words or keywords or search.like_pattern or search.type != "all" or only != Filter()):
        raise InvalidInputError("Give a query, keywords, a pattern, a date or a project to search for.")
    shown_terms = [*words, *keywords, *(Term(part) for part in re.split("[%_]", search.like_pattern) if part)]
    with read(store) as reading:
        finder = CandidateFinder(reading, search, words, keywords)
        qualified, elsewhere = _within_scope(reading, finder, _condition(reading, search, only), scope)
        total = reading.count("SELECT max(key) FROM conversations")
        phrase = finder.phrase() if qualified.candidates and not qualified.is_partial else Hits([])
        ranked = ranking.rank(
            qualified.candidates, qualified.hits, phrase, total, partial(message_lengths, reading)
        )
        scores = dict(ranked[offset : offset + limit])
        found = []
        for conversation in conversations_by_key(reading, list(scores)):
            item = summary_of(FoundConversation, conversation, FileLists(reading, conversation))
            weights = ranking.message_weights(conversation.key, qualified.hits, phrase, total)
            item.excerpts = excerpts(reading, conversation, weights, shown_terms)
            item.relevance_score = round(scores[conversation.key], 2)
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
        partial=qualified.is_partial and bool(found),
    )


def _condition(reading: Reading, search: Search, only: Filter) -> Sql:
    conditions = [passing(reading, only)]
    project = search.query or search.near
    if search.type == "project" and project:
        conditions.append(in_project(reading, project))
    return all_of(conditions)


def _within_scope(
    reading: Reading, finder: CandidateFinder, condition: Sql, scope: Scope | None
) -> tuple[Qualified, int | None]:
    """Give what qualifies in the project, and how many conversations do so elsewhere."""
    everywhere = finder.find(condition)
    if scope is None:
        return everywhere, None
    inside = keys_in_scope(reading, scope, everywhere.candidates)
    elsewhere = len(everywhere.candidates) - len(inside)
    if elsewhere and not inside and not everywhere.is_partial:
        # Only other projects have all that was asked, and this one may have a part of it.
        return finder.find(all_of([condition, in_scope(reading, scope)])), elsewhere
    return everywhere._replace(candidates={key: everywhere.candidates[key] for key in inside}), elsewhere
