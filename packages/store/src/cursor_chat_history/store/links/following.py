"""From a conversation to its commits, and from a commit to its conversations."""

from collections.abc import Sequence

from cursor_chat_history.store.answers.links import (
    CommitConversations,
    ConversationCommits,
    ConversationCommitsList,
    LinkedCommit,
    LinkedConversation,
    LinkRow,
    ManualLink,
)
from cursor_chat_history.store.browsing.listing import count_conversations, newest_keys
from cursor_chat_history.store.commits.describing import commit_row
from cursor_chat_history.store.commits.finding import commit_named
from cursor_chat_history.store.conversations.describing import FileLists, conversation_row
from cursor_chat_history.store.conversations.finding import (
    StoredConversation,
    conversation_named,
    conversations_by_key,
)
from cursor_chat_history.store.conversations.reading import standing_commits
from cursor_chat_history.store.conversations.turns import first_standing, turn_around
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql, all_of
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.links.describing import (
    link_row,
    links_of_commit,
    links_of_conversation,
)
from cursor_chat_history.store.links.file_history import involvements
from cursor_chat_history.store.links.file_names import FileName, files_meant
from cursor_chat_history.store.links.nearby import nearby_of_commit, nearby_row
from cursor_chat_history.store.search.filters import passing
from cursor_chat_history.store.search.request import Filter, Scope
from cursor_chat_history.store.search.scope import narrowed
from cursor_chat_history.store.text.words import storable


def conversation_commits(
    store: Database,
    conversation_id: str | None = None,
    *,
    project: str | None = None,
    file: FileName | None = None,
    limit: int = 10,
    offset: int = 0,
    scope: Scope | None = None,
) -> ConversationCommitsList:
    """List conversations with their commits, newest first.

    An id overrides the other filters, and then `offset` counts its commits.
    """
    with read(store) as reading:
        if conversation_id:
            result = _with_commits(reading, conversation_named(reading, conversation_id), offset)
            return ConversationCommitsList(results=[result], total_found=1)
        conditions = [passing(reading, Filter(project=project, include_empty=True))]
        if file:
            involved = involvements(reading, files_meant(reading, file))
            conditions.append(Sql("key IN :keys", keys=[involvement.key for involvement in involved]))
        condition, elsewhere = narrowed(reading, all_of(conditions), scope)
        conversations = conversations_by_key(reading, newest_keys(reading, condition, limit, offset))
        return ConversationCommitsList(
            results=[_with_commits(reading, conversation) for conversation in conversations],
            total_found=count_conversations(reading, condition),
            elsewhere=elsewhere,
        )


def commit_conversations(store: Database, commit_hash: str) -> CommitConversations:
    """List the conversations that are linked to a commit, with the strongest link first."""
    with read(store) as reading:
        key = commit_named(reading, commit_hash).key
        return CommitConversations(
            commit=commit_row(reading, key, with_body=True),
            conversations=[
                _with_turn(reading, link.conversation_key, link_row(reading, link))
                for link in links_of_commit(reading, key)
            ],
            nearby=[
                _with_turn(reading, nearby.conversation_key, nearby_row(nearby))
                for nearby in nearby_of_commit(reading, key)
            ],
        )


def propose_link(
    store: Database,
    conversation_id: str,
    commit_hash: str,
    files: Sequence[str] | None = None,
    confidence: float = 1,
) -> ManualLink:
    """Describe the link that `record_link` would make. With no `files`, it has those that both share."""
    if not 0 <= confidence <= 1:
        raise InvalidInputError(f"The confidence must be between 0 and 1, not {confidence}.")
    with read(store) as reading:
        conversation = conversation_named(reading, conversation_id)
        commit = commit_row(reading, commit_named(reading, commit_hash).key)
        worked_on = set(FileLists(reading, conversation).of("edited", "shell", "attached", "open", "read"))
    if files is None:
        files = [path for path in commit.changed_files if path in worked_on]
    return ManualLink(
        conversation_id=conversation.conversation_id,
        commit_hash=commit.commit_hash,
        matched_files=list(map(storable, files)),
        confidence=confidence,
        status="preview",
    )


def _with_commits(reading: Reading, conversation: StoredConversation, offset: int = 0) -> ConversationCommits:
    links = {link.commit_key: link for link in links_of_conversation(reading, conversation.key)}
    commits = [
        LinkedCommit(commit=commit_row(reading, key), link=link_row(reading, links[key]))
        for key in list(standing_commits(reading, conversation.key))[offset:]
    ]
    return ConversationCommits(conversation=conversation_row(reading, conversation), commits=commits)


def _with_turn(reading: Reading, conversation_key: int, link: LinkRow) -> LinkedConversation:
    (conversation,) = conversations_by_key(reading, [conversation_key])
    turn = None
    if link.evidence.message_numbers:
        number = first_standing(reading, conversation_key, link.evidence.message_numbers)
        turn = turn_around(reading, conversation_key, number)
    return LinkedConversation(conversation=conversation_row(reading, conversation), link=link, turn=turn)
