"""The manifest and the lock file that a package manager's command changes.

The command does not name them, so they are looked for on disk as the manager would. One that is not there
is left out.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from cursor_chat_history.readers.formats.files import Report, absolute_path, children
from cursor_chat_history.readers.shell.parse import Invocation
from cursor_chat_history.store.patterns import lazy_regex


class _Manager(NamedTuple):
    """A package manager. Its files and commands are given as patterns."""

    manifest: str
    lock: str
    changes_both: str
    """The commands that change the manifest, and so the lock file."""
    changes_lock: str = ""
    folder_options: Sequence[str] = ()
    member_options: Sequence[str] = ()
    """The options that choose a member of a workspace."""
    harmless_options: Sequence[str] = ()
    """Its own options with which a command changes neither file."""


_NODE_CHANGES = r"(?:add|remove|rm|uninstall|un|r|version [\w.-]+|(?:install|i) \S+)"
_NODE_INSTALLS = "install|i|dedupe|import"
_MANAGERS = {
    "npm": _Manager(
        r"package\.json",
        r"package-lock\.json|npm-shrinkwrap\.json",
        _NODE_CHANGES,
        f"{_NODE_INSTALLS}|update|up|upgrade|audit fix|shrinkwrap",
        folder_options=("--prefix", "-C"),
        member_options=("--workspace", "-w"),
    ),
    "pnpm": _Manager(
        r"package\.json",
        r"pnpm-lock\.yaml",
        f"{_NODE_CHANGES}|update|up|upgrade",
        _NODE_INSTALLS,
        folder_options=("--dir", "--prefix", "-C"),
        member_options=("--filter", "-F"),
    ),
    "yarn": _Manager(
        r"package\.json",
        r"yarn\.lock",
        r"add|remove|up|upgrade \S+",
        "install|upgrade|dedupe|import|$",
        folder_options=("--cwd",),
        member_options=("workspace",),
        harmless_options=("-v",),
    ),
    "bun": _Manager(
        r"package\.json",
        r"bun\.lockb?",
        f"{_NODE_CHANGES}|a|update",
        _NODE_INSTALLS,
        folder_options=("--cwd",),
        member_options=("--filter", "-F"),
    ),
    "deno": _Manager(r"deno\.jsonc?", r"deno\.lock", r"add|remove|install \S+", "install"),
    "uv": _Manager(
        r"pyproject\.toml",
        r"uv\.lock",
        "add|remove",
        "lock|sync",
        folder_options=("--directory", "--project"),
        member_options=("--package",),
        harmless_options=("--script", "--check-exists"),
    ),
    "poetry": _Manager(
        r"pyproject\.toml",
        r"poetry\.lock",
        "add|remove",
        "lock|update|install",
        folder_options=("--directory", "--project", "-C", "-P"),
    ),
    "pdm": _Manager(
        r"pyproject\.toml",
        r"pdm\.lock",
        "add|remove",
        "lock|update|install",
        folder_options=("--project", "-p"),
    ),
    "pipenv": _Manager(
        "Pipfile",
        r"Pipfile\.lock",
        r"uninstall|(?:install|upgrade) \S+",
        "install|lock|update|upgrade",
        harmless_options=("--deploy", "--ignore-pipfile", "--system"),
    ),
    "pixi": _Manager(
        r"(?:pixi|pyproject)\.toml",
        r"pixi\.lock",
        "add|remove|upgrade",
        "install|lock|update",
        folder_options=("--manifest-path",),
    ),
    "cargo": _Manager(
        r"Cargo\.toml",
        r"Cargo\.lock",
        "add|remove|rm|upgrade",
        "update|generate-lockfile",
        folder_options=("--manifest-path", "-C"),
        member_options=("--package", "-p"),
    ),
    "go": _Manager(
        r"go\.mod",
        r"go\.sum",
        "get|mod (?:tidy|init|edit)",
        folder_options=("-C",),
        harmless_options=("-diff", "-json", "-print", "-n"),
    ),
    "bundle": _Manager(
        r"Gemfile|gems\.rb",
        r"Gemfile\.lock|gems\.locked",
        "add|remove",
        "install|update|lock|$",
        folder_options=("--gemfile",),
        harmless_options=("--deployment", "--print", "-v"),
    ),
    "composer": _Manager(
        r"composer\.json",
        r"composer\.lock",
        "require|req|remove|rm|bump",
        "update|upgrade|u",
        folder_options=("--working-dir", "-d"),
    ),
    "dotnet": _Manager(
        r".+\.(?:cs|fs|vb)proj",
        r"packages\.lock\.json|Directory\.Packages\.props",
        r"(?:add|remove)(?: \S+)? (?:package|reference)|(?:package|reference) (?:add|remove|update)",
        folder_options=("--project",),
    ),
    "dart": _Manager(
        r"pubspec\.yaml",
        r"pubspec\.lock",
        "pub (?:add|remove)",
        "pub (?:get|upgrade|downgrade)",
        folder_options=("--directory", "-C"),
        harmless_options=("--enforce-lockfile", "-n"),
    ),
    "mix": _Manager(r"mix\.exs", r"mix\.lock", "", r"deps\.(?:get|update|unlock)"),
    "pod": _Manager(
        "Podfile",
        r"Podfile\.lock",
        "",
        "install|update",
        folder_options=("--project-directory",),
        harmless_options=("--deployment",),
    ),
}
_MANAGERS |= {"bundler": _MANAGERS["bundle"], "flutter": _MANAGERS["dart"]}

MAY_CHANGE_PACKAGES = lazy_regex(rf"\b(?:{'|'.join(_MANAGERS)})(?![\w/-]| (?:run|test|build|exec|vet)\b)")
"""Finds a script that is worth parsing for such a command."""

_HARMLESS_OPTIONS = (
    *("-g", "--global", "--dry-run", "--check", "--no-save", "-h", "--help"),
    *("--frozen-lockfile", "--immutable", "--pure-lockfile", "--locked-mode"),
)
_KEEP_THE_LOCK = ("--frozen", "--locked", "--no-package-lock", "--no-lockfile", "--no-update", "--skip-lock")
_OTHER_OPTIONS_WITH_VALUE = (
    *("--registry", "--cache", "--loglevel", "--reporter", "--omit", "--include", "--store-dir"),
    *("--python", "--cache-dir", "--color", "--location"),
)
_EVERY_MEMBER = ("--workspaces", "-ws", "--recursive", "-r")
_WRAPPERS = ("corepack", "timeout", "python", "python3", "uvx")

_LOCK_WAS_CURRENT = lazy_regex(r"Lockfile is up to date|Installing dependencies from lock file")
_REFUSED = lazy_regex(
    r"^npm (?:ERR!|error) code E(?:404|RESOLVE|TARGET)|ERR_PNPM_(?:FETCH|NO_MATCHING)", re.MULTILINE
)

_PACKAGE_NAME = lazy_regex(r"""\bname"?\s*[:=]\s*["']([^"'\n]+)""")
_NOT_MEMBERS = ("node_modules", "target", "vendor", "venv", "dist", "build")
_DEEPEST_MEMBER = 3


class _Request(NamedTuple):
    """A manager's arguments, sorted out."""

    operands: list[str]
    options: dict[str, list[str]]
    """Each option that is on, with the values that it was given."""

    def is_one_of(self, commands: str) -> bool:
        return bool(commands and re.match(f"(?:{commands})(?: |$)", " ".join(self.operands)))

    def has(self, options: Sequence[str]) -> bool:
        return not self.options.keys().isdisjoint(options)

    def values(self, options: Sequence[str]) -> list[str]:
        return [value for option in options for value in self.options.get(option, ())]


