"""A commit's diff, with the conversations behind it."""

from contextlib import suppress

from starlette.responses import Response

from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.why.results import RangeConversations
from cursor_chat_history.web.data.overview import labels_of
from cursor_chat_history.web.data.viewer import LinkCandidates
from cursor_chat_history.web.screens import commit_range
from cursor_chat_history.web.screens.links import offered_conversations
from cursor_chat_history.web.screens.visit import Visit


def show(visit: Visit) -> Response:
    found = visit.history.why_revision(visit.commit_hash, visit.site.folder)
    if isinstance(found, RangeConversations):
        return commit_range.show_merge(visit, found)
    commit_hash = found.commit.commit_hash
    project = visit.viewer.project_with(found.commit, visit.site.folder)
    only = visit.text("file") or None
    changes = None
    candidates = LinkCandidates([], [])
    if project:
        candidates = visit.viewer.candidates(project, commit_hash)
        # A partial clone may lack the files, and the reasons are still worth showing.
        with suppress(GitError):
            changes = visit.viewer.changes_of_commit(project, commit_hash, only)
    return visit.page(
        "commit.html",
        found=found,
        project=project,
        changes=changes,
        only=only,
        removed=labels_of(visit.history.store, candidates.removed).values(),
        offered=offered_conversations(visit, found, candidates),
        wanted=visit.text("find"),
    )
