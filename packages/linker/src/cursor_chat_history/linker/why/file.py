"""Answering why a file, or some lines of it, are the way they are.

`FileQuestion` is the entry point for the command, the tools and the page. This module puts the answer
together, and keeps it to the question's scope and keywords.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import LARGEST_FILE, read_lines
from cursor_chat_history.linker.git.checkouts import Checkouts, Located
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.reasons.explain import explain
from cursor_chat_history.linker.reasons.subject import Subject, stored_message, subject_of_edit
from cursor_chat_history.linker.side_by_side import other_threads
from cursor_chat_history.linker.teammates import SharedPart
from cursor_chat_history.linker.tracing.checkout_files import (
    FileLines,
    FileVersion,
    file_on_disk,
)
from cursor_chat_history.linker.tracing.fate import Fates
from cursor_chat_history.linker.tracing.line_writers import Attribution, LineWriters
from cursor_chat_history.linker.tracing.shared_writers import SharedLines, SharedWriters
from cursor_chat_history.linker.tracing.unlinked_lines import latest_edits
from cursor_chat_history.linker.why.commit_lookup import file_commits
from cursor_chat_history.linker.why.lines import (
    commits_behind,
    file_conversation,
    line_history,
    line_origins,
    shared_behind,
    surroundings,
)
from cursor_chat_history.linker.why.results import (
    Abandoned,
    FileCommit,
    FileContext,
    FileConversation,
    KeywordMatch,
    LineOrigin,
)
from cursor_chat_history.linker.why.target import lines_of_definition, refuse_excluded
from cursor_chat_history.linker.why.teammates import as_file_conversation, by_conversation, shared_elsewhere
from cursor_chat_history.store import Reason, Store
from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.code_lines import is_distinctive
from cursor_chat_history.store.query import Scope
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.store.read.edits import FileAction
from cursor_chat_history.store.read.files import FileMatch, FileName, Involvement, involvements, match_file
from cursor_chat_history.store.read.filters import ids_in_scope
from cursor_chat_history.store.read.messages import conversation_texts
from cursor_chat_history.store.read.word_index import check_size
from cursor_chat_history.store.results import Fate
from cursor_chat_history.store.sqlite import Database, read

_EDITS_EXPLAINED = 3
_WIDEST_GAP = 6
"""Lines of one edit that are no further apart than this are one block."""

_OF_AN_EDITOR = ("wrote", "moved", "adjusted", "changed_file", "beside_command")

_MOST_EXCERPTS = 3
_CHARACTERS_AROUND = 50


class _PresentLine(NamedTuple):
    number: int
    commit_hash: str | None
    is_committed: bool
    is_as_written: bool


_PresentLines = dict[int, dict[FileAction, list[_PresentLine]]]
"""The lines by their conversation's key, and then by the edit that wrote them."""


class FileAnswer(NamedTuple):
    """The answer about a file, with the code that it is about."""

    context: FileContext
    code: Sequence[str] = ()
    """All the file's lines, if some were asked about."""


