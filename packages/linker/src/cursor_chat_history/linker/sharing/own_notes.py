"""The user's own refs of notes: one on each remote, for each address that they have pushed under.

Each of their machines builds on the ref as the remote has it, so nothing is ever merged.
"""

import random
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256

from cursor_chat_history.linker.disclosure.withheld import withheld_names
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.notes import (
    NotesTree,
    OvertakenError,
    Remote,
    commit_files,
    note_path,
    notes_refs,
    own_identity,
    read_blobs,
    read_tree,
)
from cursor_chat_history.linker.sharing.notes import (
    LARGEST_NOTE,
    VERSION,
    Note,
    NoteRecord,
    RecordsByCommit,
    filter_quotes,
    read_notes,
)
from cursor_chat_history.linker.teammates import own_identities
from cursor_chat_history.store import InvalidInputError, Store

REMOTE_PREFIX = "refs/notes/chat-history/"
_FETCHED_PREFIX = "refs/notes/chat-history-remotes/"
_RETRACTED_FILE = "retracted"
_PUSH_ATTEMPTS = 30
_LONGEST_PAUSE_SECONDS = 1


class OwnNotes:
    """What one of the user's refs holds at one tip: the notes, and the list of what was retracted."""

    def __init__(self, git: Git, tip: str | None) -> None:
        self.tip = tip
        self._git = git
        self._tree = read_tree(git, tip) if tip else NotesTree()

    @cached_property
    def records(self) -> dict[str, list[NoteRecord]]:
        """The records by commit. A note that we cannot read is not among them."""
        notes = read_notes(self._git, self._tree.notes)
        return {commit: note.conversations for commit, note in notes if not isinstance(note, str)}

    @cached_property
    def retracted(self) -> set[str]:
        """The retracted names. They travel with the notes, so no other machine publishes them again."""
        blob = self._tree.others.get(_RETRACTED_FILE)
        contents = read_blobs(self._git, [blob] if blob else [])
        return {name for content in contents for name in content.decode(errors="replace").split()}

    @property
    def retracted_names(self) -> set[str]:
        """The retracted names, without those of removed links."""
        return {name for name in self.retracted if "/" not in name}

    def changed_at(self, commit_hash: str) -> int:
        """Tell when a commit's note was last written, in epoch milliseconds."""
        path = self._tree.notes[commit_hash].path
        options = ("-1", "--format=%ct", "--no-show-signature", "--no-follow")
        return int(self._git.text("log", *options, str(self.tip), "--", path) or 0) * 1000

    def can_write(self, commit_hash: str) -> bool:
        """Tell whether a commit's note may be written. One that we cannot read may be a newer release's."""
        return commit_hash in self.records or commit_hash not in self._tree.notes

    def record_of(self, commit_hash: str, conversation_id: str) -> NoteRecord | None:
        return next(
            (record for record in self.records.get(commit_hash, ()) if record.id == conversation_id), None
        )

    def lacks_some_of(self, commit_hash: str, record: NoteRecord) -> bool:
        """Tell whether the record has a quote that is not yet published for this commit."""
        published = self.record_of(commit_hash, record.id)
        return published is None or not set(record.quotes).issubset(published.quotes)

    def changed_commits(self, records: RecordsByCommit) -> list[str]:
        """List the commits whose notes would change if these were all of the ref's records."""
        before = self._in_order
        hashes = dict.fromkeys([*before, *records])
        return [name for name in hashes if list(records.get(name, ())) != before.get(name, [])]

    def files_for(self, records: RecordsByCommit, retracted: Collection[str]) -> dict[str, bytes | None]:
        """Give the files to change so that the ref has just these records and names. None deletes one."""
        files: dict[str, bytes | None] = {}
        for commit_hash in filter(self.can_write, self.changed_commits(records)):
            own = list(records.get(commit_hash, ()))
            content = Note(VERSION, own).encoded()
            if len(content) <= LARGEST_NOTE:
                files[note_path(self._tree, commit_hash)] = content if own else None
        if set(retracted) != self.retracted:
            files[_RETRACTED_FILE] = "".join(f"{name}\n" for name in sorted(retracted)).encode() or None
        return files

    @cached_property
    def _in_order(self) -> dict[str, list[NoteRecord]]:
        """The records with their quotes in the order that taking any out leaves."""
        return filter_quotes(self.records, lambda *_: True)


