"""Why some lines of a file are the way they are."""

# MERGED linker.questions.lines: Why some lines of a file are the way they are.
# MERGED linker.questions.line_origins: What is known of each run of lines: who wrote it and why, or else how little is known.
# MERGED linker.questions.line_history: The earlier changes to some lines, each with its reason.
# MERGED store.links.file_history (part): The conversations and the commits that a file has been in.

from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import blame, committed_lines, read_lines
from cursor_chat_history.linker.git.checkouts import Checkouts, Located
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import LinesChanged, changes_to_lines
from cursor_chat_history.linker.reasons.rank import explain_edit, explain_message
from cursor_chat_history.linker.reasons.signals import Subject
from cursor_chat_history.linker.teammates import SharedPart, quotes_of, shared_row
from cursor_chat_history.linker.why.origins import CommitWriters, LineWriters, Origin
from cursor_chat_history.linker.why.results import FileCommit, FileConversation, LineChange, LineOrigin
from cursor_chat_history.linker.why.target import (
    described_commits,
    indent_of,
    lines_of_definition,
    refuse_excluded,
)
from cursor_chat_history.linker.why.teammates import SharedWriters
from cursor_chat_history.store import CommitRow, Store
from cursor_chat_history.store.code_lines import as_source, is_distinctive
from cursor_chat_history.store.read.conversations import conversation_named, conversation_row
from cursor_chat_history.store.read.edits import last_action_on
from cursor_chat_history.store.read.files import FileMatch, FileName, Involvement
from cursor_chat_history.store.read.links import StoredLink, links_to
from cursor_chat_history.store.sqlite import Database, read

_AROUND = 5

_NONE_FOUND = "No conversation that made this change was found on this machine."


class LinesAnswer(NamedTuple):
    origins: list[LineOrigin]
    commits: list[FileCommit]
    history: list[LineChange] | None
    texts: Sequence[str]
    """All the file's lines."""
    shared: list[SharedPart]


def why_lines(
    store: Store,
    name: FileName,
    match: FileMatch,
    lines: tuple[int, int] | str,
    history_limit: int,
    shared: SharedWriters | None,
    keywords: Sequence[str],
) -> LinesAnswer:
    located = Checkouts().locate(name.location)
    if located:
        refuse_excluded(store, located.checkout)
    texts = read_lines(name.location)
    start, end = lines_of_definition(texts, lines, name.given) if isinstance(lines, str) else lines
    git = Git.of(located.checkout) if located else None
    writers = LineWriters(store, git, match, name.path or name.location, texts, shared)
    origins = writers.origins(blame(name.location, located, texts, start, end), range(start, end + 1))
    explained = line_origins(store, origins, texts, keywords)
    history = None
    if history_limit and located:
        history = line_history(store, located, texts, origins, history_limit, shared)
    parts = [origin.shared for origin in origins.values() if origin.shared]
    return LinesAnswer(explained, _commits_of(store, located, explained), history, texts, parts)


def _commits_of(store: Store, located: Located | None, origins: list[LineOrigin]) -> list[FileCommit]:
    named = (name for origin in origins for name in (origin.commit_hash, *(origin.carried_by or ())))
    hashes = list(dict.fromkeys(filter(None, named)))
    found = described_commits(store, located.checkout, hashes) if located else {}
    return [found[commit_hash] for commit_hash in hashes]


def line_origins(
    store: Store, origins: Mapping[int, Origin], texts: Sequence[str], keywords: Sequence[str] = ()
) -> list[LineOrigin]:
    """Explain each line. Neighbouring lines with the same origin come as one."""

    def identity(number: int) -> tuple[object, ...]:
        origin = origins[number]
        return origin.place and origin.place.commit_hash, origin.edit and origin.edit.edit_key, origin.shared

    runs = (list(run) for _, run in groupby(sorted(origins), key=identity))
    return [_line_origins_explained(store, origins[run[0]], run, texts, keywords) for run in runs]


def _line_origins_explained(
    store: Store, origin: Origin, run: list[int], texts: Sequence[str], keywords: Sequence[str]
) -> LineOrigin:
    these = "this line" if len(run) == 1 else "these lines"
    explained = LineOrigin(
        start_line=run[0],
        end_line=run[-1],
        # Agents delete their history, and other people have their own. So we never know that there was none.
        explanation=f"No conversation that wrote {these} was found on this machine.",
        commit_hash=origin.place.commit_hash if origin.place else None,
        conversation_id=None,
        carried_by=origin.carried_by or None,
    )
    lines = _with_surroundings(texts, run[0], run[-1])
    if origin.edit:
        explained.conversation_id = origin.edit.conversation_id
        state = "" if origin.place else ", not committed yet"
        explained.explanation = f"This conversation wrote {these}{state}."
        explained.turn, explained.reasons = explain_edit(store, origin.edit, lines, keywords)
    elif origin.shared:
        explained.explanation = f"This conversation wrote {these}."
        _add_shared(store, explained, origin.shared)
    elif origin.place:
        _add_link(store, explained, origin.place.commit_hash, origin.place.path, lines)
    if origin.was_there_before:
        explained.explanation += " It moved or indented older code, whose own conversation was not found."
    return explained


def _add_shared(store: Store, explained: LineOrigin, part: SharedPart) -> None:
    explained.conversation_id = part.conversation_id
    explained.shared_by = part.shared_by
    explained.reasons = quotes_of(store, part)


def _with_surroundings(texts: Sequence[str], start: int, end: int) -> list[str]:
    """Add a few lines on either side, and the outer lines of each block that holds them."""
    lines = list(texts[max(0, start - 1 - _AROUND) : end + _AROUND])
    depth = indent_of(texts[start - 1])
    for text in reversed(texts[: start - 1]):
        if indent_of(text) < depth and is_distinctive(text):
            depth = indent_of(text)
            lines.append(text)
    return lines


def _add_link(store: Store, explained: LineOrigin, commit_hash: str, path: str, lines: Sequence[str]) -> None:
    """A conversation may have changed the file in a way that left no lines, as a command does."""
    links = links_to(store, commit_hash)
    for link in links:
        number = last_action_on(store, link, path)
        if number:
            explained.conversation_id = link.conversation_id
            explained.explanation = (
                "This conversation changed the file for this commit, in a way that left no lines to compare."
            )
            subject = Subject(number, path, "\n".join(lines), "")
            explained.turn, explained.reasons = explain_message(store, link.conversation_key, subject)
            return
    for link in filter(_is_for_whole_commit, links):
        explained.conversation_id = link.conversation_id
        tie = "is linked to the commit by hand" if link.evidence == "manual" else "made the commit"
        explained.explanation += f" This one {tie}."
        return


def _is_for_whole_commit(link: StoredLink) -> bool:
    return link.evidence in ("commit", "manual")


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
        _line_history_explained(store, change, commits[change.commit_hash].commit, shared)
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


def _line_history_explained(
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


def file_conversation(store: Database, involvement: Involvement) -> FileConversation:
    with read(store) as transaction:
        return FileConversation(
            conversation=conversation_row(
                transaction, conversation_named(transaction, involvement.conversation_id)
            ),
            relevance="direct" if involvement.is_direct else "indirect",
            edited=involvement.edited,
        )