def is_manifest(path: str) -> bool:
    """Tell whether a file has the name of some package manager's manifest."""
    name = posixpath.basename(path)
    return any(re.fullmatch(manager.manifest, name) for manager in _MANAGERS.values())


def package_files(invocation: Invocation, output: str) -> list[str] | None:
    """List the files that a command changes. None unless it is a package manager's, about dependencies."""
    words = [invocation.name.removesuffix(".cmd"), *invocation.arguments]
    if words[0] in _WRAPPERS:
        words = next((words[index:] for index, word in enumerate(words[:3]) if word in _MANAGERS), words)
    manager = _MANAGERS.get(words[0])
    if manager is None:
        return None
    request = _read_request(manager, words[1:])
    changes_manifest = request.is_one_of(manager.changes_both)
    if not (changes_manifest or request.is_one_of(manager.changes_lock)):
        return None
    if _changes_nothing(manager, request, output):
        return []
    nearest = _manifests_at(manager, request, invocation.folder)
    if not nearest:
        return []
    manifests = _chosen_members(manager, request, posixpath.dirname(nearest[0])) or nearest
    files = []
    if changes_manifest and (manifests is not nearest or not request.has(manager.member_options)):
        files += manifests
    if not request.has(_KEEP_THE_LOCK) and (changes_manifest or not _LOCK_WAS_CURRENT.search(output)):
        for manifest in manifests:
            files += _nearest_files(manager.lock, posixpath.dirname(manifest))
    return list(dict.fromkeys(files))


