"""Browsing conversations: newest first, or by how they relate to one."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from cursor_chat_history.store.message_ids import NUMBER_BITS, message_range
from cursor_chat_history.store.query import Filter, Scope
from cursor_chat_history.store.read.conversations import (
    WORKED_KINDS,
    FileLists,
    StoredConversation,
    conversation_named,
    conversations_by_key,
    shown_path,
    summary_of,
)
from cursor_chat_history.store.read.filters import (
    filter_condition,
    narrow_to_scope,
    project_match,
    quality_factors,
    quality_score,
)
from cursor_chat_history.store.results import ConversationList, ListedConversation
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, all_of, read
from cursor_chat_history.store.words import STOP_WORDS

_RELATION_WEIGHTS = {"commits": 3.0, "files": 1.0, "words": 0.4}
_WORD = re.compile(r"[^\W\d_]{4,30}")
_WORDS_TRIED = 80
_WORDS_USED = 12
_COMMON_MESSAGES = 1000
_TITLE_WEIGHT = 3
_THINGS_NAMED = 3


@dataclass
class _Relation:
    score: float = 0
    reasons: list[str] = field(default_factory=list)


class _SharedCommit(NamedTuple):
    commit_hash: str
    conversation_key: int


class _SharedFile(NamedTuple):
    location: str
    path: str | None
    conversation_key: int


def list_conversations(
    store: Database,
    only: Filter | None = None,
    *,
    limit: int = 10,
    offset: int = 0,
    related_to: str | None = None,
    with_quality: bool = False,
    with_relevance: bool = False,
    scope: Scope | None = None,
) -> ConversationList:
    """List the conversations that pass the filter, newest first or most related to `related_to` first."""
    only = only or Filter()
    with read(store) as transaction:
        condition = filter_condition(transaction, only)
        related = {}
        if related_to:
            related = _relations_to(transaction, conversation_named(transaction, related_to))
            condition = all_of([condition, Sql("key IN :keys", keys=list(related))])
        condition, elsewhere = narrow_to_scope(transaction, condition, scope)
        if related_to:
            keys = sorted(newest_keys(transaction, condition), key=lambda key: -related[key].score)
            keys = keys[offset : offset + limit]
        else:
            keys = newest_keys(transaction, condition, limit, offset)
        items = []
        for conversation in conversations_by_key(transaction, keys):
            item = summary_of(ListedConversation, conversation, FileLists(transaction, conversation))
            if related_to:
                item.relevance_score = round(related[conversation.key].score, 2)
                item.related_because = related[conversation.key].reasons
            elif with_relevance and only.project:
                item.relevance_score, _ = project_match(conversation, only.project, [])
            if with_quality:
                item.quality_score = quality_score(transaction, conversation)
                item.quality_factors = quality_factors(transaction, conversation)
            items.append(item)
        total = count_conversations(transaction, condition)
    return ConversationList(conversations=items, total_found=total, elsewhere=elsewhere)


def conversation_ids(store: Database, only: Filter) -> list[str]:
    """List the ids of all the conversations that pass the filter, newest first."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT conversation_id
            FROM conversations
            WHERE :condition
            ORDER BY updated_at DESC, conversation_id""",
            condition=filter_condition(transaction, only),
        )


def totals_of(store: Database) -> dict[str, int]:
    """Count the stored conversations, commits and links."""
    with read(store) as transaction:
        return {
            table: transaction.count(f"SELECT count(*) FROM {table}")
            for table in ("conversations", "commits", "links")
        }


def newest_keys(transaction: ReadTransaction, condition: Sql, limit: int = -1, offset: int = 0) -> list[int]:
    """List the keys of the conversations that meet the condition, newest first."""
    return transaction.column(
        int,
        """SELECT key
        FROM conversations
        WHERE :condition
        ORDER BY updated_at DESC, conversation_id
        LIMIT :limit OFFSET :offset""",
        condition=condition,
        limit=limit,
        offset=offset,
    )


def count_conversations(transaction: ReadTransaction, condition: Sql) -> int:
    return transaction.count("SELECT count(*) FROM conversations WHERE :condition", condition=condition)


def _relations_to(transaction: ReadTransaction, target: StoredConversation) -> dict[int, _Relation]:
    """Score the conversations that share something with one. The rarer the thing, the more it counts."""
    total = transaction.count("SELECT count(*) FROM conversations")
    shared = {
        "commits": _shared_commits(transaction, target),
        "files": _shared_files(transaction, target),
        "words": _shared_words(transaction, target, total),
    }
    relations: dict[int, _Relation] = defaultdict(_Relation)
    for kind, sharers in shared.items():
        things: dict[int, list[str]] = defaultdict(list)
        for thing, keys in sorted(sharers.items(), key=lambda item: (len(item[1]), item[0])):
            for key in keys - {target.key}:
                # Each further thing of a kind counts for less, so that sheer size does not win.
                things[key].append(thing)
                relations[key].score += _RELATION_WEIGHTS[kind] * _rarity(keys, total) / len(things[key])
        for key, names in things.items():
            more = f" and {len(names) - _THINGS_NAMED} more" if len(names) > _THINGS_NAMED else ""
            relations[key].reasons.append(f"shares {kind}: {', '.join(names[:_THINGS_NAMED])}{more}")
    return relations


def _shared_commits(transaction: ReadTransaction, target: StoredConversation) -> dict[str, set[int]]:
    rows = transaction.each(
        _SharedCommit,
        """SELECT commit_hash, other.conversation_key
        FROM links AS own
        JOIN links AS other USING (commit_key)
        JOIN commits ON commits.key = commit_key
        WHERE own.conversation_key = :key""",
        key=target.key,
    )
    sharers = defaultdict(set)
    for row in rows:
        sharers[row.commit_hash[:7]].add(row.conversation_key)
    return sharers


def _shared_files(transaction: ReadTransaction, target: StoredConversation) -> dict[str, set[int]]:
    """Give who shares each of its files. If it edited anything, only the files that it edited count."""
    rows = transaction.each(
        _SharedFile,
        """SELECT own_file.location, own_file.path, other.conversation_key
        FROM conversation_files AS own
        CROSS JOIN files AS own_file ON own_file.key = own.file_key
        CROSS JOIN files AS twin ON twin.key = own_file.key
            OR (twin.path = own_file.path AND twin.repository_key = own_file.repository_key)
        CROSS JOIN conversation_files AS other ON other.file_key = twin.key
        WHERE own.conversation_key = :key AND +own.kind IN :worked AND +other.kind IN :worked
        AND (own.kind = 'edited' OR NOT :has_edits)
        AND (other.kind != 'read' OR own.kind = 'read')""",
        key=target.key,
        worked=WORKED_KINDS,
        has_edits=target.edit_count > 0,
    )
    sharers = defaultdict(set)
    for row in rows:
        sharers[shown_path(row.location, row.path, target.workspace_root)].add(row.conversation_key)
    return sharers


def _shared_words(
    transaction: ReadTransaction, target: StoredConversation, total: int
) -> dict[str, set[int]]:
    """Give who shares each of the words that best set it apart."""
    first, last = message_range(target.key)
    said = transaction.column(
        str,
        """SELECT substr(text, 1, 2000)
        FROM messages
        WHERE id BETWEEN :first AND :last AND role IN ('user', 'assistant')
        ORDER BY role DESC
        LIMIT 100""",
        first=first,
        last=last,
    )
    words = _WORD.findall(" ".join([target.title or ""] * _TITLE_WEIGHT + said).lower())
    counts = Counter(word for word in words if word not in STOP_WORDS)
    sharers = {}
    for word, _ in counts.most_common(_WORDS_TRIED):
        query = f"SELECT rowid >> {NUMBER_BITS} FROM message_search(:phrase) LIMIT :limit"
        hits = transaction.column(int, query, phrase=f'"{word}"', limit=_COMMON_MESSAGES)
        if len(hits) < _COMMON_MESSAGES and 1 < len(set(hits)) <= max(3, total / 4):
            sharers[word] = set(hits)
    best = sorted(sharers, key=lambda word: -math.sqrt(counts[word]) * _rarity(sharers[word], total))
    return {word: sharers[word] for word in best[:_WORDS_USED]}


def _rarity(sharers: set[int], total: int) -> float:
    return math.log(1 + total / len(sharers))
