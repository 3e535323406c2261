"""A repository's remotes. Only `share` makes a `Remote`, since it alone may use the network."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from cursor_chat_history.linker.git.commands import Git, GitError, git_version
from cursor_chat_history.linker.git.commit_log import existing_commits
from cursor_chat_history.store import InvalidInputError

_KNOWS_NO_FETCH_HEAD = (2, 29)
_LOST_A_RACE = (
    "fetch first",
    "non-fast-forward",
    "failed to update ref",
    "cannot lock ref",
    "already exists",
    "incorrect old value",
)


class OvertakenError(GitError):
    """Somebody pushed to the ref since we fetched it."""


@dataclass(frozen=True)
class Remote:
    git: Git
    name: str

    @classmethod
    def choose(cls, git: Git, name: str | None) -> Self:
        """With no name, take `origin`, or else the only one."""
        names = git.text("remote").split()
        if not names:
            raise InvalidInputError(f"{git.folder} has no remote. Add one with `git remote add`.")
        if name is None and "origin" not in names and len(names) > 1:
            raise InvalidInputError(f"Choose a remote with --remote: {', '.join(names)}.")
        chosen = name or ("origin" if "origin" in names else names[0])
        if chosen not in names:
            raise InvalidInputError(f"There is no remote {chosen[:80]!r}. Use one of: {', '.join(names)}.")
        return cls(git, chosen)

    def refuse_two_addresses(self) -> None:
        """What we learn by fetching says nothing of a repository that is only pushed to."""
        fetched = self.git.text("remote", "get-url", "--", self.name)
        pushed = self.git.text("remote", "get-url", "--push", "--all", "--", self.name).splitlines()
        if any(_repository_at(address) != _repository_at(fetched) for address in pushed):
            raise InvalidInputError(
                f"{self.name} pushes to another repository than it fetches from. "
                "Add that one as a remote of its own, and name it with --remote."
            )

    def address(self) -> str:
        """Give the address that a push goes to, with no login in it."""
        address = self.git.text("remote", "get-url", "--push", "--", self.name)
        return re.sub(r"(?<=://)[^/]*@", "", address)

    def known_tips(self) -> set[str]:
        """Give commits of ours that the remote has, and that lead to all such."""
        listed = [row.split("\t") for row in self._run("ls-remote", "--heads", "--tags", "--").splitlines()]
        tips = existing_commits(self.git, [commit for commit, _ in listed])
        # A branch may have gone further there than we have fetched.
        standing = {ref.replace("refs/heads/", f"refs/remotes/{self.name}/", 1) for _, ref in listed}
        tracking = self.git.text("for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes")
        return tips | {commit for commit, ref in map(str.split, tracking.splitlines()) if ref in standing}

    def mirror(self, their_prefix: str, our_prefix: str) -> None:
        """Make our refs under one prefix the same as the remote's under another. Nothing else changes."""
        options = ["--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-recurse-submodules"]
        options += ["--refmap=", "--no-filter", "--no-auto-gc"]
        if git_version() >= _KNOWS_NO_FETCH_HEAD:
            options.append("--no-write-fetch-head")
        self._run("fetch", *options, "--", refspec=f"+{their_prefix}*:{our_prefix}*")

    def push(self, commit_hash: str, ref: str) -> None:
        """Move the remote's ref forward to the commit. It is never forced."""
        options = ("--no-follow-tags", "--recurse-submodules=no", "--")
        try:
            self.git.over_network("push", *options, self.name, f"{commit_hash}:{ref}")
        except GitError as error:
            is_race = any(words in error.said for words in _LOST_A_RACE)
            refusal = f"{self.name} did not take {ref}, so nothing was changed there. Git said: {error.said}"
            raise (OvertakenError if is_race else GitError)(refusal) from error

    def _run(self, *arguments: str, refspec: str | None = None) -> str:
        try:
            return self.git.over_network(*arguments, self.name, *filter(None, [refspec]))
        except GitError as error:
            raise GitError(f"The remote {self.name} could not be read. Git said: {error.said}") from error


def own_identity(git: Git) -> str:
    """Give `Name <address>`, as a commit made here would have it."""
    with suppress(GitError):
        return git.text("var", "GIT_COMMITTER_IDENT").rsplit(" ", 2)[0]
    raise InvalidInputError("Git does not know who you are. Set user.name and user.email with `git config`.")


def origin_of(git: Git) -> str | None:
    """Name the repository that `origin`, or else the first remote, leads to. It reads only the settings."""
    try:
        settings = git.text("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    except GitError:  # which is also how it says that there are none
        return None
    addresses = {name: address for name, _, address in (setting.partition(" ") for setting in settings)}
    return _repository_at(addresses.get("remote.origin.url") or next(iter(addresses.values())))


def _repository_at(address: str) -> str:
    """People fetch over HTTPS and push over SSH, so only the owner and the name are compared."""
    place = address.rpartition("@")[2].rstrip("/").removesuffix(".git").rstrip("/")
    return "/".join(re.split(r"[:/\\]+", place.lower())[-2:])
