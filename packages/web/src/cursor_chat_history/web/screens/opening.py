"""The screen that `open TARGET` begins at."""

from contextlib import suppress

from cursor_chat_history.linker import History, Target
from cursor_chat_history.store import InvalidInputError, NotFoundError
from cursor_chat_history.store.words import shortened
from cursor_chat_history.web.data.viewer import Viewer
from cursor_chat_history.web.rendering import addresses


def address_of(history: History, text: str, asked_in: str) -> str:
    """Give the page's address for whatever `why` or `show` takes.

    As for `why`, a file comes before a commit of the same name.
    """
    target = Target.parse(text, asked_in)
    if target.is_range:
        history.why(target)  # so that a mistake is reported at the terminal
        return addresses.commit_range(Viewer(history.store).projects(asked_in)[0], text)
    if target.may_be_commit:
        with suppress(NotFoundError):
            return addresses.commit(history.why_commit(text, target.folder).commit.commit_hash)
    try:
        return _address_of_file(history, target)
    except NotFoundError as error:
        no_file = error
    with suppress(NotFoundError):
        return addresses.conversation(history.outline(text).conversation_id)
    if target.may_be_commit:
        raise NotFoundError(f"{shortened(text, 200)} is not a file, a commit or a conversation that we know.")
    raise no_file


def _address_of_file(history: History, target: Target) -> str:
    viewer = Viewer(history.store)
    spot = viewer.locate(target)
    if spot.is_folder:
        return addresses.folder(spot.project, viewer.folder(spot.project, spot.path).path)
    file = viewer.file_or_last_version(spot.project, spot.path)
    if spot.lines:
        start, end = spot.lines
        length = 0 if file.revision else len(viewer.content(file).lines)
        if not 1 <= start <= min(end, length):
            raise InvalidInputError(f"{target.name} has {length:,} lines, so {start}-{end} cannot be shown.")
    return addresses.file(spot.project, spot.path, lines=spot.lines)
