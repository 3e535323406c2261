"""Correcting a commit's links."""

from contextlib import suppress

from starlette.responses import Response

from cursor_chat_history.store import (
    AmbiguousError,
    CommitConversations,
    InvalidInputError,
    NotFoundError,
    Search,
)
from cursor_chat_history.web.data.commits import (
    LinkCandidates,
)
from cursor_chat_history.web.data.overview import Label, labels_of
from cursor_chat_history.web.rendering import addresses
from cursor_chat_history.web.screens.visit import Visit

_MOST_OFFERED = 6


def add(visit: Visit) -> Response:
    """Link a conversation to the commit by hand."""
    history = visit.history
    proposed = history.propose_link(visit.text("conversation"), visit.commit_hash, visit.site.folder)
    return _go_back(visit, history.confirm_link(proposed).commit_hash)


def remove(visit: Visit) -> Response:
    """Remove a conversation's link to the commit."""
    pair, _ = visit.history.remove_link(visit.text("conversation"), visit.commit_hash, visit.site.folder)
    return _go_back(visit, pair.commit_hash)


def offered_conversations(
    visit: Visit, found: CommitConversations, candidates: LinkCandidates
) -> list[Label]:
    """List conversations to link: those that the user looked for, or else those of the commit's time."""
    wanted = visit.text("find").strip()
    names = _matching(visit, wanted) if wanted else candidates.of_that_time
    linked = {item.conversation.conversation_id for item in found.conversations}
    names = [name for name in names if name not in linked][:_MOST_OFFERED]
    labels = labels_of(visit.history.store, names)
    return [labels[name] for name in names if name in labels]


def _go_back(visit: Visit, commit_hash: str) -> Response:
    """Return to the range where the change was made, or else to the commit."""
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
