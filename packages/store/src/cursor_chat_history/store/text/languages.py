"""One name for each programming language, whether it is known by a fence's label or a file's extension."""

from functools import cache
from pathlib import PurePosixPath

_COUNTED_AS = {"bash": "shell", "tsx": "typescript", "jsx": "javascript", "mdx": "markdown"}


def language_named(word: str) -> str:
    name = _languages().get(word, word)
    return _COUNTED_AS.get(name, name)


def language_of_file(path: str) -> str:
    return language_named(PurePosixPath(path).suffix[1:].lower() or "text")


@cache
def _languages() -> dict[str, str]:
    """Pygments' names. An alias wins over an extension, and the first language over later ones."""
    from pygments.lexers import get_all_lexers

    by_alias: dict[str, str] = {}
    by_extension: dict[str, str] = {}
    for _, aliases, patterns, _ in get_all_lexers(plugins=False):
        for alias in aliases:
            by_alias.setdefault(alias, aliases[0])
        for pattern in patterns if aliases else ():
            by_extension.setdefault(pattern.removeprefix("*."), aliases[0])
    return by_extension | by_alias
