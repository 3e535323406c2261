"""A local, searchable archive of AI coding conversations and the commits they produced."""

from cursor_chat_history.store.lazy_names import load_name

TYPE_CHECKING = False  # hooks cannot wait for `typing`, and type checkers go by the name
if TYPE_CHECKING:
    from cursor_chat_history.store.answers.base import TokenUse
    from cursor_chat_history.store.answers.conversations import (
        ConversationDetails,
        ConversationList,
        ConversationSummary,
        Excerpt,
        FoundConversation,
        ListedConversation,
        SearchResults,
        ShownEdit,
        ShownMessage,
        WholeConversation,
    )
    from cursor_chat_history.store.answers.links import (
        CommitConversations,
        CommitRow,
        ConversationCommits,
        ConversationCommitsList,
        ConversationRow,
        Evidence,
        LinkedCommit,
        LinkedConversation,
        LinkRow,
        ManualLink,
        Reason,
        Turn,
    )
    from cursor_chat_history.store.browsing.listing import list_conversations
    from cursor_chat_history.store.commits.commit import ChangedFile, Commit
    from cursor_chat_history.store.commits.recording import record_commits
    from cursor_chat_history.store.conversations.reading import read_conversation
    from cursor_chat_history.store.conversations.recording.transcripts import record
    from cursor_chat_history.store.errors import (
        AmbiguousError,
        CorruptStoreError,
        HistoryError,
        InvalidInputError,
        NewerStoreError,
        NotFoundError,
        ReplacedStoreError,
        StoreError,
    )
    from cursor_chat_history.store.links.following import commit_conversations, conversation_commits
    from cursor_chat_history.store.links.recording import record_link, remove_link
    from cursor_chat_history.store.opening import Store
    from cursor_chat_history.store.search.request import Filter, Search
    from cursor_chat_history.store.search.results import search_conversations
    from cursor_chat_history.store.transcript import (
        CommitClaim,
        Edit,
        EditAction,
        Message,
        Role,
        Tokens,
        ToolKind,
        Touch,
        TouchKind,
        Transcript,
    )
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "AmbiguousError",
    "ChangedFile",
    "Commit",
    "CommitClaim",
    "CommitConversations",
    "CommitRow",
    "ConversationCommits",
    "ConversationCommitsList",
    "ConversationDetails",
    "ConversationList",
    "ConversationRow",
    "ConversationSummary",
    "CorruptStoreError",
    "Edit",
    "EditAction",
    "Evidence",
    "Excerpt",
    "Filter",
    "FoundConversation",
    "HistoryError",
    "InvalidInputError",
    "LinkRow",
    "LinkedCommit",
    "LinkedConversation",
    "ListedConversation",
    "ManualLink",
    "Message",
    "NewerStoreError",
    "NotFoundError",
    "Reason",
    "ReplacedStoreError",
    "Role",
    "Search",
    "SearchResults",
    "ShownEdit",
    "ShownMessage",
    "Store",
    "StoreError",
    "TokenUse",
    "Tokens",
    "ToolKind",
    "Touch",
    "TouchKind",
    "Transcript",
    "Turn",
    "WholeConversation",
    "commit_conversations",
    "conversation_commits",
    "list_conversations",
    "load_name",
    "read_conversation",
    "record",
    "record_commits",
    "record_link",
    "remove_link",
    "search_conversations",
]
