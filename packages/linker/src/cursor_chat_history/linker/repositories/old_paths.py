"""Which repository a conversation means by a folder that the repository has left."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from cursor_chat_history.linker.git import commit_log
from cursor_chat_history.linker.git.checkouts import Checkouts, began_at
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.repositories.identity import excluded_repositories, recognise
from cursor_chat_history.store import Edit, Store
from cursor_chat_history.store.conversations import PreparedTranscript
from cursor_chat_history.store.exclusions import places_of
from cursor_chat_history.store.repositories import (
    FormerPlace,
    find_repository,
    former_places,
    places_used_by,
)
from cursor_chat_history.store.text import Lines, has_mark, is_distinctive, is_within, without_layout
from cursor_chat_history.store.times import to_ms

_EDITS_TRIED = 5


def settle_paths(store: Store, batch: list[PreparedTranscript], checkouts: Checkouts) -> None:
    """Say in each transcript where its folders are now."""
    for checkout in checkouts.found():
        if not find_repository(store, checkout.git_dir):
            recognise(store, checkout)
    places = former_places(store)
    excluded = excluded_repositories(store)
    for prepared in batch:
        transcript = prepared.transcript
        if places:
            transcript.moved_folders = _moved_folders(store, prepared, places, checkouts)
        if transcript.workspace and not os.path.isdir(transcript.workspace):
            worked_in = [
                repository.top for repository in excluded if _has_work_of(Git.of(repository), prepared)
            ]
            transcript.other_projects = [*transcript.other_projects, *worked_in]


def _moved_folders(
    store: Store, prepared: PreparedTranscript, places: list[FormerPlace], checkouts: Checkouts
) -> dict[str, str]:
    named = set(places_of(prepared.transcript))
    used = places_used_by(store, prepared.transcript.conversation_id)
    moved: dict[str, str] = {}
    for place in sorted(places, key=lambda place: place.key not in used):
        if place.folder in moved or not any(is_within(name, place.folder) for name in named):
            continue
        located = checkouts.locate(place.folder)
        occupant = located.checkout.git_dir if located and not located.path else None
        if occupant == place.git_dir:
            continue  # a worktree that is still there
        if place.key in used or _came_before_what_is_there(prepared, place, occupant):
            moved[place.folder] = place.top
    return moved


def _came_before_what_is_there(
    prepared: PreparedTranscript, place: FormerPlace, occupant: str | None
) -> bool:
    """For a conversation that we meet only after the move."""
    if not os.path.isdir(place.folder):
        return True
    transcript = prepared.transcript
    times = (message.time for message in transcript.messages)
    began = next(filter(None, (*times, transcript.created_at, transcript.updated_at)), None)
    taken_at = (began_at(occupant) if occupant else None) or place.left_at
    if began is None or to_ms(began) >= taken_at:
        return False
    # A chat often makes a project first, and its repository afterwards.
    edits = [edit for edit in _edits(prepared) if is_within(edit.path, place.folder)]
    return not any(map(_is_on_disk, edits[-_EDITS_TRIED:]))


def _edits(prepared: PreparedTranscript) -> Iterator[Edit]:
    """Give those that added something to know them by, with the lines in which nothing is hidden."""
    for edit in prepared.edits():
        added = [line for line in edit.added.text.split("\n") if not has_mark(line)]
        if any(map(is_distinctive, added)):
            yield Edit(edit.location, added)


def _is_on_disk(edit: Edit) -> bool:
    try:
        with open(edit.path, encoding="utf-8", errors="replace") as file:
            present = set(without_layout(file.read()))
    except OSError:
        return False
    written = Lines("\n".join(edit.added), "").added.distinctive
    return len(written & present) * 2 > len(written)


def _has_work_of(git: Git, prepared: PreparedTranscript) -> bool:
    """A worktree can come and go between two syncs. The commits and the lines that were made in it remain."""
    transcript = prepared.transcript
    claimed = [claim.hash for message in transcript.messages for claim in message.commits if claim.hash]
    with suppress(GitError):
        if commit_log.existing_commits(git, claimed):
            return True
        for edit in islice(_edits(prepared), _EDITS_TRIED):
            path = edit.path.removeprefix(f"{transcript.workspace}/")
            longest = max(edit.added, key=len).strip()
            if path != edit.path and commit_log.has_ever_had(git, path, longest):
                return True
    return False