@dataclass
class FileQuestion:
    """One question about a file, or about some of its lines."""

    store: Store
    name: FileName
    keywords: Sequence[str] = ()
    """Only the conversations that have one of these are given, and quoted where they have it."""
    limit: int | None = None
    scope: Scope | None = None
    located: Located | None = None
    """The file's checkout and its path there. If it is not given, it is looked up on disk."""
    most_explained: int | None = None
    """How many of the writers of some lines get their reasons, if not all."""

    def __post_init__(self) -> None:
        check_size(self.keywords)
        self.keywords = [keyword for keyword in self.keywords if keyword.strip()]
        self._match = match_file(self.store, self.name)
        if self.name.git_dir and not self.located:
            self.located = Checkouts().locate(self.name.location)
        self._git = Git.of(self.located.checkout) if self.located else None
        self._shared = None
        if not self.scope or self.scope.git_dir == self.name.git_dir:
            self._shared = SharedWriters.of(self.store, self._git, self._match.repository_key)

    def about_lines(self, lines: tuple[int, int] | str, history_limit: int = 0) -> FileAnswer:
        """Give the conversations and commits behind these lines on disk, or the function of this name."""
        if self.located:
            refuse_excluded(self.store, self.located.checkout)
        texts = read_lines(self.name.location)
        start, end = lines_of_definition(texts, lines, self.name.given) if isinstance(lines, str) else lines
        version = FileVersion(texts)
        attributions = self.attribute(version, start, end)
        context = self.explain(version, attributions)
        if history_limit and self.located:
            context.history = line_history(
                self.store, self.located, texts, attributions, history_limit, self._shared
            )
        return FileAnswer(context, texts)

    def attribute(
        self,
        version: FileVersion,
        start: int,
        end: int,
        *,
        follows_moves: bool = True,
        neighbours: int | None = None,
    ) -> dict[int, Attribution]:
        """Find who wrote each line from `start` to `end`, by its number. The options are `LineWriters`'."""
        writers = self.writers_of(version, follows_moves=follows_moves, neighbours=neighbours)
        return writers.attribute(writers.blame(start, end), range(start, end + 1))

    def writers_of(
        self, version: FileVersion, *, follows_moves: bool = True, neighbours: int | None = None
    ) -> LineWriters:
        """Give what finds the writers, for a caller that will ask about one line after another."""
        return LineWriters(
            self.store,
            self.located.checkout if self.located else None,
            self._match,
            self._path,
            version,
            self._shared,
            follows_moves=follows_moves,
            neighbours=neighbours,
        )

    def explain(self, version: FileVersion, attributions: Mapping[int, Attribution]) -> FileContext:
        """Give the reasons, conversations and commits for the lines that `attribute` has found."""
        commits = commits_behind(self.store, self.located.checkout, attributions) if self.located else []
        lines = line_origins(
            self.store, self._path, attributions, version.texts, commits, self.keywords, self.most_explained
        )
        editors = {line.conversation_id for line in lines if line.evidence in _OF_AN_EDITOR}
        own = [line for line in lines if not line.shared_by]
        named = [line.conversation_id for line in own if line.conversation_id]
        named += [name for commit in commits for name in commit.conversation_ids]
        involved = [Involvement(name, edited=name in editors) for name in dict.fromkeys(named)]
        context = self._context(involved, commits, own)
        context.lines = lines
        self._add_shared(context, [] if self.keywords else shared_behind(attributions.values()))
        if version.revision is None:  # an older version does not tell what is there now
            for item in context.conversations:
                name = item.conversation.conversation_id
                if name in editors:
                    item.conversation.fate = self._fate_behind(
                        [line for line in lines if line.conversation_id == name]
                    )
        return context

    def about_whole(self, abandoned_limit: int = 0) -> FileAnswer:
        """Rank the conversations by their lines that are still there, and tell what was given up."""
        if not (abandoned_limit and self.located and self._is_one_file()):
            return FileAnswer(self._whole())
        with other_threads() as pool:
            abandoned = pool.submit(self._abandoned, self.located, abandoned_limit)
            context = self._whole()
            context.abandoned = abandoned.result() or None
        return FileAnswer(context)

    def _abandoned(self, located: Located, limit: int) -> list[Abandoned]:
        from cursor_chat_history.linker.why.abandoned import AbandonedWork

        fates = Fates(self.store, located.checkout)  # threads cannot share one
        work = AbandonedWork(self.store, self._match, located, fates, self.scope, self.keywords)
        return work.find(fates.whereabouts.files.file(self._path).source, limit)

    def _whole(self) -> FileContext:
        fates = self._fates
        file = (
            fates.whereabouts.files.file(self._path)
            if fates
            else file_on_disk(self.name.location, self._path)
        )
        exists = bool(file.version.texts) or os.path.isfile(self.name.location)
        sources = file.source.split("\n")
        present = self._present_lines(file)
        counts = {
            key: sum(line.is_as_written for own in by_message.values() for line in own)
            for key, by_message in present.items()
        }
        involved = _file_involvements(self.store, self._match, also=counts)
        involved.sort(key=lambda involvement: -counts.get(involvement.key, 0))
        context = self._context(involved, file_commits(self.store, self._match, self.limit, self.scope), [])
        keys = {involvement.conversation_id: involvement.key for involvement in involved}
        for item in context.conversations:
            key = keys[item.conversation.conversation_id]
            if item.edited:
                item.lines_present = counts.get(key, 0) if exists else None
                left = [line for own in present.get(key, {}).values() for line in own]
                item.conversation.fate = self._fate_in_file(key, [line.is_committed for line in left])
                self._add_reasons(item, key, present.get(key, {}), sources)
        if fates and self._match.repository_key:
            _mark_unmerged(context.commits, fates)
        if self._shared:
            ours = {line.number for own in present.values() for lines in own.values() for line in lines}
            others = {number: text for number, text in enumerate(sources, start=1) if number not in ours}
            self._add_shared_in_file(context, self._shared, file, others)
        return context

    @property
    def _path(self) -> str:
        """The file's path in its repository or, if it is in none, its absolute path."""
        return self.name.path or self.name.location

    @cached_property
    def _fates(self) -> Fates | None:
        return Fates(self.store, self.located.checkout) if self.located else None

    def _fate_behind(self, origins: Sequence[LineOrigin]) -> Fate | None:
        """Tell the fate of the work on this file of the conversation that is behind some of its lines."""
        first = origins[0]
        if first.shared_by or not first.conversation_id:
            return "present"
        own = [origin.is_committed for origin in origins if origin.evidence in ("wrote", "adjusted")]
        return self._fate_in_file(conversation_key(self.store, first.conversation_id), own)

    def _fate_in_file(self, key: int, lines_are_committed: Sequence[bool]) -> Fate | None:
        """Tell the fate of a conversation's work on this file, of which some lines may have been found."""
        if any(lines_are_committed):
            return "present"  # as `Fates` would find, with more work
        edited = {edit.path for edit in latest_edits(self.store, self._match.files, key)}
        fate = self._fates.of(key, {*edited, *self._match.paths}) if self._fates else None
        # Lines that were moved here are the work of an edit of another file.
        return "uncommitted" if lines_are_committed and fate != "present" else fate

    def _is_one_file(self) -> bool:
        """Tell whether the name is that of a single file, in which abandoned work can be looked for.

        One that was deleted counts. Of one that is too large to read, we cannot tell what has gone.
        """
        if self.name.exists:
            return os.path.isfile(self.name.location) and os.path.getsize(self.name.location) <= LARGEST_FILE
        return bool(self._match.repository_key)

    def _present_lines(self, file: FileLines) -> _PresentLines:
        """Group the file's distinctive lines by who wrote them, just as a question about each would."""
        numbers = [
            number for number, text in enumerate(file.source.split("\n"), start=1) if is_distinctive(text)
        ]
        present: _PresentLines = defaultdict(lambda: defaultdict(list))
        edits: dict[int | None, FileAction] = {}  # each commit reads its own copy of an edit
        attributions = {}
        with suppress(GitError):
            if numbers and self._fates:
                attributions = self._fates.whereabouts.attribute_whole(file, numbers)
            elif numbers:
                attributions = self.attribute(file.version, numbers[0], numbers[-1])
        for number in numbers if attributions else ():
            attribution = attributions[number]
            edit = attribution.own_edit
            if edit:
                commit_hash = attribution.location.commit_hash if attribution.location else None
                line = _PresentLine(number, commit_hash, attribution.is_committed, not attribution.adjusted)
                present[edit.conversation_key][edits.setdefault(edit.edit_key, edit)].append(line)
        return present

    def _add_shared_in_file(
        self, context: FileContext, shared: SharedWriters, file: FileLines, texts: dict[int, str]
    ) -> None:
        """Add the teammates' conversations that worked on the file, and name them at their commits.

        `texts` are the lines that none of the user's conversations wrote, by number.
        """
        in_place = shared.in_file(self._match.paths, list(texts.values()))
        taken = {checksum for lines in in_place for checksum in lines.checksums}
        left = {
            number: text
            for number, text in texts.items()
            if is_distinctive(text) and checksum_of(text) not in taken
        }
        groups = by_conversation([*in_place, *self._shared_moves(shared, file, left)])
        items = [as_file_conversation(self.store, group) for group in groups]
        checksums = {number: checksum_of(text) for number, text in texts.items()} if groups else {}
        for item, (quoted, *_) in zip(items, groups, strict=True):
            numbers = [number for number, checksum in checksums.items() if checksum in quoted.checksums]
            item.reasons = _about_lines(item.reasons or (), _largest_block(numbers))
        if self.keywords:
            for item in items:
                item.keyword_matches = _keyword_matches(
                    [reason.text for reason in item.reasons or ()], self.keywords
                )
            items = [item for item in items if item.keyword_matches]
        self._add_shared(context, items)
        for change in context.commits:
            in_commit = shared.in_commit(change.commit.commit_hash, self._match.paths)
            change.conversation_ids += dict.fromkeys(lines.part.conversation_id for lines in in_commit)

    def _shared_moves(
        self, shared: SharedWriters, file: FileLines, texts: dict[int, str]
    ) -> list[SharedLines]:
        """Find the teammates' work that wrote these lines in another file, and that which moved them."""
        numbers = shared_elsewhere(self.store, self._match.repository_key or 0, self._match.paths, texts)
        for number, text in texts.items():
            if any(part.is_moved for path in self._match.paths for part in shared.holders_of(path, text)):
                numbers.add(number)
        attributions = {}
        with suppress(GitError):
            if numbers:
                writers = self.writers_of(file.version)
                attributions = writers.attribute(writers.blame(min(numbers), max(numbers)), numbers)
        parts: dict[int, SharedPart] = {}
        written: dict[int, set[str]] = defaultdict(set)
        for number, attribution in attributions.items():
            movers = (
                shared.of_line(commit_hash, self._path, texts[number], (), is_moved=True)
                for commit_hash in attribution.carried_by
            )
            parts |= {part.key: part for part in (attribution.shared, *movers) if part}
            if attribution.shared and not attribution.was_there_before:
                written[attribution.shared.key].add(checksum_of(texts[number]))
        return [SharedLines(part, frozenset(written[key])) for key, part in parts.items()]

    def _add_shared(self, context: FileContext, items: list[FileConversation]) -> None:
        """Rank teammates' conversations among the user's own, within the limit."""
        context.total_conversations += len(items)
        ranked = sorted([*context.conversations, *items], key=lambda item: -(item.lines_present or 0))
        context.conversations = ranked[: self.limit]

    def _add_reasons(
        self,
        item: FileConversation,
        key: int,
        present: dict[FileAction, list[_PresentLine]],
        texts: list[str],
    ) -> None:
        """Add the reasons of the edit that has the most lines left, or else of the largest.

        Other edits with lines left each add their best reason.
        """
        edits = sorted(present, key=lambda edit: (len(present[edit]), len(edit.added.text)), reverse=True)
        edits = edits or nlargest(
            1, latest_edits(self.store, self._match.files, key), key=lambda edit: len(edit.added.text)
        )
        if not edits:
            return
        item.reasons = []
        for edit in edits[:_EDITS_EXPLAINED]:
            subject, block = self._subject_of(edit, present.get(edit, []), texts)
            item.subjects.append(subject)
            turn, reasons, _ = explain(self.store, subject, self.keywords)
            quoted = {reason.passage for reason in item.reasons}
            new = _about_lines([reason for reason in reasons if reason.passage not in quoted], block)
            item.reasons += new if edit is edits[0] else new[:1]
            item.turn = item.turn or turn

    def _subject_of(
        self, edit: FileAction, left: list[_PresentLine], texts: list[str]
    ) -> tuple[Subject, list[int]]:
        """Make the subject for the largest block that is left of an edit, and give that block's numbers."""
        commits = {line.number: line.commit_hash for line in left}
        block = _largest_block(list(commits))
        if not block:
            return subject_of_edit(self.store, edit, edit.added.text.split("\n")), block
        commit_hash = commits[block[0]]
        message = stored_message(self.store, commit_hash) if commit_hash else None
        lines = [texts[number - 1] for number in block]
        around = surroundings(texts, block[0], block[-1])
        return subject_of_edit(self.store, edit, lines, around, message), block

    def _context(
        self, involved: list[Involvement], commits: list[FileCommit], origins: list[LineOrigin]
    ) -> FileContext:
        """Start an answer with the conversations that are in the question's scope and have its keywords."""
        elsewhere = None
        if self.scope:
            everywhere = len(involved)
            involved = _keep_to_scope(self.store, self.scope, involved, origins, commits)
            elsewhere = everywhere - len(involved)
        return FileContext(
            file_path=self.name.given,
            conversations=list(islice(self._conversations(involved), self.limit)),
            commits=commits,
            total_conversations=len(involved),
            elsewhere=elsewhere,
        )

    def _conversations(self, involved: list[Involvement]) -> Iterator[FileConversation]:
        keywords = self.keywords
        for involvement in involved:
            matches = (
                _matches_in_conversation(self.store, involvement.conversation_id, keywords)
                if keywords
                else None
            )
            if matches or not keywords:
                conversation = file_conversation(self.store, involvement)
                conversation.keyword_matches = matches
                yield conversation


