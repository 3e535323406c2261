"""From a conversation to its commits, and from a commit to its conversations."""

from collections.abc import Sequence

from sqlmodel import select

from cursor_chat_history.store.answers.links import (
    CommitConversations,
    ConversationCommits,
    ConversationCommitsList,
    LinkedCommit,
    LinkedConversation,
    ManualLink,
)
from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.file_lines import FileName
from cursor_chat_history.store.queries.describing import FileLists, conversation_row, conversations_by_key
from cursor_chat_history.store.queries.file_names import match_file
from cursor_chat_history.store.queries.filters import Filter
from cursor_chat_history.store.queries.link_rows import commit_row, link_row, standing_links, strongest_first
from cursor_chat_history.store.queries.listing import count, newest_keys
from cursor_chat_history.store.queries.lookup import find_commit, find_conversation
from cursor_chat_history.store.queries.reading import first_standing, turn_around
from cursor_chat_history.store.queries.scope import Scope, narrowed
from cursor_chat_history.store.schema.tables import Conversation, Link


def conversation_commits(
    store: Store,
    conversation_id: str | None = None,
    *,
    project: str | None = None,
    file: FileName | None = None,
    limit: int = 10,
    offset: int = 0,
    scope: Scope | None = None,
) -> ConversationCommitsList:
    """An id overrides the other filters, and then `offset` counts its commits. Newest first."""
    with store.reading() as transaction:
        if conversation_id:
            result = _with_commits(transaction, find_conversation(transaction, conversation_id), offset)
            return ConversationCommitsList(results=[result], total_found=1)
        where = Filter(project=project, include_empty=True).where(transaction)
        if file:
            where.add(f"key {AMONG}", listed(match_file(transaction, file).conversations(transaction)))
        where, elsewhere = narrowed(transaction, where, scope)
        conversations = conversations_by_key(transaction, newest_keys(transaction, where, limit, offset))
        results = [_with_commits(transaction, conversation) for conversation in conversations]
        return ConversationCommitsList(
            results=results, total_found=count(transaction, where), elsewhere=elsewhere
        )


def commit_conversations(store: Store, commit_hash: str) -> CommitConversations:
    """The strongest link first."""
    with store.reading() as transaction:
        commit = find_commit(transaction, commit_hash)
        query = select(Link, Conversation).join(Conversation).where(Link.commit_key == commit.key)
        pairs = sorted(
            transaction.exec(query), key=lambda pair: (strongest_first(pair[0]), pair[1].conversation_id)
        )
        conversations = []
        for link, conversation in pairs:
            row = link_row(transaction, link, conversation.conversation_id, commit.commit_hash)
            numbers = row.evidence.message_numbers
            turn = None
            if numbers:
                number = first_standing(transaction, conversation.key, numbers)
                turn = turn_around(transaction, conversation.key, number)
            conversations.append(
                LinkedConversation(
                    conversation=conversation_row(transaction, conversation), link=row, turn=turn
                )
            )
        return CommitConversations(commit=commit_row(transaction, commit), conversations=conversations)


def propose_link(
    store: Store,
    conversation_id: str,
    commit_hash: str,
    files: Sequence[str] | None = None,
    confidence: float = 1,
) -> ManualLink:
    """The link that `confirm_link` would make. With no `files`, those that both sides share."""
    if not 0 <= confidence <= 1:
        raise InvalidInputError(f"The confidence must be between 0 and 1, not {confidence}.")
    with store.reading() as transaction:
        conversation, commit = (
            find_conversation(transaction, conversation_id),
            find_commit(transaction, commit_hash),
        )
        worked_on = set(
            FileLists(transaction, conversation).of("edited", "shell", "attached", "open", "read")
        )
        shared = [path for path in commit_row(transaction, commit).changed_files if path in worked_on]
    return ManualLink(
        conversation_id=conversation.conversation_id,
        commit_hash=commit.commit_hash,
        matched_files=shared if files is None else [name.encode(errors="replace").decode() for name in files],
        confidence=confidence,
        status="preview",
    )


def _with_commits(
    transaction: Transaction, conversation: Conversation, offset: int = 0
) -> ConversationCommits:
    commits = [
        LinkedCommit(
            commit=commit_row(transaction, commit),
            link=link_row(transaction, link, conversation.conversation_id, commit.commit_hash),
        )
        for link, commit in standing_links(transaction, conversation.key)[offset:]
    ]
    return ConversationCommits(conversation=conversation_row(transaction, conversation), commits=commits)
