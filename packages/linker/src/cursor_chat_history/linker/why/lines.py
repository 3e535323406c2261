"""Explaining lines whose writers have been looked up: each run's reasons, and the earlier changes to them.

Where no writer was found, the answer tells how little is known.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.checkouts import Checkout, Located
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import LinesChanged, changes_to_lines
from cursor_chat_history.linker.reasons.explain import explain, with_shared_first
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject, subject_of_edit
from cursor_chat_history.linker.teammates import quotes_of, shared_row
from cursor_chat_history.linker.tracing.commit_writers import CommitWriters, links_to
from cursor_chat_history.linker.tracing.line_writers import Attribution
from cursor_chat_history.linker.tracing.shared_writers import SharedWriters
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.results import FileCommit, FileConversation, LineChange, LineOrigin
from cursor_chat_history.linker.why.target import indent_of
from cursor_chat_history.linker.why.writers import chief_runs
from cursor_chat_history.store import CommitRow, Store
from cursor_chat_history.store.code_lines import as_source, is_distinctive
from cursor_chat_history.store.read.conversations import conversation_named, conversation_row
from cursor_chat_history.store.read.files import Involvement
from cursor_chat_history.store.sqlite import Database, read

_LINES_AROUND = 5

_NO_WRITER_OF_CHANGE = "No conversation that made this change was found on this machine."
_ADJUSTED_CHANGE = (
    "This change was adjusted before the commit. This conversation had made it in another form."
)


def line_origins(
    store: Store,
    path: str,
    attributions: Mapping[int, Attribution],
    texts: Sequence[str],
    commits: Sequence[FileCommit],
    keywords: Sequence[str] = (),
    most_explained: int | None = None,
) -> list[LineOrigin]:
    """Explain each line. Neighbouring lines with the same origin come as one.

    With `most_explained`, only so many writers get reasons, and those only for their longest runs.
    """
    messages = {item.commit.commit_hash: CommitMessage.of(item.commit) for item in commits}
    origins = []
    for run in _runs(attributions):
        attribution = attributions[run[0]]
        subject = Subject(
            path=path,
            lines=tuple(texts[run[0] - 1 : run[-1]]),
            around=surroundings(texts, run[0], run[-1]),
            commit=messages[attribution.location.commit_hash] if attribution.location else None,
        )
        origins.append(_origin_of(store, attribution, run, subject))
    is_brief = most_explained is not None
    for origin in origins if most_explained is None else chief_runs(origins, most_explained):
        (subject,) = origin.subjects
        origin.turn, origin.reasons, related = explain(store, subject, keywords, with_related=not is_brief)
        origin.related = related or None
        shared = attributions[origin.start_line].shared
        if shared:
            origin.reasons = with_shared_first(quotes_of(store, shared), origin.reasons)
    return origins


def commits_behind(
    store: Store, checkout: Checkout, attributions: Mapping[int, Attribution]
) -> list[FileCommit]:
    """Describe the commits that wrote or moved the lines, in the order in which the lines name them."""
    firsts = (attributions[run[0]] for run in _runs(attributions))
    named = (
        name
        for first in firsts
        for name in (first.location and first.location.commit_hash, *first.carried_by)
    )
    hashes = list(dict.fromkeys(filter(None, named)))
    found = described_commits(store, checkout, hashes)
    return [found[commit_hash] for commit_hash in hashes]


def surroundings(texts: Sequence[str], start: int, end: int) -> tuple[str, ...]:
    """Give some lines with a few on either side, after the opening of each block that holds them."""
    first = max(0, start - 1 - _LINES_AROUND)
    openings = []
    depth = indent_of(texts[start - 1])
    for index in reversed(range(start - 1)):
        if indent_of(texts[index]) < depth and is_distinctive(texts[index]):
            depth = indent_of(texts[index])
            if index < first:
                openings.append(texts[index])
    return (*reversed(openings), *texts[first : end + _LINES_AROUND])


def shared_behind(attributions: Iterable[Attribution]) -> list[FileConversation]:
    """Describe the teammates' conversations that wrote some of the lines."""
    shared = filter(None, (attribution.shared for attribution in attributions))
    parts = {part.conversation_id: part for part in shared}
    return [
        FileConversation(conversation=shared_row([part]), relevance="direct", edited=True)
        for part in parts.values()
    ]


