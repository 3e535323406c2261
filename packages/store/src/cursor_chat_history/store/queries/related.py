"""Conversations that have something in common with one. The rarer the thing, the more it counts."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.queries.describing import shown_path
from cursor_chat_history.store.recording.files import WORKED_KINDS
from cursor_chat_history.store.schema.message_ids import NUMBER_BITS, message_range
from cursor_chat_history.store.schema.tables import Conversation
from cursor_chat_history.store.text.words import STOP_WORDS

_WEIGHTS = {"commits": 3.0, "files": 1.0, "words": 0.4}
_WORD = re.compile(r"[^\W\d_]{4,30}")
_WORDS_TRIED, _WORDS_USED, _COMMON_MESSAGES = 80, 12, 1000


@dataclass
class Relation:
    score: float = 0
    reasons: list[str] = field(default_factory=list)


def related_conversations(transaction: Transaction, target: Conversation) -> dict[int, Relation]:
    total = transaction.value("SELECT count(*) FROM conversations")
    shared = {
        "commits": _shared_commits(transaction, target),
        "files": _shared_files(transaction, target),
        "words": _shared_words(transaction, target, total),
    }
    relations: dict[int, Relation] = defaultdict(Relation)
    for kind, holders in shared.items():
        things: dict[int, list[str]] = defaultdict(list)
        for thing, keys in sorted(holders.items(), key=lambda item: (len(item[1]), item[0])):
            for key in keys - {target.key}:
                # Each further thing of a kind counts for less, so that sheer size does not win.
                things[key].append(thing)
                relations[key].score += _WEIGHTS[kind] * math.log(1 + total / len(keys)) / len(things[key])
        for key, names in things.items():
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            relations[key].reasons.append(f"shares {kind}: {', '.join(names[:3])}{more}")
    return relations


def _holders(pairs: Iterable[tuple[str, int]]) -> dict[str, set[int]]:
    holders = defaultdict(set)
    for thing, key in pairs:
        holders[thing].add(key)
    return holders


def _shared_commits(transaction: Transaction, target: Conversation) -> dict[str, set[int]]:
    return _holders(
        transaction.rows(
            """SELECT substr(commit_hash, 1, 7), other.conversation_key FROM links AS own
            JOIN links AS other USING (commit_key) JOIN commits ON commits.key = commit_key
            WHERE own.conversation_key = ?""",
            (target.key,),
        )
    )


def _shared_files(transaction: Transaction, target: Conversation) -> dict[str, set[int]]:
    rows = transaction.rows(
        f"""SELECT own_file.location, own_file.path, other.conversation_key FROM conversation_files AS own
        CROSS JOIN files AS own_file ON own_file.key = own.file_key
        CROSS JOIN files AS twin ON twin.key = own_file.key
            OR (twin.path = own_file.path AND twin.repository_key = own_file.repository_key)
        CROSS JOIN conversation_files AS other ON other.file_key = twin.key
        WHERE own.conversation_key = ? AND own.kind IN {WORKED_KINDS} AND other.kind IN {WORKED_KINDS}
        AND (own.kind = 'edited') >= ? AND (other.kind != 'read' OR own.kind = 'read')""",
        (target.key, target.edit_count > 0),
    )
    return _holders((shown_path(location, path, target.workspace_root), key) for location, path, key in rows)


def _shared_words(transaction: Transaction, target: Conversation, total: int) -> dict[str, set[int]]:
    said = transaction.column(
        """SELECT substr(text, 1, 2000) FROM messages WHERE id BETWEEN ? AND ?
        AND role IN ('user', 'assistant')
        ORDER BY role DESC LIMIT 100""",
        message_range(target.key),
    )
    counts = Counter(
        w for w in _WORD.findall(" ".join([target.title or ""] * 3 + said).lower()) if w not in STOP_WORDS
    )
    holders = {}
    for word, _ in counts.most_common(_WORDS_TRIED):
        query = f"SELECT rowid >> {NUMBER_BITS} FROM message_search(?) LIMIT {_COMMON_MESSAGES}"
        hits = transaction.column(query, (f'"{word}"',))
        if len(hits) < _COMMON_MESSAGES and 1 < len(set(hits)) <= max(3, total / 4):
            holders[word] = set(hits)
    best = sorted(
        holders, key=lambda word: -math.sqrt(counts[word]) * math.log(1 + total / len(holders[word]))
    )
    return {word: holders[word] for word in best[:_WORDS_USED]}
