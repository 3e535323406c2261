"""Figures about all the conversations that pass a filter."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from cursor_chat_history.store.answers import analytics as answers
from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.queries.describing import FileLists, conversations_by_key, shown_path
from cursor_chat_history.store.queries.filters import Filter
from cursor_chat_history.store.queries.scope import Scope, narrowed
from cursor_chat_history.store.recording.files import WORKED_KINDS
from cursor_chat_history.store.schema.instants import from_ms, to_ms
from cursor_chat_history.store.schema.message_ids import NUMBER_BITS
from cursor_chat_history.store.text.code_blocks import language_of

_TOP, _EXAMPLES, _DETAILED = 10, 3, 100
_SIZE_BINS = (0, 1000, 10_000, 100_000, 1_000_000)


class _Row(NamedTuple):
    key: int
    conversation_id: str
    agent: str
    created_at: int
    updated_at: int
    messages: int
    size: int
    code_blocks: int
    edits: int
    workspace: str | None
    project: str | None


def analytics(
    store: Store,
    only: Filter,
    breakdowns: Collection[answers.Breakdown],
    *,
    with_details: bool = False,
    scope: Scope | None = None,
) -> answers.Analytics:
    with store.reading() as transaction:
        where, elsewhere = narrowed(transaction, only.where(transaction), scope)
        query = f"""SELECT key, conversation_id, agent, created_at, updated_at, message_count -
            inherited_count, size,
            code_block_count, edit_count, workspace_root, project_name FROM conversations WHERE {where}"""
        found = sorted(
            map(_Row._make, transaction.rows(query, where.parameters)), key=lambda row: -row.updated_at
        )
        rows = {row.key: row for row in found}
        files = _Files(transaction, rows)
        details = conversations_by_key(transaction, list(rows)[:_DETAILED] if with_details else [])
        return answers.Analytics(
            elsewhere=elsewhere,
            overview=_overview(transaction, found, files, only),
            breakdowns=answers.Breakdowns(
                files=files.most_used() if "files" in breakdowns else None,
                languages=_languages(transaction, rows, files) if "languages" in breakdowns else None,
                temporal=_periods(found) if "temporal" in breakdowns else None,
                size=_sizes(sorted(row.size for row in found)) if "size" in breakdowns else None,
            ),
            conversation_ids=[conversation.conversation_id for conversation in details],
            conversations=[
                answers.ConversationFigures(
                    conversation_id=conversation.conversation_id,
                    message_count=conversation.message_count,
                    size=conversation.size,
                    files=FileLists(transaction, conversation).of("edited", "attached")[:2],
                    has_code_blocks=conversation.code_block_count + conversation.edit_count > 0,
                )
                for conversation in details
            ],
        )


class _Files:
    """One file in two worktrees counts as one."""

    def __init__(self, transaction: Transaction, rows: dict[int, _Row]) -> None:
        self._rows = rows
        self.mentions: Counter[tuple[int | None, str]] = Counter()
        self.edits: Counter[tuple[int | None, str]] = Counter()
        self.users: dict[tuple[int | None, str], set[int]] = defaultdict(set)
        for repository, name, mentions, edits, users in transaction.rows(
            f"""SELECT repository_key, coalesce(path, location), sum(mentions), sum(mentions * (kind =
            'edited')),
                group_concat(conversation_key)
            FROM conversation_files CROSS JOIN files ON files.key = file_key
            WHERE conversation_key {AMONG} AND kind IN {WORKED_KINDS} GROUP BY file_key""",
            (listed(rows),),
        ):
            self.mentions[repository, name] += mentions
            self.edits[repository, name] += edits
            self.users[repository, name].update(map(int, users.split(",")))

    def most_used(self) -> list[answers.FileUse]:
        uses = []
        for file in sorted(self.mentions, key=lambda file: (-self.mentions[file], file[1]))[:_TOP]:
            users = _newest(self._rows, self.users[file])
            use = answers.FileUse(
                file=shown_path(file[1], None, users[0].workspace),
                project_name=users[0].project,
                mentions=self.mentions[file],
                conversation_count=len(self.users[file]),
                conversations=[user.conversation_id for user in users],
                extension=posixpath.splitext(file[1])[1][1:],
            )
            uses.append(use)
        return uses


def _newest(rows: dict[int, _Row], keys: set[int]) -> list[_Row]:
    return [row for key, row in rows.items() if key in keys][:_EXAMPLES]


def _overview(transaction: Transaction, rows: list[_Row], files: _Files, only: Filter) -> answers.Overview:
    first, last = (
        min((r.created_at for r in rows), default=None),
        max((r.updated_at for r in rows), default=None),
    )
    messages, count = sum(row.messages for row in rows), max(1, len(rows))
    # Merges aside, the commits since the first conversation in the repositories that were worked in.
    commits, linked = transaction.run(
        f"""SELECT count(*), total(EXISTS (SELECT 1 FROM links WHERE commit_key = commits.key
        AND NOT uncertain
            AND +conversation_key {AMONG}))
        FROM commits WHERE authored_at BETWEEN ? AND ? AND instr(parents, ' ') = 0 AND key IN (
            SELECT commit_key FROM repository_commits WHERE reachable AND repository_key IN (
                SELECT repository_key FROM conversations WHERE key {AMONG} UNION SELECT value
                FROM json_each(?)))""",
        (
            keys := listed(row.key for row in rows),
            max(first or 0, to_ms(only.since) if only.since else 0),
            to_ms(only.until) if only.until else 2**62,
            keys,
            listed({file[0] for file, edits in files.edits.items() if edits}),
        ),
    ).fetchone()
    return answers.Overview(
        total_conversations=len(rows),
        total_messages=messages,
        total_code_blocks=sum(row.code_blocks for row in rows),
        total_edits=sum(row.edits for row in rows),
        average_conversation_size=round(sum(row.size for row in rows) / count),
        average_messages_per_conversation=round(messages / count, 1),
        total_files=len(files.mentions),
        total_folders=len({(repository, name.rpartition("/")[0]) for repository, name in files.mentions}),
        first_activity=from_ms(first) if first else None,
        last_activity=from_ms(last) if last else None,
        agents=dict(Counter(row.agent for row in rows).most_common()),
        total_commits=commits,
        linked_commits=int(linked),
        linked_commit_share=round(linked / max(1, commits), 3),
    )


def _languages(transaction: Transaction, rows: dict[int, _Row], files: _Files) -> list[answers.LanguageUse]:
    """By fenced code and by edits: an agent that edits files shows little code."""
    blocks, sizes, edits = Counter[str](), Counter[str](), Counter[str]()
    users: dict[str, set[int]] = defaultdict(set)
    for language, count, size, keys in transaction.rows(
        f"""SELECT language, count(*), sum(size), group_concat(message_id >> {NUMBER_BITS}) FROM code_blocks
        WHERE message_id >> {NUMBER_BITS} {AMONG} GROUP BY language""",
        (listed(rows),),
    ):
        blocks[language], sizes[language], users[language] = count, size, set(map(int, keys.split(",")))
    for file, count in (+files.edits).items():
        edits[language := language_of(file[1])] += count
        users[language] |= files.users[file]
    return [
        answers.LanguageUse(
            language=language,
            code_blocks=blocks[language],
            edits=edits[language],
            conversations=[user.conversation_id for user in _newest(rows, users[language])],
            average_code_length=round(sizes[language] / max(1, blocks[language])),
        )
        for language, _ in (blocks + edits).most_common(_TOP)
    ]


def _periods(rows: list[_Row]) -> list[answers.Period]:
    """By when each conversation began: in days, weeks (named by their Monday), months or years, as fits."""
    days = {row: from_ms(row.created_at).astimezone().date() for row in rows}
    if not days:
        return []
    first, span = min(days.values()), (max(days.values()) - min(days.values())).days

    def name(day: date) -> str:
        monday = day - timedelta(days=day.weekday())
        return str(day if span <= 31 else monday) if span <= 140 else str(day)[: 7 if span <= 730 else 4]

    members: dict[str, list[_Row]] = {name(first + timedelta(days=n)): [] for n in range(span + 1)}
    for row, day in days.items():
        members[name(day)].append(row)
    return [
        answers.Period(
            period=period,
            conversation_count=len(within),
            message_count=sum(row.messages for row in within),
            average_size=round(sum(row.size for row in within) / max(1, len(within))),
            conversation_ids=[row.conversation_id for row in within[:_EXAMPLES]],
        )
        for period, within in members.items()
    ]


def _sizes(sizes: list[int]) -> answers.Sizes:
    def at(percent: int) -> int:
        return sizes[min(len(sizes) - 1, len(sizes) * percent // 100)] if sizes else 0

    def bins() -> Iterator[answers.SizeBin]:
        for low, high in pairwise(_SIZE_BINS):
            yield answers.SizeBin(range=f"{low}-{high - 1}", count=sum(low <= size < high for size in sizes))
        yield answers.SizeBin(range=f"{_SIZE_BINS[-1]}+", count=sum(size >= _SIZE_BINS[-1] for size in sizes))

    return answers.Sizes(
        distribution=sizes if len(sizes) <= 21 else [at(percent) for percent in range(0, 101, 5)],
        percentiles={f"p{percent}": at(percent) for percent in (10, 25, 50, 75, 90, 95, 99)},
        bins=list(bins()),
    )
