"""Why a file, or some lines of it, are the way they are."""

# MERGED linker.questions.files: Why a file, or some lines of it, are the way they are.
# MERGED linker.questions.keywords: Where a conversation mentions some keywords.
# MERGED store.links.file_history (part): The conversations and the commits that a file has been in.

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import read_lines
from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.reasons.phrases import worth_of
from cursor_chat_history.linker.reasons.rank import explain_edit
from cursor_chat_history.linker.teammates import shared_row
from cursor_chat_history.linker.why.fate import Fates, PresentLines, present_lines
from cursor_chat_history.linker.why.lines import file_conversation, why_lines
from cursor_chat_history.linker.why.origins import LineWriters
from cursor_chat_history.linker.why.results import (
    FileCommit,
    FileContext,
    FileConversation,
    KeywordMatch,
    LineOrigin,
)
from cursor_chat_history.linker.why.target import file_commits
from cursor_chat_history.linker.why.teammates import (
    SharedLines,
    SharedWriters,
    as_file_conversation,
    by_conversation,
)
from cursor_chat_history.store import Store
from cursor_chat_history.store.code_lines import as_source
from cursor_chat_history.store.read.edits import FileAction, latest_edits
from cursor_chat_history.store.read.files import FileMatch, FileName, Involvement, involvements, match_file
from cursor_chat_history.store.read.filters import Scope, ids_in_scope
from cursor_chat_history.store.read.messages import conversation_texts
from cursor_chat_history.store.read.word_index import check_size
from cursor_chat_history.store.results import Fate
from cursor_chat_history.store.sqlite import Database, read

_LARGEST_FILE = 8 * 2**20
_EDITS_EXPLAINED = 3

_EXCERPTS = 3
_AROUND = 50


class FileAnswer(NamedTuple):
    context: FileContext
    code: Sequence[str] = ()
    """All the file's lines, if some were asked about."""


