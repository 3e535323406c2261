"""Options that several commands share."""

import glob
import os
from pathlib import Path
from typing import Annotated

from typer import Option

from cursor_chat_history.linker.time_phrases import time_span
from cursor_chat_history.store import Filter

AsJson = Annotated[bool, Option("--json", help="Print JSON. So does --format json.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
Repo = Annotated[Path, Option("--repo", "--project", help="Any folder of the repository.")]
Limit = Annotated[int, Option("--limit", "-n", min=1, max=10**6, help="How many to show.")]
Offset = Annotated[int, Option("--offset", min=0, max=10**9, help="How many to skip.")]
Project = Annotated[
    str | None, Option("--project", "--repo", "-p", help="A project's name or folder, such as `.`")
]
Agent = Annotated[str | None, Option("--agent", help="cursor, claude-code, codex and so on.")]
When = Annotated[str | None, Option("--when", help="today, yesterday, last week, last 3 days and so on.")]
Since = Annotated[
    str | None, Option("--since", help='From this date on: YYYY-MM-DD, or such as "2 weeks ago".')
]
Until = Annotated[str | None, Option("--until", help="Up to and including this date.")]
FileGlob = Annotated[str | None, Option("--file", help="Worked with a file that fits this name or glob.")]
Keywords = Annotated[list[str] | None, Option("--keyword", "-k", help="Mentions this. May be repeated.")]


def project_named(project: str | None) -> str | None:
    """Make a relative folder absolute, and leave a name as it is."""
    if not project or project.startswith("~"):
        return project
    return os.path.abspath(project) if project.startswith(".") or os.sep in project else project


def _file_named(file: str) -> str:
    """In a repository, take `./` and `../` from the current folder. Leave a name or a glob as it is."""
    from cursor_chat_history.linker.git.checkouts import checkout_of

    path = file.replace("\\", "/")
    if not path.startswith(("./", "../")) or checkout_of(os.getcwd()) is None:
        return file
    return os.path.normpath(os.path.join(glob.escape(os.getcwd()), path))


def filter_of(
    project: str | None,
    agent: str | None,
    when: str | None,
    since: str | None,
    until: str | None,
    file: str | None = None,
    keywords: list[str] | None = None,
) -> Filter:
    """Make a filter from the values of the shared options."""
    start, end = time_span(when, since, until)
    return Filter(
        project=project_named(project),
        agent=agent,
        since=start,
        until=end,
        file_pattern=_file_named(file) if file else None,
        keywords=keywords or (),
    )
