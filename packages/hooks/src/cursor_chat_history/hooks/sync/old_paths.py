"""Which repository a conversation means by a folder that the repository has left."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from cursor_chat_history.hooks.git import history
from cursor_chat_history.hooks.git.checkouts import Checkouts, began_at
from cursor_chat_history.hooks.git.commands import Git, GitError
from cursor_chat_history.hooks.sync.identity import recognise
from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.recording import moves, repositories
from cursor_chat_history.store.recording.admission import Admission, places_of
from cursor_chat_history.store.recording.files import is_within
from cursor_chat_history.store.recording.moves import FormerPlace
from cursor_chat_history.store.schema.instants import to_ms
from cursor_chat_history.store.text.code_lines import Lines, essences, is_telling
from cursor_chat_history.store.transcript import Edit, Transcript

_EDITS_TRIED = 5


def settle_paths(transaction: Transaction, transcripts: list[Transcript], checkouts: Checkouts) -> None:
    """Say in each transcript where its folders are now."""
    for checkout in checkouts.found():
        if not repositories.find_repository(transaction, checkout.git_dir):
            recognise(transaction, checkout)
    former_places = moves.former_places(transaction)
    admission = Admission(transaction)
    known = repositories.all_repositories(transaction) if admission.folders else []
    excluded = [r for r in known if admission.excludes([r.top]) and os.path.isdir(r.git_dir)]
    for transcript in transcripts:
        if former_places:
            transcript.moved_folders = _moved_folders(transaction, transcript, former_places, checkouts)
        if excluded and transcript.workspace and not os.path.isdir(transcript.workspace):
            worked_in = [r.top for r in excluded if _has_work_of(Git(r.git_dir), transcript)]
            transcript.other_projects = [*transcript.other_projects, *worked_in]


def _moved_folders(
    transaction: Transaction, transcript: Transcript, former_places: list[FormerPlace], checkouts: Checkouts
) -> dict[str, str]:
    named = set(places_of(transcript))
    used = moves.places_used_by(transaction, transcript.conversation_id)
    moved: dict[str, str] = {}
    for place in sorted(former_places, key=lambda place: place.key not in used):
        if place.folder in moved or not any(is_within(name, place.folder) for name in named):
            continue
        located = checkouts.locate(place.folder)
        occupant = located.checkout.git_dir if located and not located.path else None
        if occupant == place.git_dir:
            continue  # a worktree that is still there
        if place.key in used or _came_before_what_is_there(transcript, place, occupant):
            moved[place.folder] = place.top
    return moved


def _came_before_what_is_there(transcript: Transcript, place: FormerPlace, occupant: str | None) -> bool:
    """For a conversation that we meet only after the move."""
    if not os.path.isdir(place.folder):
        return True
    times = (message.time for message in transcript.messages)
    began = next(filter(None, (*times, transcript.created_at, transcript.updated_at)), None)
    taken_at = (began_at(occupant) if occupant else None) or place.left_at
    if began is None or to_ms(began) >= taken_at:
        return False
    # A chat often makes a project first, and its repository afterwards.
    edits = [edit for edit in _edits(transcript) if is_within(edit.path, place.folder)]
    return not any(map(_is_on_disk, edits[-_EDITS_TRIED:]))


def _edits(transcript: Transcript) -> Iterator[Edit]:
    for message in transcript.messages:
        yield from (edit for edit in message.edits if any(map(is_telling, edit.added)))


def _is_on_disk(edit: Edit) -> bool:
    try:
        with open(edit.path, encoding="utf-8", errors="replace") as file:
            present = set(essences(file.read()))
    except OSError:
        return False
    written = Lines("\n".join(edit.added), "").added.telling
    return len(written & present) * 2 > len(written)


def _has_work_of(git: Git, transcript: Transcript) -> bool:
    """A worktree can come and go between two syncs. The commits and the lines that were made in it remain."""
    claimed = [claim.hash for message in transcript.messages for claim in message.commits if claim.hash]
    with suppress(GitError):
        if history.existing_commits(git, claimed):
            return True
        for edit in islice(_edits(transcript), _EDITS_TRIED):
            path = edit.path.removeprefix(f"{transcript.workspace}/")
            longest = max(edit.added, key=len).strip()
            if path != edit.path and history.has_ever_had(git, path, longest):
                return True
    return False
