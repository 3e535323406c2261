"""Where a timeline may be written, and rewriting its file.

A stray file can break a build or get published.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from pathspec import GitIgnoreSpec

from cursor_chat_history.claudemd.block import (
    Row,
    UnclearFileError,
    block_of,
    read_block,
    render,
    with_block,
    without_block,
)
from cursor_chat_history.claudemd.marks import TIMELINE_FILES
from cursor_chat_history.store.paths import replace_file

_HARMFUL = GitIgnoreSpec.from_lines(
    [
        ".*/",  # git's own folder, and tools' settings, where a file may be taken for an agent or a rule
        *("node_modules/", "vendor/", "third_party/", "site-packages/", "Pods/", "__pycache__/"),
        # Every file is taken for a resource, a migration or a test case.
        *("**/src/*/res/", "**/src/*/resources/", "**/src/*/assets/", "migrations/", "drizzle/", "*.d/"),
        *("*.xcassets/", "*.xcodeproj/", "*.xcworkspace/", "*.lproj/", "*.bundle/", "*.docc/"),
        *("testdata/", "fixtures/", "__fixtures__/", "__snapshots__/"),
        # Every file is published, or becomes a page.
        *(
            "public/",
            "static/",
            "wwwroot/",
            "docs/",
            "doc/",
            "content/",
            "pages/",
            "_posts/",
            "**/app/routes/",
        ),
    ]
)
# Beside one of these, the named folders hold a site's pages or an app's resources; "" is all of them.
_PROJECT_MARKERS = {
    "AndroidManifest.xml": ("res", "assets"),
    "book.toml": ("src",),
    "docusaurus.config.js": ("blog",),
    "docusaurus.config.ts": ("blog",),
    "Chart.yaml": ("templates",),
    ".vitepress": ("",),
    "_config.yml": ("",),
}


class FileOutcome(NamedTuple):
    """What was done to one file, and why if it was left alone."""

    path: Path
    action: Literal["created", "updated", "unchanged", "cleaned", "deleted", "skipped", "postponed", "failed"]
    reason: str = ""


def rewrite(
    file: Path, choose: Callable[[list[Row]], list[Row]] | None, *, creates: bool, dry_run: bool
) -> FileOutcome:
    """Give a file the rows that `choose` makes of those that it has.

    With none left the block goes, and so may the file.
    """
    try:
        existed = file.exists()
        old = file.read_bytes() if existed else b""
        if not creates and not block_of(old):
            return FileOutcome(file, "unchanged")
        rows = []
        if choose:
            block = read_block(old)
            rows = choose(block.rows)
            if rows == block.rows and not block.has_conflict:
                return FileOutcome(file, "unchanged")
        new = with_block(old, render(rows)) if rows else without_block(old)
        if not rows and not new.strip() and not _is_linked_to(file):
            if not dry_run:
                file.unlink()
            return FileOutcome(file, "deleted")
        if not dry_run:
            replace_file(file, new)
    except (OSError, UnclearFileError) as error:
        return FileOutcome(file, "failed", getattr(error, "strerror", None) or str(error))
    if not rows:
        return FileOutcome(file, "cleaned")
    return FileOutcome(file, "updated" if existed else "created")


def has_conflict(file: Path) -> bool:
    """Tell whether a file has the marks of a merge conflict."""
    return b"\n<<<<<<<" in file.read_bytes()


def timeline_files(checkout: Path, folder: str) -> list[Path]:
    """List those of the folder's files that may hold a block."""
    if ".git" in folder.split("/"):
        return []
    return list(filter(is_own_file, (checkout / folder / name for name in TIMELINE_FILES)))


def find_timeline_files(checkout: Path) -> Iterator[Path]:
    """Search the folders in which timelines may be written. Git would not list one that it ignores."""
    for location, subfolders, names in os.walk(checkout):
        parent = Path(location)
        folder = parent.relative_to(checkout).as_posix()
        if any(name in names for name in TIMELINE_FILES):
            yield from timeline_files(checkout, folder)
        subfolders[:] = [
            name
            for name in subfolders
            if not _HARMFUL.match_file(f"{name}/") and not os.path.lexists(parent / name / ".git")
        ]


def is_own_file(file: Path) -> bool:
    """Tell whether a file exists, and is not reached through a link that leaves its folder."""
    return file.is_file() and file.resolve().parent == file.parent


def refusal(checkout: Path, folder: str, file_name: str, excludes: Sequence[str]) -> str | None:
    """Tell why a folder gets no timeline, if there is a reason. Whether git ignores it is asked apart."""
    location = checkout / folder
    parts = PurePosixPath(folder).parts
    if not parts:
        return "it is the repository's top"
    if not location.is_dir() or Path(os.path.realpath(location)) != location:
        return "it is gone, or is a link"
    if GitIgnoreSpec.from_lines(excludes).match_file(f"{folder}/{file_name}"):
        return "you excluded it"
    if _HARMFUL.match_file(f"{folder}/") or any(
        _belongs_to_a_tool(checkout.joinpath(*parts[:n]), parts[n]) for n in range(len(parts))
    ):
        return "a stray file could do harm there"
    return _file_refusal(location / file_name)


def _is_linked_to(file: Path) -> bool:
    return any(file.with_name(name).is_symlink() for name in TIMELINE_FILES)


def _belongs_to_a_tool(parent: Path, name: str) -> bool:
    """Tell whether a subfolder is another repository, or one whose every file some tool takes in."""
    inside = parent / name
    is_repository = (inside / ".git").exists() or (
        (inside / "HEAD").is_file() and (inside / "objects").is_dir()
    )
    is_marked = any(
        (parent / mark).exists() for mark, names in _PROJECT_MARKERS.items() if name in names or "" in names
    )
    # Xcode copies every file of a synchronised folder into the app, and two with one name fail the build.
    projects = (project.read_bytes() for project in parent.glob("*.xcodeproj/project.pbxproj"))
    is_synchronised = any(b"PBXFileSystemSynchronizedRootGroup" in project for project in projects)
    return is_repository or is_marked or is_synchronised or (inside / "meta" / "_journal.json").exists()


def _file_refusal(file: Path) -> str | None:
    if file.is_symlink() and not (file.is_file() and Path(os.path.realpath(file)).parent == file.parent):
        return f"its {file.name} is a link that leaves the folder"
    has_own_rules = file.exists() or file.with_name("CLAUDE.md").exists()
    if file.name != "AGENTS.md" and file.with_name("AGENTS.md").exists() and not has_own_rules:
        return f"a {file.name} would stop Claude Code from reading its AGENTS.md"
    return None
