"""The figures of some conversations by file, by language, by period and by size."""

import posixpath
from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from cursor_chat_history.store.answers.analytics import FileUse, LanguageUse, Period, SizeBin, Sizes
from cursor_chat_history.store.conversations.describing import WORKED_KINDS, shown_path
from cursor_chat_history.store.database.message_ids import NUMBER_BITS
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.text.languages import language_named, language_of_file
from cursor_chat_history.store.times.instants import from_ms

_TOP = 10
_EXAMPLES = 3
_SIZE_BINS = (0, 1000, 10_000, 100_000, 1_000_000)


class Figures(NamedTuple):
    """Those of one conversation."""

    key: int
    conversation_id: str
    agent: str
    created_at: int
    updated_at: int
    own_messages: int
    size: int
    code_block_count: int
    edit_count: int
    workspace_root: str | None
    project_name: str | None


class FileId(NamedTuple):
    """One file in two worktrees counts as one."""

    repository_key: int | None
    name: str


class _FileRow(NamedTuple):
    repository_key: int | None
    name: str
    mentions: int
    edits: int
    users: list[int]


class _LanguageRow(NamedTuple):
    language: str
    blocks: int
    size: int
    users: list[int]


class FileFigures:
    def __init__(self, reading: Reading, conversations: list[Figures]) -> None:
        self.mentions: Counter[FileId] = Counter()
        self.edits: Counter[FileId] = Counter()
        self.users: dict[FileId, set[int]] = defaultdict(set)
        rows = reading.each(
            _FileRow,
            """SELECT repository_key, coalesce(path, location) AS name, sum(mentions) AS mentions,
                sum(iif(kind = 'edited', mentions, 0)) AS edits, json_group_array(conversation_key) AS users
            FROM conversation_files
            CROSS JOIN files ON files.key = file_key
            WHERE conversation_key IN :keys AND +kind IN :worked
            GROUP BY file_key""",
            keys=[conversation.key for conversation in conversations],
            worked=WORKED_KINDS,
        )
        for row in rows:
            file = FileId(row.repository_key, row.name)
            self.mentions[file] += row.mentions
            self.users[file].update(row.users)
            if row.edits:
                self.edits[file] += row.edits


def by_file(conversations: list[Figures], files: FileFigures) -> list[FileUse]:
    uses = []
    for file in sorted(files.mentions, key=lambda file: (-files.mentions[file], file.name))[:_TOP]:
        users = _examples(conversations, files.users[file])
        use = FileUse(
            file=shown_path(file.name, None, users[0].workspace_root),
            project_name=users[0].project_name,
            mentions=files.mentions[file],
            conversation_count=len(files.users[file]),
            conversations=[user.conversation_id for user in users],
            extension=posixpath.splitext(file.name)[1][1:],
        )
        uses.append(use)
    return uses


def by_language(reading: Reading, conversations: list[Figures], files: FileFigures) -> list[LanguageUse]:
    """Count both fenced code and edits: an agent that edits files shows little code."""
    blocks: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    edits: Counter[str] = Counter()
    users: dict[str, set[int]] = defaultdict(set)
    rows = reading.each(
        _LanguageRow,
        f"""SELECT language, count(*) AS blocks, sum(size) AS size,
            json_group_array(message_id >> {NUMBER_BITS}) AS users
        FROM code_blocks
        WHERE message_id >> {NUMBER_BITS} IN :keys
        GROUP BY language""",
        keys=[conversation.key for conversation in conversations],
    )
    for row in rows:
        language = language_named(row.language)
        blocks[language] += row.blocks
        sizes[language] += row.size
        users[language].update(row.users)
    for file, count in files.edits.items():
        language = language_of_file(file.name)
        edits[language] += count
        users[language] |= files.users[file]
    return [
        LanguageUse(
            language=language,
            code_blocks=blocks[language],
            edits=edits[language],
            conversations=[user.conversation_id for user in _examples(conversations, users[language])],
            average_code_length=round(sizes[language] / max(1, blocks[language])),
        )
        for language, _ in (blocks + edits).most_common(_TOP)
    ]


def by_period(conversations: list[Figures]) -> list[Period]:
    """Group conversations by when they began, leaving no period out."""
    days = [from_ms(conversation.created_at).astimezone().date() for conversation in conversations]
    if not days:
        return []
    first = min(days)
    span = (max(days) - first).days
    members: dict[str, list[Figures]] = {}
    for later in range(span + 1):
        members[_period_of(first + timedelta(days=later), span)] = []
    for conversation, day in zip(conversations, days, strict=True):
        members[_period_of(day, span)].append(conversation)
    return [
        Period(
            period=period,
            conversation_count=len(within),
            message_count=sum(conversation.own_messages for conversation in within),
            average_size=round(sum(conversation.size for conversation in within) / max(1, len(within))),
            conversation_ids=[conversation.conversation_id for conversation in within[:_EXAMPLES]],
        )
        for period, within in members.items()
    ]


def by_size(conversations: list[Figures]) -> Sizes:
    sizes = sorted(conversation.size for conversation in conversations)

    def percentile(percent: int) -> int:
        return sizes[min(len(sizes) - 1, len(sizes) * percent // 100)] if sizes else 0

    bins = [
        SizeBin(range=f"{low}-{high - 1}", count=sum(low <= size < high for size in sizes))
        for low, high in pairwise(_SIZE_BINS)
    ]
    bins.append(SizeBin(range=f"{_SIZE_BINS[-1]}+", count=sum(size >= _SIZE_BINS[-1] for size in sizes)))
    steps = range(0, 101, 5)
    return Sizes(
        distribution=sizes if len(sizes) <= len(steps) else list(map(percentile, steps)),
        percentiles={f"p{percent}": percentile(percent) for percent in (10, 25, 50, 75, 90, 95, 99)},
        bins=bins,
    )


def _examples(conversations: list[Figures], keys: set[int]) -> list[Figures]:
    return [conversation for conversation in conversations if conversation.key in keys][:_EXAMPLES]


def _period_of(day: date, span_in_days: int) -> str:
    """Name the day, its week by its Monday, its month or its year, as suits the whole span."""
    if span_in_days <= 31:
        return str(day)
    if span_in_days <= 140:
        return str(day - timedelta(days=day.weekday()))
    return f"{day:%Y-%m}" if span_in_days <= 730 else f"{day:%Y}"
