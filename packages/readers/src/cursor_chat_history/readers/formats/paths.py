"""The many ways that agents spell a path, reduced to one: absolute, with forward slashes."""

import posixpath
import re
from functools import lru_cache
from urllib.parse import unquote

_URI = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+)://([^/]*)(.*)", re.DOTALL)
_DRIVE = re.compile(r"[\\/]?([a-zA-Z]):(?=[\\/]|$)")
_WSL_SHARE = re.compile(r"//wsl(?:\.localhost|\$)/[^/]+", re.IGNORECASE)
_MAX_LENGTH = 4096


@lru_cache(maxsize=8192)
def absolute_path(spelled: str | None, base: str | None = None) -> str | None:
    """`spelled` as an absolute path, taking a relative one from `base`; None if it names no file.

    A remote URI (WSL, SSH, a dev container) gives the path as the remote machine knows it.
    """
    path = _without_scheme(spelled or "")
    if not _may_be_path(path):
        return None
    drive = _DRIVE.match(path)
    if drive:
        rest = path[drive.end() :].replace("\\", "/").lstrip("/")
        return f"{drive[1].lower()}:{posixpath.normpath('/' + rest)}"
    if not path.startswith("/"):  # in a path from the root, a backslash is part of a name
        path = path.replace("\\", "/")
    if path.startswith("/"):
        return _normalised(path)
    if base:
        return absolute_path(f"{base.rstrip('/')}/{path}")
    return None


def _without_scheme(spelled: str) -> str:
    """The path in a URI, which is empty unless it names a file. Anything else stays as it is."""
    uri = _URI.fullmatch(spelled)
    if not uri:
        return spelled
    scheme, host, path = uri.groups()
    if scheme.lower() not in ("file", "vscode-remote"):
        return ""
    if scheme.lower() == "file" and host not in ("", "localhost"):
        return f"//{unquote(host)}{unquote(path)}"
    return unquote(path)


def _may_be_path(text: str) -> bool:
    if not text or len(text) > _MAX_LENGTH:
        return False
    return not (text.startswith("~") or "\0" in text or "\n" in text)


def _normalised(path: str) -> str | None:
    share = _WSL_SHARE.match(path)
    if share:
        path = path[share.end() :] or "/"
    normal = posixpath.normpath(path)
    if normal == path and not share:
        return normal
    return absolute_path(normal)  # what is left may begin with a drive or another share
