"""Browsing conversations: newest first, or by how they relate to one."""

from cursor_chat_history.store.answers.conversations import ConversationList, ListedConversation
from cursor_chat_history.store.browsing.related import related_conversations
from cursor_chat_history.store.conversations.describing import FileLists, summary_of
from cursor_chat_history.store.conversations.finding import conversation_named, conversations_by_key
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql, all_of
from cursor_chat_history.store.search import quality
from cursor_chat_history.store.search.filters import passing
from cursor_chat_history.store.search.projects import project_match
from cursor_chat_history.store.search.request import Filter, Scope
from cursor_chat_history.store.search.scope import narrowed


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
    """List the conversations that pass the filter, newest first, or by their likeness to `related_to`."""
    only = only or Filter()
    with read(store) as reading:
        condition = passing(reading, only)
        related = {}
        if related_to:
            related = related_conversations(reading, conversation_named(reading, related_to))
            condition = all_of([condition, Sql("key IN :keys", keys=list(related))])
        condition, elsewhere = narrowed(reading, condition, scope)
        if related_to:
            keys = sorted(newest_keys(reading, condition), key=lambda key: -related[key].score)
            keys = keys[offset : offset + limit]
        else:
            keys = newest_keys(reading, condition, limit, offset)
        items = []
        for conversation in conversations_by_key(reading, keys):
            item = summary_of(ListedConversation, conversation, FileLists(reading, conversation))
            if related_to:
                item.relevance_score = round(related[conversation.key].score, 2)
                item.related_because = related[conversation.key].reasons
            elif with_relevance and only.project:
                item.relevance_score, _ = project_match(conversation, only.project, [])
            if with_quality:
                item.quality_score = quality.score_of(reading, conversation)
                item.quality_factors = quality.factors_of(reading, conversation)
            items.append(item)
        total = count_conversations(reading, condition)
    return ConversationList(conversations=items, total_found=total, elsewhere=elsewhere)


def conversation_ids(store: Database, only: Filter) -> list[str]:
    """List the ids of all the conversations that pass the filter, newest first."""
    with read(store) as reading:
        return reading.column(
            str,
            """SELECT conversation_id
            FROM conversations
            WHERE :condition
            ORDER BY updated_at DESC, conversation_id""",
            condition=passing(reading, only),
        )


def totals_of(store: Database) -> dict[str, int]:
    with read(store) as reading:
        return {
            table: reading.count(f"SELECT count(*) FROM {table}")
            for table in ("conversations", "commits", "links")
        }


def newest_keys(reading: Reading, condition: Sql, limit: int = -1, offset: int = 0) -> list[int]:
    return reading.column(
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


def count_conversations(reading: Reading, condition: Sql) -> int:
    return reading.count("SELECT count(*) FROM conversations WHERE :condition", condition=condition)