def line_history(
    store: Store,
    located: Located,
    texts: Sequence[str],
    attributions: Mapping[int, Attribution],
    limit: int,
    shared: SharedWriters | None,
) -> list[LineChange]:
    """List the commits that changed the lines, newest first. `attributions` has those lines, by number."""
    git = Git.of(located.checkout)
    committed = committed_lines(git, "HEAD", located.path)
    span = _committed_span(committed, texts, min(attributions), max(attributions))
    changes = changes_to_lines(git, "HEAD", located.path, *span, limit) if span else []
    # Git does not follow lines from one file into another.
    for attribution in attributions.values():
        location = attribution.location
        if (
            location
            and attribution.carried_by
            and location.commit_hash not in (change.commit_hash for change in changes)
        ):
            changes += changes_to_lines(
                git, location.commit_hash, location.path, location.number, location.number, limit
            )
    changes = list({change.commit_hash: change for change in changes}.values())[:limit]
    commits = described_commits(store, located.checkout, [change.commit_hash for change in changes])
    return [
        _explain_change(store, change, commits[change.commit_hash].commit, shared)
        for change in changes
        if change.hunks
    ]


def file_conversation(store: Database, involvement: Involvement) -> FileConversation:
    """Describe one of the user's conversations as an item of a file's answer."""
    with read(store) as transaction:
        return FileConversation(
            conversation=conversation_row(
                transaction, conversation_named(transaction, involvement.conversation_id)
            ),
            relevance="direct" if involvement.is_direct else "indirect",
            edited=involvement.edited,
        )


def _runs(attributions: Mapping[int, Attribution]) -> list[list[int]]:
    """Group the numbers of neighbouring lines that have the same origin."""

    def identity(number: int) -> tuple[object, ...]:
        attribution = attributions[number]
        commit_hash = attribution.location and attribution.location.commit_hash
        edit_key = attribution.edit and attribution.edit.edit_key
        adjusted = attribution.adjusted and number  # each has its own earlier form
        writer = edit_key, attribution.shared, attribution.was_there_before
        return commit_hash, writer, adjusted, attribution.command, attribution.is_cut

    return [list(run) for _, run in groupby(sorted(attributions), key=identity)]


def _origin_of(store: Store, attribution: Attribution, run: list[int], subject: Subject) -> LineOrigin:
    """Say who wrote one run of lines. `subject` has those and their commit, but no conversation yet."""
    origin = LineOrigin(
        start_line=run[0],
        end_line=run[-1],
        explanation="",
        commit_hash=attribution.location.commit_hash if attribution.location else None,
        conversation_id=None,
        carried_by=attribution.carried_by or None,
        history_cut=attribution.is_cut or None,
    )
    edit = attribution.own_edit
    if attribution.adjusted and attribution.adjusted.wrote_as:
        origin.wrote_as = attribution.adjusted.wrote_as.strip()
        subject = subject._replace(lines=(attribution.adjusted.wrote_as,))  # that is what was spoken of
    if edit:
        origin.conversation_id = edit.conversation_id
        subject = subject_of_edit(store, edit, subject.lines, subject.around, subject.commit)
    elif attribution.shared:
        origin.conversation_id = attribution.shared.conversation_id
        origin.shared_by = attribution.shared.shared_by
    if attribution.adjusted:
        origin.set_evidence("adjusted")
    elif attribution.is_known:
        origin.set_evidence("moved" if attribution.was_there_before else "wrote")
    else:
        subject = _add_linked_conversation(store, origin, attribution, subject)
    origin.subjects = [subject]
    return origin


