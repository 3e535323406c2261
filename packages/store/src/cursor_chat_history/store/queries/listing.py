"""Browsing conversations: newest first, or by how they relate to one."""

from cursor_chat_history.store.answers.conversations import Browsed, ConversationList
from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.queries import quality
from cursor_chat_history.store.queries.describing import FileLists, conversations_by_key, listed_fields
from cursor_chat_history.store.queries.filters import Filter
from cursor_chat_history.store.queries.lookup import find_conversation
from cursor_chat_history.store.queries.projects import project_match
from cursor_chat_history.store.queries.related import related_conversations
from cursor_chat_history.store.queries.scope import Scope, narrowed
from cursor_chat_history.store.queries.sql import Where


def list_conversations(
    store: Store,
    only: Filter | None = None,
    *,
    limit: int = 10,
    offset: int = 0,
    related_to: str | None = None,
    with_quality: bool = False,
    with_relevance: bool = False,
    scope: Scope | None = None,
) -> ConversationList:
    only = only or Filter()
    with store.reading() as transaction:
        where, related = only.where(transaction), {}
        if related_to:
            related = related_conversations(transaction, find_conversation(transaction, related_to))
            where.add(f"key {AMONG}", listed(related))
        where, elsewhere = narrowed(transaction, where, scope)
        if related_to:
            ranked = sorted(newest_keys(transaction, where), key=lambda key: -related[key].score)
            keys, total = ranked[offset : offset + limit], len(ranked)
        else:
            keys, total = newest_keys(transaction, where, limit, offset), count(transaction, where)
        items = []
        for conversation in conversations_by_key(transaction, keys):
            item = Browsed(**listed_fields(conversation, FileLists(transaction, conversation)))
            if relation := related.get(conversation.key):
                item.relevance_score, item.related_because = round(relation.score, 2), relation.reasons
            elif with_relevance and only.project:
                item.relevance_score, _ = project_match(conversation, only.project, [])
            if with_quality:
                query = f"SELECT {quality.SCORE}, {quality.HAS_LINK} FROM conversations WHERE key = ?"
                item.quality_score, has_link = transaction.run(query, (conversation.key,)).fetchone()
                item.quality_factors = quality.factors(conversation, has_link)
            items.append(item)
    return ConversationList(conversations=items, total_found=total, elsewhere=elsewhere)


def conversation_ids(store: Store, only: Filter) -> list[str]:
    with store.reading() as transaction:
        where = only.where(transaction)
        query = f"""SELECT conversation_id FROM conversations WHERE {where}
            ORDER BY updated_at DESC, conversation_id"""
        return transaction.column(query, where.parameters)


def totals_of(store: Store) -> dict[str, int]:
    with store.reading() as transaction:
        return {
            table: transaction.value(f"SELECT count(*) FROM {table}")
            for table in ("conversations", "commits", "links")
        }


def newest_keys(transaction: Transaction, where: Where, limit: int = -1, offset: int = 0) -> list[int]:
    query = f"""SELECT key FROM conversations WHERE {where} ORDER BY updated_at DESC, conversation_id
        LIMIT ? OFFSET ?"""
    return transaction.column(query, [*where.parameters, limit, offset])


def count(transaction: Transaction, where: Where) -> int:
    return int(transaction.value(f"SELECT count(*) FROM conversations WHERE {where}", where.parameters))
