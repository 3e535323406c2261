"""The commits of a project or of one of its branches."""

from starlette.responses import Response

from cursor_chat_history.linker.git.log import existing_commits, is_range
from cursor_chat_history.store import AmbiguousError, NotFoundError
from cursor_chat_history.web.data.commit_list import ListedCommit, branches_of, list_commits
from cursor_chat_history.web.rendering import addresses
from cursor_chat_history.web.screens.visit import Visit

_PAGE_SIZE = 40


def show(visit: Visit) -> Response:
    project = visit.project
    revision = visit.text("of").strip()
    if is_range(revision):
        return visit.go_to(addresses.commit_range(project, revision))
    if not (revision or existing_commits(project.git, ["HEAD"])):
        return _page(visit, revision, [])
    offset = ((visit.number("page") or 1) - 1) * _PAGE_SIZE
    try:
        listed = list_commits(visit.store, project, revision or "HEAD", _PAGE_SIZE + 1, offset)
    except (NotFoundError, AmbiguousError) as error:
        return show_mistake(visit, revision, str(error))
    return _page(visit, revision, listed)


def show_mistake(visit: Visit, revisions: str, mistake: str) -> Response:
    """Show what is wrong with a branch or a range under the form, where it can be put right."""
    return _page(visit, revisions, [], mistake)


def _page(visit: Visit, revision: str, listed: list[ListedCommit], mistake: str | None = None) -> Response:
    return visit.page(
        "commits.html",
        400 if mistake else 200,
        project=visit.project,
        revision=revision,
        branches=branches_of(visit.project),
        listed=listed[:_PAGE_SIZE],
        page=visit.number("page") or 1,
        has_more=len(listed) > _PAGE_SIZE,
        mistake=mistake,
    )
