"""Figures about the conversations that pass a filter: totals, and by file, language, period and size."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date, datetime, timedelta
from functools import cache
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from cursor_chat_history.store import Filter, TokenUse
from cursor_chat_history.store.dates import END_OF_TIME_MS, from_ms, to_ms
from cursor_chat_history.store.message_ids import NUMBER_BITS
from cursor_chat_history.store.query import Breakdown, Scope
from cursor_chat_history.store.read.conversations import (
    WORKED_KINDS,
    FileLists,
    conversations_by_key,
    shown_path,
)
from cursor_chat_history.store.read.filters import filter_condition, narrow_to_scope
from cursor_chat_history.store.read.messages import tokens_used
from cursor_chat_history.store.results import Answer, optional
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read

_MOST_DETAILED = 100
_MOST_RANKED = 10
_MOST_EXAMPLES = 3
_SIZE_BINS = (0, 1000, 10_000, 100_000, 1_000_000)

_COUNTED_AS = {"bash": "shell", "tsx": "typescript", "jsx": "javascript", "mdx": "markdown"}


class Overview(Answer):
    total_conversations: int
    total_messages: int
    total_code_blocks: int
    total_edits: int
    average_conversation_size: int
    average_messages_per_conversation: float
    total_files: int
    total_folders: int
    first_activity: datetime | None
    last_activity: datetime | None
    agents: dict[str, int]
    total_commits: int
    linked_commits: int
    linked_commit_share: float
    tokens: TokenUse | None = optional()
    conversations_with_tokens: int | None = optional()


class FileUse(Answer):
    file: str
    project_name: str | None
    mentions: int
    conversation_count: int
    conversations: list[str]
    extension: str


class LanguageUse(Answer):
    language: str
    code_blocks: int
    edits: int
    conversations: list[str]
    average_code_length: int


class PeriodFigures(Answer):
    period: str
    conversation_count: int
    message_count: int
    average_size: int
    conversation_ids: list[str]


class SizeBin(Answer):
    range: str
    count: int


class Sizes(Answer):
    distribution: list[int]
    percentiles: dict[str, int]
    bins: list[SizeBin]


class Breakdowns(Answer):
    files: list[FileUse] | None = optional()
    languages: list[LanguageUse] | None = optional()
    temporal: list[PeriodFigures] | None = optional()
    size: Sizes | None = optional()


class ConversationFigures(Answer):
    conversation_id: str
    message_count: int
    size: int
    files: list[str]
    has_code_blocks: bool


class Analytics(Answer):
    overview: Overview
    breakdowns: Breakdowns
    conversation_ids: list[str]
    conversations: list[ConversationFigures]
    elsewhere: int | None = optional()


class _ConversationCounts(NamedTuple):
    """The columns of one conversation that the figures are made from."""

    key: int
    conversation_id: str
    agent: str
    created_at: int
    updated_at: int
    own_messages: int
    """Without those that a fork copied."""
    size: int
    code_block_count: int
    edit_count: int
    workspace_root: str | None
    project_name: str | None


class _CommitCounts(NamedTuple):
    total: int
    linked: int


class _FileId(NamedTuple):
    """A file by its repository and its path there, so that one file in two worktrees counts as one."""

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


class _FileCounts:
    """How often some conversations mentioned and edited each file."""

    def __init__(self, transaction: ReadTransaction, conversations: list[_ConversationCounts]) -> None:
        self.mentions: Counter[_FileId] = Counter()
        self.edits: Counter[_FileId] = Counter()
        self.users: dict[_FileId, set[int]] = defaultdict(set)
        """The keys of the conversations that worked with each file."""
        rows = transaction.each(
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
            file = _FileId(row.repository_key, row.name)
            self.mentions[file] += row.mentions
            self.users[file].update(row.users)
            if row.edits:
                self.edits[file] += row.edits


def analytics(
    store: Database,
    only: Filter,
    breakdowns: Collection[Breakdown],
    *,
    with_details: bool = False,
    scope: Scope | None = None,
) -> Analytics:
    """Work out the totals and the breakdowns that are asked for. Details are of the latest conversations."""
    with read(store) as transaction:
        condition, elsewhere = narrow_to_scope(transaction, filter_condition(transaction, only), scope)
        conversations = transaction.rows(
            _ConversationCounts,
            """SELECT key, conversation_id, agent, created_at, updated_at,
                message_count - inherited_count AS own_messages,
                size, code_block_count, edit_count, workspace_root, project_name
            FROM conversations
            WHERE :condition""",
            condition=condition,
        )
        conversations.sort(key=lambda conversation: -conversation.updated_at)
        files = _FileCounts(transaction, conversations)
        details = _details(transaction, conversations[:_MOST_DETAILED]) if with_details else []
        commits = _count_commits(transaction, conversations, files, only)
        overview = _overview(conversations, files, commits)
        keys = [conversation.key for conversation in conversations]
        overview.tokens, with_tokens = tokens_used(transaction, keys)
        overview.conversations_with_tokens = with_tokens or None
        return Analytics(
            elsewhere=elsewhere,
            overview=overview,
            breakdowns=_breakdowns(transaction, conversations, files, breakdowns),
            conversation_ids=[conversation.conversation_id for conversation in details],
            conversations=details,
        )


def _overview(
    conversations: list[_ConversationCounts], files: _FileCounts, commits: _CommitCounts
) -> Overview:
    first = min((conversation.created_at for conversation in conversations), default=None)
    last = max((conversation.updated_at for conversation in conversations), default=None)
    messages = sum(conversation.own_messages for conversation in conversations)
    divisor = max(1, len(conversations))
    return Overview(
        total_conversations=len(conversations),
        total_messages=messages,
        total_code_blocks=sum(conversation.code_block_count for conversation in conversations),
        total_edits=sum(conversation.edit_count for conversation in conversations),
        average_conversation_size=round(sum(conversation.size for conversation in conversations) / divisor),
        average_messages_per_conversation=round(messages / divisor, 1),
        total_files=len(files.mentions),
        total_folders=len({(file.repository_key, file.name.rpartition("/")[0]) for file in files.mentions}),
        first_activity=from_ms(first) if first else None,
        last_activity=from_ms(last) if last else None,
        agents=dict(Counter(conversation.agent for conversation in conversations).most_common()),
        total_commits=commits.total,
        linked_commits=commits.linked,
        linked_commit_share=round(commits.linked / max(1, commits.total), 3),
    )


def _count_commits(
    transaction: ReadTransaction, conversations: list[_ConversationCounts], files: _FileCounts, only: Filter
) -> _CommitCounts:
    """Count the commits since the first conversation, merges aside, in the repositories worked in."""
    first = min((conversation.created_at for conversation in conversations), default=0)
    return transaction.only(
        _CommitCounts,
        """SELECT count(*) AS total, count(*) FILTER (WHERE EXISTS (
            SELECT 1 FROM links
            WHERE commit_key = commits.key AND +conversation_key IN :keys
        )) AS linked
        FROM commits
        WHERE authored_at BETWEEN :since AND :until AND json_array_length(parents) < 2 AND key IN (
            SELECT commit_key
            FROM repository_commits
            WHERE reachable AND repository_key IN (
                SELECT repository_key FROM conversations WHERE key IN :keys
                UNION SELECT value FROM :edited))""",
        keys=[conversation.key for conversation in conversations],
        since=max(first, to_ms(only.since) if only.since else 0),
        until=to_ms(only.until) if only.until else END_OF_TIME_MS,
        edited={file.repository_key for file in files.edits},
    )


def _details(
    transaction: ReadTransaction, conversations: list[_ConversationCounts]
) -> list[ConversationFigures]:
    return [
        ConversationFigures(
            conversation_id=conversation.conversation_id,
            message_count=conversation.message_count,
            size=conversation.size,
            files=FileLists(transaction, conversation).of("edited", "attached")[:2],
            has_code_blocks=conversation.has_code,
        )
        for conversation in conversations_by_key(transaction, [counts.key for counts in conversations])
    ]


def _breakdowns(
    transaction: ReadTransaction,
    conversations: list[_ConversationCounts],
    files: _FileCounts,
    wanted: Collection[Breakdown],
) -> Breakdowns:
    return Breakdowns(
        files=_by_file(conversations, files) if "files" in wanted else None,
        languages=_by_language(transaction, conversations, files) if "languages" in wanted else None,
        temporal=_by_period(conversations) if "temporal" in wanted else None,
        size=_by_size(conversations) if "size" in wanted else None,
    )


def _by_file(conversations: list[_ConversationCounts], files: _FileCounts) -> list[FileUse]:
    """List the files that were mentioned most."""
    uses = []
    for file in sorted(files.mentions, key=lambda file: (-files.mentions[file], file.name))[:_MOST_RANKED]:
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


def _by_language(
    transaction: ReadTransaction, conversations: list[_ConversationCounts], files: _FileCounts
) -> list[LanguageUse]:
    """List the languages used most, in both fenced code and edits: an agent that edits shows little code."""
    blocks: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    edits: Counter[str] = Counter()
    users: dict[str, set[int]] = defaultdict(set)
    rows = transaction.each(
        _LanguageRow,
        f"""SELECT language, count(*) AS blocks, sum(size) AS size,
            json_group_array(message_id >> {NUMBER_BITS}) AS users
        FROM code_blocks
        WHERE message_id >> {NUMBER_BITS} IN :keys
        GROUP BY language""",
        keys=[conversation.key for conversation in conversations],
    )
    for row in rows:
        language = _language_named(row.language)
        blocks[language] += row.blocks
        sizes[language] += row.size
        users[language].update(row.users)
    for file, count in files.edits.items():
        language = _language_of_file(file.name)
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
        for language, _ in (blocks + edits).most_common(_MOST_RANKED)
    ]


def _by_period(conversations: list[_ConversationCounts]) -> list[PeriodFigures]:
    """Group conversations by when they began, leaving no period out."""
    days = [from_ms(conversation.created_at).astimezone().date() for conversation in conversations]
    if not days:
        return []
    first = min(days)
    span = (max(days) - first).days
    members: dict[str, list[_ConversationCounts]] = {}
    for later in range(span + 1):
        members[_period_of(first + timedelta(days=later), span)] = []
    for conversation, day in zip(conversations, days, strict=True):
        members[_period_of(day, span)].append(conversation)
    return [
        PeriodFigures(
            period=period,
            conversation_count=len(within),
            message_count=sum(conversation.own_messages for conversation in within),
            average_size=round(sum(conversation.size for conversation in within) / max(1, len(within))),
            conversation_ids=[conversation.conversation_id for conversation in within[:_MOST_EXAMPLES]],
        )
        for period, within in members.items()
    ]


def _by_size(conversations: list[_ConversationCounts]) -> Sizes:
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


def _examples(conversations: list[_ConversationCounts], keys: set[int]) -> list[_ConversationCounts]:
    """Pick the first few conversations that have one of these keys."""
    return [conversation for conversation in conversations if conversation.key in keys][:_MOST_EXAMPLES]


def _period_of(day: date, span_in_days: int) -> str:
    """Name the day, its week by its Monday, its month or its year, as suits the whole span."""
    if span_in_days <= 31:
        return str(day)
    if span_in_days <= 140:
        return str(day - timedelta(days=day.weekday()))
    return f"{day:%Y-%m}" if span_in_days <= 730 else f"{day:%Y}"


def _language_named(word: str) -> str:
    """Give a language's one name, whether it is known by a fence's label or a file's extension."""
    name = _language_names().get(word, word)
    return _COUNTED_AS.get(name, name)


def _language_of_file(path: str) -> str:
    return _language_named(PurePosixPath(path).suffix[1:].lower() or "text")


@cache
def _language_names() -> dict[str, str]:
    """Map each alias and extension to Pygments' name for its language.

    An alias wins over an extension, and the first language over later ones.
    """
    from pygments.lexers import get_all_lexers

    by_alias: dict[str, str] = {}
    by_extension: dict[str, str] = {}
    for _, aliases, patterns, _ in get_all_lexers(plugins=False):
        for alias in aliases:
            by_alias.setdefault(alias, aliases[0])
        for pattern in patterns if aliases else ():
            by_extension.setdefault(pattern.removeprefix("*."), aliases[0])
    return by_extension | by_alias
