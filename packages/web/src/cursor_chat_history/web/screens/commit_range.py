"""The diff of a branch, a pull request or a merge, with the conversations behind it."""

from collections.abc import Mapping
from contextlib import suppress

from starlette.responses import Response

from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.why.results import RangeConversation, RangeConversations
from cursor_chat_history.store import (
    AmbiguousError,
    InvalidInputError,
    LinkedCommit,
    LinkedConversation,
    NotFoundError,
    commit_conversations,
    conversation_commits,
)
from cursor_chat_history.store.results import Fate
from cursor_chat_history.web.data.commits import changes_of_range, commits_of_range, project_with
from cursor_chat_history.web.data.projects import Project
from cursor_chat_history.web.screens import commit_list
from cursor_chat_history.web.screens.links import corrections_of
from cursor_chat_history.web.screens.visit import Visit

_UNEXPLAINED_WITH_GUESSES = 30


def show(visit: Visit) -> Response:
    top = visit.project.checkout.top
    revisions = visit.text("range").strip()
    try:
        found = visit.history.why_range(revisions, top, with_fates=False)
    except (NotFoundError, InvalidInputError, AmbiguousError) as error:
        return commit_list.show_mistake(visit, revisions, str(error))
    return _page(visit, visit.project, found)


def show_merge(visit: Visit, found: RangeConversations) -> Response:
    """Show a merge as the range that it brought in."""
    project = project_with(visit.projects, found.commit) if found.commit else None
    if project is None:
        raise NotFoundError("No project on this machine has that merge.")
    return _page(visit, project, found)


def show_fates(visit: Visit) -> Response:
    """Give the fates of a range's conversations, for the script to put into its page."""
    return fates_page(visit, visit.history.fates_in_range(visit.text("range"), visit.project.checkout.top))


def fates_page(visit: Visit, fates: Mapping[str, Fate | None]) -> Response:
    """Tell which of the conversations' work is not present."""
    return visit.page("fates.html", fates={name: fate for name, fate in fates.items() if fate != "present"})


def show_file(visit: Visit) -> Response:
    """Give the diff of one file that did not fit on its page."""
    revisions = visit.text("range")
    hashes = commits_of_range(visit.project, revisions)
    changes = changes_of_range(visit.store, visit.project, revisions, hashes, visit.text("file"))
    if changes is None:
        raise NotFoundError("There is no commit in this range.")
    return visit.page("file_diff.html", project=visit.project, changes=changes)


def _page(visit: Visit, project: Project, found: RangeConversations) -> Response:
    only = visit.text("file") or None
    hashes = commits_of_range(project, found.range)
    changes = None
    with suppress(GitError):  # a partial clone may lack the files
        changes = changes_of_range(visit.store, project, found.range, hashes, only)
    guessed = [commit.commit_hash for commit in found.unexplained[:_UNEXPLAINED_WITH_GUESSES]]
    return visit.page(
        "range.html",
        found=found,
        project=project,
        changes=changes,
        only=only,
        corrections=corrections_of(visit, project, found, hashes),
        links={item.conversation.conversation_id: _links_of(visit, item) for item in found.conversations},
        nearby={commit_hash: _nearby(visit, commit_hash) for commit_hash in guessed},
    )


def _links_of(visit: Visit, item: RangeConversation) -> list[LinkedCommit]:
    """List a conversation's links within the range, oldest first. A teammate's are not ours to correct."""
    if item.conversation.shared_by:
        return []
    (result,) = conversation_commits(visit.store, item.conversation.conversation_id).results
    return [linked for linked in reversed(result.commits) if linked.commit.commit_hash in item.commits]


def _nearby(visit: Visit, commit_hash: str) -> list[LinkedConversation]:
    with suppress(NotFoundError):  # a busy store could not record it
        return commit_conversations(visit.store, commit_hash).nearby
    return []
