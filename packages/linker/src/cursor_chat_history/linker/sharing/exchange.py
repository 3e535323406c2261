"""Pushing, pulling and retracting. Each is begun by the user, and never by a hook, a sync or a tool."""

import random
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.commit_log import describe, in_history, resolve, shallow_commits
from cursor_chat_history.linker.git.hunks import added_lines
from cursor_chat_history.linker.git.notes import commit_files, notes_refs
from cursor_chat_history.linker.git.ranges import commits_in_range, is_range
from cursor_chat_history.linker.git.remotes import OvertakenError, Remote, own_identity
from cursor_chat_history.linker.lines.shared import SharedWriters
from cursor_chat_history.linker.progress import Progress
from cursor_chat_history.linker.questions.commits import refuse_excluded
from cursor_chat_history.linker.repositories.identity import recognise
from cursor_chat_history.linker.sharing.drafting import Draft, Drafter, name_meant, without_names
from cursor_chat_history.linker.sharing.format import Record, label_of
from cursor_chat_history.linker.sharing.loading import load_notes
from cursor_chat_history.linker.sharing.own_notes import OwnNotes
from cursor_chat_history.store import NotFoundError, Store
from cursor_chat_history.store.exclusions import is_excluded
from cursor_chat_history.store.links import StoredLink, repository_links
from cursor_chat_history.store.sharing import (
    SharedTotals,
    shared_totals,
    stop_withholding,
    withheld_names,
    withhold,
)

_ON_REMOTE = "refs/notes/chat-history/"
_ATTEMPTS = 30
_LONGEST_PAUSE_SECONDS = 1


class Pulled(NamedTuple):
    changed_notes: int
    totals: SharedTotals


class Retraction(NamedTuple):
    name: str
    commits: list[str]
    """Those whose notes changed."""