def _add_linked_conversation(
    store: Store, origin: LineOrigin, attribution: Attribution, subject: Subject
) -> Subject:
    """Name one of the commit's conversations for lines that no edit wrote, if any can be meant.

    If its words bear on the lines, the subject is given back with its message.
    """
    command = attribution.command
    links = links_to(store, attribution.location.commit_hash) if attribution.location else []
    for_whole_commit = next((link for link in links if link.evidence in ("commit", "manual")), None)
    if command:
        origin.conversation_id = command.conversation_id
        origin.set_evidence("changed_file" if command.fits_line else "beside_command")
        if command.fits_line:
            return subject._replace(
                conversation_key=command.conversation_key, message_number=command.message_number
            )
    elif for_whole_commit:
        link = for_whole_commit
        origin.conversation_id = link.conversation_id
        origin.set_evidence("linked_by_hand" if link.evidence == "manual" else "made_commit")
        # If it wrote other lines of the commit, its words are about those.
        if link.evidence == "manual" and link.message_numbers and not link.matched_lines:
            return subject._replace(
                conversation_key=link.conversation_key, message_number=link.message_numbers[-1]
            )
    else:
        origin.set_evidence("none")
    return subject


def _committed_span(
    committed: list[str], texts: Sequence[str], start: int, end: int
) -> tuple[int, int] | None:
    """Tell where lines on disk are in the last commit, or which of its lines they have replaced."""
    if committed == texts:
        return start, end
    numbers: list[int] = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, committed, texts).get_opcodes():
        asked = range(max(new_start, start - 1), min(new_end, end))
        if tag == "equal":
            numbers += [old_start + index - new_start + 1 for index in asked]
        elif asked:
            numbers += range(old_start + 1, old_end + 1)
    return (numbers[0], numbers[-1]) if numbers else None


def _explain_change(
    store: Store, change: LinesChanged, commit: CommitRow, shared: SharedWriters | None
) -> LineChange:
    """Describe one change to the lines, with the conversation that made most of it, and its reasons."""
    path = change.hunks[0].path
    added = [as_source(path, text) for hunk in change.hunks for text in hunk.added.values()]
    removed = [as_source(path, text) for hunk in change.hunks for text in hunk.removed.values()]
    explained = LineChange(commit=commit, added=added, removed=removed, explanation=_NO_WRITER_OF_CHANGE)
    writers = CommitWriters(store, change.commit_hash, path)
    edits = [writers.of_distinctive(text, added[:50]) for text in added]
    adjusted = [] if any(edits) else list(filter(None, map(writers.of_adjusted, added)))
    if adjusted:
        edits = [writer.edit for writer in adjusted]
    if not any(edits):
        edits = [writers.of_removed(text) for text in removed]
    if not any(edits):
        edits = [writers.of_rewritten(text) for text in added if is_distinctive(text)]
    counts = Counter(filter(None, edits))
    subject = Subject(path, (*added, *removed), commit=CommitMessage.of(commit))
    shared_quotes = []
    if counts:
        edit = counts.most_common(1)[0][0]
        explained.explanation = _ADJUSTED_CHANGE if adjusted else "This conversation made this change."
        explained.conversation = file_conversation(store, Involvement(edit.conversation_id)).conversation
        subject = subject_of_edit(store, edit, subject.lines, commit=subject.commit)
    elif shared:
        found = (
            shared.of_line(change.commit_hash, path, text, added[:50])
            for text in filter(is_distinctive, added)
        )
        parts = list(filter(None, found))
        if parts:
            part = max(parts, key=parts.count)
            explained.explanation = "This conversation made this change."
            explained.conversation = shared_row([part])
            shared_quotes = quotes_of(store, part)
    explained.subjects = [subject]
    explained.turn, reasons, _ = explain(store, subject)
    explained.reasons = with_shared_first(shared_quotes, reasons)
    return explained
