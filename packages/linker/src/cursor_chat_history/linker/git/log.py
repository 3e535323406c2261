"""A repository's commits: which there are, what each says and changes, and which a range stands for."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from io import BytesIO
from typing import IO, NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git, GitError, MissingObjectError
from cursor_chat_history.store import AmbiguousError, ChangedFile, Commit, InvalidInputError, NotFoundError
from cursor_chat_history.store.words import storable

_LOG = (
    *("log", "--no-walk=unsorted", "--stdin", "-z", "--format=%x01%H%x00%P%x00%an <%ae>%x00%at%x00%ct%x00%B"),
    *("--root", "--encoding=UTF-8", "--no-color", "--no-notes", "--no-show-signature", "--no-relative"),
    *("--no-ext-diff", "--no-textconv", "--ignore-submodules=none"),
)
# Finding a file that was renamed and changed needs blobs, and listing names needs trees.
# A partial clone may lack either.
_DETAIL_LEVELS = (
    ("--name-status", "-c", "-M", "-l1000"),
    ("--name-status", "-c", "-M100%"),
    ("--no-patch",),
)
_LATEST_SECOND = 2**33
_LONGEST_SEARCH = 500

SHALLOW = "shallow"
"""Stands among a repository's stored tips when its clone is shallow."""

# No ref's name has two dots in a row, and none begins with a slash or a dot, as `../file` does.
_RANGE_PATTERN = re.compile(r"([^./\\](?:(?!\.\.).)*)?\.{2,3}([^./\\](?:(?!\.\.).)*)?")
_TOO_SHALLOW = "This clone is shallow, so git cannot tell where that work began. Run `git fetch --unshallow`."

_REVERTS_WORDS = "This reverts commit "
_REVERTS = re.compile(rf"^{_REVERTS_WORDS}([0-9a-f]{{7,64}})", re.MULTILINE)
_REPLAYING = re.compile(r"cherry-pick|rebase|\(pick\)")
_REFLOG_ENTRIES = 1000


class RangeCommit(NamedTuple):
    """One of the commits that a range stands for."""

    hash: str
    is_merge: bool


def branch_tips(git: Git) -> dict[str, str | None]:
    """Give the commit that each branch or worktree is at, with the branch's name. Main comes first."""
    refs = git.text("for-each-ref", "--format=%(objectname) %(HEAD)%(refname)", "refs/heads", "refs/remotes")
    tips: dict[str, str | None] = {}
    for line in sorted(refs.splitlines(), key=_branch_order):
        name = line.partition("refs/")[2]
        if not name.endswith("/HEAD"):
            tips.setdefault(line.partition(" ")[0], name.partition("/")[2])
    for line in git.text("worktree", "list", "--porcelain").splitlines():
        commit = line.removeprefix("HEAD ")
        if commit != line and commit.strip("0"):
            tips.setdefault(commit, None)
    return tips


def list_commits(
    git: Git, tips: Iterable[str], without: Iterable[str], since_ms: int
) -> dict[str, list[str]]:
    """List the commits that only `tips` lead to, each with its parents."""
    revisions = [*tips, *(f"^{commit}" for commit in without)]
    listed = {}
    with git.stream("rev-list", "--timestamp", "--parents", "--stdin", given=revisions) as lines:
        for line in lines:
            seconds, commit, *parents = line.decode().split()
            if int(seconds) * 1000 >= since_ms:  # git's own `--since` stops at the first wrong clock
                listed[commit] = parents
    return listed


def branches_of(listed: dict[str, list[str]], tips: dict[str, str | None]) -> dict[str, str | None]:
    """Give each listed commit the name of the first tip that leads to it."""
    branches: dict[str, str | None] = {}
    for tip, name in tips.items():
        pending = [tip]
        while pending:
            commit = pending.pop()
            if commit in listed and commit not in branches:
                branches[commit] = name
                pending += listed[commit]
    return branches


def read_commits(git: Git, hashes: Sequence[str]) -> Iterator[Commit]:
    """Stream one `git log`. If git stops for want of an object, go on from there with less detail."""
    done = 0
    with suppress(GitError):
        for commit in _stream_log(git, hashes, _DETAIL_LEVELS[0]):
            yield commit
            done += 1
        return
    # A partial clone has all of what was made in it, and that must not lose detail for the others' sake.
    been_at = set(git.text("rev-list", "--no-walk", "--reflog").split())
    for commit_hash in been_at.intersection(hashes[done:]):
        yield from _in_most_detail(git, [commit_hash])
    yield from _in_most_detail(git, [commit for commit in hashes[done:] if commit not in been_at])


def describe(git: Git, hashes: Sequence[str]) -> list[Commit]:
    """Read a few commits for a question, which cannot wait for a stream to be set up."""
    if not hashes:
        return []
    try:
        return _log_at_once(git, hashes, *_DETAIL_LEVELS[0])
    except GitError:
        return list(read_commits(git, hashes))


