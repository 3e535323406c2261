"""Where a timeline may be written. A stray file can break a build or get published."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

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
_MARKS = {
    "AndroidManifest.xml": ("res", "assets"),
    "book.toml": ("src",),
    "docusaurus.config.js": ("blog",),
    "docusaurus.config.ts": ("blog",),
    "Chart.yaml": ("templates",),
    ".vitepress": ("",),
    "_config.yml": ("",),
}


def refusal(checkout: Path, folder: str, file_name: str, excludes: Sequence[str]) -> str | None:
    """Why this folder gets no timeline, if there is a reason. Whether git ignores it is asked separately."""
    place = checkout / folder
    parts = PurePosixPath(folder).parts
    if not parts:
        return "it is the repository's top"
    if not place.is_dir() or Path(os.path.realpath(place)) != place:
        return "it is gone, or is a link"
    if GitIgnoreSpec.from_lines(excludes).match_file(f"{folder}/{file_name}"):
        return "you excluded it"
    if _HARMFUL.match_file(f"{folder}/") or any(
        _is_claimed(checkout.joinpath(*parts[:n]), parts[n]) for n in range(len(parts))
    ):
        return "a stray file could do harm there"
    return _file_refusal(place / file_name)


def _is_claimed(parent: Path, name: str) -> bool:
    inside = parent / name
    is_repository = (inside / ".git").exists() or (
        (inside / "HEAD").is_file() and (inside / "objects").is_dir()
    )
    is_marked = any(
        (parent / mark).exists() for mark, names in _MARKS.items() if name in names or "" in names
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
