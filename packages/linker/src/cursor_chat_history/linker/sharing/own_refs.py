"""The user's own refs of notes: one on each remote for each address that they have pushed under."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.notes import commit_files, notes_refs
from cursor_chat_history.linker.git.remotes import OvertakenError, Remote, own_identity
from cursor_chat_history.linker.sharing.own_notes import OwnNotes
from cursor_chat_history.store import InvalidInputError, Store
from cursor_chat_history.store.sharing import own_identities, withheld_names

ON_REMOTE = "refs/notes/chat-history/"
_FETCHED = "refs/notes/chat-history-remotes/"
_ATTEMPTS = 30
_LONGEST_PAUSE_SECONDS = 1


class OwnRef:
    """One address's ref on one remote. Its caller holds the lock for sharing."""

    def __init__(self, store: Store, remote: Remote, identity: str) -> None:
        self._store = store
        self._remote = remote
        self.identity = identity
        self.name = ON_REMOTE + _writer_name(identity)
        self.copy = fetched_prefix(remote.name) + _writer_name(identity)

    def fetch(self) -> OwnNotes:
        git = self._remote.git
        self._remote.mirror(self.name, self.copy)
        notes = OwnNotes(
            git, next((ref.tip for ref in notes_refs(git, self.copy) if ref.name == self.copy), None)
        )
        _remember_retractions_in(self._store, notes)
        if notes.tip:
            self._remember_identity()
        return notes

    def change(self, message: str, files_for: Callable[[OwnNotes], dict[str, bytes | None]]) -> None:
        """Another machine of the same writer may push in between. Then begin again from what it left."""
        git = self._remote.git
        for attempt in range(1, _ATTEMPTS + 1):
            own = self.fetch()
            files = files_for(own)
            if not files:
                return
            try:
                tip = commit_files(git, own.tip, self.identity, message, files)
                self._remember_identity()
                self._remote.push(tip, self.name)
                git.text("update-ref", self.copy, tip)
                return
            except OvertakenError:
                if attempt == _ATTEMPTS or (attempt > 2 and self.fetch().tip == own.tip):
                    raise
                time.sleep(random.uniform(0, _LONGEST_PAUSE_SECONDS))

    def _remember_identity(self) -> None:
        from cursor_chat_history.store.sharing import add_own_identity

        if self.identity not in own_identities(self._store):
            add_own_identity(self._store, self.identity)


def own_refs(store: Store, remote: Remote) -> list[OwnRef]:
    """List the ref of the user's present address, and then those of their earlier ones."""
    refs: dict[str, OwnRef] = {}
    for identity in (own_identity(remote.git), *own_identities(store)):
        refs.setdefault(_writer_name(identity), OwnRef(store, remote, identity))
    return list(refs.values())


def fetched_prefix(remote: str) -> str:
    return f"{_FETCHED}{remote.replace('/', '%2F')}/"


def fetched_own_notes(store: Store, git: Git) -> Iterator[tuple[str, OwnNotes]]:
    """Give the user's notes as they were last fetched, each with its remote. This uses no network."""
    refs = notes_refs(git, _FETCHED)
    if not refs:
        return
    identities = own_identities(store)
    with suppress(InvalidInputError):  # one who only reads needs no name
        identities.append(own_identity(git))
    writers = set(map(_writer_name, identities))
    for ref in refs:
        remote, _, writer = ref.name.removeprefix(_FETCHED).partition("/")
        if writer in writers:
            yield remote.replace("%2F", "/"), OwnNotes(git, ref.tip)


def remember_retractions(store: Store, git: Git) -> None:
    """What any of the user's machines retracted from one remote must reach no other, and no Markdown."""
    for _, notes in fetched_own_notes(store, git):
        _remember_retractions_in(store, notes)


def _remember_retractions_in(store: Store, notes: OwnNotes) -> None:
    new = notes.retracted_names - withheld_names(store)
    if new:
        from cursor_chat_history.store.sharing import withhold  # it loads the writers

        withhold(store, dict.fromkeys(new))


def _writer_name(identity: str) -> str:
    address = identity.rpartition("<")[2].removesuffix(">")
    return sha256(address.lower().encode()).hexdigest()[:16]
