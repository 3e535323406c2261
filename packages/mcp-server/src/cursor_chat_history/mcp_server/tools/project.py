"""Which project a call is about. Cursor starts servers in the home folder, so that says least."""

import os

PROJECT_VARIABLES = (
    "CURSOR_CHAT_HISTORY_PROJECT",
    "CLAUDE_PROJECT_DIR",
    "CURSOR_PROJECT_DIR",
    "WORKSPACE_FOLDER_PATHS",
)


def current_project(argument: str | None = None) -> str | None:
    """Only an absolute path counts: a host may pass `${workspaceFolder}` as it is."""
    values = [os.environ.get(name, "") for name in PROJECT_VARIABLES]
    values[-1] = values[-1].partition(",")[0]
    for value in map(os.path.expanduser, [argument or "", *values]):
        if os.path.isabs(value) and "\0" not in value:
            return value
    try:
        return os.getcwd()
    except FileNotFoundError:
        return None