def subjects_of(git: Git, hashes: Iterable[str]) -> dict[str, str]:
    """Give the first line of the message of each of these commits that the repository has."""
    existing = existing_commits(git, hashes)
    if not existing:
        return {}
    commits = _log_at_once(git, existing, *_DETAIL_LEVELS[-1])
    return {commit.hash: commit.message.partition("\n")[0] for commit in commits}


def reverted_commits(git: Git, hashes: Collection[str]) -> dict[str, str]:
    """Give the commit that each of these says it reverts, for those that say so."""
    commits = _log_at_once(git, hashes, *_DETAIL_LEVELS[-1], "--fixed-strings", f"--grep={_REVERTS_WORDS}")
    named = {commit.hash: found[1] for commit in commits if (found := _REVERTS.search(commit.message))}
    whole = _whole_hashes(git, named.values())
    return {commit_hash: whole[name] for commit_hash, name in named.items() if name in whole}


def resolve(git: Git, revision: str) -> str:
    """Give the full hash of a hash, branch or other revision."""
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
    """Give the full hashes of those of the commits that the repository has."""
    return set(_whole_hashes(git, hashes).values())


def in_history(git: Git, hashes: Iterable[str], tips: Collection[str] = ("HEAD",)) -> set[str]:
    """Pick those of these whole hashes that one of the tips leads to."""
    wanted = set(hashes)
    found = _whole_hashes(git, [*tips, *wanted]) if wanted else {}
    existing = {found[name] for name in wanted if name in found}
    if not existing:
        return set()
    known = [f"^{found[tip]}" for tip in tips if tip in found]
    return existing.difference(git.text("rev-list", "--stdin", given=[*existing, *known]).split())


def descendants_of(git: Git, commit_hash: str) -> list[str]:
    """List the commits that lead to this one, oldest first. Those of a lately deleted branch count too."""
    options = ("--ancestry-path", "--reverse", "--all", "--reflog")
    return git.text("rev-list", *options, f"^{commit_hash}", "--").split()


def shallow_commits(git_dir: str) -> frozenset[str]:
    """Give the commits where a shallow clone ends. These look as if they had added every file."""
    with suppress(OSError), open(f"{git_dir}/shallow", encoding="ascii") as file:
        return frozenset(file.read().split())
    return frozenset()


def committed_at(git: Git, commit_hash: str) -> int:
    """Give a commit's time, in epoch milliseconds."""
    return 1000 * int(git.text("rev-list", "--timestamp", "-1", commit_hash, "--").split()[0])


def last_commit_before(git: Git, time: int) -> str | None:
    """Give the last commit that HEAD's branch had at a time, in epoch milliseconds."""
    options = ("-1", "--first-parent", "--ignore-missing", f"--min-age={time // 1000}")
    return git.text("rev-list", *options, "HEAD", "--") or None


def has_ever_had(git: Git, path: str, line: str) -> bool:
    """Tell whether a commit on any branch, or on one that was lately deleted, put the line in that file."""
    text = storable(line[:_LONGEST_SEARCH])
    return bool(
        git.text("log", "--all", "--reflog", "-1", "--format=%H", "--no-textconv", f"-S{text}", "--", path)
    )


def last_to_add_or_remove(git: Git, hashes: Collection[str], paths: Iterable[str], line: str) -> str | None:
    """Find the newest of these commits that put the line into one of the files, or took it out."""
    if not hashes:
        return None
    among = ("-1", "--no-walk", "--stdin")  # in this order, or git walks the history after all
    search = ("--no-textconv", f"-S{storable(line[:_LONGEST_SEARCH])}")
    options = (*among, "--format=%H", "--no-show-signature", *search)
    return git.text("log", *options, "--", *paths, given=hashes) or None


def lines_found_under(git: Git, folder: str, lines: Collection[str], commit_hash: str | None) -> set[str]:
    """Pick the lines that some tracked file in the folder has: in a commit, or else on disk."""
    patterns = [storable(line[:_LONGEST_SEARCH]) for line in lines]
    where = (*filter(None, [commit_hash]), "--", folder or ".")
    try:
        found = git.text(
            "grep", "-Fh", "--text", "--no-color", "--no-textconv", "-f", "-", *where, given=patterns
        )
    except MissingObjectError:
        raise
    except GitError:  # which is also how it says that there are none
        return set()
    return {line for line, pattern in zip(lines, patterns, strict=True) if pattern in found}


def is_range(text: str) -> bool:
    """Tell whether the text has the form `A..B` or `A...B`."""
    return bool(text.strip(".")) and _RANGE_PATTERN.fullmatch(text) is not None


def commits_in_range(git: Git, text: str) -> list[RangeCommit]:
    """List the commits that a range's right side has and its left side lacks, oldest first.

    So `A...B` means what it does to `git diff` and to a pull request, and not what it does to `git log`.
    """
    if text.endswith("^!"):  # one commit, or what a merge brought in
        tip = resolve(git, text.removesuffix("^!"))
        return _commits_between(git, tip, _parents(git, tip)[:1])
    sides = _RANGE_PATTERN.fullmatch(text)
    if sides is None:
        raise InvalidInputError(f"{text[:100]!r} is not a range such as main..HEAD.")
    is_shallow = git.text("rev-parse", "--is-shallow-repository") == "true"
    try:
        base = resolve(git, sides[1] or "HEAD")
        tip = resolve(git, sides[2] or "HEAD")
    except NotFoundError as error:
        raise NotFoundError(f"{error} {_TOO_SHALLOW}" if is_shallow else str(error)) from None
    if is_shallow and not _have_merge_base(git, base, tip):
        raise InvalidInputError(_TOO_SHALLOW)
    return _commits_between(git, tip, [base])


