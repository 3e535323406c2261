"""A project's commits, a page at a time, each with what explains it."""

from contextlib import suppress
from typing import NamedTuple

from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.git.log import resolve
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.commits import shared_in_commit, shared_writers
from cursor_chat_history.store import CommitRow, ConversationRow, Store
from cursor_chat_history.web.data.overview import Label, labels_of
from cursor_chat_history.web.data.projects import Project

_MOST_BRANCHES = 200


class ListedCommit(NamedTuple):
    """A commit, and the conversations behind it."""

    commit: CommitRow
    is_merge: bool
    conversations: list[Label | ConversationRow]
    """The user's own, and then those that teammates shared."""


def list_commits(
    store: Store, project: Project, revision: str, limit: int, offset: int
) -> list[ListedCommit]:
    """List some of the commits that a revision leads to, newest first."""
    tip = resolve(project.git, revision)
    rows = project.git.text("rev-list", "--parents", f"--skip={offset}", f"-n{limit}", tip, "--").splitlines()
    is_merge = {commit_hash: len(parents) > 1 for commit_hash, *parents in map(str.split, rows)}
    described = described_commits(store, project.checkout, list(is_merge))
    labels = labels_of(store, {name for found in described.values() for name in found.conversation_ids})
    shared = shared_writers(store, project.checkout)
    listed = []
    for commit_hash in is_merge:
        commit = described[commit_hash].commit
        own = [labels[name] for name in described[commit_hash].conversation_ids]
        theirs = [item.conversation for item in shared_in_commit(store, shared, commit)] if shared else []
        listed.append(ListedCommit(commit, is_merge[commit_hash], [*own, *theirs]))
    return listed


def branches_of(project: Project) -> list[str]:
    """Name a project's branches, the last to be committed to first."""
    options = ("--sort=-committerdate", f"--count={_MOST_BRANCHES}", "--format=%(refname:short)")
    return project.git.text("for-each-ref", *options, "refs/heads", "refs/remotes").splitlines()


def has_branch(project: Project, name: str) -> bool:
    """Tell whether a project has a branch or a tag of this name, its own or a remote's."""
    if not (project.git_dir and project.exists):
        return False
    refs = {f"refs/{kind}/{name}" for kind in ("heads", "remotes", "tags")}
    with suppress(GitError):
        return not refs.isdisjoint(
            project.git.text("for-each-ref", "--format=%(refname)", *refs).splitlines()
        )
    return False
