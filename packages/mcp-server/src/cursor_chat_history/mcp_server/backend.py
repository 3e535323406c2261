"""What the server needs from whoever can see agents' files and git. The command line passes it in."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from cursor_chat_history.store.file_lines import FileName, LineRange

if TYPE_CHECKING:
    from cursor_chat_history.store.database import Store
    from cursor_chat_history.store.queries.scope import Scope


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

    def scope_of(self, project: str | None) -> "Scope | None":
        """The project that a folder is in. None for the home folder, which says nothing of one."""

    def rest(self) -> None:
        """Let go of the store between calls, so that its file can be replaced without harm."""

    def name_file(self, given: str, project: str | None) -> FileName: ...

    def blame(self, name: FileName, start: int, end: int) -> LineRange: ...
