"""What the other store forgot or excluded. Where that would take something from ours, the user is asked."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from cursor_chat_history.linker.importing.clones import Clones
from cursor_chat_history.store import Store
from cursor_chat_history.store.conversations import stored_ids
from cursor_chat_history.store.exclusions import (
    excluded,
    forgotten_ids,
    is_excluded,
    kept_out_with,
    was_lifted,
)
from cursor_chat_history.store.forgetting import conversations_under, forget
from cursor_chat_history.store.text import after_moves


@dataclass
class Removals:
    conversations: list[str] = field(default_factory=list)
    """Those that are held here, and were forgotten there or went with an excluded project."""
    projects: list[str] = field(default_factory=list)
    """Folders here that are excluded there. Excluding one removes all of its conversations."""
    namesakes: list[str] = field(default_factory=list)
    """Folders here that may be an excluded project, by their name alone."""
    lifted: list[str] = field(default_factory=list)
    """What is kept out there, and was let in again here. That choice stands."""
    adopted: int = 0
    """How many forgotten conversations are now kept out here too. We held none of them."""


def compare_removals(store: Store, other: Store, moved: Mapping[str, str], clones: Clones) -> Removals:
    """Keep out here what costs nothing to keep out, and list the rest."""
    removals = Removals()
    held = set(stored_ids(store))
    gone_there = set()
    for project in excluded(other, "project"):
        folder = after_moves(project, moved)
        if was_lifted(store, "project", folder) and not is_excluded(store, folder):
            removals.lifted.append(folder)
            continue
        gone_there.update(set(kept_out_with(other, project)).intersection(forgotten_ids(other)))
        _compare_project(store, folder, removals)
        if folder == project:  # no clone was found by its history
            namesakes = (top for top in clones.namesakes(project) if top != folder)
            removals.namesakes += [top for top in namesakes if not is_excluded(store, top)]
    forgotten_here = set(forgotten_ids(store))
    for conversation_id in sorted(set(excluded(other, "conversation")) - forgotten_here):
        if was_lifted(store, "conversation", conversation_id):
            removals.lifted.append(conversation_id)
        elif conversation_id in held:
            gone_there.add(conversation_id)
        else:
            forget(store, "conversation", conversation_id)
            removals.adopted += 1
    removals.conversations = sorted(gone_there & held)
    return removals


def _compare_project(store: Store, folder: str, removals: Removals) -> None:
    if is_excluded(store, folder):
        return
    if os.path.isdir(folder) or conversations_under(store, folder):
        removals.projects.append(folder)
    else:
        forget(store, "project", folder)
