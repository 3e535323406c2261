"""Searching the quotes that teammates have shared. They are too short to be ranked among whole chats."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.answers.conversations import Excerpt, SharedMatch
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql, all_of, any_of, contains
from cursor_chat_history.store.search.filters import agents_meant
from cursor_chat_history.store.search.highlighting import in_text
from cursor_chat_history.store.search.projects import real_folder
from cursor_chat_history.store.search.request import Filter, Scope, Search
from cursor_chat_history.store.search.terms import Term, is_question, keyword_terms, query_terms
from cursor_chat_history.store.sharing.finding import IS_NOT_HELD
from cursor_chat_history.store.text.folders import as_folder
from cursor_chat_history.store.times.instants import END_OF_TIME_MS, to_ms

_QUOTES_SHOWN = 2
_QUOTES_CONSIDERED = 2000


class _Hit(NamedTuple):
    key: int
    conversation_id: str
    agent: str
    shared_by: str
    commit_hash: str
    path: str
    time: datetime
    speaker: str
    message_number: int
    text: str


def search_shared(
    store: Database, search: Search, only: Filter, limit: int, scope: Scope | None = None
) -> list[SharedMatch]:
    """List the conversations whose quotes have the words, or most of those of a question."""
    words = query_terms(search.query)
    keywords = keyword_terms(search.keywords)
    if search.type != "all" or only.branch or not (words or keywords):
        return []
    needed = len(words) // 2 + 1 if is_question(search.query) else len(words)
    needed_keywords = len(keywords) if search.operator == "AND" else min(1, len(keywords))
    with read(store) as reading:
        if not reading.exists("SELECT 1 FROM shared_parts"):
            return []
        condition = all_of(_conditions(reading, search, only, scope))
        hits = {term: _hits(reading, term, condition) for term in (*words, *keywords)}
    by_conversation: dict[str, dict[_Hit, set[Term]]] = defaultdict(lambda: defaultdict(set))
    for term, own in hits.items():
        for hit in own:
            by_conversation[hit.conversation_id][hit].add(term)

    def is_enough(quotes: dict[_Hit, set[Term]]) -> bool:
        met = set().union(*quotes.values())
        return len(met.intersection(words)) >= needed and len(met.intersection(keywords)) >= needed_keywords

    def worth(quotes: dict[_Hit, set[Term]]) -> tuple[int, int, datetime]:
        """Terms count most when one quote has them together."""
        different_quotes = len({hit.text for hit in quotes})
        return max(map(len, quotes.values())), different_quotes, max(hit.time for hit in quotes)

    best = sorted(filter(is_enough, by_conversation.values()), key=worth, reverse=True)[:limit]
    return [_match(sorted(quotes, key=lambda hit: -len(quotes[hit])), list(hits)) for quotes in best]


def _conditions(reading: Reading, search: Search, only: Filter, scope: Scope | None) -> Iterator[Sql]:
    yield Sql(IS_NOT_HELD)
    yield Sql(
        "time >= :since AND time < :until",
        since=to_ms(only.since) if only.since else 0,
        until=to_ms(only.until) if only.until else END_OF_TIME_MS,
    )
    if scope:
        yield Sql("git_dir = :git_dir", git_dir=scope.git_dir)
    if only.project:
        yield _in_project(only.project)
    if only.agent and only.agent != "all":
        agents = reading.column(str, "SELECT DISTINCT agent FROM shared_parts")
        yield Sql("agent IN :agents", agents=agents_meant(only.agent, agents))
    if search.like_pattern:
        yield Sql("shared_quotes.text LIKE '%' || :pattern || '%'", pattern=search.like_pattern)


def _in_project(project: str) -> Sql:
    folder = as_folder(project)
    if folder is None:
        return Sql("substr(top, -length(:name) - 1) = '/' || :name COLLATE NOCASE", name=project)
    inside = "substr(:folder || '/', 1, length(top) + 1) = top || '/'"
    return any_of(Sql(inside, folder=spelling) for spelling in (folder, real_folder(folder)))


def _hits(reading: Reading, term: Term, condition: Sql) -> list[_Hit]:
    ways = [condition]
    if term.match:
        matching = "shared_quotes.key IN (SELECT rowid FROM shared_search WHERE shared_search MATCH :match)"
        ways.append(Sql(matching, match=term.match))
    if term.is_literal or not term.match:
        ways.append(contains("shared_quotes.text", term.text))
    return reading.rows(
        _Hit,
        """SELECT shared_quotes.key, conversation_id, agent, shared_by, commit_hash, path, time,
            speaker, message_number, shared_quotes.text
        FROM shared_quotes
        CROSS JOIN shared_parts ON shared_parts.key = part_key
        CROSS JOIN shared_notes ON shared_notes.key = note_key
        CROSS JOIN repositories ON repositories.key = repository_key
        WHERE :condition
        ORDER BY time DESC
        LIMIT :most""",
        condition=all_of(ways),
        most=_QUOTES_CONSIDERED,
    )


def _match(hits: Sequence[_Hit], terms: Sequence[Term]) -> SharedMatch:
    """The hits come best first."""
    texts = list(dict.fromkeys(hit.text for hit in hits))[:_QUOTES_SHOWN]
    shown = [hit for hit in hits if hit.text in texts]
    quoted = [next(hit for hit in shown if hit.text == text) for text in texts]
    return SharedMatch(
        conversation_id=hits[0].conversation_id,
        agent=hits[0].agent,
        shared_by=hits[0].shared_by,
        updated_at=max(hit.time for hit in hits),
        relevant_files=list(dict.fromkeys(hit.path for hit in shown)),
        commits=list(dict.fromkeys(hit.commit_hash for hit in shown)),
        excerpts=[
            Excerpt(
                message_number=hit.message_number,
                role=hit.speaker,
                time=hit.time,
                text=hit.text,
                highlights=sorted(span for term in terms for span in in_text(hit.text, term)),
            )
            for hit in quoted
        ],
    )
