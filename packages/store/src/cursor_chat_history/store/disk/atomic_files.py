"""Replacing a file so that a reader sees the old bytes or the new, never a mixture."""

import errno
import os
import stat
from collections.abc import Iterable

OWNER_ONLY = 0o600


def replace_file(path: os.PathLike[str], content: bytes | Iterable[bytes], mode: int | None = None) -> None:
    """Replace the file, or the one that it links to. With no `mode`, an existing file keeps its own."""
    from pathlib import Path  # hooks import this package, and cannot wait for it

    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "It is not a regular file", str(path))
    if mode is None and target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
    draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        draft.touch(0o666 if mode is None else OWNER_ONLY, exist_ok=False)
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
