"""Reading and searching what teammates have shared.

A conversation that is in the store speaks for itself, so its shared parts are left out.
The quotes have a search of their own, since they are too short to be ranked among whole conversations.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store import ConversationRow, Excerpt, Filter, Reason, Search
from cursor_chat_history.store.dates import END_OF_TIME_MS, from_ms, to_ms
from cursor_chat_history.store.paths import as_folder, resolved
from cursor_chat_history.store.query import Scope
from cursor_chat_history.store.read.filters import matching_agents
from cursor_chat_history.store.read.word_index import Term, is_question, keyword_terms, query_terms
from cursor_chat_history.store.results import SharedMatch
from cursor_chat_history.store.search.results import spans_in_text
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, all_of, any_of, contains, read

IS_NOT_STORED = """NOT EXISTS (
    SELECT 1 FROM conversations AS own WHERE own.conversation_id = shared_parts.conversation_id)"""

_QUOTES_SHOWN = 2
_QUOTES_CONSIDERED = 2000


class SharedPart(NamedTuple):
    """What one of a teammate's conversations did to one file in one commit."""

    key: int
    conversation_id: str
    agent: str
    shared_by: str
    commit_hash: str
    """The commit that its note is on. A rebase or a squash may have put its lines into another."""
    path: str
    time: int
    checksums: list[str]
    is_moved: bool


class SharedTotals(NamedTuple):
    """How much has been pulled into a repository, and from whom."""

    writers: list[str]
    commits: int
    conversations: int
    skipped: dict[str, int]
    """How many notes were skipped, for each cause."""


class _Quote(NamedTuple):
    text: str
    speaker: str
    message_number: int


class _Checksums(NamedTuple):
    checksums: list[str]


class _NoteBlob(NamedTuple):
    ref: str
    commit_hash: str
    blob: str


class _QuoteHit(NamedTuple):
    """A quote that has one of the terms of a search."""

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


def has_shared_parts(store: Database, repository_key: int) -> bool:
    """Tell whether any note has been pulled into a repository."""
    with read(store) as transaction:
        return transaction.exists(
            "SELECT 1 FROM shared_notes WHERE repository_key = :key", key=repository_key
        )


def is_shared(store: Database, conversation_id: str) -> bool:
    """Tell whether a pulled note names this conversation."""
    with read(store) as transaction:
        return transaction.exists(
            "SELECT 1 FROM shared_parts WHERE conversation_id = :id", id=conversation_id
        )


def shared_parts(
    store: Database, repository_key: int, paths: Collection[str], *, with_stored: bool = False
) -> list[SharedPart]:
    """List the parts of these files, oldest first.

    `with_stored` also gives those of conversations that are in the store.
    """
    with read(store) as transaction:
        return transaction.rows(
            SharedPart,
            f"""SELECT shared_parts.key, conversation_id, agent, shared_by, commit_hash,
                path, time, checksums, is_moved
            FROM shared_parts
            CROSS JOIN shared_notes ON shared_notes.key = note_key
            WHERE path IN :paths AND repository_key = :repository AND (:with_stored OR {IS_NOT_STORED})
            ORDER BY time, shared_parts.key""",
            paths=list(paths),
            repository=repository_key,
            with_stored=with_stored,
        )


def checksums_elsewhere(store: Database, repository_key: int, paths: Collection[str]) -> Iterator[list[str]]:
    """Give the checksums of each part that wrote lines in another file than these."""
    with read(store) as transaction:
        parts = transaction.each(
            _Checksums,
            f"""SELECT checksums
            FROM shared_parts
            CROSS JOIN shared_notes ON shared_notes.key = note_key
            WHERE path NOT IN :paths AND repository_key = :repository AND NOT is_moved AND {IS_NOT_STORED}""",
            paths=list(paths),
            repository=repository_key,
        )
        yield from (part.checksums for part in parts)


def quotes_of(store: Database, part: SharedPart) -> list[Reason]:
    """List the reasons that were shared with a part."""
    query = "SELECT text, speaker, message_number FROM shared_quotes WHERE part_key = :key ORDER BY key"
    with read(store) as transaction:
        quotes = transaction.rows(_Quote, query, key=part.key)
    return [Reason.model_validate({**quote._asdict(), "passage": quote.text}) for quote in quotes]


def shared_row(parts: Sequence[SharedPart]) -> ConversationRow:
    """Describe a conversation by some of its parts, which are all that we know of it."""
    return ConversationRow(
        conversation_id=parts[0].conversation_id,
        agent=parts[0].agent,
        workspace_root=None,
        project_name=None,
        title=None,
        summary=None,
        ai_summary=None,
        relevant_files=[],
        attached_folders=[],
        captured_files=sorted({part.path for part in parts}),
        searchable_text=None,
        created_at=from_ms(min(part.time for part in parts)),
        updated_at=from_ms(max(part.time for part in parts)),
        last_hook_event=None,
        shared_by=parts[0].shared_by,
    )


