"""Where a shown file's lines come from. It is `why`'s own code, fitted to many lines and older versions."""

from collections.abc import Sequence

from cursor_chat_history.linker.git.blame import NEIGHBOURS, BlamedLine, blame, blame_in, with_neighbours
from cursor_chat_history.linker.git.checkouts import Located
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.lines.shared import SharedWriters
from cursor_chat_history.linker.lines.writers import LineWriters, Origin
from cursor_chat_history.linker.viewing.listings import ShownFile
from cursor_chat_history.store import InvalidInputError, Store
from cursor_chat_history.store.links import FileName, match_file


def origins_of(
    store: Store, file: ShownFile, texts: list[str], start: int, end: int, *, follows_moves: bool = True
) -> dict[int, Origin]:
    """Give the origin of each line from `start` to `end`, by its number."""
    if not 1 <= start <= end <= len(texts):
        raise InvalidInputError(f"{file.path} has no lines {start}-{end}: it has {len(texts):,}.")
    writers = _ShownWriters(store, file, texts, follows_moves)
    return writers.origins(_blamed(file, texts, start, end), range(start, end + 1))


def _blamed(file: ShownFile, texts: list[str], start: int, end: int) -> list[BlamedLine]:
    if file.revision is None:
        located = Located(file.project.checkout, file.path) if file.project.git_dir else None
        return blame(file.location, located, texts, start, end)
    numbers = with_neighbours(start, end, len(texts))
    places = blame_in(file.project.git, file.revision, file.path, numbers)
    return [BlamedLine(number, texts[number - 1], places.get(number)) for number in numbers]


class _ShownWriters(LineWriters):
    """Following moved lines runs git a few times for each commit, so a first look goes without it."""

    def __init__(self, store: Store, file: ShownFile, texts: list[str], follows_moves: bool) -> None:
        git_dir = file.project.git_dir
        path = file.path if git_dir else None
        match = match_file(store, FileName(file.location, file.location, git_dir, path, exists=True))
        git = file.project.git if git_dir else None
        shared = SharedWriters.of(store, git, match.repository_key)
        super().__init__(store, git, match, path or file.location, texts, shared)
        self._follows_moves = follows_moves
        self._is_on_disk = file.revision is None

    def _guides_of_plain_lines(self, blamed: Sequence[BlamedLine]) -> dict[int, list[int]]:
        """Look only as far as a question about that line alone would, so that the two agree."""
        return {
            number: [guide for guide in guides if abs(guide - number) <= NEIGHBOURS]
            for number, guides in super()._guides_of_plain_lines(blamed).items()
        }

    def _trace(self, git: Git, origins: dict[int, Origin]) -> None:
        if self._follows_moves:
            super()._trace(git, origins)

    def _credit_rewriting(self, git: Git, blamed: list[BlamedLine], origins: dict[int, Origin]) -> None:
        if self._follows_moves and self._is_on_disk:  # it blames the file on disk
            super()._credit_rewriting(git, blamed, origins)
