"""Links between conversations and commits, and the evidence that they are made from."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.links.around_commits import (
        Claim,
        RecentConversation,
        claims_on,
        has_recent_conversations,
        has_unknown_commits,
        recent_conversations,
        unknown_claimed_hashes,
        unlinked_around,
    )
    from cursor_chat_history.store.links.describing import (
        StoredLink,
        conversation_links,
        linked_commit_keys,
        links_to,
        repository_links,
    )
    from cursor_chat_history.store.links.file_actions import (
        FileAction,
        edit_counts_by_repository,
        edits_at,
        edits_between,
        edits_never_committed,
        edits_of_conversation,
        every_edit_of,
        is_in_some_edit,
        last_action_on,
        latest_edits,
        paths_edited_between,
        touches_between,
    )
    from cursor_chat_history.store.links.file_history import (
        Involvement,
        file_commit,
        file_commits,
        file_conversation,
        file_involvements,
    )
    from cursor_chat_history.store.links.file_names import (
        FileMatch,
        FileName,
        later_names,
        location_here,
        match_file,
    )
    from cursor_chat_history.store.links.following import propose_link
    from cursor_chat_history.store.links.link import Decided, Hint, NewLink, NewNearby, WrittenLines
    from cursor_chat_history.store.links.reach import (
        HeldCommit,
        Reach,
        commits_in_span,
        commits_tied_to,
        held_commits,
        reach_of,
    )
    from cursor_chat_history.store.links.recording import replace_links
    from cursor_chat_history.store.links.written_lines import LinkedLines, lines_of_commit, lines_of_files
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "Claim",
    "Decided",
    "FileAction",
    "FileMatch",
    "FileName",
    "HeldCommit",
    "Hint",
    "Involvement",
    "LinkedLines",
    "NewLink",
    "NewNearby",
    "Reach",
    "RecentConversation",
    "StoredLink",
    "WrittenLines",
    "claims_on",
    "commits_in_span",
    "commits_tied_to",
    "conversation_links",
    "edit_counts_by_repository",
    "edits_at",
    "edits_between",
    "edits_never_committed",
    "edits_of_conversation",
    "every_edit_of",
    "file_commit",
    "file_commits",
    "file_conversation",
    "file_involvements",
    "has_recent_conversations",
    "has_unknown_commits",
    "held_commits",
    "is_in_some_edit",
    "last_action_on",
    "later_names",
    "latest_edits",
    "lines_of_commit",
    "lines_of_files",
    "linked_commit_keys",
    "links_to",
    "location_here",
    "match_file",
    "paths_edited_between",
    "propose_link",
    "reach_of",
    "recent_conversations",
    "replace_links",
    "repository_links",
    "touches_between",
    "unknown_claimed_hashes",
    "unlinked_around",
]