def stored_blobs(store: Database, repository_key: int) -> dict[str, dict[str, str]]:
    """Give the blob that each note was read from, by its ref and then by its commit."""
    query = "SELECT ref, commit_hash, blob FROM shared_notes WHERE repository_key = :repository"
    blobs: dict[str, dict[str, str]] = {}
    with read(store) as transaction:
        for note in transaction.each(_NoteBlob, query, repository=repository_key):
            blobs.setdefault(note.ref, {})[note.commit_hash] = note.blob
    return blobs


def shared_totals(store: Database, repository_key: int, refs: Collection[str]) -> SharedTotals:
    """Count what the notes of these refs hold."""
    notes = "repository_key = :repository AND ref IN :refs"
    parts = f"shared_notes JOIN shared_parts ON note_key = shared_notes.key WHERE {notes}"
    values = {"repository": repository_key, "refs": list(refs)}
    with read(store) as transaction:
        return SharedTotals(
            writers=transaction.column(str, f"SELECT DISTINCT shared_by FROM {parts} ORDER BY 1", **values),
            commits=transaction.count(f"SELECT count(DISTINCT commit_hash) FROM {parts}", **values),
            conversations=transaction.count(f"SELECT count(DISTINCT conversation_id) FROM {parts}", **values),
            skipped=transaction.mapping(
                str,
                int,
                f"SELECT problem, count(*) FROM shared_notes WHERE {notes} AND problem NOT NULL GROUP BY 1",
                **values,
            ),
        )


def own_identities(store: Database) -> list[str]:
    """List the user's own identities that the store remembers, earlier addresses included."""
    with read(store) as transaction:
        return transaction.column(str, "SELECT identity FROM own_identities")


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
    with read(store) as transaction:
        if not transaction.exists("SELECT 1 FROM shared_parts"):
            return []
        condition = all_of(_search_conditions(transaction, search, only, scope))
        hits = {term: _quotes_with(transaction, term, condition) for term in (*words, *keywords)}
    by_conversation: dict[str, dict[_QuoteHit, set[Term]]] = defaultdict(lambda: defaultdict(set))
    for term, own in hits.items():
        for hit in own:
            by_conversation[hit.conversation_id][hit].add(term)

    def is_enough(quotes: dict[_QuoteHit, set[Term]]) -> bool:
        met = set().union(*quotes.values())
        return len(met.intersection(words)) >= needed and len(met.intersection(keywords)) >= needed_keywords

    def worth(quotes: dict[_QuoteHit, set[Term]]) -> tuple[int, int, datetime]:
        """Terms count most when one quote has them together."""
        different_quotes = len({hit.text for hit in quotes})
        return max(map(len, quotes.values())), different_quotes, max(hit.time for hit in quotes)

    best = sorted(filter(is_enough, by_conversation.values()), key=worth, reverse=True)[:limit]
    return [_as_match(sorted(quotes, key=lambda hit: -len(quotes[hit])), list(hits)) for quotes in best]


def _search_conditions(
    transaction: ReadTransaction, search: Search, only: Filter, scope: Scope | None
) -> Iterator[Sql]:
    yield Sql(IS_NOT_STORED)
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
        agents = transaction.column(str, "SELECT DISTINCT agent FROM shared_parts")
        yield Sql("agent IN :agents", agents=matching_agents(only.agent, agents))
    if search.like_pattern:
        yield Sql("shared_quotes.text LIKE '%' || :pattern || '%'", pattern=search.like_pattern)


def _in_project(project: str) -> Sql:
    folder = as_folder(project)
    if folder is None:
        return Sql("substr(top, -length(:name) - 1) = '/' || :name COLLATE NOCASE", name=project)
    inside = "substr(:folder || '/', 1, length(top) + 1) = top || '/'"
    return any_of(Sql(inside, folder=spelling) for spelling in (folder, resolved(folder)))


def _quotes_with(transaction: ReadTransaction, term: Term, condition: Sql) -> list[_QuoteHit]:
    ways = [condition]
    if term.match:
        matching = "shared_quotes.key IN (SELECT rowid FROM shared_search WHERE shared_search MATCH :match)"
        ways.append(Sql(matching, match=term.match))
    if term.is_literal or not term.match:
        ways.append(contains("shared_quotes.text", term.text))
    return transaction.rows(
        _QuoteHit,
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


def _as_match(hits: Sequence[_QuoteHit], terms: Sequence[Term]) -> SharedMatch:
    """Describe a conversation by its hits, which must come best first."""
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
                highlights=sorted(span for term in terms for span in spans_in_text(hit.text, term)),
            )
            for hit in quoted
        ],
    )
