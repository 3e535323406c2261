"""A repository's commits: which there are, and what each says and changes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import IO

from cursor_chat_history.hooks.git.commands import Git, GitError
from cursor_chat_history.store.errors import AmbiguousError, NotFoundError
from cursor_chat_history.store.recording.commits import ChangedFile, NewCommit
from cursor_chat_history.store.text.redaction import storable

_LOG = (
    *("log", "--no-walk=unsorted", "--stdin", "-z", "--format=%x01%H%x00%P%x00%an <%ae>%x00%at%x00%ct%x00%B"),
    *("--root", "--encoding=UTF-8", "--no-color", "--no-notes", "--no-show-signature", "--no-relative"),
    *("--no-ext-diff", "--no-textconv", "--ignore-submodules=none", f"-O{os.devnull}"),
)
# Finding renames needs blobs and listing names needs trees. A partial clone may lack either.
_DETAIL = (("--name-status", "-c", "-M", "-l1000"), ("--name-status", "-c", "--no-renames"), ("--no-patch",))
_LATEST_SECOND = 2**33
_LONGEST_SEARCH = 500

SHALLOW = "shallow"
"""Stands among a repository's stored tips when its clone is shallow."""


def branch_tips(git: Git) -> dict[str, str | None]:
    """Every commit that a branch or a worktree is at, with the branch's name. The main branch comes first."""
    refs = git.text("for-each-ref", "--format=%(objectname) %(HEAD)%(refname)", "refs/heads", "refs/remotes")
    named = [
        (line.partition(" ")[0], "*refs/" in line, line.partition("refs/")[2]) for line in refs.splitlines()
    ]
    named.sort(key=lambda ref: (ref[2] not in ("heads/main", "heads/master"), not ref[1], ref[2]))
    tips: dict[str, str | None] = {}
    for commit, _, name in named:
        if not name.endswith("/HEAD"):
            tips.setdefault(commit, name.partition("/")[2])
    for line in git.text("worktree", "list", "--porcelain").splitlines():
        if line.startswith("HEAD ") and line[5:].strip("0"):
            tips.setdefault(line[5:], None)
    return tips


def list_commits(git: Git, tips: Iterable[str], without: Iterable[str], since_ms: int) -> dict[str, str]:
    """Each with its parents. Filtered here: git's `--since` stops at the first wrong clock."""
    listed = {}
    with git.stream(
        "rev-list", "--timestamp", "--parents", "--stdin", given=[*tips, *(f"^{h}" for h in without)]
    ) as lines:
        for line in lines:
            seconds, commit, *parents = line.decode().split()
            if int(seconds) * 1000 >= since_ms:
                listed[commit] = " ".join(parents)
    return listed


def branches_of(listed: dict[str, str], tips: dict[str, str | None]) -> dict[str, str | None]:
    branches: dict[str, str | None] = {}
    for tip, name in tips.items():
        pending = [tip]
        while pending:
            if (commit := pending.pop()) in listed and commit not in branches:
                branches[commit] = name
                pending += listed[commit].split()
    return branches


def read_commits(git: Git, hashes: Sequence[str]) -> Iterator[NewCommit]:
    """One streamed `git log`. If git stops for want of an object, it goes on from there with less detail."""
    done = 0
    for detail in _DETAIL:
        try:
            if done < len(hashes):
                with git.stream(*_LOG, *detail, given=hashes[done:]) as output:
                    # Only the next commit, or a clean end, shows that a commit's list of files is whole.
                    last = None
                    for commit in _parse(_fields(output)):
                        if last:
                            yield last
                            done += 1
                        last = commit
                yield from [last] if last else []
            return
        except GitError:
            if detail is _DETAIL[-1]:
                raise


def resolve(git: Git, revision: str) -> str:
    """The full hash of a hash, branch or other revision."""
    if not revision or "\n" in revision:
        raise NotFoundError(f"{revision!r} is not a commit.")
    answer = git.text("cat-file", "--batch-check=%(objectname)", given=[f"{revision}^{{commit}}"])
    if " " not in answer:
        return answer
    with suppress(GitError):
        if revision.isalnum() and len(git.text("rev-parse", f"--disambiguate={revision}").split()) > 1:
            raise AmbiguousError(f"More than one object starts with {revision}. Give more of the hash.")
    raise NotFoundError(f"No commit {revision} in {git.folder}. Check the hash with `git log`.")


def existing_commits(git: Git, hashes: Iterable[str]) -> set[str]:
    """The full hashes of those that the repository has."""
    names = [f"{commit}^{{commit}}" for commit in hashes if commit.isalnum()]
    answers = git.text("cat-file", "--batch-check=%(objectname)", given=names) if names else ""
    return {answer for answer in answers.splitlines() if " " not in answer}


def has_ever_had(git: Git, path: str, line: str) -> bool:
    """Whether a commit on any branch, or on one that was lately deleted, put the line in that file."""
    text = storable(line)[:_LONGEST_SEARCH]
    return bool(
        git.text("log", "--all", "--reflog", "-1", "--format=%H", "--no-textconv", f"-S{text}", "--", path)
    )


def shallow_commits(git_dir: str) -> frozenset[str]:
    """Where a shallow clone ends. These look as if they had added every file."""
    with suppress(OSError), open(f"{git_dir}/shallow", encoding="ascii") as file:
        return frozenset(file.read().split())
    return frozenset()


def _fields(output: IO[bytes]) -> Iterator[str]:
    rest = b""
    while chunk := output.read(2**16):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from (field.decode(errors="replace") for field in whole)


def _parse(fields: Iterator[str]) -> Iterator[NewCommit]:
    """A commit is yielded when its header has been read, and its list of files fills afterwards."""
    files: list[ChangedFile] = []
    for field in fields:
        status = field.lstrip("\n")
        if status.startswith("\x01"):
            parents, author, authored, committed, message = (next(fields, "") for _ in range(5))
            yield NewCommit(
                hash=status[1:],
                parents=parents.split(),
                author=author,
                message=message.strip(),
                authored_at=_time(authored),
                committed_at=_time(committed),
                files=(files := []),
            )
        elif status[:1] == "R" and status[1:].isdigit():
            old_path = next(fields, "")
            files.append(ChangedFile(next(fields, ""), "R", old_path))
        elif status:
            files.append(ChangedFile(next(fields, ""), status if status in ("A", "D") else "M"))


def _time(seconds: str) -> datetime:
    return datetime.fromtimestamp(min(int(seconds or 0), _LATEST_SECOND), UTC)