@dataclass
class FileQuestion:
    store: Store
    name: FileName
    keywords: Sequence[str]
    """Only the conversations that have one of these are given, and quoted where they have it."""
    limit: int | None
    scope: Scope | None

    def __post_init__(self) -> None:
        check_size(self.keywords)
        self.keywords = [keyword for keyword in self.keywords if keyword.strip()]
        self._match = match_file(self.store, self.name)
        self._located = Checkouts().locate(self.name.location)
        self._git = Git.of(self._located.checkout) if self._located else None
        self._shared = None
        if not self.scope or self.scope.git_dir == self.name.git_dir:
            self._shared = SharedWriters.of(self.store, self._git, self._match.repository_key)

    def about_lines(self, lines: tuple[int, int] | str, history_limit: int = 0) -> FileAnswer:
        """Give the conversations and commits behind these lines, or behind the function of this name."""
        found = why_lines(
            self.store, self.name, self._match, lines, history_limit, self._shared, self.keywords
        )
        own = [origin for origin in found.origins if not origin.shared_by]
        named = [origin.conversation_id for origin in own if origin.conversation_id]
        named += [name for commit in found.commits for name in commit.conversation_ids]
        fates: dict[str | None, Fate] = {
            origin.conversation_id: "present" if origin.commit_hash else "uncommitted"
            for origin in found.origins
            if origin.explanation.startswith("This conversation")
        }
        involved = [Involvement(name, edited=name in fates) for name in dict.fromkeys(named)]
        context = self._context(involved, found.commits, own)
        context.lines = found.origins
        context.history = found.history
        rows = {part.conversation_id: shared_row([part]) for part in found.shared}
        shared = [
            FileConversation(conversation=row, relevance="direct", edited=True) for row in rows.values()
        ]
        self._add_shared(context, [] if self.keywords else shared)
        for item in context.conversations:
            item.conversation.fate = fates.get(item.conversation.conversation_id)
        return FileAnswer(context, found.texts)

    def about_whole(self, abandoned_limit: int = 0) -> FileAnswer:
        """Rank the conversations by their lines that are still there, and tell what was given up."""
        fates = Fates(self.store, self._located.checkout) if self._located else None
        texts = self._texts()
        present = self._present_lines(texts, fates)
        counts = {key: sum(map(len, by_message.values())) for key, by_message in present.items()}
        involved = file_involvements(self.store, self._match, also=counts)
        involved.sort(key=lambda involvement: -counts.get(involvement.key, 0))
        context = self._context(involved, file_commits(self.store, self._match, self.limit, self.scope), [])
        keys = {involvement.conversation_id: involvement.key for involvement in involved}
        for item in context.conversations:
            key = keys[item.conversation.conversation_id]
            if item.edited:
                item.lines_present = counts.get(key, 0) if os.path.isfile(self.name.location) else None
                self._add_fate(item, key, fates)
                self._add_reasons(item, key, present.get(key, {}))
        if fates and self._match.repository_key:
            _mark_unmerged(context.commits, fates)
        if self._shared:
            ours = {
                text for by_message in present.values() for lines in by_message.values() for text in lines
            }
            sources = [as_source(self.name.location, text) for text in texts]
            others = [text for text in sources if text not in ours]
            self._add_shared_in_file(context, self._shared, self._shared.in_file(self._match.paths, others))
        if abandoned_limit and fates and self._located and self._is_one_file():
            from cursor_chat_history.linker.why.abandoned import AbandonedWork

            work = AbandonedWork(self.store, self._match, self._located, fates, self.scope, self.keywords)
            text_now = as_source(self.name.location, "\n".join(texts))
            context.abandoned = work.find(text_now, abandoned_limit) or None
        return FileAnswer(context)

    def _is_one_file(self) -> bool:
        """One that was deleted counts. Of one that is too large to read, we cannot tell what has gone."""
        if self.name.exists:
            return os.path.isfile(self.name.location) and os.path.getsize(self.name.location) <= _LARGEST_FILE
        return bool(self._match.repository_key)

    def _texts(self) -> list[str]:
        location = self.name.location
        is_readable = os.path.isfile(location) and os.path.getsize(location) <= _LARGEST_FILE
        return read_lines(location) if is_readable else []

    def _present_lines(self, texts: list[str], fates: Fates | None) -> PresentLines:
        location = self.name.location
        if not texts:
            return {}
        with suppress(GitError):
            writers = LineWriters(self.store, self._git, self._match, self.name.path or location, texts)
            sources = [as_source(location, text) for text in texts]
            return present_lines(self.store, fates, self._match, sources, writers.uncommitted)
        return {}

    def _add_shared_in_file(
        self, context: FileContext, shared: SharedWriters, found: list[SharedLines]
    ) -> None:
        items = [as_file_conversation(self.store, group) for group in by_conversation(found)]
        if self.keywords:
            for item in items:
                item.keyword_matches = matches_in(
                    [reason.text for reason in item.reasons or ()], self.keywords
                )
            items = [item for item in items if item.keyword_matches]
        self._add_shared(context, items)
        for change in context.commits:
            in_commit = shared.in_commit(change.commit.commit_hash, self._match.paths)
            change.conversation_ids += dict.fromkeys(lines.part.conversation_id for lines in in_commit)

    def _add_shared(self, context: FileContext, items: list[FileConversation]) -> None:
        context.total_conversations += len(items)
        ranked = sorted([*context.conversations, *items], key=lambda item: -(item.lines_present or 0))
        context.conversations = ranked[: self.limit]

    def _add_fate(self, item: FileConversation, key: int, fates: Fates | None) -> None:
        if fates is None:
            return
        edited = {edit.path for edit in latest_edits(self.store, self._match.files, key)}
        item.conversation.fate = fates.of(key, {*edited, *self._match.paths})
        if item.conversation.fate == "replaced" and item.lines_present:
            item.conversation.fate = "present"

    def _add_reasons(self, item: FileConversation, key: int, present: dict[int, list[str]]) -> None:
        """They are those of the edit that has the most lines left, or else of the largest.

        Other edits with lines left each add their best reason, if that tells more than the code does.
        """

        def lines_left(edit: FileAction) -> list[str]:
            return present.get(edit.message_number or 0, [])

        edits = latest_edits(self.store, self._match.files, key)
        if not edits:
            return
        edits.sort(key=lambda edit: (len(lines_left(edit)), len(edit.added.text)), reverse=True)
        lines = lines_left(edits[0]) or edits[0].added.text.split("\n")
        item.turn, item.reasons = explain_edit(self.store, edits[0], lines, self.keywords)
        for edit in filter(lines_left, edits[1:_EDITS_EXPLAINED]):
            _, reasons = explain_edit(self.store, edit, lines_left(edit), self.keywords)
            told = {reason.passage for reason in item.reasons}
            item.reasons += [reason for reason in reasons if worth_of(reason) and reason.passage not in told][
                :1
            ]

    def _context(
        self, involved: list[Involvement], commits: list[FileCommit], origins: list[LineOrigin]
    ) -> FileContext:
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
            matches = keyword_matches(self.store, involvement.conversation_id, keywords) if keywords else None
            if matches or not keywords:
                conversation = file_conversation(self.store, involvement)
                conversation.keyword_matches = matches
                yield conversation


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
            origin.reasons = []
            origin.explanation = "What is known of this is in a conversation of another project."
    return [involvement for involvement in involved if involvement.conversation_id in inside]


def keyword_matches(store: Store, conversation_id: str, keywords: Sequence[str]) -> list[KeywordMatch]:
    return matches_in(conversation_texts(store, conversation_id), keywords)


def matches_in(texts: Sequence[str], keywords: Sequence[str]) -> list[KeywordMatch]:
    matches = []
    for keyword in keywords:
        pattern = re.compile(re.escape(keyword), re.IGNORECASE)
        hits = [hit for text in texts for hit in pattern.finditer(text)]
        if hits:
            excerpts = list(map(_excerpt, hits[:_EXCERPTS]))
            matches.append(KeywordMatch(keyword=keyword, count=len(hits), excerpts=excerpts))
    return matches


def _excerpt(hit: re.Match[str]) -> str:
    start = max(0, hit.start() - _AROUND)
    end = hit.end() + _AROUND
    excerpt = " ".join(hit.string[start:end].split())
    if start > 0:
        excerpt = f"...{excerpt}"
    if end < len(hit.string):
        excerpt = f"{excerpt}..."
    return excerpt


def file_involvements(store: Database, match: FileMatch, also: Collection[int] = ()) -> list[Involvement]:
    """`also` are the keys of conversations that wrote some of its lines, perhaps under another name."""
    with read(store) as transaction:
        return involvements(transaction, match, also)