def _file_involvements(store: Database, match: FileMatch, also: Collection[int] = ()) -> list[Involvement]:
    """List the conversations that a file has been in.

    `also` are the keys of conversations that wrote some of its lines, perhaps under another name.
    """
    with read(store) as transaction:
        return involvements(transaction, match, also)


def _largest_block(numbers: Sequence[int]) -> list[int]:
    """Pick the most line numbers that lie close together. They must come in order."""
    blocks: list[list[int]] = []
    for number in numbers:
        if not blocks or number - blocks[-1][-1] > _WIDEST_GAP:
            blocks.append([])
        blocks[-1].append(number)
    return max(blocks, key=len, default=[])


def _about_lines(reasons: Sequence[Reason], block: Sequence[int]) -> list[Reason]:
    """Mark reasons with the lines that they are about, if any of those are left."""
    span = {"start_line": block[0], "end_line": block[-1]} if block else {}
    return [reason.model_copy(update=span) for reason in reasons]


def _mark_unmerged(commits: list[FileCommit], fates: Fates) -> None:
    with suppress(GitError):
        merged = fates.in_history([item.commit.commit_hash for item in commits])
        for item in commits:
            item.unmerged = item.commit.commit_hash not in merged or None


def _keep_to_scope(
    store: Store,
    scope: Scope,
    involved: list[Involvement],
    origins: list[LineOrigin],
    commits: list[FileCommit],
) -> list[Involvement]:
    """Take other projects' conversations out of the lines and the commits, and give the rest."""
    named = {involvement.conversation_id for involvement in involved}
    named.update(name for commit in commits for name in commit.conversation_ids)
    inside = ids_in_scope(store, scope, named)
    for commit in commits:
        commit.conversation_ids = [name for name in commit.conversation_ids if name in inside]
    for origin in origins:
        if origin.conversation_id and origin.conversation_id not in inside:
            origin.conversation_id = None
            origin.turn = None
            origin.reasons = [reason for reason in origin.reasons if reason.speaker == "commit"]
            origin.related = None
            origin.subjects = []
            origin.wrote_as = None
            origin.set_evidence("other_project")
    return [involvement for involvement in involved if involvement.conversation_id in inside]


def _matches_in_conversation(
    store: Store, conversation_id: str, keywords: Sequence[str]
) -> list[KeywordMatch]:
    return _keyword_matches(conversation_texts(store, conversation_id), keywords)


def _keyword_matches(texts: Sequence[str], keywords: Sequence[str]) -> list[KeywordMatch]:
    """Count each keyword in the texts, and quote its first few mentions."""
    matches = []
    for keyword in keywords:
        pattern = re.compile(re.escape(keyword), re.IGNORECASE)
        hits = [hit for text in texts for hit in pattern.finditer(text)]
        if hits:
            excerpts = list(map(_excerpt, hits[:_MOST_EXCERPTS]))
            matches.append(KeywordMatch(keyword=keyword, count=len(hits), excerpts=excerpts))
    return matches


def _excerpt(hit: re.Match[str]) -> str:
    start = max(0, hit.start() - _CHARACTERS_AROUND)
    end = hit.end() + _CHARACTERS_AROUND
    excerpt = " ".join(hit.string[start:end].split())
    if start > 0:
        excerpt = f"...{excerpt}"
    if end < len(hit.string):
        excerpt = f"{excerpt}..."
    return excerpt
