"""Figures about all the conversations that pass a filter."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from cursor_chat_history.store.answers.analytics import Analytics, Breakdowns, ConversationFigures, Overview
from cursor_chat_history.store.browsing.breakdowns import (
    Figures,
    FileFigures,
    by_file,
    by_language,
    by_period,
    by_size,
)
from cursor_chat_history.store.conversations.describing import FileLists
from cursor_chat_history.store.conversations.finding import conversations_by_key
from cursor_chat_history.store.conversations.tokens import tokens_used
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.search.filters import passing
from cursor_chat_history.store.search.request import Breakdown, Filter, Scope
from cursor_chat_history.store.search.scope import narrowed
from cursor_chat_history.store.times.instants import END_OF_TIME_MS, from_ms, to_ms

_DETAILED = 100


class _Commits(NamedTuple):
    total: int
    linked: int


def analytics(
    store: Database,
    only: Filter,
    breakdowns: Collection[Breakdown],
    *,
    with_details: bool = False,
    scope: Scope | None = None,
) -> Analytics:
    with read(store) as reading:
        condition, elsewhere = narrowed(reading, passing(reading, only), scope)
        conversations = reading.rows(
            Figures,
            """SELECT key, conversation_id, agent, created_at, updated_at,
                message_count - inherited_count AS own_messages,
                size, code_block_count, edit_count, workspace_root, project_name
            FROM conversations
            WHERE :condition""",
            condition=condition,
        )
        conversations.sort(key=lambda conversation: -conversation.updated_at)
        files = FileFigures(reading, conversations)
        details = _details(reading, conversations[:_DETAILED]) if with_details else []
        overview = _overview(conversations, files, _commits(reading, conversations, files, only))
        overview.tokens, with_tokens = tokens_used(reading, [figures.key for figures in conversations])
        overview.conversations_with_tokens = with_tokens or None
        return Analytics(
            elsewhere=elsewhere,
            overview=overview,
            breakdowns=Breakdowns(
                files=by_file(conversations, files) if "files" in breakdowns else None,
                languages=by_language(reading, conversations, files) if "languages" in breakdowns else None,
                temporal=by_period(conversations) if "temporal" in breakdowns else None,
                size=by_size(conversations) if "size" in breakdowns else None,
            ),
            conversation_ids=[conversation.conversation_id for conversation in details],
            conversations=details,
        )


def _details(reading: Reading, conversations: list[Figures]) -> list[ConversationFigures]:
    return [
        ConversationFigures(
            conversation_id=conversation.conversation_id,
            message_count=conversation.message_count,
            size=conversation.size,
            files=FileLists(reading, conversation).of("edited", "attached")[:2],
            has_code_blocks=conversation.has_code,
        )
        for conversation in conversations_by_key(reading, [figures.key for figures in conversations])
    ]


def _commits(reading: Reading, conversations: list[Figures], files: FileFigures, only: Filter) -> _Commits:
    """Count the commits since the first conversation, merges aside, where those worked."""
    first = min((conversation.created_at for conversation in conversations), default=0)
    return reading.only(
        _Commits,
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


def _overview(conversations: list[Figures], files: FileFigures, commits: _Commits) -> Overview:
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
