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
    if uri := _URI.fullmatch(spelled or ""):
        scheme, host, spelled = uri[1].lower(), uri[2], unquote(uri[3])
        if scheme not in ("file", "vscode-remote"):
            return None
        if scheme == "file" and host not in ("", "localhost"):
            spelled = f"//{unquote(host)}{spelled}"
    if not spelled or len(spelled) > _MAX_LENGTH or spelled[0] == "~" or "\0" in spelled or "\n" in spelled:
        return None
    if drive := _DRIVE.match(spelled):
        rest = spelled[drive.end() :].replace("\\", "/").lstrip("/")
        return f"{drive[1].lower()}:{posixpath.normpath('/' + rest)}"
    if not spelled.startswith("/"):
        spelled = spelled.replace("\\", "/")
    if not spelled.startswith("/"):
        return absolute_path(f"{base.rstrip('/')}/{spelled}") if base else None
    if share := _WSL_SHARE.match(spelled):
        spelled = spelled[share.end() :] or "/"
    tidy = posixpath.normpath(spelled)
    return tidy if tidy == spelled and not share else absolute_path(tidy)