class OwnRef:
    """One address's ref on one remote. Its caller holds the lock for sharing."""

    def __init__(self, store: Store, remote: Remote, identity: str) -> None:
        self._store = store
        self._remote = remote
        self.identity = identity
        self.name = REMOTE_PREFIX + _writer_name(identity)
        self.fetched_name = fetched_prefix(remote.name) + _writer_name(identity)
        """The local ref that it is fetched into."""

    def fetch(self) -> OwnNotes:
        """Fetch the ref, and withhold here whatever it lists as retracted."""
        git = self._remote.git
        self._remote.mirror(self.name, self.fetched_name)
        tip = next(
            (ref.tip for ref in notes_refs(git, self.fetched_name) if ref.name == self.fetched_name), None
        )
        notes = OwnNotes(git, tip)
        _remember_retractions_in(self._store, notes)
        if notes.tip:
            self._remember_identity()
        return notes

    def change(self, message: str, files_for: Callable[[OwnNotes], dict[str, bytes | None]]) -> None:
        """Fetch the ref, commit the files that `files_for` gives for it, and push.

        Another machine of the same writer may push in between. Then this begins again from what that left.
        """
        git = self._remote.git
        for attempt in range(1, _PUSH_ATTEMPTS + 1):
            own = self.fetch()
            files = files_for(own)
            if not files:
                return
            try:
                tip = commit_files(git, own.tip, self.identity, message, files)
                self._remember_identity()
                self._remote.push(tip, self.name)
                git.text("update-ref", self.fetched_name, tip)
                return
            except OvertakenError:
                if attempt == _PUSH_ATTEMPTS or (attempt > 2 and self.fetch().tip == own.tip):
                    raise
                time.sleep(random.uniform(0, _LONGEST_PAUSE_SECONDS))

    def _remember_identity(self) -> None:
        if self.identity not in own_identities(self._store):
            from cursor_chat_history.linker.sharing.choices import add_own_identity  # it loads the writers

            add_own_identity(self._store, self.identity)


def own_refs(store: Store, remote: Remote) -> list[OwnRef]:
    """List the ref of the user's present address, and then those of their earlier ones."""
    refs: dict[str, OwnRef] = {}
    for identity in (own_identity(remote.git), *own_identities(store)):
        refs.setdefault(_writer_name(identity), OwnRef(store, remote, identity))
    return list(refs.values())


def fetched_prefix(remote: str) -> str:
    """Give the prefix of the local refs that a remote's notes are fetched into."""
    return f"{_FETCHED_PREFIX}{remote.replace('/', '%2F')}/"


def fetched_own_notes(store: Store, git: Git) -> Iterator[tuple[str, OwnNotes]]:
    """Give the user's notes as they were last fetched, each with its remote. This uses no network."""
    refs = notes_refs(git, _FETCHED_PREFIX)
    if not refs:
        return
    identities = own_identities(store)
    with suppress(InvalidInputError):  # one who only reads needs no name
        identities.append(own_identity(git))
    writers = set(map(_writer_name, identities))
    for ref in refs:
        remote, _, writer = ref.name.removeprefix(_FETCHED_PREFIX).partition("/")
        if writer in writers:
            yield remote.replace("%2F", "/"), OwnNotes(git, ref.tip)


def remember_retractions(store: Store, git: Git) -> None:
    """Withhold whatever the user's fetched refs list as retracted.

    What any of their machines retracted from one remote must reach no other, and no Markdown.
    """
    for _, notes in fetched_own_notes(store, git):
        _remember_retractions_in(store, notes)


def _remember_retractions_in(store: Store, notes: OwnNotes) -> None:
    new = notes.retracted_names - withheld_names(store)
    if new:
        from cursor_chat_history.linker.sharing.choices import withhold  # it loads the writers

        withhold(store, dict.fromkeys(new))


def _writer_name(identity: str) -> str:
    """Name a writer's ref, by a digest of their e-mail address."""
    address = identity.rpartition("<")[2].removesuffix(">")
    return sha256(address.lower().encode()).hexdigest()[:16]
