"""Pushing, pulling and retracting. Each is begun by the user, and never by a hook, a sync or a tool."""

import random
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.disclosure.withheld import Withheld, label_of
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.commit_log import (
    describe,
    existing_commits,
    in_history,
    resolve,
    shallow_commits,
)
from cursor_chat_history.linker.git.hunks import added_lines
from cursor_chat_history.linker.git.notes import commit_files, notes_refs
from cursor_chat_history.linker.git.ranges import commits_in_range, is_range
from cursor_chat_history.linker.git.remotes import OvertakenError, Remote, own_identity
from cursor_chat_history.linker.progress import Progress
from cursor_chat_history.linker.questions.commits import refuse_excluded
from cursor_chat_history.linker.repositories.identity import recognise
from cursor_chat_history.linker.sharing.draft import Draft
from cursor_chat_history.linker.sharing.drafting import Drafter
from cursor_chat_history.linker.sharing.loading import load_notes
from cursor_chat_history.linker.sharing.own_notes import OwnNotes
from cursor_chat_history.linker.sharing.records import (
    is_withheld,
    keeping,
    labels_in,
    name_meant,
    names_in,
    names_to_withhold,
    quotes_in,
    without,
)
from cursor_chat_history.linker.sharing.withdrawing import (
    after_withdrawing,
    due_withdrawals,
    link_name,
    records_standing_for,
)
from cursor_chat_history.store import HistoryError, InvalidInputError, NotFoundError, Store
from cursor_chat_history.store.commits import former_hashes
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
_FETCHED = "refs/notes/chat-history-remotes/"
# Hosts apply their rules for commit messages to notes too.
_PUSH_MESSAGE = "chore: share reasons"
_RETRACT_MESSAGE = "chore: retract reasons"
_ATTEMPTS = 30
_LONGEST_PAUSE_SECONDS = 1


class Pulled(NamedTuple):
    changed_notes: int
    totals: SharedTotals


