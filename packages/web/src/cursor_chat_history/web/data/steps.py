"""Stepping from a line to the version before it was written, and from an old version to the present."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import BlameLocation, committed_lines
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diff import unquoted
from cursor_chat_history.linker.git.log import existing_commits, resolve
from cursor_chat_history.linker.stored_repositories import find_repository
from cursor_chat_history.linker.tracing.checkout_files import CheckoutFiles
from cursor_chat_history.linker.tracing.line_matching import MatchedLine, matching_line, neighbours_in_common
from cursor_chat_history.linker.tracing.moves import ON_DISK, MoveTracer
from cursor_chat_history.store import Store
from cursor_chat_history.store.code_lines import is_distinctive
from cursor_chat_history.web.data.file import attribute_lines
from cursor_chat_history.web.data.projects import FileListing, ShownFile, read_content

_RENAMES = ("-M", "-l1000", "--diff-filter=R", "--name-status", "-z")
_LINES_AROUND_A_COPY = 10
_MOST_FILES_TRIED = 20
_LINES_LOOKED_FOR = 3
_LONGEST_SEARCH = 300
_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) (\d+) (\d+).*?^filename ([^\n]+)", re.MULTILINE | re.DOTALL)


class Landing(NamedTuple):
    """Where a step leads."""

    path: str
    revision: str | None
    line: MatchedLine | None


def step_back(store: Store, file: ShownFile, texts: list[str], number: int) -> Landing | None:
    """Find a line's place before the change that wrote it. None if its file began with that change."""
    git = file.project.git
    tracer = MoveTracer(git)
    written = attribute_lines(store, file, texts, number, number)[number].location
    if written is None:
        tracer.note_on_disk(file.path, texts)
        written = BlameLocation(ON_DISK, file.path, number)
        parents = list(existing_commits(git, ["HEAD"]))
    else:
        texts = committed_lines(git, written.commit_hash, written.path)
        parents = git.text("rev-list", "-1", "--parents", written.commit_hash).split()[1:]
    if not parents:
        return None
    # A filter may keep the lines from git, and then only the file can be followed.
    is_placed = 1 <= written.number <= len(texts)
    source = tracer.source_of(written) if is_placed else None
    if source and resolve(git, source.commit_hash) in parents:
        return _landing_at(git, source, texts[written.number - 1])
    landings = []
    for parent in parents:
        path = _former_name(git, parent, written)
        older = committed_lines(git, parent, path) if path else []
        if path:
            landings.append(
                Landing(path, parent, matching_line(texts, written.number, older) if is_placed else None)
            )
    if landings or not is_placed:
        return next(iter(landings), None)
    source = _source_of_new_file(git, written, parents[0], len(texts))
    return source and _landing_at(git, source, texts[written.number - 1])


def step_to_present(store: Store, file: ShownFile, texts: list[str], number: int | None) -> Landing:
    """Find an old version's file as it is now, and one of its lines wherever that has gone."""
    listing = FileListing(store, file.project)

    @cache
    def lines_now(path: str) -> list[str]:
        return read_content(listing.file(path)).lines if listing.has(path) else []

    successors = [path for path in dict.fromkeys(_later_names(store, file)) if lines_now(path)]
    # Another file may have taken its name since.
    path = max(successors, key=lambda path: len(set(texts).intersection(lines_now(path))), default=file.path)
    if number is None:
        return Landing(path, None, None)
    line = matching_line(texts, number, lines_now(path))
    if (
        line
        and line.is_same
        and (
            is_distinctive(texts[number - 1])
            or neighbours_in_common(texts, number, lines_now(path), line.number)
        )
    ):
        return Landing(path, None, line)
    best = Landing(path, None, line)
    most = neighbours_in_common(texts, number, lines_now(path), line.number) if line else 0
    for other in sorted(_files_that_gained(file, texts, number) - {path})[:_MOST_FILES_TRIED]:
        there = matching_line(texts, number, lines_now(other))
        if there:
            count = neighbours_in_common(texts, number, lines_now(other), there.number)
            count += there.is_same and (count > 0 or line is None)
            if count > most:
                best = Landing(other, None, there)
                most = count
    return best


