"""Reading and writing a ref of git notes in bulk, and the remotes that notes are exchanged with."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from cursor_chat_history.linker.git.commands import Git, GitError, git_version
from cursor_chat_history.linker.git.log import existing_commits
from cursor_chat_history.store import InvalidInputError

_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_DRAFT_REF = "refs/chat-history-draft"

_FIRST_GIT_WITH_NO_FETCH_HEAD = (2, 29)
_LOST_A_RACE = (
    "fetch first",
    "non-fast-forward",
    "failed to update ref",
    "cannot lock ref",
    "already exists",
    "incorrect old value",
)


class Blob(NamedTuple):
    """A file in a tree of notes."""

    path: str
    hash: str
    size: int


class NotesRef(NamedTuple):
    """A ref that holds notes."""

    name: str
    tip: str
    writer: str
    """The name of whoever last committed to it."""


@dataclass
class NotesTree:
    """The files of one commit of a notes ref."""

    notes: dict[str, Blob] = field(default_factory=dict)
    """By the commit that each is on."""
    others: dict[str, Blob] = field(default_factory=dict)
    """By path. Git leaves alone the files that are not named as notes are."""


class OvertakenError(GitError):
    """Somebody pushed to the ref since we fetched it."""


def notes_refs(git: Git, prefix: str) -> list[NotesRef]:
    """List the refs under a prefix that lead to a commit."""
    fields = "--format=%(objecttype)%00%(refname)%00%(objectname)%00%(committername)"
    rows = (row.split("\0") for row in git.text("for-each-ref", fields, prefix).split("\n") if row)
    return [NotesRef(*row[1:4]) for row in rows if row[0] == "commit"]


def read_tree(git: Git, tip: str) -> NotesTree:
    """List the notes and other files at the tip of a notes ref, without reading them."""
    tree = NotesTree()
    for entry in git.names("ls-tree", "-r", "-l", "-z", "--full-tree", tip):
        about, _, path = entry.partition("\t")
        _, kind, blob_hash, size = about.split()
        if kind != "blob" or not size.isdigit():
            continue
        name = path.replace("/", "")
        if _HASH.fullmatch(name):
            tree.notes[name] = Blob(path, blob_hash, int(size))
        else:
            tree.others[path] = Blob(path, blob_hash, int(size))
    return tree


def read_blobs(git: Git, blobs: Sequence[Blob]) -> Iterator[bytes]:
    """Give the content of each blob, in order, from one process."""
    if not blobs:
        return
    with git.stream("cat-file", "--batch", given=[blob.hash for blob in blobs]) as output:
        for blob in blobs:
            output.readline()
            yield output.read(blob.size + 1)[:-1]


def note_path(tree: NotesTree, commit_hash: str) -> str:
    """Give the path for a commit's note.

    Git would join two notes that lay at different depths, so one that is there keeps its path.
    """
    if commit_hash in tree.notes:
        return tree.notes[commit_hash].path
    return f"{commit_hash[:2]}/{commit_hash[2:]}"


def commit_files(
    git: Git, parent: str | None, identity: str, message: str, files: Mapping[str, bytes | None]
) -> str:
    """Make a commit that no ref leads to, and give its hash. A file with no content is deleted."""
    stream = [
        f"commit {_DRAFT_REF}\nmark :1\ncommitter {identity} {int(time.time())} +0000\n".encode(),
        _data_command(message.encode()),
    ]
    if parent:
        stream.append(f"from {parent}\n".encode())
    for path, content in files.items():
        if content is None:
            stream.append(f"D {path}\n".encode())
        else:
            stream += [f"M 100644 inline {path}\n".encode(), _data_command(content)]
    stream.append(f"\nget-mark :1\nreset {_DRAFT_REF}\n\n".encode())
    return git.fed("fast-import", "--quiet", content=b"".join(stream)).decode().strip()


def own_identity(git: Git) -> str:
    """Give `Name <address>`, as a commit made here would have it."""
    with suppress(GitError):
        return git.text("var", "GIT_COMMITTER_IDENT").rsplit(" ", 2)[0]
    raise InvalidInputError("Git does not know who you are. Set user.name and user.email with `git config`.")


@dataclass(frozen=True)
class Remote:
    """A remote of the repository. Only `share` makes one, since it alone may use the network."""

    git: Git
    name: str

    @classmethod
    def choose(cls, git: Git, name: str | None) -> Self:
        """Find the remote of that name. With no name, take `origin`, or else the only one."""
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
        """Raise an error if it pushes to another repository than it fetches from.

        What we learn by fetching says nothing of a repository that is only pushed to.
        """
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
        current = {ref.replace("refs/heads/", f"refs/remotes/{self.name}/", 1) for _, ref in listed}
        tracking = self.git.text("for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes")
        return tips | {commit for commit, ref in map(str.split, tracking.splitlines()) if ref in current}

    def mirror(self, their_prefix: str, our_prefix: str) -> None:
        """Make our refs under one prefix the same as the remote's under another. Nothing else changes."""
        options = ["--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-recurse-submodules"]
        options += ["--refmap=", "--no-filter", "--no-auto-gc"]
        if git_version() >= _FIRST_GIT_WITH_NO_FETCH_HEAD:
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


def origin_of(git: Git) -> str | None:
    """Name the repository that `origin`, or else the first remote, leads to. It reads only the settings."""
    try:
        settings = git.text("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    except GitError:  # which is also how it says that there are none
        return None
    addresses = {name: address for name, _, address in (setting.partition(" ") for setting in settings)}
    return _repository_at(addresses.get("remote.origin.url") or next(iter(addresses.values())))


def _data_command(content: bytes) -> bytes:
    """Wrap content as `git fast-import` takes it."""
    return b"data %d\n%s\n" % (len(content), content)


def _repository_at(address: str) -> str:
    """Reduce an address to `owner/name`, since people fetch over HTTPS and push over SSH."""
    path = address.rpartition("@")[2].rstrip("/").removesuffix(".git").rstrip("/")
    return "/".join(re.split(r"[:/\\]+", path.lower())[-2:])