def _read_request(manager: _Manager, arguments: list[str]) -> _Request:
    with_value = (*manager.folder_options, *manager.member_options, *_OTHER_OPTIONS_WITH_VALUE)
    operands = []
    options = defaultdict(list)
    words = iter(arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if option in with_value:
            options[option].append(value if equals else next(words, ""))
        elif word.startswith("-"):
            if value != "false":
                options[option].append(value)
        elif not word.startswith("+"):  # Rust's toolchain
            operands.append(word)
    return _Request(operands, dict(options))


def _changes_nothing(manager: _Manager, request: _Request, output: str) -> bool:
    if request.has((*_HARMLESS_OPTIONS, *manager.harmless_options)):
        return True
    if request.has(["--version"]) and not request.operands:
        return True
    return "global" in request.values(["--location"]) or bool(_REFUSED.search(output))


def _manifests_at(manager: _Manager, request: _Request, folder: str | None) -> list[str]:
    """Find the manifest that a command names, or else the nearest to the folder that it works in."""
    places = request.values(manager.folder_options)
    if request.operands[2:3] in (["package"], ["reference"]):  # dotnet add PROJECT package NAME
        places.append(request.operands[1])
    for place in places:
        folder = absolute_path(place, folder)
    if folder and os.path.isfile(folder):
        return [folder]
    return _nearest_files(manager.manifest, folder) if folder and os.path.isdir(folder) else []


def _chosen_members(manager: _Manager, request: _Request, folder: str) -> list[str]:
    """List the manifests of the workspace's members that a command chooses, by name or by path."""
    patterns = [value.strip("{}^").removesuffix("...") for value in request.values(manager.member_options)]
    if manager.member_options and request.has(_EVERY_MEMBER):
        patterns = patterns or ["*"]
    if not patterns and not request.has(["--workspace-root", "-w"]):
        return []
    locks = _nearest_files(manager.lock, folder)
    root = posixpath.dirname(locks[0]) if locks else folder
    if not patterns:
        return _nearest_files(manager.manifest, root)
    return [
        manifest
        for manifest in _files_below(manager.manifest, root, _DEEPEST_MEMBER)
        if any(_is_member(manifest, pattern, folder) for pattern in patterns)
    ]


def _is_member(manifest: str, pattern: str, folder: str) -> bool:
    if fnmatchcase(posixpath.relpath(posixpath.dirname(manifest), folder), posixpath.normpath(pattern)):
        return True
    try:
        with open(manifest, encoding="utf-8", errors="replace") as file:
            named = _PACKAGE_NAME.search(file.read(2**16))
    except OSError:
        return False
    name = named[1] if named else ""
    return fnmatchcase(name, pattern) or name.endswith(f"/{pattern}")  # a scope may be left out


def _nearest_files(pattern: str, folder: str) -> list[str]:
    """List the files of such a name in the nearest folder that has any, up to the top of the checkout."""
    while True:
        found = list(_files_below(pattern, folder, depth=0))
        parent = posixpath.dirname(folder)
        if found or "/" not in parent or parent == folder or os.path.lexists(f"{folder}/.git"):
            return found
        folder = parent


def _files_below(pattern: str, folder: str, depth: int) -> Iterator[str]:
    for name in sorted(entry.name for entry in children(folder, Report())):
        path = posixpath.join(folder, name)
        if re.fullmatch(pattern, name):
            yield path
        elif depth and not name.startswith(".") and name not in _NOT_MEMBERS and os.path.isdir(path):
            yield from _files_below(pattern, path, depth - 1)
