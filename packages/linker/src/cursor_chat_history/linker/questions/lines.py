"""Why some lines of a file are the way they are."""

from collections.abc import Sequence
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import blame, read_lines
from cursor_chat_history.linker.git.checkouts import Checkouts, Located
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.lines.shared import SharedWriters
from cursor_chat_history.linker.lines.writers import LineWriters
from cursor_chat_history.linker.questions.commits import described_commits, refuse_excluded
from cursor_chat_history.linker.questions.functions import lines_of_definition
from cursor_chat_history.linker.questions.line_origins import line_origins
from cursor_chat_history.store import Store
from cursor_chat_history.store.answers import FileCommit, LineChange, LineOrigin
from cursor_chat_history.store.links import FileMatch, FileName
from cursor_chat_history.store.sharing import SharedPart


class LinesAnswer(NamedTuple):
    origins: list[LineOrigin]
    commits: list[FileCommit]
    history: list[LineChange] | None
    texts: Sequence[str]
    """All the file's lines."""
    shared: list[SharedPart]


def why_lines(
    store: Store,
    name: FileName,
    match: FileMatch,
    lines: tuple[int, int] | str,
    history_limit: int,
    shared: SharedWriters | None,
    keywords: Sequence[str],
) -> LinesAnswer:
    located = Checkouts().locate(name.location)
    if located:
        refuse_excluded(store, located.checkout)
    texts = read_lines(name.location)
    start, end = lines_of_definition(texts, lines, name.given) if isinstance(lines, str) else lines
    git = Git.of(located.checkout) if located else None
    writers = LineWriters(store, git, match, name.path or name.location, texts, shared)
    origins = writers.origins(blame(name.location, located, texts, start, end), range(start, end + 1))
    explained = line_origins(store, origins, texts, keywords)
    history = None
    if history_limit and located:
        from cursor_chat_history.linker.questions.line_history import line_history

        history = line_history(store, located, texts, origins, history_limit, shared)
    parts = [origin.shared for origin in origins.values() if origin.shared]
    return LinesAnswer(explained, _commits_of(store, located, explained), history, texts, parts)


def _commits_of(store: Store, located: Located | None, origins: list[LineOrigin]) -> list[FileCommit]:
    named = (name for origin in origins for name in (origin.commit_hash, *(origin.carried_by or ())))
    hashes = list(dict.fromkeys(filter(None, named)))
    found = described_commits(store, located.checkout, hashes) if located else {}
    return [found[commit_hash] for commit_hash in hashes]
