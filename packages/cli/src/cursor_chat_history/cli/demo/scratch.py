"""A home folder for the demo alone."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_KEPT_VARIABLES = (
    "PATH",
    "SYSTEMROOT",
    "TERM",
    "COLORTERM",
    "NO_COLOR",
    "COLUMNS",
    "LANG",
    "TZ",
    "TMPDIR",
    "TEMP",
)


@contextmanager
def scratch_home() -> Iterator[Path]:
    """With an environment in which nothing leads to the user's own files."""
    real = dict(os.environ)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder).resolve()
        os.environ.clear()
        os.environ.update({name: real[name] for name in _KEPT_VARIABLES if name in real})
        os.environ.update(
            dict.fromkeys(("HOME", "USERPROFILE", "APPDATA"), str(home)), PAGER="", GIT_CONFIG_NOSYSTEM="1"
        )
        os.environ["CURSOR_DB_PATH"] = str(home / "cursor" / "globalStorage" / "state.vscdb")
        os.environ["CLAUDE_CONFIG_DIR"] = str(home / ".claude")
        try:
            yield home
        finally:
            os.environ.clear()
            os.environ.update(real)
