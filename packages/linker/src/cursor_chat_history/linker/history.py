"""`History`, the linker's front door for commands, tools and the page.

Whatever writes or explains is imported inside the method that needs it, so that a question starts quickly.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cursor_chat_history.linker.embeddings.search import Embeddings
from cursor_chat_history.linker.git.checkouts import Checkout, checkout_of, real_path
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import RangeCommit, commits_in_range, is_merge, is_range
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.recall.settings import RecallSettings, recall_settings
from cursor_chat_history.linker.results import (
    Freshness,
    Progress,
    Removal,
    SourceReport,
    SyncResult,
    no_progress,
)
from cursor_chat_history.linker.stored_repositories import former_locations, workspaces_in_no_repository
from cursor_chat_history.linker.sync import on_demand
from cursor_chat_history.linker.sync.freshness import (
    is_behind,
    is_full_scan_due,
    last_reads,
    source_contents,
    source_problems,
)
from cursor_chat_history.linker.sync.lock import BriefRefresher, BusyError, sync_lock, sync_lock_if_free
from cursor_chat_history.linker.teammates import is_shared, search_shared
from cursor_chat_history.linker.tracing.fate import FateFinder, fates_side_by_side
from cursor_chat_history.linker.why.target import (
    Target,
    find_file,
    name_file,
    refuse_excluded,
    resolve_commit,
    scope_of,
)
from cursor_chat_history.readers import AGENTS, READERS, Reader
from cursor_chat_history.store import (
    CommitConversations,
    ConversationCommitsList,
    ConversationDetails,
    ConversationList,
    CorruptStoreError,
    Filter,
    HistoryError,
    InvalidInputError,
    ManualLink,
    NotFoundError,
    Search,
    SearchResults,
    Store,
    StoreError,
    WholeConversation,
    commit_conversations,
    conversation_commits,
    list_conversations,
    read_conversation,
    search_conversations,
)
from cursor_chat_history.store.paths import store_path
from cursor_chat_history.store.query import Breakdown, Scope
from cursor_chat_history.store.read.conversations import shared_ids, short_id, stored_agents
from cursor_chat_history.store.read.exclusions import ExclusionKind, excluded, exclusion_named
from cursor_chat_history.store.read.filters import matching_agents
from cursor_chat_history.store.read.links import propose_link
from cursor_chat_history.store.read.listing import conversation_ids, totals_of
from cursor_chat_history.store.read.messages import commit_labels, outline_conversation

if TYPE_CHECKING:
    from cursor_chat_history.linker.ask.choosers import Chooser
    from cursor_chat_history.linker.ask.plan import AskPlan
    from cursor_chat_history.linker.reasons.subject import Subject
    from cursor_chat_history.linker.sharing.exchange import Exchange
    from cursor_chat_history.linker.stats import Analytics
    from cursor_chat_history.linker.sync.run import Sync
    from cursor_chat_history.linker.transfer.importing import ImportResult
    from cursor_chat_history.linker.why.file import FileAnswer
    from cursor_chat_history.linker.why.results import BranchSummary, FileContext, RangeConversations
    from cursor_chat_history.store.repair.recover import Recovery
    from cursor_chat_history.store.results import ConversationWithWork, Fate
    from cursor_chat_history.store.search.ranking import Similarity


class History:
    """A user's conversations and repositories. Threads may share one.

    Questions answer from what is stored and wait for no lock, so call `refresh` first. A `folder` is where
    the question is asked: relative paths and names such as HEAD are taken from it.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        listener: SyncListener | None = None,
        readers: Sequence[Reader] = READERS,
    ) -> None:
        self.store = Store(Path(path or store_path()).absolute())  # it opens when it is first used
        self._listener = listener or SyncListener()
        self._readers = readers
        self._refresher = BriefRefresher()
        self.embeddings = Embeddings(self.store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the store's file. The next call opens whichever file is there by then."""
        self.store.close()

    # Keeping up

    def sync(
        self, folder: str | None = None, progress: Progress = no_progress, *, writes_timelines: bool = True
    ) -> SyncResult:
        """Read everything that is new, after waiting for a sync that is already running."""
        sync = self._new_sync(checkout_of(folder), progress)
        sync.is_thorough = True
        sync.writes_timelines = writes_timelines
        with sync_lock(self.store, progress):
            return sync.run()

    def sync_for_hooks(self, folder: str | None = None) -> SyncResult | None:
        """Do the sync that a hook asks for. One may run and one may wait; any other returns None at once."""
        from filelock import Timeout

        waiting = self.store.lock("waiting")
        try:
            waiting.acquire(blocking=False)
        except Timeout:
            return None  # the one that waits will see this hook's note
        sync = self._new_sync(checkout_of(folder), no_progress)
        sync.observes = False
        with sync_lock(self.store):
            waiting.release()
            return sync.run()

    def is_behind(self, folder: str | None = None) -> bool:
        """Tell whether there is anything new that a sync would read."""
        return is_behind(self.store, self._readers, self._listener, checkout_of(folder))

    def refresh(
        self, folder: str | None = None, progress: Progress = no_progress, *, waits: bool = False
    ) -> Freshness:
        """Sync if anything is new. If another process is at work, leave it to that, unless this `waits`."""
        current = checkout_of(folder)
        if not is_behind(self.store, self._readers, self._listener, current):
            return Freshness(True, source_problems(self.store, self._readers))
        try:
            with sync_lock(self.store, progress) if waits else sync_lock_if_free(self.store):
                sync = self._new_sync(current, progress)
                sync.is_awaited = True
                problems = sync.run().problems
        except BusyError:
            return Freshness(False, source_problems(self.store, self._readers))
        except CorruptStoreError:
            raise
        except StoreError as error:  # on a full disk, say, it can still answer from what it has
            return Freshness(False, [str(error)])

        if any(map(is_full_scan_due, last_reads(self.store).values())):
            self._listener.sync_in_background()
        return Freshness(True, problems)

    def refresh_briefly(self, folder: str | None, sync_command: Sequence[str]) -> Freshness:
        """Refresh for a few seconds. A longer sync is handed to the command, with the project's folder."""
        current = checkout_of(folder)
        is_working = self._refresher.is_working()
        if not is_working and not is_behind(self.store, self._readers, self._listener, current):
            return Freshness(True, source_problems(self.store, self._readers))
        command = [*sync_command, current.top] if current else sync_command
        return self._refresher.refresh(lambda progress: self.refresh(folder, progress), command)

    # Why code is the way it is

    def why(
        self, target: Target, limit: int = 5, *, with_history: bool = False, most_explained: int | None = None
    ) -> "FileAnswer | CommitConversations | RangeConversations":
        """Explain a file, some lines, a commit or a range.

        `limit` counts a file's conversations, or the changes in the history of some lines. Of the
        conversations behind a range or some lines, only `most_explained` get their reasons.
        """
        from cursor_chat_history.linker.why.file import FileQuestion

        if with_history and not target.lines:
            raise InvalidInputError("A history is that of some lines. Give FILE:LINE or FILE:FUNCTION.")
        if target.is_range:
            return self.why_range(target.name, target.asked_in, most_explained=most_explained)
        if target.may_be_commit:
            with suppress(NotFoundError):  # then it may be a file that has been deleted
                return self.why_revision(target.name, target.folder, most_explained=most_explained)
        name = find_file(self.store, target.name, target.asked_in, must_exist=bool(target.lines))
        if target.lines:
            question = FileQuestion(self.store, name, most_explained=most_explained)
            return question.about_lines(target.lines, limit if with_history else 0)
        answer = FileQuestion(self.store, name, (), limit, None).about_whole(abandoned_limit=limit)
        if not (name.exists or answer.context.conversations or answer.context.commits):
            raise NotFoundError(
                f"{target.name} is neither a file nor a commit that we know. Check the path or the hash."
            )
        return answer

    def why_file(
        self,
        path: str,
        folder: str | None,
        lines: tuple[int, int] | None = None,
        *,
        keywords: Sequence[str] = (),
        limit: int | None = 5,
        abandoned_limit: int = 0,
        scope: Scope | None = None,
    ) -> "FileAnswer":
        """Explain a file, or some of its lines."""
        from cursor_chat_history.linker.why.file import FileQuestion

        # Without lines, a name that is not here stands for every file that ends so.
        name = (
            find_file(self.store, path, folder, must_exist=True)
            if lines
            else name_file(self.store, path, folder)
        )
        question = FileQuestion(self.store, name, keywords, limit, scope)
        answer = question.about_lines(lines) if lines else question.about_whole(abandoned_limit)
        if scope and question.located:
            from cursor_chat_history.linker.disclosure.own_project import keep_to_project

            keep_to_project(self.store, question.located.checkout, answer.context)
        return answer

    def why_revision(
        self, revision: str, folder: str | None, *, with_fates: bool = True, most_explained: int | None = None
    ) -> "CommitConversations | RangeConversations":
        """Answer for a commit or a range. A merge stands for the work that it brought in.

        It is quicker without the conversations' fates, which take git.
        """
        why_range = partial(self.why_range, with_fates=with_fates, most_explained=most_explained)
        if is_range(revision):
            return why_range(revision, folder)
        found = self.why_commit(revision, folder, with_fates=with_fates)
        commit_hash = found.commit.commit_hash
        for checkout in filter(None, map(checkout_of, (folder, found.commit.repo_path))):
            with suppress(GitError):  # it may be another repository's
                if not is_merge(Git.of(checkout), commit_hash):
                    break
                merged = why_range(f"{commit_hash}^!", checkout.top)
                merged.commit = found.commit
                return merged
        return found

    def why_range(
        self,
        revisions: str,
        folder: str | None,
        *,
        with_fates: bool = True,
        most_explained: int | None = None,
    ) -> "RangeConversations":
        """Give the conversations behind `A..B` or `A...B`, each once, and the commits that none explains."""
        from cursor_chat_history.linker.why.commits import why_range

        checkout = _required_checkout(folder or ".")
        commits = self._linked_range(checkout, revisions)
        return why_range(
            self.store,
            self._listener,
            checkout,
            revisions,
            commits,
            with_fates=with_fates,
            most_explained=most_explained,
        )

    def why_for_others(
        self, target: Target, limit: int = 5, *, with_history: bool = False
    ) -> "FileContext | BranchSummary":
        """Answer with only the words that are fit to publish. A commit or a range comes as a summary."""
        from cursor_chat_history.linker.disclosure.answers import keep_only_publishable, publishable_summary
        from cursor_chat_history.linker.sharing.own_notes import remember_retractions
        from cursor_chat_history.linker.why.file import FileAnswer

        revisions = target.name
        answer = None
        if with_history or not target.is_range:
            answer = self.why(target, limit, with_history=with_history)
        checkout = _required_checkout(target.folder)
        remember_retractions(self.store, Git.of(checkout))
        if isinstance(answer, FileAnswer):
            keep_only_publishable(self.store, checkout, answer.context)
            return answer.context
        if answer and answer.commit:
            revisions = f"{answer.commit.commit_hash}^!"
        return publishable_summary(self.store, checkout, self._linked_range(checkout, revisions))

    def _linked_range(self, checkout: Checkout, revisions: str) -> list[RangeCommit]:
        """List a range's commits, and link those that no sync has met."""
        refuse_excluded(self.store, checkout)
        commits = commits_in_range(Git.of(checkout), revisions)
        on_demand.link_unstored(self.store, self._listener, checkout, [commit.hash for commit in commits])
        return commits

    def why_commit(
        self, revision: str, folder: str | None, *, with_fates: bool = True
    ) -> CommitConversations:
        """Give the conversations behind a commit. One that no sync has met is linked now, if it can be."""
        from cursor_chat_history.linker.why.commit_lookup import described_by_git
        from cursor_chat_history.linker.why.commits import explain_commit

        commit_hash, unstored_in = resolve_commit(self.store, revision, checkout_of(folder))
        if unstored_in and not on_demand.link_unstored(
            self.store, self._listener, unstored_in, [commit_hash]
        ):
            row = described_by_git(unstored_in, [commit_hash])[commit_hash]
            return CommitConversations(commit=row, conversations=[])
        found = commit_conversations(self.store, commit_hash)
        return explain_commit(self.store, found, checkout_of(folder), with_fates=with_fates)

    def commits_of(
        self,
        conversation_id: str | None = None,
        *,
        project: str | None = None,
        file: str | None = None,
        folder: str | None = None,
        limit: int = 10,
        offset: int = 0,
        scope: Scope | None = None,
    ) -> ConversationCommitsList:
        """List the commits of one conversation, or of each that worked on a project or a file."""
        name = name_file(self.store, file, folder) if file else None
        found = conversation_commits(
            self.store, conversation_id, project=project, file=name, limit=limit, offset=offset, scope=scope
        )
        listed = [result.conversation.conversation_id for result in found.results]
        fates = FateFinder(self.store, checkout_of(folder), listed)
        for result in found.results:
            result.conversation.fate = fates.of(result.conversation.conversation_id)
        return found

    def fate_of(self, conversation_id: str, folder: str | None) -> "Fate | None":
        """Tell what became of a conversation's edits. None if it made none."""
        return FateFinder(self.store, checkout_of(folder)).of(conversation_id)

    def fates_of(self, conversation_ids: Sequence[str], folder: str | None) -> "dict[str, Fate | None]":
        """Tell the fates of several conversations, which is quicker than one by one."""
        return fates_side_by_side(self.store, checkout_of(folder), conversation_ids)

    def fates_in_commit(self, commit_hash: str, folder: str | None) -> "dict[str, Fate | None]":
        """Give just the fates that `why_commit` gives, for a commit that is stored."""
        from cursor_chat_history.linker.why.commits import fates_in_commit

        return fates_in_commit(self.store, commit_conversations(self.store, commit_hash), checkout_of(folder))

    def fates_in_range(self, revisions: str, folder: str) -> "dict[str, Fate | None]":
        """Give just the fates that `why_range` gives."""
        from cursor_chat_history.linker.why.commits import fates_in_range

        checkout = _required_checkout(folder)
        return fates_in_range(self.store, checkout, self._linked_range(checkout, revisions))

    def add_commits(self, items: "Sequence[ConversationWithWork]") -> None:
        """Give each conversation of a list its commits."""
        for item in items:
            item.commits = commit_labels(self.store, item.conversation_id) or None

    def add_work(self, items: "Sequence[ConversationWithWork]", folder: str | None) -> None:
        """Give each conversation of a list its commits and its fate, which takes git."""
        self.add_commits(items)
        fates = self.fates_of([item.conversation_id for item in items], folder)
        for item in items:
            item.fate = fates[item.conversation_id]

    def handoff(self, conversation_id: str, folder: str | None) -> str:
        """Give what another agent needs to go on with a conversation, in at most 4 kB of quotes."""
        from cursor_chat_history.linker.transfer.handoff import handoff_of

        whole = self.read(conversation_id)
        whole.conversation.fate = self.fate_of(conversation_id, folder)
        return handoff_of(whole, commit_labels(self.store, whole.conversation.conversation_id))

    def plan_asking(
        self,
        subjects: "Iterable[Subject]",
        folder: str,
        chooser: "Chooser | None" = None,
        *,
        again: bool = False,
    ) -> "AskPlan":
        """Plan to have a model choose the reasons: the `chooser`, or else each conversation's own agent."""
        from cursor_chat_history.linker.ask.plan import plan_asking

        return plan_asking(self.store, subjects, folder, chooser, again=again)

    # Finding and reading conversations

    def scope_of(self, folder: str | None) -> Scope | None:
        """Give the project that a folder is in, to keep an answer to. None if it is in none."""
        return scope_of(folder)

    def search(
        self,
        search: Search,
        only: Filter | None = None,
        *,
        limit: int = 10,
        offset: int = 0,
        scope: Scope | None = None,
    ) -> SearchResults:
        """Find conversations by words, and by meaning if that is on. The first page has shared ones too."""
        only = self._checked(only)
        problems = []

        def similarities_to(text: str) -> "Mapping[int, Similarity]":
            try:
                return self.embeddings.similarities(text)
            except (HistoryError, OSError) as error:
                problems.append(f"Searched by words alone. {error}")
                return {}

        found = search_conversations(
            self.store, search, only, limit=limit, offset=offset, scope=scope, similarity_to=similarities_to
        )
        found.notes = problems or None
        if not problems:
            self.index_in_background()
        if not offset:
            found.shared = search_shared(self.store, search, only, limit, scope) or None
        return found

    def index_in_background(self) -> None:
        """Have another process work out the meanings that are due, unless one is at it."""
        if self.embeddings.should_start_indexing():
            self._listener.sync_in_background()

    def conversations(
        self,
        only: Filter | None = None,
        *,
        limit: int = 10,
        offset: int = 0,
        related_to: str | None = None,
        with_quality: bool = False,
        with_relevance: bool = False,
        scope: Scope | None = None,
    ) -> ConversationList:
        """List conversations, newest first or by their similarity to `related_to`."""
        return list_conversations(
            self.store,
            self._checked(only),
            limit=limit,
            offset=offset,
            related_to=related_to,
            with_quality=with_quality,
            with_relevance=with_relevance,
            scope=scope,
        )

    def figures(
        self,
        only: Filter | None = None,
        breakdowns: Collection[Breakdown] = (),
        *,
        with_details: bool = False,
        scope: Scope | None = None,
    ) -> "Analytics":
        """Give statistics of the conversations that pass the filter."""
        from cursor_chat_history.linker.stats import analytics

        return analytics(self.store, self._checked(only), breakdowns, with_details=with_details, scope=scope)

    def outline(self, conversation_id: str) -> ConversationDetails:
        """Give a conversation's details without reading all its messages."""
        return outline_conversation(self.store, conversation_id)

    def read(
        self, conversation_id: str, first: int = 1, last: int | None = None, *, limit: int | None = None
    ) -> WholeConversation:
        """Read a conversation's messages, from one number to another."""
        return read_conversation(self.store, conversation_id, first, last, limit=limit)

    def ids(self, only: Filter | None = None) -> list[str]:
        """List the id of every conversation that passes the filter, newest first."""
        return conversation_ids(self.store, self._checked(only))

    def short_id(self, conversation_id: str) -> str:
        """Shorten an id for display."""
        return short_id(self.store, conversation_id)

    def export(self, ids: Sequence[str], extension: str) -> Iterator[str]:
        """Give the conversations, piece by piece, as `md`, `json`, `csv` or `jsonl`, which is Agent Trace."""
        from cursor_chat_history.linker.transfer.export import export_conversations

        return export_conversations(self.store, ids, extension)

    # Other people, and other machines

    def exchange(self, folder: str, remote: str | None = None) -> "Exchange":
        """Give what pushes, pulls and retracts reasons for the repository that holds the folder."""
        from cursor_chat_history.linker.sharing.exchange import Exchange

        return Exchange(self.store, _required_checkout(folder), remote, self._withdraw_dropped_rows)

    def _withdraw_dropped_rows(self) -> None:
        from cursor_chat_history.linker.observations.backlog import unobserved_keys
        from cursor_chat_history.linker.observations.screening import screen_changed_titles

        with sync_lock(self.store):
            screen_changed_titles(self.store)
            self._listener.write_timelines(self.store, unobserved_keys(self.store))

    def has_shared(self, conversation_id: str) -> bool:
        """Tell whether a remote had quotes of the conversation when it was last read."""
        return is_shared(self.store, conversation_id)

    def import_file(self, path: Path, folder: str, progress: Progress = no_progress) -> "ImportResult":
        """Add another store or a JSON export to this store, and link what came. Nothing is removed."""
        from cursor_chat_history.linker.transfer.importing import import_file

        current = checkout_of(folder)
        with sync_lock(self.store, progress):
            self._new_sync(current, progress).run()
            imported = import_file(self.store, self._listener, path, current, progress)
            self._new_sync(current, progress).run()
        return imported

    # Recall

    def recall_settings(self) -> list[RecallSettings]:
        """List the repositories where the user has turned recall on or off."""
        return recall_settings(self.store)

    def switch_recall(self, folder: str, *, enabled: bool, with_shared: bool = False) -> None:
        """Turn recall on or off in the folder's repository. The next `sync` prepares the answers."""
        from cursor_chat_history.linker.recall.prepare import switch_recall

        with sync_lock(self.store):
            switch_recall(self.store, self.repository_key(folder), enabled=enabled, with_shared=with_shared)

    def update_recall(self, progress: Progress = no_progress) -> None:
        """Prepare recall's answers now, wherever it is on. `refresh` leaves that to a later sync."""
        from cursor_chat_history.linker.recall.prepare import prepare_recall

        if any(settings.enabled for settings in recall_settings(self.store)):
            with sync_lock(self.store, progress):
                prepare_recall(self.store, progress)

    # Correcting links

    def propose_link(
        self,
        conversation_id: str,
        revision: str,
        folder: str | None,
        files: Sequence[str] | None = None,
        confidence: float = 1,
    ) -> ManualLink:
        """Work out a manual link without saving it. `confirm_link` saves it."""
        return propose_link(
            self.store,
            conversation_id,
            on_demand.stored_hash(self.store, revision, checkout_of(folder)),
            files,
            confidence,
        )

    def confirm_link(self, proposed: ManualLink) -> ManualLink:
        """Save a link that `propose_link` gave."""
        from cursor_chat_history.store import record_link

        return record_link(
            self.store,
            proposed.conversation_id,
            proposed.commit_hash,
            proposed.matched_files,
            proposed.confidence,
        )

    def remove_link(self, conversation_id: str, revision: str, folder: str | None) -> tuple[ManualLink, bool]:
        """Keep the two apart from now on. Returns their whole names, and whether they had been linked."""
        from cursor_chat_history.linker.sharing.choices import withhold
        from cursor_chat_history.linker.sharing.withdraw import link_name
        from cursor_chat_history.store import remove_link

        pair = self.propose_link(conversation_id, revision, folder)
        # The time of the choice tells a push whether another machine has published the link again since.
        withhold(self.store, {link_name(pair.commit_hash, pair.conversation_id): pair.conversation_id})
        return pair, remove_link(self.store, pair.conversation_id, pair.commit_hash)

    def link_commit(
        self, revision: str, folder: str, branch: str | None = None
    ) -> tuple[CommitConversations, dict[str, str]]:
        """Record a commit and link it. Also gives why each conversation of that time was not linked."""
        from cursor_chat_history.linker.git.log import resolve
        from cursor_chat_history.linker.linking.run import declined_conversations
        from cursor_chat_history.linker.repositories.commits import set_branch

        checkout = _required_checkout(folder)
        commit_hash = resolve(Git.of(checkout), revision)
        repository = on_demand.record_commits(self.store, checkout, commit_hash)
        sync = self._new_sync(checkout, no_progress)
        sync.observes = False
        with sync_lock(self.store):
            sync.run()
        if branch:
            set_branch(self.store, commit_hash, branch)
        declined = declined_conversations(self.store, repository, self._listener, commit_hash)
        return self.why_commit(commit_hash, folder), declined

    # Forgetting and excluding

    def forget(self, conversation_id: str) -> Removal:
        """Remove a conversation from all our files, for good. It may be one whose removal was interrupted."""
        from cursor_chat_history.linker.sync.forget import remove

        try:
            name = self.outline(conversation_id).conversation_id
        except NotFoundError as error:
            try:
                shared = shared_ids(self.store, conversation_id)
                if len(shared) == 1:
                    name = shared[0]
                else:
                    name = exclusion_named(self.store, "conversation", conversation_id)
            except NotFoundError:
                raise error from None
        return remove(self.store, self._listener, "conversation", name)

    def project_folder(self, path: str) -> str:
        """Name a project's folder as exclusions do. A known project may have moved there."""
        folder = real_path(os.path.expanduser(path))
        self.notice_moves(folder)
        return folder

    def conversations_under(self, project_folder: str) -> list[str]:
        """List the conversations that excluding the project would remove."""
        from cursor_chat_history.store.write.forget import conversations_under

        return conversations_under(self.store, project_folder)

    def exclude(self, project_folder: str) -> Removal:
        """Forget a project's conversations, and record no more of them."""
        from cursor_chat_history.linker.sync.forget import remove

        return remove(self.store, self._listener, "project", project_folder)

    def exclusions(self, kind: ExclusionKind) -> list[str]:
        """List the conversations or the projects that are excluded."""
        return excluded(self.store, kind)

    def remove_exclusion(self, kind: ExclusionKind, name: str) -> str:
        """End an exclusion, and return its whole name. The next sync reads what the agents still have."""
        from cursor_chat_history.store.write.forget import remove_exclusion

        with sync_lock(self.store):
            return remove_exclusion(self.store, kind, name)

    # Repositories

    def repository_key(self, folder: str) -> int:
        """Follow the repository that holds the folder, and give its key in the store."""
        return on_demand.follow_or_refuse(self.store, _required_checkout(folder)).key

    def observe_history(self, folder: str) -> None:
        """Sum up a repository's turns. A sync does so only once timelines have been set up there."""
        from cursor_chat_history.linker.observations.run import conversations_in, observe_now

        with sync_lock(self.store):
            observe_now(self.store, self._listener, conversations_in(self.store, self.repository_key(folder)))

    def notice_moves(self, folder: str | None) -> None:
        """Check whether any known repository has moved, such as to this folder."""
        from cursor_chat_history.linker.repositories.identity import check_known_locations

        check_known_locations(self.store, checkout_of(folder))

    def moved_to(self, old_top: str) -> list[str]:
        """Tell where the repositories that were once at a folder are now."""
        return [former.top for former in former_locations(self.store) if former.folder == old_top]

    # Health

    def totals(self) -> dict[str, int]:
        """Count what the store has."""
        return totals_of(self.store)

    def sources(self) -> list[SourceReport]:
        """Report on each of the agents' history sources."""
        last = last_reads(self.store)
        return [
            SourceReport(
                reader.label,
                reader.locations(),
                source_contents(self.store, reader.name),
                last[reader.name].problems if reader.name in last else [],
            )
            for reader in self._readers
        ]

    def agents_with_history(self) -> set[str]:
        """Name the agents that have a folder or a database for their history on this machine."""
        return {reader.agent for reader in self._readers if any(path.exists() for path in reader.locations())}

    def workspaces_in_no_repository(self) -> list[str]:
        return workspaces_in_no_repository(self.store)

    def check_integrity(self) -> None:
        """Raise `CorruptStoreError` if the store is damaged."""
        from cursor_chat_history.store.repair.recover import check_integrity

        check_integrity(self.store)

    def recover(self) -> "Recovery":
        """Save what can be read from a corrupt store into a new one."""
        from cursor_chat_history.store.repair.recover import recover

        self.close()
        with sync_lock(self.store):
            return recover(self.store.path)

    def _new_sync(self, current: Checkout | None, progress: Progress) -> "Sync":
        from cursor_chat_history.linker.sync.run import Sync

        return Sync(
            store=self.store,
            readers=self._readers,
            listener=self._listener,
            progress=progress,
            current=current,
        )

    def _checked(self, only: Filter | None) -> Filter:
        """Refuse a filter that names an unknown agent. A known one with no history is not a mistake."""
        if only and only.agent and only.agent != "all":
            agents = {*AGENTS, *stored_agents(self.store)}
            if not matching_agents(only.agent, agents):
                raise InvalidInputError(
                    f"Unknown agent {only.agent[:80]!r}. Use one of: {', '.join(sorted(agents))}."
                )
        return only or Filter()


def _required_checkout(folder: str) -> Checkout:
    checkout = checkout_of(folder)
    if checkout is None:
        raise InvalidInputError(f"{os.path.abspath(folder)} is not in a git repository.")
    return checkout