class Retraction(NamedTuple):
    name: str
    commits: list[str]
    """Those whose notes changed."""
    other_remotes: list[str]
    """Those that had some of it too, when they were last read."""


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
        self._fetched = f"{_FETCHED}{self.remote.replace('/', '%2F')}/"

    def pull(self) -> Pulled:
        refuse_excluded(self._store, self._checkout)
        with self._alone():
            self._remote.mirror(_ON_REMOTE, self._fetched)
            refs = notes_refs(self._git, self._fetched)
            changed = load_notes(self._store, self._git, self._repository_key, self._fetched, refs)
            with suppress(InvalidInputError):  # one who only reads needs no name
                self._remember_retractions(self._fetched_notes())
        return Pulled(changed, shared_totals(self._store, self._repository_key, [ref.name for ref in refs]))

    def draft(
        self, revisions: str | None, progress: Progress, *, offers_again: bool = False, replaces: bool = False
    ) -> Draft:
        """Work out what is new for the remote. This reads from it, and sends nothing.

        If it `replaces`, links that are already shared are looked at again, for the quotes that they lack.
        """
        refuse_excluded(self._store, self._checkout)
        own = self._read_own_notes()
        links = repository_links(self._store, self._repository_key)
        on_remote = in_history(self._git, {link.commit_hash for link in links}, self._remote.known_tips())
        withheld = Withheld(() if offers_again else withheld_names(self._store))
        rule = Disclosure(self._store, self._checkout, on_remote, withheld)
        withdrawals = due_withdrawals(self._store, self._git, self._repository_key, own.records)
        replaces = replaces or offers_again
        wanted = self._wanted_links(links, own, revisions, withheld, replaces=replaces)
        hashes = [commit_hash for commit_hash in wanted if commit_hash in rule.commits]
        named = existing_commits(self._git, {*hashes, *(each.commit_hash for each in withdrawals)})
        subjects = {
            commit.hash: commit.message.partition("\n")[0] for commit in describe(self._git, list(named))
        }
        drafter = Drafter(self._store, rule)
        candidates = {}
        for commit_hash, added in added_lines(self._git, hashes):
            records = drafter.records(wanted[commit_hash], subjects[commit_hash], added)
            candidates[commit_hash] = [record for record in records if own.lacks_some_of(commit_hash, record)]
            progress("Choosing reasons", len(candidates), len(hashes))
        return Draft(
            remote=self.remote,
            address=self._remote.address(),
            ref=_ON_REMOTE + self._writer_name,
            writer=self._identity,
            candidates=candidates,
            concerns=drafter.concerns,
            withdrawals=withdrawals,
            subjects=subjects,
            waiting=len(in_history(self._git, wanted.keys() - on_remote)),
            withheld_count=len(drafter.withheld),
            is_shallow=self.is_shallow,
            offers_again=offers_again,
            replaces=replaces,
            put_in=frozenset(quote.text for _, _, quote in quotes_in(own.records) if replaces),
        )

    def drop(self, draft: Draft, given: Collection[str]) -> tuple[Draft, list[HistoryError]]:
        """Take commits, conversations or quotes out of a draft, and remember at once that they stay out.

        Each is given by the start of its name. A name that fits nothing gives an error, and stops no other.
        """
        names = names_in(draft.candidates)
        chosen = set()
        errors: list[HistoryError] = []
        for name in given:
            try:
                chosen.add(self._name_to_drop(name, names))
            except HistoryError as error:
                errors.append(error)
        withheld = names_to_withhold(draft.candidates, chosen & names)
        withhold(self._store, withheld)
        return replace(draft, dropped=draft.dropped | withheld), errors

    def editor(self) -> str:
        """Give the command that git would edit a commit's message with."""
        return self._git.text("var", "GIT_EDITOR")

    def still_published(self, draft: Draft) -> list[str]:
        """Give the labels of the quotes on the remote that have a sentence which was just dropped."""
        published = self._fetched_notes().records if draft.dropped else {}
        quotes = {(record.id, quote.text) for _, record, quote in quotes_in(published)}
        return sorted(label_of(*quote) for quote in quotes if draft.dropped.has_quote(*quote))

    def push(self, draft: Draft, message: str | None = None) -> None:
        """Publish the draft and nothing else."""
        if draft.is_empty:
            return
        lifted = self._names_published(draft) if draft.offers_again else set()

        def files(own: OwnNotes) -> dict[str, bytes | None]:
            # Another process or machine may have dropped more since the draft was made.
            new = without(draft.records, Withheld(withheld_names(self._store) - lifted))
            records = after_withdrawing(own.records, draft.withdrawals)
            retracted = own.retracted - lifted
            retracted.update(
                link_name(*each[:2]) for each in draft.withdrawals if each.cause == "link removed"
            )
            for commit_hash, drafted in new.items():
                for record in drafted:
                    if draft.replaces or not own.record_of(commit_hash, record.id):
                        others = [each for each in records.get(commit_hash, ()) if each.id != record.id]
                        records[commit_hash] = [*others, record]
                        retracted.discard(link_name(commit_hash, record.id))
            return own.files_for(records, retracted)

        self._change_own_notes(message or _PUSH_MESSAGE, files)
        stop_withholding(self._store, lifted)

    def retract(self, given: str, message: str | None = None) -> Retraction:
        """Withdraw a conversation's or a commit's quotes, or one quote, wherever their sentences stand."""
        before = self._read_own_notes()
        name, pairs = self._meant(given, before)
        names = names_to_withhold(before.records, {name})
        standing_for = keeping(
            before.records, lambda commit_hash, record, _: (commit_hash, record.id) in pairs
        )
        names |= names_to_withhold(standing_for, labels_in(standing_for))
        withhold(self._store, names)  # first, so that it holds even if the remote refuses
        withheld = Withheld(names)
        changed: list[str] = []

        def files(own: OwnNotes) -> dict[str, bytes | None]:
            kept = without(own.records, withheld)
            changed[:] = own.changed_commits(kept)
            return own.files_for(kept, own.retracted | withheld.names)

        self._change_own_notes(message or _RETRACT_MESSAGE, files)
        return Retraction(name, changed, self._other_remotes_with(withheld))

    def _name_to_drop(self, given: str, names: Collection[str]) -> str:
        try:
            return name_meant(given, names)
        except NotFoundError:  # a script may give the same `--drop` each time
            return name_meant(given, withheld_names(self._store))

    def _names_published(self, draft: Draft) -> set[str]:
        """Give the withheld names that would keep some of the draft from being published."""
        withheld = Withheld(withheld_names(self._store))
        names = names_in(draft.records)
        names.update(*former_hashes(self._store, draft.records).values())
        for _, record, quote in quotes_in(draft.records):
            names.update(withheld.names_in(record.id, quote.text))
        return names & withheld.names

    def _meant(self, given: str, own: OwnNotes) -> tuple[str, set[tuple[str, str]]]:
        """Give its whole name and, for a commit, the records on others that a rebase or a squash brought."""
        name = None
        with suppress(NotFoundError):
            name = name_meant(
                given, names_in(own.records) | {name for name in own.retracted if "/" not in name}
            )
        pairs = set()
        with suppress(NotFoundError):
            commit_hash = resolve(self._git, name or given)
            standing_for = records_standing_for(self._store, self._git, self._repository_key, commit_hash)
            pairs = {pair for pair in standing_for if own.record_of(*pair)}
            if pairs:
                name = commit_hash
        if name is None:
            raise NotFoundError(
                f"{given[:80]!r} is no conversation, commit or quote that you have shared on {self.remote}, "
                f"as {self._identity}."
            )
        return name, pairs

    def _other_remotes_with(self, withheld: Withheld) -> list[str]:
        remotes = []
        for ref in notes_refs(self._git, _FETCHED):
            remote, _, writer = ref.name.removeprefix(_FETCHED).partition("/")
            quotes = quotes_in(OwnNotes(self._git, ref.tip).records) if writer == self._writer_name else ()
            if any(is_withheld(withheld, *quoted) for quoted in quotes):
                remotes.append(remote.replace("%2F", "/"))
        return remotes

    def _wanted_links(
        self,
        links: list[StoredLink],
        own: OwnNotes,
        revisions: str | None,
        withheld: Withheld,
        *,
        replaces: bool,
    ) -> dict[str, list[StoredLink]]:
        """Pick the links to offer, by commit."""
        asked = self._commits_asked(revisions) if revisions else None
        # Where a shallow clone ends, every line seems to be new.
        left_out = {*withheld.names, *shallow_commits(self._checkout.git_dir)}
        wanted: dict[str, list[StoredLink]] = {}
        for link in links:
            pair = (link.commit_hash, link.conversation_id)
            if (asked is not None and link.commit_hash not in asked) or not left_out.isdisjoint(pair):
                continue
            # Another machine of the user's removed the link. Linking it by hand says otherwise.
            is_withdrawn = link_name(*pair) in own.retracted and link.status != "manual"
            if (
                own.can_write(link.commit_hash)
                and not is_withdrawn
                and (replaces or not own.record_of(*pair))
            ):
                wanted.setdefault(link.commit_hash, []).append(link)
        return wanted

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

    def _read_own_notes(self) -> OwnNotes:
        self._remote.refuse_two_addresses()
        with self._alone():
            own = self._own_notes()
            self._load_own()
        return own

    def _own_notes(self) -> OwnNotes:
        self._remote.mirror(_ON_REMOTE + self._writer_name, self._fetched + self._writer_name)
        own = self._fetched_notes()
        self._remember_retractions(own)
        return own

    def _fetched_notes(self) -> OwnNotes:
        name = self._fetched + self._writer_name
        return OwnNotes(
            self._git, next((ref.tip for ref in notes_refs(self._git, name) if ref.name == name), None)
        )

    def _remember_retractions(self, own: OwnNotes) -> None:
        """What any of the user's machines retracted from this remote must reach no other either."""
        names = {name for name in own.retracted if "/" not in name}
        withhold(self._store, dict.fromkeys(names - withheld_names(self._store)))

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
