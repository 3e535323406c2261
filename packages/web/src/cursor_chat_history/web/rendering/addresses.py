"""The address of every state of every screen."""

from collections.abc import Sequence
from contextvars import ContextVar
from urllib.parse import quote, urlencode

from cursor_chat_history.web.data.projects import Project, ShownFile

root = ContextVar("root", default="")
"""What every address begins with while a request is answered. Each run has its own: see `guard.py`."""


def home(**fields: object) -> str:
    return _address("/", **fields)


def static(name: str) -> str:
    return _address(f"/static/{name}")


def search(**fields: object) -> str:
    return _address("/search", **fields)


def conversation(conversation_id: str, message: int | None = None, marked: Sequence[str] = ()) -> str:
    """Lead to a conversation, or to one of its messages. The `marked` words stand out there."""
    address = _address(_of_conversation("conversation", conversation_id), message=message, mark=marked)
    return f"{address}#m{message}" if message else address


def conversation_part(conversation_id: str, message: int, marked: Sequence[str] = ()) -> str:
    """Lead to the top of the part that holds a message."""
    return _address(_of_conversation("conversation", conversation_id), mark=marked, **{"from": message})


def edit(conversation_id: str, message: int, position: int) -> str:
    """Lead to the whole diff of one of a message's edits, which the script puts into a page that is open."""
    return _address(_of_conversation("edit", conversation_id), message=message, edit=position + 1)


def edit_fates(conversation_id: str, messages: Sequence[int], with_hooked: bool) -> str:
    """Lead to the fates of some messages' edits, which the script puts into a conversation that is open."""
    return _address(
        _of_conversation("edit-fates", conversation_id), message=messages, hooked=int(with_hooked)
    )


def export(conversation_id: str, extension: str) -> str:
    return _address(_of_conversation("export", conversation_id), format=extension)


def fates(conversation_ids: Sequence[str]) -> str:
    """Lead to the fates of some conversations, which the script puts into a list that is open."""
    return _address("/fates", id=conversation_ids)


def commits(project: Project, revision: str = "", page: int | None = None) -> str:
    """Lead to the list of the commits that a branch, or else HEAD, leads to."""
    return _address(f"/project/{project.key}/commits", of=revision, page=page)


def commit(commit_hash: str, file: str | None = None) -> str:
    return _address(f"/commit/{commit_hash}", file=file)


def commit_range(project: Project, revisions: str = "", file: str | None = None) -> str:
    return _address(f"/project/{project.key}/range", range=revisions, file=file)


def commit_fates(commit_hash: str) -> str:
    """Lead to the fates of a commit's conversations, which the script puts into its page."""
    return _address(f"/commit/{commit_hash}/fates")


def range_fates(project: Project, revisions: str) -> str:
    return _address(f"/project/{project.key}/range/fates", range=revisions)


def file_diff(project: Project, revisions: str, file: str) -> str:
    """Lead to one file's diff alone, which the script puts into a page that is open."""
    return _address(f"/project/{project.key}/diff", range=revisions, file=file)


def link_change(
    action: str, commit_hash: str, conversation_id: str, project: Project | None = None, revisions: str = ""
) -> str:
    """Lead to the action `link` or `unlink`. The project and the revisions name a range to come back to."""
    fields = {"conversation": conversation_id, "project": project and project.key, "range": revisions}
    return _address(f"/commit/{commit_hash}/{action}", **fields)


def folder(project: Project, path: str = "", revision: str | None = None) -> str:
    return _address(_in_project(project, "folder", path), at=revision)


def file(
    project: Project,
    path: str,
    revision: str | None = None,
    lines: tuple[int, int] | None = None,
    **fields: object,
) -> str:
    page = _in_project(project, "file", path)
    if lines is None:
        return _address(page, at=revision, **fields)
    start, end = lines
    line = start if start == end else f"{start}-{end}"
    return f"{_address(page, at=revision, line=line, **fields)}#L{start}"


def of_file(screen: str, shown: ShownFile, **fields: object) -> str:
    """Lead to a screen about a file that is shown: `file`, `reasons`, `before` or `present`."""
    return _address(_in_project(shown.project, screen, shown.path), at=shown.revision, **fields)


def work(project: Project, path: str, limit: int | None = None) -> str:
    """Lead to the list of the conversations that worked on a file."""
    return _address(_in_project(project, "work", path), limit=limit)


def _of_conversation(screen: str, conversation_id: str) -> str:
    return f"/{screen}/{quote(conversation_id, safe=':')}"


def _in_project(project: Project, screen: str, path: str) -> str:
    return f"/project/{project.key}/{screen}/{quote(path, errors='replace')}"


def _address(path: str, /, **fields: object) -> str:
    query = urlencode({name: value for name, value in fields.items() if value}, doseq=True, errors="replace")
    return root.get() + (f"{path}?{query}" if query else path)
