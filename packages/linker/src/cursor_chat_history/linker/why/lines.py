"""Explaining lines whose writers have been looked up: each run's reasons, and the earlier changes to them.

Where no writer was found, the answer tells how little is known.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from cursor_chat_history.linker.git.blame import BlameLocation, committed_lines
from cursor_chat_history.linker.git.checkouts import Checkout, Located
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import LinesChanged, changes_to_lines
from cursor_chat_history.linker.reasons.explain import explain_edit, explain_message
from cursor_chat_history.linker.reasons.signals import Subject
from cursor_chat_history.linker.teammates import quotes_of, shared_row
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.origins import Attribution, CommitWriters, last_action_on, links_to
from cursor_chat_history.linker.why.results import FileCommit, FileConversation, LineChange, LineOrigin
from cursor_chat_history.linker.why.target import indent_of
from cursor_chat_history.linker.why.teammates import SharedWriters
from cursor_chat_history.store import CommitRow, Store
from cursor_chat_history.store.code_lines import as_source, is_distinctive
from cursor_chat_history.store.read.conversations import conversation_named, conversation_row
from cursor_chat_history.store.read.files import Involvement
from cursor_chat_history.store.sqlite import Database, read

_LINES_AROUND = 5

_NO_WRITER_OF_CHANGE = "No conversation that made this change was found on this machine."


def line_origins(
    store: Store, attributions: Mapping[int, Attribution], texts: Sequence[str], keywords: Sequence[str] = ()
) -> list[LineOrigin]:
    """Explain each line. Neighbouring lines with the same origin come as one."""

    def identity(number: int) -> tuple[object, ...]:
        attribution = attributions[number]
        commit_hash = attribution.location and attribution.location.commit_hash
        edit_key = attribution.edit and attribution.edit.edit_key
        return commit_hash, edit_key, attribution.shared

    runs = (list(run) for _, run in groupby(sorted(attributions), key=identity))
    return [_explain_run(store, attributions[run[0]], run, texts, keywords) for run in runs]


def commits_behind(store: Store, checkout: Checkout, origins: Sequence[LineOrigin]) -> list[FileCommit]:
    """Describe the commits that wrote or moved the lines, in the order in which the lines name them."""
    named = (name for origin in origins for name in (origin.commit_hash, *(origin.carried_by or ())))
    hashes = list(dict.fromkeys(filter(None, named)))
    found = described_commits(store, checkout, hashes)
    return [found[commit_hash] for commit_hash in hashes]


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


def _explain_run(
    store: Store, attribution: Attribution, run: list[int], texts: Sequence[str], keywords: Sequence[str]
) -> LineOrigin:
    explained = LineOrigin(
        start_line=run[0],
        end_line=run[-1],
        explanation="",
        commit_hash=attribution.location.commit_hash if attribution.location else None,
        conversation_id=None,
        carried_by=attribution.carried_by or None,
    )
    lines = _with_surroundings(texts, run[0], run[-1])
    if attribution.edit:
        explained.conversation_id = attribution.edit.conversation_id
        explained.turn, explained.reasons = explain_edit(store, attribution.edit, lines, keywords)
    elif attribution.shared:
        explained.conversation_id = attribution.shared.conversation_id
        explained.shared_by = attribution.shared.shared_by
        explained.reasons = quotes_of(store, attribution.shared)
    if attribution.is_known:
        explained.set_evidence("moved" if attribution.was_there_before else "wrote")
    else:
        explained.set_evidence("none")
        if attribution.location:
            _add_linked_conversation(store, explained, attribution.location, lines)
    return explained


def _with_surroundings(texts: Sequence[str], start: int, end: int) -> list[str]:
    """Add a few lines on either side, and the outer lines of each block that holds them."""
    lines = list(texts[max(0, start - 1 - _LINES_AROUND) : end + _LINES_AROUND])
    depth = indent_of(texts[start - 1])
    for text in reversed(texts[: start - 1]):
        if indent_of(text) < depth and is_distinctive(text):
            depth = indent_of(text)
            lines.append(text)
    return lines


def _add_linked_conversation(
    store: Store, explained: LineOrigin, location: BlameLocation, lines: Sequence[str]
) -> None:
    """Name one of the commit's conversations for lines that no edit wrote, if any can be meant.

    It may have changed the file in a way that left no lines, as a command does.
    """
    links = links_to(store, location.commit_hash)
    for link in links:
        number = last_action_on(store, link, location.path)
        if number:
            explained.conversation_id = link.conversation_id
            explained.set_evidence("changed_file")
            subject = Subject(number, location.path, "\n".join(lines), "")
            explained.turn, explained.reasons = explain_message(store, link.conversation_key, subject)
            return
    for link in links:
        if link.evidence in ("commit", "manual"):  # these are for the whole commit
            explained.conversation_id = link.conversation_id
            explained.set_evidence("linked_by_hand" if link.evidence == "manual" else "made_commit")
            return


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
    if not any(edits):
        edits = [writers.of_removed(text) for text in removed]
    if not any(edits):
        edits = [writers.of_rewritten(text) for text in added if is_distinctive(text)]
    counts = Counter(filter(None, edits))
    if counts:
        edit = counts.most_common(1)[0][0]
        explained.explanation = "This conversation made this change."
        explained.conversation = file_conversation(store, Involvement(edit.conversation_id)).conversation
        explained.turn, explained.reasons = explain_edit(store, edit, [*added, *removed])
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
            explained.reasons = quotes_of(store, part)
    return explained
