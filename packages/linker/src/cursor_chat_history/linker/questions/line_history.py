"""The earlier changes to some lines, each with its reason."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.checkouts import Located
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.hunks import LinesChanged, changes_to_lines
from cursor_chat_history.linker.lines.shared import SharedWriters
from cursor_chat_history.linker.lines.writers import CommitWriters, Origin
from cursor_chat_history.linker.questions.commits import described_commits
from cursor_chat_history.linker.questions.explaining import explain_edit
from cursor_chat_history.store import CommitRow, Store
from cursor_chat_history.store.answers import LineChange
from cursor_chat_history.store.links import Involvement, file_conversation
from cursor_chat_history.store.sharing import quotes_of, shared_row
from cursor_chat_history.store.text import as_source, is_distinctive

_NONE_FOUND = "No conversation that made this change was found on this machine."


def line_history(
    store: Store,
    located: Located,
    texts: Sequence[str],
    origins: dict[int, Origin],
    limit: int,
    shared: SharedWriters | None,
) -> list[LineChange]:
    """List the commits that changed the lines, newest first. `origins` has those lines, by number."""
    git = Git.of(located.checkout)
    span = _span_in(committed_lines(git, "HEAD", located.path), texts, min(origins), max(origins))
    changes = changes_to_lines(git, "HEAD", located.path, *span, limit) if span else []
    # Git does not follow lines from one file into another.
    for origin in origins.values():
        place = origin.place
        if (
            place
            and origin.carried_by
            and place.commit_hash not in (change.commit_hash for change in changes)
        ):
            changes += changes_to_lines(git, place.commit_hash, place.path, place.number, place.number, limit)
    changes = list({change.commit_hash: change for change in changes}.values())[:limit]
    commits = described_commits(store, located.checkout, [change.commit_hash for change in changes])
    return [
        _explained(store, change, commits[change.commit_hash].commit, shared)
        for change in changes
        if change.hunks
    ]


def _span_in(committed: list[str], texts: Sequence[str], start: int, end: int) -> tuple[int, int] | None:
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


def _explained(
    store: Store, change: LinesChanged, commit: CommitRow, shared: SharedWriters | None
) -> LineChange:
    path = change.hunks[0].path
    added = [as_source(path, text) for hunk in change.hunks for text in hunk.added.values()]
    removed = [as_source(path, text) for hunk in change.hunks for text in hunk.removed.values()]
    explained = LineChange(commit=commit, added=added, removed=removed, explanation=_NONE_FOUND)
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
