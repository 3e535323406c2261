"""What the server needs from whoever can see agents' files and git. The command line passes it in."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from cursor_chat_history.store.file_lines import FileName, LineRange

if TYPE_CHECKING:
    from cursor_chat_history.store.database import Store


class Freshness(Protocol):
    @property
    def is_complete(self) -> bool: ...

    @property
    def problems(self) -> Sequence[str]: ...


class Backend(Protocol):
    @property
    def store(self) -> "Store": ...

    def refresh(self, project: str | None) -> Freshness:
        """Catch up, but never for long."""

    def record_commit(self, revision: str, project: str | None) -> str:
        """Make sure that the store has the commit, and return its hash."""

    def name_file(self, given: str, project: str | None) -> FileName: ...

    def blame(self, name: FileName, start: int, end: int) -> LineRange: ...
