"""The versions of files that pages have shown, so that a line can be followed when its file changes."""

import hashlib
import threading
from collections import OrderedDict

from cursor_chat_history.web.data.projects import ShownFile

_VERSIONS_KEPT = 64
_DIGITS = 8


def version_of(texts: list[str]) -> str:
    """Name a file's content."""
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:_DIGITS]


class ShownVersions:
    """Remembers the last few. Threads may share one."""

    def __init__(self) -> None:
        self._texts: OrderedDict[tuple[str, str], list[str]] = OrderedDict()
        self._lock = threading.Lock()

    def remember(self, file: ShownFile, texts: list[str]) -> str:
        """Keep a version that is being shown, and give its name."""
        version = version_of(texts)
        with self._lock:
            self._texts[file.location, version] = texts
            self._texts.move_to_end((file.location, version))
            if len(self._texts) > _VERSIONS_KEPT:
                self._texts.popitem(last=False)
        return version

    def texts_of(self, file: ShownFile, version: str) -> list[str]:
        """Give the lines of a version. Empty if it is no longer kept."""
        with self._lock:
            return self._texts.get((file.location, version), [])
