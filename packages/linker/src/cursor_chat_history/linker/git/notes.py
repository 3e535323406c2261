"""Reading and writing a ref of git notes, in bulk."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cursor_chat_history.linker.git.commands import Git

_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_DRAFT = "refs/chat-history-draft"


class Blob(NamedTuple):
    path: str
    hash: str
    size: int


class NotesRef(NamedTuple):
    name: str
    tip: str
    writer: str
    """The name of whoever last committed to it."""


@dataclass
class NotesTree:
    notes: dict[str, Blob] = field(default_factory=dict)
    """By the commit that each is on."""
    others: dict[str, Blob] = field(default_factory=dict)
    """By path. Git leaves alone the files that are not named as notes are."""


def notes_refs(git: Git, prefix: str) -> list[NotesRef]:
    fields = "--format=%(objecttype)%00%(refname)%00%(objectname)%00%(committername)"
    rows = (row.split("\0") for row in git.text("for-each-ref", fields, prefix).split("\n") if row)
    return [NotesRef(*row[1:4]) for row in rows if row[0] == "commit"]


def read_tree(git: Git, tip: str) -> NotesTree:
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
    if not blobs:
        return
    with git.stream("cat-file", "--batch", given=[blob.hash for blob in blobs]) as output:
        for blob in blobs:
            output.readline()
            yield output.read(blob.size + 1)[:-1]


def note_path(tree: NotesTree, commit_hash: str) -> str:
    """Git would join two notes that lay at different depths, so one that is there keeps its place."""
    if commit_hash in tree.notes:
        return tree.notes[commit_hash].path
    return f"{commit_hash[:2]}/{commit_hash[2:]}"


def commit_files(
    git: Git, parent: str | None, identity: str, message: str, files: Mapping[str, bytes | None]
) -> str:
    """Make a commit that no ref leads to, and give its hash. A file with no content is deleted."""
    stream = [
        f"commit {_DRAFT}\nmark :1\ncommitter {identity} {int(time.time())} +0000\n".encode(),
        _data(message.encode()),
    ]
    if parent:
        stream.append(f"from {parent}\n".encode())
    for path, content in files.items():
        if content is None:
            stream.append(f"D {path}\n".encode())
        else:
            stream += [f"M 100644 inline {path}\n".encode(), _data(content)]
    stream.append(f"\nget-mark :1\nreset {_DRAFT}\n\n".encode())
    return git.fed("fast-import", "--quiet", content=b"".join(stream)).decode().strip()


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
