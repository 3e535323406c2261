"""From a blamed line to the very edit that wrote it."""

from collections.abc import Sequence
from itertools import groupby

from cursor_chat_history.linker.attribution.line_writers import writers_of
from cursor_chat_history.linker.git.blame import BlamedLine
from cursor_chat_history.linker.questions.commits import stored_commit
from cursor_chat_history.store import Store
from cursor_chat_history.store.answers import LineOrigin
from cursor_chat_history.store.conversations import read_turn
from cursor_chat_history.store.links import (
    FileAction,
    FileMatch,
    StoredLink,
    commit_links,
    explain_link,
    files_in_commit,
    latest_edits,
)

_UNCOMMITTED_EDITS = 200
_SECOND_MS = 1000


def line_origins(
    store: Store, match: FileMatch, blamed: Sequence[BlamedLine], start: int, end: int
) -> list[LineOrigin]:
    """Explain the lines from `start` to `end`. Neighbouring lines with the same origin come as one."""
    writers: dict[int, FileAction | None] = {}
    candidates: dict[str | None, list[FileAction]] = {}
    for commit_hash, group in groupby(blamed, key=lambda line: line.commit_hash):
        run = list(group)
        if commit_hash not in candidates:
            candidates[commit_hash] = _candidates(store, match, run[0])
        writers |= writers_of({line.number: line.text for line in run}, candidates[commit_hash])
    asked = [line for line in blamed if start <= line.number <= end]
    runs = groupby(asked, key=lambda line: (line.commit_hash, writers[line.number]))
    return [_origin(store, list(run), writer) for (_, writer), run in runs]


def _candidates(store: Store, match: FileMatch, line: BlamedLine) -> list[FileAction]:
    """List, newest first, the edits that a commit's links rest on, or else the file's latest."""
    if line.commit_hash is None or line.path is None:
        return latest_edits(store, match.files, limit=_UNCOMMITTED_EDITS)
    commit = stored_commit(store, line.commit_hash)
    if commit is None:
        return []
    # The conversation may have worked in another clone, or on a name that the file has since lost.
    files = {*match.files, *files_in_commit(store, commit.key, line.path)}
    edits = [
        edit
        for link in commit_links(store, commit.key)
        for edit in latest_edits(store, files, link.conversation_key)
        if edit.message_number in link.message_numbers or edit.time < commit.committed_at + _SECOND_MS
    ]
    return sorted(edits, key=lambda edit: (edit.time, edit.message_number or 0), reverse=True)


def _origin(store: Store, run: list[BlamedLine], writer: FileAction | None) -> LineOrigin:
    commit_hash = run[0].commit_hash
    these = "this line" if len(run) == 1 else "these lines"
    state = "" if commit_hash else ", not committed yet"
    origin = LineOrigin(
        start_line=run[0].number,
        end_line=run[-1].number,
        explanation=f"No conversation wrote {these}{state}.",
        commit_hash=commit_hash,
        conversation_id=None,
    )
    if writer:
        origin.conversation_id = writer.conversation_id
        origin.turn = read_turn(store, writer.conversation_key, writer.message_number or 0)
        origin.explanation = f"This conversation wrote {these}{state}."
        return origin
    link = _link_without_lines(store, commit_hash) if commit_hash else None
    if link:
        origin.conversation_id = link.conversation_id
        if link.message_numbers:
            origin.turn = read_turn(store, link.conversation_key, link.message_numbers[-1])
        origin.explanation = f"No conversation is known to have written {these}, but the commit has a link."
        origin.explanation += f" {explain_link(link)}"
    return origin


def _link_without_lines(store: Store, commit_hash: str) -> StoredLink | None:
    commit = stored_commit(store, commit_hash)
    links = commit_links(store, commit.key) if commit else []
    return next((link for link in links if link.evidence != "lines" and not link.uncertain), None)
