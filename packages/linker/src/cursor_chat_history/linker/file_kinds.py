"""Telling tests, documents, generated files and comments from the code."""

import os
import re

_TEST = re.compile(r"(?i:(?:^|[/_.-])(?:tests?|specs?|e2e|testdata)(?:[/_.-]|$))|[a-z]Tests?\.")
_GENERATED = re.compile(r"(?:^|/)dist/|[.-]lock(?:\.|$)|\.sum$")
_COMMENT = re.compile(r"\s*(?:(?:#|\*|--)(?:\s|$)|//|/\*|<!--|\{/\*)")
_PROSE_ENDINGS = (".md", ".mdx", ".rst", ".txt", ".adoc")
_WEIGHT_BESIDE_CODE = 0.2


def is_test(path: str) -> bool:
    return bool(_TEST.search(_own_part(path)))


def is_prose(path: str) -> bool:
    return path.endswith(_PROSE_ENDINGS)


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def weight_of(path: str) -> float:
    """Tell how much a line of this file counts. All but code usually follow a change that is elsewhere."""
    is_code = not (is_test(path) or is_prose(path) or _GENERATED.search(_own_part(path)))
    return 1 if is_code else _WEIGHT_BESIDE_CODE


def _own_part(path: str) -> str:
    """Cut an absolute path to its name and its folder's. The rest may be outside the project."""
    return "/".join(path.split("/")[-2:]) if os.path.isabs(path) else path
