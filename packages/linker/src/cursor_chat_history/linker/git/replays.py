"""Telling a commit that was made from one that repeats another, since git runs `post-commit` for both."""

import re

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git

_REPLAYING = re.compile(r"cherry-pick|rebase|\(pick\)")
_REFLOG_ENTRIES = 1000


def is_replay(checkout: Checkout, commit_hash: str) -> bool:
    """Whether it came of a cherry-pick, a rebase, `commit -C`, or amending somebody else's commit."""
    git = Git.of(checkout)
    action = _action_that_made(git, commit_hash)
    if _REPLAYING.search(action):
        return True
    people_and_times = git.text(
        "log", "-1", "--no-show-signature", "--format=%ae%n%ce%n%at%n%ct", commit_hash
    )
    author, committer, authored_at, committed_at = people_and_times.split("\n")
    if action == "commit (amend)":
        return author != committer
    # New work gets both times at once. A replay keeps the time at which the original was written.
    return authored_at != committed_at


def _action_that_made(git: Git, commit_hash: str) -> str:
    """Give it in the reflog's words, such as "commit (amend)". Empty if the reflog is off."""
    entries = git.text(
        "log", "--walk-reflogs", "--no-show-signature", f"-{_REFLOG_ENTRIES}", "--format=%H %gs", "HEAD", "--"
    )
    for entry in reversed(entries.split("\n")):
        reached, _, subject = entry.partition(" ")
        if reached == commit_hash:
            return subject.partition(":")[0]
    return ""
