"""Each editor and agent that can run our hook or our server, and where it is told so."""

import sys

from cursor_chat_history.hooks.hosts.host import Hooks, Host, Plugin, Resume, Server

TIMEOUT_SECONDS = 10

CURSOR = Host(
    name="cursor",
    label="Cursor",
    usual_folder="~/.cursor",
    keeps_history_elsewhere=True,
    hooks=Hooks(
        file="hooks.json",
        events={"afterFileEdit": None, "stop": None},
        fields={"timeout": TIMEOUT_SECONDS},
        script="hooks/cursor-history-link.sh",
        version=1,
        wants_answer=True,
    ),
    server=Server(
        files=("mcp.json",),
        fields={"type": "stdio"},
        variables={"CURSOR_CHAT_HISTORY_PROJECT": "${workspaceFolder}"},
    ),
    resume=Resume(
        command=("cursor-agent", "--resume", "{id}"),
        files=("chats/*/{id}", "~/.config/cursor/chats/*/{id}"),
        shares_name_with_editor=True,
    ),
)

CLAUDE_CODE = Host(
    name="claude-code",
    label="Claude Code",
    usual_folder="~/.claude",
    folder_variable="CLAUDE_CONFIG_DIR",
    hooks=Hooks(
        file="settings.json",
        events={"PostToolUse": "Edit|MultiEdit|Write|NotebookEdit", "Stop": None},
        fields={"type": "command", "timeout": TIMEOUT_SECONDS},
        is_grouped=True,
    ),
    server=Server(files=(".claude.json",), usual_file="~/.claude.json", fields={"type": "stdio"}),
    resume=Resume(command=("claude", "--resume", "{id}"), files=("projects/*/{id}.jsonl",)),
)

CODEX = Host(
    name="codex",
    label="Codex",
    usual_folder="~/.codex",
    folder_variable="CODEX_HOME",
    hooks=Hooks(
        file="hooks.json",
        events={"Stop": None},
        fields={"type": "command", "timeout": TIMEOUT_SECONDS},
        arguments=("--agent", "codex"),
        is_grouped=True,
        needs_trust=True,
    ),
    server=Server(files=("config.toml",), key="mcp_servers"),
    resume=Resume(command=("codex", "resume", "{id}"), files=("sessions/*/*/*/rollout-*-{id}*",)),
)

GEMINI_CLI = Host(
    name="gemini-cli",
    label="Gemini CLI",
    usual_folder="~/.gemini",
    folder_variable="GEMINI_CLI_HOME",
    subfolder=".gemini",
    allows_comments=True,
    hooks=Hooks(
        file="settings.json",
        events={"AfterAgent": None},
        fields={"type": "command", "timeout": TIMEOUT_SECONDS * 1000},
        arguments=("--agent", "gemini-cli"),
        is_grouped=True,
    ),
    server=Server(files=("settings.json",)),
    resume=Resume(command=("gemini", "--resume", "{id}"), files=("tmp/*/chats/session-*-{id:.8}.json*",)),
)

OPENCODE = Host(
    name="opencode",
    label="OpenCode",
    usual_folder="~/.config/opencode",
    folder_variable="XDG_CONFIG_HOME",
    subfolder="opencode",
    allows_comments=True,
    keeps_history_elsewhere=True,
    hooks=Plugin("plugins/cursor-chat-history.js"),
    server=Server(
        files=("opencode.jsonc", "opencode.json"),
        key="mcp",
        fields={"type": "local"},
        variables_key="environment",
        has_command_list=True,
    ),
    resume=Resume(command=("opencode", "--session", "{id}")),
)

COPILOT_CLI = Host(
    name="copilot",
    label="Copilot CLI",
    usual_folder="~/.copilot",
    folder_variable="COPILOT_HOME",
    hooks=Hooks(
        file="hooks/cursor-chat-history.json",
        events={"agentStop": None},
        fields={"type": "command", "timeoutSec": TIMEOUT_SECONDS},
        arguments=("--agent", "copilot", "--event", "agentStop"),
        command_key="bash",
        windows_command_key="powershell",
        version=1,
    ),
    server=Server(files=("mcp-config.json",), fields={"type": "local", "tools": ["*"]}),
    resume=Resume(
        command=("copilot", "--resume={id}"), files=("session-state/{id}",), shares_name_with_editor=True
    ),
)

WINDSURF = Host(
    name="windsurf",
    label="Windsurf",
    usual_folder="~/.codeium/windsurf",
    keeps_history_elsewhere=True,
    hooks=Hooks(
        file="hooks.json",
        events={"post_cascade_response_with_transcript": None},
        script="hooks/cursor-history-link.sh",
    ),
)


def _vs_code(name: str, label: str, edition: str) -> Host:
    variable: str | None
    if sys.platform == "win32":
        settings = "~/AppData/Roaming"
        variable = "APPDATA"
    elif sys.platform == "darwin":
        settings = "~/Library/Application Support"
        variable = None
    else:
        settings = "~/.config"
        variable = "XDG_CONFIG_HOME"
    return Host(
        name=name,
        label=label,
        usual_folder=f"{settings}/{edition}/User",
        folder_variable=variable,
        subfolder=f"{edition}/User",
        allows_comments=True,
        # No `${workspaceFolder}`: with it, VS Code fails to start the server in a window with no folder.
        server=Server(files=("mcp.json",), key="servers", fields={"type": "stdio"}),
    )


HOSTS = (
    CURSOR,
    CLAUDE_CODE,
    CODEX,
    GEMINI_CLI,
    OPENCODE,
    COPILOT_CLI,
    _vs_code("vscode", "Copilot in VS Code", "Code"),
    _vs_code("vscode-insiders", "Copilot in VS Code Insiders", "Code - Insiders"),
    WINDSURF,
)
