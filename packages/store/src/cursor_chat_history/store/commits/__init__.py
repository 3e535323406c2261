"""Commits, and which of them are rewrites of others."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.commits.finding import (
        CommitName,
        StoredCommit,
        commit_times,
        commits_by_key,
        commits_changing,
        find_commit,
        reachable_hashes,
        recorded_parents,
        same_authorship,
    )
    from cursor_chat_history.store.commits.messages import split_message
    from cursor_chat_history.store.commits.recording import (
        record_rewrites,
        save_commits,
        set_branch,
        set_reachable,
    )
    from cursor_chat_history.store.commits.rewrites import former_hashes
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "CommitName",
    "StoredCommit",
    "commit_times",
    "commits_by_key",
    "commits_changing",
    "find_commit",
    "former_hashes",
    "reachable_hashes",
    "record_rewrites",
    "recorded_parents",
    "same_authorship",
    "save_commits",
    "set_branch",
    "set_reachable",
    "split_message",
]
