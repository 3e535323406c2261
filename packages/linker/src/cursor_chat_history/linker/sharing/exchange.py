"""Pushing, pulling and retracting. Each is begun by the user, and never by a hook, a sync or a tool."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.disclosure.withheld import WithheldNames, label_of, withheld_names
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.log import (
    commits_in_range,
    in_history,
    is_range,
    resolve,
    shallow_commits,
    subjects_of,
)
from cursor_chat_history.linker.git.notes import Remote, notes_refs
from cursor_chat_history.linker.repositories.identity import recognise
from cursor_chat_history.linker.results import Progress, no_progress
from cursor_chat_history.linker.sharing.choices import stop_withholding, withhold
from cursor_chat_history.linker.sharing.draft import Draft
from cursor_chat_history.linker.sharing.load import load_notes
from cursor_chat_history.linker.sharing.notes import (
    RecordsByCommit,
    filter_quotes,
    is_withheld,
    join_records,
    names_in,
    names_to_withhold,
    quotes_in,
    resolve_name,
    without_withheld,
)
from cursor_chat_history.linker.sharing.offer import CommitToShare, offer_for
from cursor_chat_history.linker.sharing.own_notes import (
    REMOTE_PREFIX,
    OwnNotes,
    OwnRef,
    fetched_own_notes,
    fetched_prefix,
    own_refs,
    remember_retractions,
)
from cursor_chat_history.linker.sharing.withdraw import (
    RecordKey,
    WithdrawalRule,
    link_name,
    records_explaining,
)
from cursor_chat_history.linker.stored_repositories import former_hashes
from cursor_chat_history.linker.teammates import SharedTotals, shared_totals
from cursor_chat_history.linker.why.target import refuse_excluded
from cursor_chat_history.store import HistoryError, NotFoundError, Store
from cursor_chat_history.store.read.exclusions import is_excluded
from cursor_chat_history.store.read.links import StoredLink, repository_links

# Git hosts apply their rules for commit messages to notes too.
_PUSH_MESSAGE = "chore: share reasons"
_RETRACT_MESSAGE = "chore: retract reasons"


class PullResult(NamedTuple):
    """How many notes a pull changed, and what the remote now shares."""

    changed_notes: int
    totals: SharedTotals


class Retraction(NamedTuple):
    """What was retracted, by its whole name, and what else that touched."""

    name: str
    commits: list[str]
    """The commits whose notes changed."""
    other_conversations: list[str]
    """Those that lost a quote as well, since it had one of the same sentences."""
    other_remotes: list[str]
    """Those that had some of it too, when they were last read."""


class Exchange:
    """Pushes, pulls and retracts reasons between one checkout and one of its remotes."""

    def __init__(
        self, store: Store, checkout: Checkout, remote: str | None, after_drop: Callable[[], None]
    ) -> None:
        self._store = store
        self._after_drop = after_drop
        self._checkout = checkout
        self._repository_key = recognise(store, checkout).key
        self._git = Git.of(checkout)
        self._remote = Remote.choose(self._git, remote)
        self._lock = store.lock("sharing")  # two fetches into one ref would trip over each other
        self.remote = self._remote.name
        self.is_shallow = bool(shallow_commits(checkout.git_dir))

    def pull(self) -> PullResult:
        """Fetch every writer's notes, and copy them into the store."""
        refuse_excluded(self._store, self._checkout)
        prefix = fetched_prefix(self.remote)
        with self._lock:
            self._remote.mirror(REMOTE_PREFIX, prefix)
            refs = notes_refs(self._git, prefix)
            changed = load_notes(self._store, self._git, self._repository_key, prefix, refs)
            remember_retractions(self._store, self._git)
        totals = shared_totals(self._store, self._repository_key, [ref.name for ref in refs])
        return PullResult(changed, totals)

    def draft(
        self, revisions: str | None, progress: Progress, *, offers_again: bool = False, replaces: bool = False
    ) -> Draft:
        """Work out what is new for the remote. This reads from it, and sends nothing.

        If it `replaces`, links that are already shared are looked at again, for the quotes that they lack.
        """
        refuse_excluded(self._store, self._checkout)
        own, *earlier = self._fetch_own_notes()
        published = join_records(notes.records for notes in (own, *earlier))
        links = repository_links(self._store, self._repository_key)
        on_remote = in_history(self._git, {link.commit_hash for link in links}, self._remote.known_tips())
        withheld = WithheldNames(() if offers_again else withheld_names(self._store))
        make_rule = partial(Disclosure, self._store, self._checkout, on_remote, withheld)
        replaces = replaces or offers_again
        unshared = self._unshared_links(links, own, earlier, revisions, replaces=replaces)
        dropped = withheld.names | make_rule().dropped_commits
        wanted = [link for link in unshared if dropped.isdisjoint((link.commit_hash, link.conversation_id))]
        commits = self._commits_of([link for link in wanted if link.commit_hash in on_remote])
        subjects = subjects_of(self._git, published) | {name: subject for name, subject, _ in commits}
        offer = offer_for(self._store, self._checkout, commits, make_rule, progress)
        candidates = {
            commit_hash: [record for record in records if own.lacks_some_of(commit_hash, record)]
            for commit_hash, records in offer.records.items()
        }
        return Draft(
            remote=self.remote,
            address=self._remote.address(),
            ref=self._refs[0].name,
            writer=self._refs[0].identity,
            candidates=candidates,
            concerns=offer.concerns,
            explained=offer.explained,
            published=published,
            withdrawal_rule=WithdrawalRule.of(
                self._store, self._git, self._repository_key, [own, *earlier], offers_again=offers_again
            ),
            subjects=subjects,
            waiting=len(in_history(self._git, {link.commit_hash for link in wanted} - on_remote)),
            left_out=Counter(outcome for outcome, _ in sorted(offer.left_out)),
            withheld_links=len(unshared) - len(wanted),
            is_shallow=self.is_shallow,
            offers_again=offers_again,
            replaces=replaces,
            put_in=frozenset(quote.text for _, _, quote in quotes_in(own.records) if replaces),
        )

    def drop(self, draft: Draft, given: Collection[str]) -> tuple[Draft, list[HistoryError]]:
        """Take commits, conversations or quotes out of a draft, and remember at once that they stay out.

        Each is given by the start of its name. A name that fits nothing gives an error, and stops no other.
        """
        names: dict[str, str | None] = {}
        errors: list[HistoryError] = []
        for name in given:
            try:
                names |= self._names_to_drop(draft, name)
            except HistoryError as error:
                errors.append(error)
        withhold(self._store, names)
        if names:
            self._after_drop()
        return draft.dropping(names), errors

    def editor(self) -> str:
        """Give the command that git would edit a commit's message with."""
        return self._git.text("var", "GIT_EDITOR")

    def push(self, draft: Draft, message: str | None = None) -> None:
        """Publish the draft and nothing else."""
        if draft.is_empty:
            return
        lifted = self._names_published(draft) if draft.offers_again else set()

        def files(own: OwnNotes, *, adds: bool) -> dict[str, bytes | None]:
            records = draft.withdrawal_rule.kept(own.records)
            retracted = (own.retracted - lifted) | draft.withdrawal_rule.names(own.records)
            new: RecordsByCommit = {}
            if adds:
                # Another process or machine may have dropped more since the draft was made.
                withheld = WithheldNames(withheld_names(self._store) - lifted)
                new = without_withheld(draft.records, withheld)
            for commit_hash, drafted in new.items():
                for record in drafted:
                    if draft.replaces or not own.record_of(commit_hash, record.id):
                        others = [each for each in records.get(commit_hash, ()) if each.id != record.id]
                        records[commit_hash] = [*others, record]
                        retracted.discard(link_name(commit_hash, record.id))
            return own.files_for(records, retracted)

        with self._lock:
            for ref in self._refs:
                ref.change(message or _PUSH_MESSAGE, partial(files, adds=ref is self._refs[0]))
                self._load_own_notes(ref)
        stop_withholding(self._store, lifted)

    def retract(self, given: str, message: str | None = None) -> Retraction:
        """Withdraw a conversation's or a commit's quotes, or one quote, wherever their sentences occur."""
        notes = self._fetch_own_notes()
        published = join_records(own.records for own in notes)
        retracted = {name for own in notes for name in own.retracted_names}
        name, pairs = self._resolve_retraction(given, published, retracted)
        explaining = filter_quotes(
            published, lambda commit_hash, record, _: (commit_hash, record.id) in pairs
        )
        labels = {label_of(record.id, quote.text) for _, record, quote in quotes_in(explaining)}
        names = names_to_withhold(published, {name})
        names |= names_to_withhold(explaining, labels)
        withhold(self._store, names)  # first, so that the next push finishes it if the remote refuses
        self._after_drop()
        withheld = WithheldNames(names)
        changed: dict[str, None] = {}

        def files(own: OwnNotes) -> dict[str, bytes | None]:
            kept = without_withheld(own.records, withheld)
            changed.update(dict.fromkeys(own.changed_commits(kept)))
            return own.files_for(kept, own.retracted | withheld.names) if own.tip else {}

        with self._lock:
            for ref in self._refs:
                ref.change(message or _RETRACT_MESSAGE, files)
                self._load_own_notes(ref)
        others = (
            remote
            for remote, own in fetched_own_notes(self._store, self._git)
            if any(is_withheld(withheld, *quoted) for quoted in quotes_in(own.records))
        )
        affected = {
            record.id
            for commit_hash, record, quote in quotes_in(published)
            if is_withheld(withheld, commit_hash, record, quote)
        }
        also = sorted(affected - {names[name], *(conversation_id for _, conversation_id in pairs)})
        return Retraction(name, list(changed), also, list(dict.fromkeys(others)))

    def _names_to_drop(self, draft: Draft, given: str) -> dict[str, str | None]:
        """Give the names to withhold for one that the user gave, each with its conversation."""
        for records in (draft.candidates, draft.published):
            with suppress(NotFoundError):
                return names_to_withhold(records, {resolve_name(given, names_in(records))})
        with suppress(NotFoundError):  # a script may give the same name each time
            resolve_name(given, {name for name in withheld_names(self._store) if "/" not in name})
            return {}
        # The remote may not have its commits yet, and Markdown would quote it all the same.
        links = repository_links(self._store, self._repository_key)
        linked = {name for link in links for name in (link.commit_hash, link.conversation_id)}
        name = resolve_name(given, linked)
        # By the time that they are pushed, their hashes may be others. Their sentences will be the same.
        commits = self._commits_of(
            [link for link in links if name in (link.commit_hash, link.conversation_id)]
        )
        make_rule = partial(
            Disclosure, self._store, self._checkout, [commit.commit_hash for commit in commits]
        )
        offer = offer_for(self._store, self._checkout, commits, make_rule, no_progress)
        return names_to_withhold(offer.records, {name})

    def _commits_of(self, links: Sequence[StoredLink]) -> list[CommitToShare]:
        """Gather links by their commits, other than those that git has thrown away."""
        by_commit: dict[str, list[StoredLink]] = {}
        for link in links:
            by_commit.setdefault(link.commit_hash, []).append(link)
        subjects = subjects_of(self._git, by_commit)
        return [
            CommitToShare(name, subjects[name], own) for name, own in by_commit.items() if name in subjects
        ]

    def _names_published(self, draft: Draft) -> set[str]:
        """Give the withheld names that would keep some of the draft from being published."""
        withheld = WithheldNames(withheld_names(self._store))
        names = names_in(draft.records)
        names.update(*former_hashes(self._store, draft.records).values())
        for _, record, quote in quotes_in(draft.records):
            names.update(withheld.names_in(record.id, quote.text))
        return names & withheld.names

    def _resolve_retraction(
        self, given: str, published: RecordsByCommit, retracted: set[str]
    ) -> tuple[str, set[RecordKey]]:
        """Give the whole name and, for a commit, the records on others that a rebase or squash brought."""
        name = None
        with suppress(NotFoundError):
            name = resolve_name(given, names_in(published) | retracted)
        pairs = set()
        with suppress(NotFoundError):
            commit_hash = resolve(self._git, name or given)
            pairs = records_explaining(self._store, self._git, self._repository_key, commit_hash)
            pairs &= {(noted_on, record.id) for noted_on, record, _ in quotes_in(published)}
            if pairs:
                name = commit_hash
        if name is None:
            raise NotFoundError(
                f"{given[:80]!r} is no conversation, commit or quote that you have shared on {self.remote}, "
                f"as {' or '.join(ref.identity for ref in self._refs)}."
            )
        return name, pairs

    def _unshared_links(
        self,
        links: list[StoredLink],
        own: OwnNotes,
        earlier: list[OwnNotes],
        revisions: str | None,
        *,
        replaces: bool,
    ) -> list[StoredLink]:
        """Pick the links that were asked for and are not shared. `earlier` are of former addresses."""
        asked = self._commits_asked(revisions) if revisions else None
        # Where a shallow clone ends, every line seems to be new.
        cut_off = shallow_commits(self._checkout.git_dir)
        unshared = []
        for link in links:
            pair = (link.commit_hash, link.conversation_id)
            if (asked is not None and link.commit_hash not in asked) or link.commit_hash in cut_off:
                continue
            # Another machine of the user's removed the link. Linking it by hand says otherwise.
            is_withdrawn = link.status != "manual" and any(
                link_name(*pair) in notes.retracted for notes in (own, *earlier)
            )
            is_shared = not replaces and any(notes.record_of(*pair) for notes in (own, *earlier))
            if own.can_write(link.commit_hash) and not (is_withdrawn or is_shared):
                unshared.append(link)
        return unshared

    def _commits_asked(self, revisions: str) -> set[str]:
        if is_range(revisions):
            return {commit.hash for commit in commits_in_range(self._git, revisions)}
        return {resolve(self._git, revisions)}

    def _fetch_own_notes(self) -> list[OwnNotes]:
        """Fetch and load the user's own refs. That of the present address comes first."""
        self._remote.refuse_two_addresses()
        with self._lock:
            notes = [ref.fetch() for ref in self._refs]
            for ref in self._refs:
                self._load_own_notes(ref)
            remember_retractions(self._store, self._git)
        return notes

    def _load_own_notes(self, ref: OwnRef) -> None:
        """Copy the user's own notes into the store, so that `forget` can tell what was shared."""
        if is_excluded(self._store, self._checkout.top, self._checkout.main_top):
            return  # one may still retract there
        fetched = notes_refs(self._git, ref.fetched_name)
        load_notes(self._store, self._git, self._repository_key, ref.fetched_name, fetched)

    @cached_property
    def _refs(self) -> list[OwnRef]:
        return own_refs(self._store, self._remote)