class Exchange:
    """Between one checkout and one of its remotes."""

    def __init__(self, store: Store, checkout: Checkout, remote: str | None) -> None:
        self._store = store
        self._checkout = checkout
        self._repository_key = recognise(store, checkout).key
        self._git = Git.of(checkout)
        self._remote = Remote.choose(self._git, remote)
        self.remote = self._remote.name
        self.is_shallow = bool(shallow_commits(checkout.git_dir))
        self._fetched = f"refs/notes/chat-history-remotes/{self.remote.replace('/', '%2F')}/"

    def pull(self) -> Pulled:
        refuse_excluded(self._store, self._checkout)
        with self._alone():
            self._remote.mirror(_ON_REMOTE, self._fetched)
            refs = notes_refs(self._git, self._fetched)
            changed = load_notes(self._store, self._git, self._repository_key, self._fetched, refs)
        return Pulled(changed, shared_totals(self._store, self._repository_key, [ref.name for ref in refs]))

    def draft(self, revisions: str | None, progress: Progress, *, offers_again: bool = False) -> Draft:
        """Work out what is new for the remote. This reads from it, and sends nothing."""
        refuse_excluded(self._store, self._checkout)
        self._remote.refuse_two_addresses()
        with self._alone():
            own = self._own_notes()
        withheld = set() if offers_again else withheld_names(self._store) | own.retracted
        links = self._unshared_links(own, revisions, withheld)
        on_remote = in_history(self._git, links, self._remote.known_tips())
        hashes = [commit_hash for commit_hash in links if commit_hash in on_remote]
        subjects = {commit.hash: commit.message.partition("\n")[0] for commit in describe(self._git, hashes)}
        drafter = Drafter(self._store, self._checkout)
        records = {}
        for commit_hash, added in added_lines(self._git, hashes):
            records[commit_hash] = drafter.records(links[commit_hash], subjects[commit_hash], added)
            progress("Choosing reasons", len(records), len(hashes))
        unpushed = in_history(self._git, links.keys() - on_remote)
        return Draft(
            remote=self.remote,
            ref=_ON_REMOTE + self._writer_name,
            writer=self._identity,
            records=without_names(records, withheld),
            subjects=subjects,
            waiting=len(unpushed),
            is_shallow=self.is_shallow,
            offers_again=offers_again,
        )

    def push(self, draft: Draft) -> None:
        """Publish the draft and nothing else, and remember what was dropped from it."""
        withhold(self._store, draft.dropped)

        def files(own: OwnNotes) -> dict[str, bytes | None]:
            retracted = own.retracted - draft.names() if draft.offers_again else own.retracted
            changed = {}
            for commit_hash, records in without_names(draft.records, retracted).items():
                new = [record for record in records if own.has_room_for(commit_hash, record.id)]
                if new:
                    changed[commit_hash] = [*own.records.get(commit_hash, ()), *new]
            return own.files_for(changed, retracted)

        if draft.records:
            self._change_own_notes("Share reasons", files)
        if draft.offers_again:
            stop_withholding(self._store, draft.names())

    def retract(self, given: str) -> Retraction:
        """Withdraw the reasons of a conversation or a commit, or one quote."""
        self._remote.refuse_two_addresses()
        with self._alone():
            before = self._own_notes()
            self._load_own()
        name, holders = self._meant(given, before)
        changed: dict[str, list[Record]] = {}

        def files(own: OwnNotes) -> dict[str, bytes | None]:
            kept = without_names(own.records, {name})
            for commit_hash, conversation_id in holders:
                kept[commit_hash] = [each for each in kept.get(commit_hash, ()) if each.id != conversation_id]
            changed.clear()
            for commit_hash, records in own.records.items():
                if kept.get(commit_hash, []) != records:
                    changed[commit_hash] = kept.get(commit_hash, [])
            # A rebase would bring the same quotes up again, under another commit.
            gone = _labels(own.records) - _labels(kept)
            return own.files_for(changed, own.retracted | {name} | gone)

        self._change_own_notes("Retract reasons", files)
        return Retraction(name, list(changed))

    def _meant(self, given: str, own: OwnNotes) -> tuple[str, set[tuple[str, str]]]:
        """Give its whole name and, for a commit, the records on others that a rebase or a squash brought."""
        ids = {record.id for records in own.records.values() for record in records}
        name = None
        with suppress(NotFoundError):
            name = name_meant(given, {*ids, *own.records, *_labels(own.records), *own.retracted})
        holders = set()
        with suppress(NotFoundError):
            commit_hash = resolve(self._git, name or given)
            paths = [file.path for commit in describe(self._git, [commit_hash]) for file in commit.files]
            writers = SharedWriters(self._store, self._git, self._repository_key, with_held=True)
            parts = (lines.part for lines in writers.in_commit(commit_hash, paths))
            holders = {
                (part.commit_hash, part.conversation_id) for part in parts if part.conversation_id in ids
            }
            if holders:
                name = commit_hash
        if name is None:
            raise NotFoundError(
                f"{given[:80]!r} is no conversation, commit or quote that you have shared on {self.remote}, "
                f"as {self._identity}."
            )
        return name, holders

    def _unshared_links(
        self, own: OwnNotes, revisions: str | None, withheld: Collection[str]
    ) -> dict[str, list[StoredLink]]:
        asked = self._commits_asked(revisions) if revisions else None
        # Where a shallow clone ends, every line seems to be new.
        left_out = {*withheld, *shallow_commits(self._checkout.git_dir)}
        links: dict[str, list[StoredLink]] = {}
        for link in repository_links(self._store, self._repository_key):
            is_asked = asked is None or link.commit_hash in asked
            is_left_out = link.commit_hash in left_out or link.conversation_id in left_out
            if is_asked and not is_left_out and own.has_room_for(link.commit_hash, link.conversation_id):
                links.setdefault(link.commit_hash, []).append(link)
        return links

    def _commits_asked(self, revisions: str) -> set[str]:
        if is_range(revisions):
            return {commit.hash for commit in commits_in_range(self._git, revisions)}
        return {resolve(self._git, revisions)}

    def _change_own_notes(
        self, message: str, files_for: Callable[[OwnNotes], dict[str, bytes | None]]
    ) -> None:
        """Another machine of the same writer may push in between. Then begin again from what it left."""
        with self._alone():
            for attempt in range(1, _ATTEMPTS + 1):
                own = self._own_notes()
                files = files_for(own)
                try:
                    if files:
                        tip = commit_files(self._git, own.tip, self._identity, message, files)
                        self._remote.push(tip, _ON_REMOTE + self._writer_name)
                        self._git.text("update-ref", self._fetched + self._writer_name, tip)
                    break
                except OvertakenError:
                    if attempt == _ATTEMPTS or (attempt > 2 and self._own_notes().tip == own.tip):
                        raise
                    time.sleep(random.uniform(0, _LONGEST_PAUSE_SECONDS))
            self._load_own()  # so that `forget` can tell what was shared

    def _own_notes(self) -> OwnNotes:
        name = self._fetched + self._writer_name
        self._remote.mirror(_ON_REMOTE + self._writer_name, name)
        return OwnNotes(
            self._git, next((ref.tip for ref in notes_refs(self._git, name) if ref.name == name), None)
        )

    def _load_own(self) -> None:
        if is_excluded(self._store, self._checkout.top, self._checkout.main_top):
            return  # one may still retract there
        name = self._fetched + self._writer_name
        load_notes(self._store, self._git, self._repository_key, name, notes_refs(self._git, name))

    @cached_property
    def _identity(self) -> str:
        return own_identity(self._git)

    @property
    def _writer_name(self) -> str:
        address = self._identity.rpartition("<")[2].removesuffix(">")
        return sha256(address.lower().encode()).hexdigest()[:16]

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Two fetches into one ref would trip over each other."""
        with self._store.lock("sharing"):
            yield


def _labels(records: Mapping[str, Collection[Record]]) -> set[str]:
    return {
        label_of(record.id, quote) for own in records.values() for record in own for quote in record.quotes
    }
