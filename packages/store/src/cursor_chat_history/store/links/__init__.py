"""Links between conversations and commits, and the evidence that they are made from."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.links.around_commits import (
        Claim,
        RecentConversation,
        claims_on,
        recent_conversations,
        unknown_claimed_hashes,
        unlinked_around,
    )
    from cursor_chat_history.store.links.describing import (
        StoredLink,
        commit_links,
        conversation_links,
        explain_link,
        linked_commit_keys,
    )
    from cursor_chat_history.store.links.file_actions import (
        FileAction,
        edits_at,
        edits_between,
        every_edit_of,
        files_in_commit,
        latest_edits,
        touches_between,
    )
    from cursor_chat_history.store.links.file_history import (
        Involvement,
        file_commit,
        file_commits,
        file_conversation,
        file_involvements,
    )
    from cursor_chat_history.store.links.file_names import FileMatch, FileName, match_file
    from cursor_chat_history.store.links.following import propose_link
    from cursor_chat_history.store.links.link import NewLink
    from cursor_chat_history.store.links.reach import (
        HeldCommit,
        Reach,
        commits_in_span,
        commits_tied_to,
        held_commits,
        reach_of,
    )
    from cursor_chat_history.store.links.recording import replace_links
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "Claim",
    "FileAction",
    "FileMatch",
    "FileName",
    "HeldCommit",
    "Involvement",
    "NewLink",
    "Reach",
    "RecentConversation",
    "StoredLink",
    "claims_on",
    "commit_links",
    "commits_in_span",
    "commits_tied_to",
    "conversation_links",
    "edits_at",
    "edits_between",
    "every_edit_of",
    "explain_link",
    "file_commit",
    "file_commits",
    "file_conversation",
    "file_involvements",
    "files_in_commit",
    "held_commits",
    "latest_edits",
    "linked_commit_keys",
    "match_file",
    "propose_link",
    "reach_of",
    "recent_conversations",
    "replace_links",
    "touches_between",
    "unknown_claimed_hashes",
    "unlinked_around",
]
