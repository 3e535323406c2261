"""What all the tools share: common arguments, the current project, and the steps around each call."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult
from pydantic import Field

from cursor_chat_history.linker import Freshness, History
from cursor_chat_history.mcp_server.replies import (
    DEFAULT_BYTES,
    MAX_BYTES,
    Advice,
    Json,
    OutputMode,
    fit_reply,
    trimmed,
)
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.query import Scope

_PROJECT_VARIABLES = (
    "CURSOR_CHAT_HISTORY_PROJECT",
    "CLAUDE_PROJECT_DIR",
    "CURSOR_PROJECT_DIR",
    "WORKSPACE_FOLDER_PATHS",
)
_INCOMPLETE = "The index is incomplete: history is still being read. Ask again shortly for the full answer."
_MAX_PROBLEMS = 3


def argument(name: str, description: str | None = None, **limits: Any) -> Any:
    """Declare a tool's argument under the name that agents use for it."""
    return Field(validation_alias=name, description=description, **limits)


Offset = Annotated[int, Field(ge=0, le=10**6)]
Mode = Annotated[OutputMode, argument("outputMode")]
ConversationId = Annotated[str, argument("conversationId", min_length=1, max_length=1000)]
CommitHash = Annotated[str, argument("commitHash", min_length=1, max_length=1000)]
ProjectPath = Annotated[str | None, argument("projectPath", "Project name or absolute path")]
StartDate = Annotated[str | None, argument("startDate", "YYYY-MM-DD")]
EndDate = Annotated[str | None, argument("endDate")]
AllProjects = Annotated[bool, argument("allProjects", "Look beyond the current project")]


@dataclass(frozen=True)
class ToolRunner:
    """Does what every tool does around its own question: refresh first, report errors, and fit the reply."""

    history: History
    sync_command: Sequence[str]

    def refresh(self, project: str | None) -> Freshness:
        """Sync for a short while, and leave what remains to a background process."""
        return self.history.refresh_briefly(project, self.sync_command)

    def answer(
        self,
        ask: Callable[[str | None], Json],
        mode: OutputMode,
        *,
        project_path: str | None = None,
        asked_for_more: bool = False,
        advice: Advice = "Call again with nextOffset as offset, or with a larger limit.",
        details: Collection[str] = (),
    ) -> CallToolResult:
        """Refresh, ask a tool's question, and make its reply.

        `ask` takes the current project's folder. `advice` says how to get results that were left out.
        `details` are the fields that go before any quote or result does.
        """
        project = current_project(project_path)
        # The store is let go between calls, so that its file can be replaced without harm.
        with as_tool_errors(), self.history:
            freshness = self.refresh(project)
            notes = [f"Could not be read: {problem[:300]}" for problem in freshness.problems[:_MAX_PROBLEMS]]
            if not freshness.is_complete:
                notes.append(_INCOMPLETE)
            try:
                data = ask(project)
            except HistoryError as error:
                raise HistoryError(" ".join([str(error), *notes])) from error
        if data.get("elsewhere"):
            notes.append(
                f"{data['elsewhere']:,} more in other projects. "
                "If the user wants those, give allProjects: true."
            )
        notes += data.pop("notes", [])
        if notes:
            data["notes"] = notes
        if not freshness.is_complete:
            data["indexIncomplete"] = True
        return fit_reply(trimmed(data), mode, MAX_BYTES if asked_for_more else DEFAULT_BYTES, advice, details)

    def scope(self, project: str | None, *, is_widened: object) -> Scope | None:
        """Give the current project, unless the call asks for all of them or names one."""
        return None if is_widened else self.history.scope_of(project)


@contextmanager
def as_tool_errors() -> Iterator[None]:
    """Raise a `HistoryError` as a `ToolError`, since only that shows its message to the model."""
    try:
        yield
    except HistoryError as error:
        raise ToolError(str(error)[:2000]) from error


def current_project(project_path: str | None = None) -> str | None:
    """Find the folder of the project that a call is about: from its argument, or else the environment.

    The working directory comes last, since Cursor starts servers in the home folder. Only an absolute path
    counts: an agent may pass `${workspaceFolder}` as it is.
    """
    values = [os.environ.get(name, "") for name in _PROJECT_VARIABLES]
    values[-1] = values[-1].partition(",")[0]
    for value in map(os.path.expanduser, [project_path or "", *values]):
        if os.path.isabs(value) and "\0" not in value:
            return value
    try:
        return os.getcwd()
    except FileNotFoundError:
        return None