def is_merge(git: Git, commit_hash: str) -> bool:
    return len(_parents(git, commit_hash)) > 1


def is_replay(checkout: Checkout, commit_hash: str) -> bool:
    """Tell whether a commit only repeats another, since git runs `post-commit` for those too.

    Such a commit comes of a cherry-pick, a rebase, `commit -C`, or amending somebody else's commit.
    """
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


def _whole_hashes(git: Git, names: Iterable[str]) -> dict[str, str]:
    """Give the whole hash of each of these commits that the repository has."""
    asked = [name for name in names if name.isalnum()]
    given = [f"{name}^{{commit}}" for name in asked]
    answers = git.text("cat-file", "--batch-check=%(objectname)", given=given) if asked else ""
    return {
        name: answer for name, answer in zip(asked, answers.splitlines(), strict=True) if " " not in answer
    }


def _branch_order(line: str) -> tuple[bool, bool, str]:
    name = line.partition("refs/")[2]
    is_main = name in ("heads/main", "heads/master")
    is_checked_out = "*refs/" in line
    return not is_main, not is_checked_out, name


def _in_most_detail(git: Git, hashes: Sequence[str]) -> Iterator[Commit]:
    """Read commits, with less detail from each one on at which git stops."""
    done = 0
    for detail in _DETAIL_LEVELS:
        try:
            for commit in _stream_log(git, hashes[done:], detail):
                yield commit
                done += 1
            return
        except GitError:
            if detail is _DETAIL_LEVELS[-1]:
                raise


def _log_at_once(git: Git, hashes: Iterable[str], *options: str) -> list[Commit]:
    return list(_parse_commits(_split_fields(BytesIO(git.output(*_LOG, *options, given=hashes)))))


def _stream_log(git: Git, hashes: Sequence[str], detail: Sequence[str]) -> Iterator[Commit]:
    """Give each commit once its list of files is complete, which only the next or a clean end shows."""
    if not hashes:
        return
    last = None
    with git.stream(*_LOG, *detail, given=hashes) as output:
        for commit in _parse_commits(_split_fields(output)):
            if last:
                yield last
            last = commit
    if last:
        yield last


def _split_fields(output: IO[bytes]) -> Iterator[str]:
    rest = b""
    while chunk := output.read(2**16):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from (field.decode(errors="replace") for field in whole)


def _parse_commits(fields: Iterator[str]) -> Iterator[Commit]:
    """Give each commit when its header has been read. Its list of files fills afterwards."""
    files: list[ChangedFile] = []
    for field in fields:
        status = field.lstrip("\n")
        if status.startswith("\x01"):
            parents, author, authored, committed, message = (next(fields, "") for _ in range(5))
            files = []
            yield Commit(
                hash=status[1:],
                parents=parents.split(),
                author=author,
                message=message.strip(),
                authored_at=_commit_time(authored),
                committed_at=_commit_time(committed),
                files=files,
            )
        elif status[:1] == "R" and status[1:].isdigit():
            old_path = next(fields, "")
            files.append(ChangedFile(next(fields, ""), "R", old_path))
        elif status:
            files.append(ChangedFile(next(fields, ""), status if status in ("A", "D") else "M"))


def _commit_time(seconds: str) -> datetime:
    return datetime.fromtimestamp(min(int(seconds or 0), _LATEST_SECOND), UTC)


def _parents(git: Git, commit_hash: str) -> list[str]:
    return git.text("rev-list", "--parents", "-1", commit_hash, "--").split()[1:]


def _commits_between(git: Git, tip: str, bases: list[str]) -> list[RangeCommit]:
    revisions = [tip, *(f"^{base}" for base in bases)]
    rows = git.text("rev-list", "--reverse", "--topo-order", "--parents", *revisions, "--").splitlines()
    return [RangeCommit(hashes[0], len(hashes) > 2) for hashes in map(str.split, rows)]


def _have_merge_base(git: Git, one: str, other: str) -> bool:
    try:
        git.text("merge-base", one, other)
    except GitError:
        return False
    return True


def _action_that_made(git: Git, commit_hash: str) -> str:
    """Name what made a commit, as the reflog does: "commit (amend)". Empty if the reflog is off."""
    entries = git.text(
        "log", "--walk-reflogs", "--no-show-signature", f"-{_REFLOG_ENTRIES}", "--format=%H %gs", "HEAD", "--"
    )
    for entry in reversed(entries.split("\n")):
        reached, _, subject = entry.partition(" ")
        if reached == commit_hash:
            return subject.partition(":")[0]
    return ""