def _files_that_gained(file: ShownFile, texts: list[str], number: int) -> set[str]:
    """Name the files that have got a line, or one beside it, since this version."""
    nearby = sorted(
        range(max(0, number - 4), min(len(texts), number + 3)), key=lambda index: abs(index + 1 - number)
    )
    telling = [texts[index].strip() for index in nearby if is_distinctive(texts[index])][:_LINES_LOOKED_FOR]
    git = file.project.git
    return {
        path
        for text in telling
        for path in _files_with(git, text, None) - _files_with(git, text, file.revision)
    }


def _landing_at(git: Git, source: BlameLocation, text: str) -> Landing:
    revision = resolve(git, source.commit_hash)
    found = committed_lines(git, revision, source.path)[source.number - 1 : source.number]
    is_same = [line.strip() for line in found] == [text.strip()]
    return Landing(source.path, revision, MatchedLine(source.number, is_same) if found else None)


def _former_name(git: Git, parent: str, written: BlameLocation) -> str | None:
    """Give the name that a file has in the commit before its change. None if it is not there."""
    if git.text("ls-tree", parent, "--", written.path):
        return written.path
    if written.commit_hash == ON_DISK:
        renames = git.names("diff-index", *_RENAMES, parent)
    else:
        renames = git.names("diff-tree", "-r", *_RENAMES, parent, written.commit_hash)
    return next((old for old, new in _pairs(renames) if new == written.path), None)


def _source_of_new_file(git: Git, written: BlameLocation, parent: str, length: int) -> BlameLocation | None:
    """Find where the code around a line of a new file was taken from, if git can tell."""
    if written.commit_hash == ON_DISK:
        return None
    first = max(1, written.number - _LINES_AROUND_A_COPY)
    span = f"-L{first},{min(length, written.number + _LINES_AROUND_A_COPY)}"
    options = ("--line-porcelain", "--no-textconv", "--no-ignore-revs-file", "-w", "-C", "-C", span)
    output = git.output("blame", *options, f"{parent}..{written.commit_hash}", "--", written.path)
    sources = {
        int(now): BlameLocation(parent, unquoted(name), int(then))
        for commit_hash, then, now, name in _BLAMED.findall(output)
        if commit_hash.decode() == parent
    }
    if written.number in sources:
        return sources[written.number]
    above = max((number for number in sources if number < written.number), default=None)
    below = min((number for number in sources if number > written.number), default=None)
    # A line that was changed on the way stands between lines from one file.
    if above and below and sources[above].path == sources[below].path:
        start, end = sources[above].number, sources[below].number
        return sources[above]._replace(number=max(start, min(start + written.number - above, end - 1)))
    return None


def _later_names(store: Store, file: ShownFile) -> Iterator[str]:
    """Give the names that a file may have now, the likeliest first."""
    yield file.path
    git = file.project.git
    with suppress(GitError):
        renames = git.names("diff-index", *_RENAMES, file.revision or "HEAD")
        yield from (new for old, new in _pairs(renames) if old == file.path)
    # A file that has changed much since is known only by the commits that renamed it.
    repository = find_repository(store, file.project.checkout.git_dir)
    files = CheckoutFiles(store, file.project.checkout, repository.key if repository else None)
    yield from (successor.path for successor in files.successors(file.path))


def _files_with(git: Git, text: str, revision: str | None) -> set[str]:
    """Name the files that have a line, in a commit or else on disk."""
    if "\0" in text:
        return set()
    with suppress(GitError):  # it also fails when it finds nothing
        names = git.names("grep", "-lzIF", "-e", text[:_LONGEST_SEARCH], revision or "--untracked", "--")
        return {name.removeprefix(f"{revision}:") for name in names}
    return set()


def _pairs(renames: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Read git's list of renames, in which each has a status, an old name and a new one."""
    fields = list(renames)
    return zip(fields[1::3], fields[2::3], strict=True)
