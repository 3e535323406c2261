"""Correcting a commit's links."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from starlette.responses import Response

from cursor_chat_history.linker.why.results import RangeConversations
from cursor_chat_history.store import (
    AmbiguousError,
    CommitConversations,
    InvalidInputError,
    NotFoundError,
    Search,
)
from cursor_chat_history.web.data.commits import conversations_of_its_time, removed_links
from cursor_chat_history.web.data.overview import Label, labels_of
from cursor_chat_history.web.data.projects import Project
from cursor_chat_history.web.rendering import addresses
from cursor_chat_history.web.screens.visit import Visit

_MOST_OFFERED = 6
_MERGE = re.compile(r"([0-9a-f]{40,64})\^!")


class Corrections(NamedTuple):
    """The links that a page offers to make."""

    removed: list[tuple[str, Label]]
    """Those that the user took away, each with its commit's hash."""
    wanted: str
    offered: list[Label]
    """The conversations that `wanted` finds, or else those of the commit's time."""


def add(visit: Visit) -> Response:
    """Link a conversation to the commit by hand."""
    history = visit.history
    proposed = history.propose_link(visit.text("conversation"), visit.commit_hash, visit.site.folder)
    return _go_back(visit, history.confirm_link(proposed).commit_hash)


def remove(visit: Visit) -> Response:
    """Remove a conversation's link to the commit."""
    pair, _ = visit.history.remove_link(visit.text("conversation"), visit.commit_hash, visit.site.folder)
    return _go_back(visit, pair.commit_hash)


def corrections_of(
    visit: Visit,
    project: Project | None,
    found: CommitConversations | RangeConversations,
    hashes: Collection[str],
) -> Corrections:
    """Gather what can be restored among some commits, and added to the one that a page is about."""
    store = visit.store
    commit_hash = found.commit.commit_hash if found.commit else None
    removed = removed_links(store, hashes)
    wanted = visit.text("find").strip()
    names: list[str] = []
    if commit_hash and wanted:
        names = _matching(visit, wanted)
    elif commit_hash and project:
        names = conversations_of_its_time(store, project, commit_hash)
    shown = {item.conversation.conversation_id for item in found.conversations}
    names = [name for name in names if name not in shown][:_MOST_OFFERED]
    labels = labels_of(store, {*names, *(link.conversation_id for link in removed)})
    return Corrections(
        removed=[(link.commit_hash, labels[link.conversation_id]) for link in removed],
        wanted=wanted,
        offered=[labels[name] for name in names if name in labels],
    )


def _go_back(visit: Visit, commit_hash: str) -> Response:
    """Return to the merge or the range where the change was made, or else to the commit."""
    merge = _MERGE.fullmatch(visit.text("range"))
    if merge:
        return visit.go_to(addresses.commit(merge[1]))
    for project in visit.projects:
        if project.key == visit.text("project"):
            return visit.go_to(addresses.commit_range(project, visit.text("range")))
    return visit.go_to(addresses.commit(commit_hash))


def _matching(visit: Visit, wanted: str) -> list[str]:
    """Find conversations by id and by words, since `added` could be either."""
    names = []
    with suppress(NotFoundError, AmbiguousError):
        names.append(visit.history.outline(wanted).conversation_id)
    with suppress(InvalidInputError):
        results = visit.history.search(Search(wanted, near=visit.site.folder), limit=2 * _MOST_OFFERED)
        names += [item.conversation_id for item in results.conversations]
    return list(dict.fromkeys(names))
