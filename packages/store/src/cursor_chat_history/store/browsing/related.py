"""Conversations that have something in common with one. The rarer the thing, the more it counts."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from cursor_chat_history.store.conversations.describing import WORKED_KINDS, shown_path
from cursor_chat_history.store.conversations.finding import StoredConversation
from cursor_chat_history.store.database.message_ids import NUMBER_BITS, message_range
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.text.words import STOP_WORDS

_WEIGHTS = {"commits": 3.0, "files": 1.0, "words": 0.4}
_WORD = re.compile(r"[^\W\d_]{4,30}")
_WORDS_TRIED = 80
_WORDS_USED = 12
_COMMON_MESSAGES = 1000
_TITLE_WEIGHT = 3
_NAMED = 3


@dataclass
class Relation:
    score: float = 0
    reasons: list[str] = field(default_factory=list)


class _SharedCommit(NamedTuple):
    commit_hash: str
    conversation_key: int


class _SharedFile(NamedTuple):
    location: str
    path: str | None
    conversation_key: int


def related_conversations(reading: Reading, target: StoredConversation) -> dict[int, Relation]:
    total = reading.count("SELECT count(*) FROM conversations")
    shared = {
        "commits": _shared_commits(reading, target),
        "files": _shared_files(reading, target),
        "words": _shared_words(reading, target, total),
    }
    relations: dict[int, Relation] = defaultdict(Relation)
    for kind, holders in shared.items():
        things: dict[int, list[str]] = defaultdict(list)
        for thing, keys in sorted(holders.items(), key=lambda item: (len(item[1]), item[0])):
            for key in keys - {target.key}:
                # Each further thing of a kind counts for less, so that sheer size does not win.
                things[key].append(thing)
                relations[key].score += _WEIGHTS[kind] * _rarity(keys, total) / len(things[key])
        for key, names in things.items():
            more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
            relations[key].reasons.append(f"shares {kind}: {', '.join(names[:_NAMED])}{more}")
    return relations


def _rarity(holders: set[int], total: int) -> float:
    return math.log(1 + total / len(holders))


def _shared_commits(reading: Reading, target: StoredConversation) -> dict[str, set[int]]:
    rows = reading.each(
        _SharedCommit,
        """SELECT commit_hash, other.conversation_key
        FROM links AS own
        JOIN links AS other USING (commit_key)
        JOIN commits ON commits.key = commit_key
        WHERE own.conversation_key = :key""",
        key=target.key,
    )
    holders = defaultdict(set)
    for row in rows:
        holders[row.commit_hash[:7]].add(row.conversation_key)
    return holders


def _shared_files(reading: Reading, target: StoredConversation) -> dict[str, set[int]]:
    """If the conversation edited anything, only the files that it edited count."""
    rows = reading.each(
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
    holders = defaultdict(set)
    for row in rows:
        holders[shown_path(row.location, row.path, target.workspace_root)].add(row.conversation_key)
    return holders


def _shared_words(reading: Reading, target: StoredConversation, total: int) -> dict[str, set[int]]:
    first, last = message_range(target.key)
    said = reading.column(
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
    holders = {}
    for word, _ in counts.most_common(_WORDS_TRIED):
        query = f"SELECT rowid >> {NUMBER_BITS} FROM message_search(:phrase) LIMIT :limit"
        hits = reading.column(int, query, phrase=f'"{word}"', limit=_COMMON_MESSAGES)
        if len(hits) < _COMMON_MESSAGES and 1 < len(set(hits)) <= max(3, total / 4):
            holders[word] = set(hits)
    best = sorted(holders, key=lambda word: -math.sqrt(counts[word]) * _rarity(holders[word], total))
    return {word: holders[word] for word in best[:_WORDS_USED]}
