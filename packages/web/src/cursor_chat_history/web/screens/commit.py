"""A commit's diff, with the conversations behind it."""

from contextlib import suppress

from starlette.responses import Response

from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.why.results import RangeConversations
from cursor_chat_history.web.data.commits import changes_of_commit, project_with
from cursor_chat_history.web.screens import commit_range
from cursor_chat_history.web.screens.links import corrections_of
from cursor_chat_history.web.screens.visit import Visit


def show(visit: Visit) -> Response:
    found = visit.history.why_revision(visit.commit_hash, visit.site.folder, with_fates=False)
    if isinstance(found, RangeConversations):
        return commit_range.show_merge(visit, found)
    commit_hash = found.commit.commit_hash
    project = project_with(visit.projects, found.commit)
    only = visit.text("file") or None
    changes = None
    if project:
        # A partial clone may lack the files, and the reasons are still worth showing.
        with suppress(GitError):
            changes = changes_of_commit(visit.store, project, commit_hash, only)
    return visit.page(
        "commit.html",
        found=found,
        project=project,
        changes=changes,
        only=only,
        corrections=corrections_of(visit, project, found, [commit_hash]),
    )


def show_fates(visit: Visit) -> Response:
    """Give the fates of a commit's conversations, for the script to put into its page."""
    return commit_range.fates_page(visit, visit.history.fates_in_commit(visit.commit_hash, visit.site.folder))
