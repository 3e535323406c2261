"""Where some text leads, whether it was given to `open` or typed into the search box."""

import os
import re
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from cursor_chat_history.linker import History, Target
from cursor_chat_history.linker.git.checkouts import Checkouts, checkout_of, real_path
from cursor_chat_history.linker.why.target import (
    find_file,
    lines_of_definition,
    refuse_excluded,
    resolve_commit,
)
from cursor_chat_history.store import InvalidInputError, NotFoundError, Store
from cursor_chat_history.store.paths import is_within
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.store.words import shortened
from cursor_chat_history.web.data.commits import commits_of_range
from cursor_chat_history.web.data.conversation import page_holding
from cursor_chat_history.web.data.file import file_or_last_version
from cursor_chat_history.web.data.projects import (
    FileListing,
    Project,
    list_folder,
    list_projects,
    read_content,
)
from cursor_chat_history.web.guard import ROOT_PREFIX
from cursor_chat_history.web.rendering import addresses

PlaceKind: TypeAlias = Literal[
    "address", "range", "branch", "commit", "folder", "file", "lines", "conversation", "message"
]

_MESSAGE = re.compile(r"(\S+)#m?(\d{1,8})")
_OUR_ADDRESS = re.compile(r"(?:https?://)?((?:127\.0\.0\.1|localhost)(?::\d+)?/\S*)")
_SCREEN = re.compile(rf"(?:{ROOT_PREFIX}[\w-]+)?(/(?:(?:conversation|commit|project)/.+|search)?)")


class Place(NamedTuple):
    """A screen, and what it shows."""

    kind: PlaceKind
    name: str
    address: str


def place_of(history: History, text: str, asked_in: str) -> Place:
    """Follow what `why` or `show` takes, a message as `ID#NUMBER`, or an earlier run's address.

    As for `why`, a file comes before a commit of the same name.
    """
    old_address = _OUR_ADDRESS.fullmatch(text)
    if old_address:
        return Place("address", text, _renewed(old_address[1]))
    target = Target.parse(text, asked_in)
    checkout = checkout_of(target.folder)
    if target.is_range:
        if checkout is None:
            raise InvalidInputError(f"{asked_in} is not in a git repository.")
        refuse_excluded(history.store, checkout)
        project = Project(checkout.top, checkout.git_dir)
        commits_of_range(project, text)  # so that a mistake is reported at once
        return Place("range", text, addresses.commit_range(project, text))
    if target.may_be_commit:
        with suppress(NotFoundError):
            commit_hash = resolve_commit(history.store, text, checkout).hash
            return Place("commit", commit_hash, addresses.commit(commit_hash))
    try:
        return _place_of_file(history.store, target)
    except NotFoundError as error:
        no_file = error
    message = _MESSAGE.fullmatch(text)
    name, number = (message[1], int(message[2])) if message else (text, None)
    try:
        about = history.outline(name)
    except NotFoundError:
        if not target.may_be_commit:
            raise no_file from None
        raise NotFoundError(
            f"{shortened(text, 200)} is not a file, a commit or a conversation that we know."
        ) from None
    page_holding(history.store, conversation_key(history.store, about.conversation_id), number, size=1)
    title = about.title or about.first_message or about.conversation_id
    return Place(
        "message" if number else "conversation", title, addresses.conversation(about.conversation_id, number)
    )


def _renewed(old: str) -> str:
    """Give this run's address for one of an earlier run, which had another port, root and token."""
    parts = urlsplit(f"//{old}")
    screen = _SCREEN.fullmatch(parts.path)
    if screen is None:
        raise InvalidInputError("That is not an address of this page.")
    query = parse_qs(parts.query)
    query.pop("token", None)
    if re.fullmatch(r"m\d+", parts.fragment):  # the outline moves within a page, and changes only this
        query["message"] = [parts.fragment.removeprefix("m")]
    address = addresses.root.get() + quote(screen[1], safe="/:%")
    if query:
        address += f"?{urlencode(query, doseq=True)}"
    return f"{address}#{quote(parts.fragment)}" if parts.fragment else address


def _place_of_file(store: Store, target: Target) -> Place:
    location = find_file(store, target.name, target.asked_in, must_exist=bool(target.lines)).location
    project, path = _project_and_path(store, location)
    name = path or project.name
    if os.path.isdir(location):
        folder = list_folder(FileListing(store, project), path)
        return Place("folder", name, addresses.folder(project, folder.path))
    file = file_or_last_version(store, project, path)
    if not target.lines:
        return Place("file", name, addresses.file(project, path))
    texts = [] if file.revision else read_content(file).lines
    lines = target.lines
    start, end = lines_of_definition(texts, lines, target.name) if isinstance(lines, str) else lines
    if not 1 <= start <= end:
        raise InvalidInputError(
            f"Lines are counted from 1 and a range runs forwards, so {start}-{end} is not one."
        )
    if start > len(texts):
        raise InvalidInputError(f"{target.name} has {len(texts):,} lines, so {start}-{end} cannot be shown.")
    return Place("lines", name, addresses.file(project, path, lines=(start, end)))


def _project_and_path(store: Store, location: str) -> tuple[Project, str]:
    """Find the project that holds a file or a folder, and the path there."""
    located = Checkouts().locate(location)
    if located:
        refuse_excluded(store, located.checkout)
        return Project(located.checkout.top, located.checkout.git_dir), located.path
    location = real_path(location)
    folder = location if os.path.isdir(location) else os.path.dirname(location)
    for project in list_projects(store, folder):
        if is_within(location, project.top):
            return project, location.removeprefix(project.top).lstrip("/")
    raise NotFoundError(f"{location} is in no repository, and no conversation that wrote it was found.")
