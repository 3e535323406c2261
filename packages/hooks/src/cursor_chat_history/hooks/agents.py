"""What has to be said of an editor or an agent for us to work inside it.

A file is named from the host's folder, unless its name begins with `~`.
"""

# MERGED hooks.hosts.host: What has to be said of an editor or an agent for us to work inside it.
# MERGED   A file is named from the host's folder, unless its name begins with `~`.
# MERGED hooks.hosts.declarations: Each editor and agent that can run our hook or our server, and where it is told so.
# MERGED hooks.hosts.finding: Which hosts are on this machine, and in which folders.
# MERGED hooks.hosts.resuming: The command with which a conversation's own agent takes it up again.
# MERGED hooks.hosts.windows_words: Quoting for the shells of Windows.

import glob
import os
import re
import shlex
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.store.paths import folders_named_by

TIMEOUT_SECONDS = 10

# An id comes from a file that anyone may have written. One of this shape cannot be taken for an option or a
# pattern, and means nothing to the batch files that start npm's programs on Windows.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")

# PowerShell counts the curly ones as apostrophes too.
_APOSTROPHES = "'‘’‚‛"
_NEEDS_QUOTES = re.compile(rf"(?P<apostrophes>[{_APOSTROPHES}]+)|[^\w/:.=\-{_APOSTROPHES}]+")


@dataclass(frozen=True, kw_only=True)
class Hooks:
    """Commands that a host runs, listed by event under `hooks` in a JSON file."""

    file: str
    events: Mapping[str, str | None]
    """Each with its matcher. Only long-established events: one unknown name can disable a whole file."""
    fields: Mapping[str, object] = field(default_factory=dict)
    """What a handler has besides its command."""
    script: str = "hooks/chat-history-link.sh"
    arguments: tuple[str, ...] = ()
    """Those that tell our hook what the host's payload does not."""
    is_grouped: bool = False
    """An event lists groups, each with a matcher and `hooks` of its own."""
    command_key: str = "command"
    windows_command_key: str = "command"
    version: int | None = None
    wants_answer: bool = False
    needs_trust: bool = False


@dataclass(frozen=True)
class Plugin:
    """A JavaScript module that OpenCode loads, since it runs no commands."""

    file: str


@dataclass(frozen=True, kw_only=True)
class Server:
    """A host's list of MCP servers."""

    files: tuple[str, ...]
    """The first that exists, or else the last."""
    usual_file: str | None = None
    """Takes their place while no variable has moved the host's folder."""
    key: str = "mcpServers"
    fields: Mapping[str, object] = field(default_factory=dict)
    """What an entry has besides its command and its variables."""
    variables: Mapping[str, str] = field(default_factory=dict)
    variables_key: str = "env"
    has_command_list: bool = False
    """`command` holds the arguments too."""


@dataclass(frozen=True, kw_only=True)
class Resume:
    """How an agent's command line takes up a conversation again. `{id}` is the agent's own id for it."""

    command: tuple[str, ...]
    files: tuple[str, ...] = ()
    """Patterns for where it keeps that conversation."""
    shares_name_with_editor: bool = False
    """An editor's chats come under the same agent's name, and the command line does not know them."""


@dataclass(frozen=True, kw_only=True)
class Agent:
    name: str
    """The agent's name in conversations' ids, if it has its own."""
    label: str
    usual_folder: str
    folder_variable: str | None = None
    subfolder: str = ""
    """The host's folder is this one, inside the one that the variable names."""
    hooks: Hooks | Plugin | None = None
    server: Server | None = None
    resume: Resume | None = None
    allows_comments: bool = False
    """Its JSON may have comments and trailing commas."""
    keeps_history_elsewhere: bool = False
    """So it may be in use before it has made its folder."""
    moved_to: str | None = None
    """The variable's value. Someone with two accounts has the host once for each."""

    @property
    def folder(self) -> Path:
        if self.moved_to:
            return Path(self.moved_to, self.subfolder)
        return Path(self.usual_folder).expanduser()

    @property
    def key(self) -> str:
        """Tells one account from another."""
        return f"{self.name}:{self.moved_to}" if self.moved_to else self.name

    def file(self, name: str) -> Path:
        return self.folder / os.path.expanduser(name)

    def servers_file(self, server: Server) -> Path:
        if server.usual_file and not self.moved_to:
            return self.file(server.usual_file)
        files = [self.file(name) for name in server.files]
        return next(filter(os.path.lexists, files), files[-1])

    def moved(self, value: str | None) -> Self:
        """Give the host as it is when its variable has this value."""
        if not value:
            return replace(self, moved_to=None)
        return replace(self, moved_to=os.path.abspath(os.path.expanduser(value)))

    def in_this_shell(self) -> Self:
        if not self.folder_variable:
            return self
        return self.moved(os.environ.get(self.folder_variable))


CURSOR = Agent(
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

CLAUDE_CODE = Agent(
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

CODEX = Agent(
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

GEMINI_CLI = Agent(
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

OPENCODE = Agent(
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

COPILOT_CLI = Agent(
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

WINDSURF = Agent(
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


def _vs_code(name: str, label: str, edition: str) -> Agent:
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
    return Agent(
        name=name,
        label=label,
        usual_folder=f"{settings}/{edition}/User",
        folder_variable=variable,
        subfolder=f"{edition}/User",
        allows_comments=True,
        # No `${workspaceFolder}`: with it, VS Code fails to start the server in a window with no folder.
        server=Server(files=("mcp.json",), key="servers", fields={"type": "stdio"}),
    )


AGENTS = (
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


def present_agents(agents_with_history: Collection[str]) -> list[Agent]:
    """List those that are installed, each in the folder that it would use if this shell started it."""
    hosts = [host.in_this_shell() for host in AGENTS]
    return [host for host in hosts if _is_present(host, agents_with_history)]


def accounts_of(host: Agent) -> list[Agent]:
    """List the host in every folder that it is known to have used, this shell's first."""
    remembered = folders_named_by(host.folder_variable) if host.folder_variable else []
    accounts = [host.in_this_shell(), host.moved(None), *map(host.moved, remembered)]
    return list({account.key: account for account in accounts}.values())


def agents_with_keys(keys: Collection[str]) -> list[Agent]:
    found = []
    for host in AGENTS:
        for key in sorted(keys):
            name, _, moved_to = key.partition(":")
            if name == host.name:
                found.append(host.moved(moved_to))
    return found


def _is_present(host: Agent, agents_with_history: Collection[str]) -> bool:
    if host.keeps_history_elsewhere and host.name in agents_with_history:
        return True
    if host.server and host.servers_file(host.server).exists():
        return True
    return host.folder.exists()


@dataclass(frozen=True)
class ResumeCommand:
    words: list[str]
    variables: dict[str, str]
    """Those that choose the account which holds the conversation. An empty one must be unset."""

    def as_typed(self, folder: str | None, *, for_powershell: bool = os.name == "nt") -> str:
        """Write it as a line to paste into a shell."""
        if for_powershell:
            return self._for_powershell(folder)
        words = self.words
        for name, value in self.variables.items():
            setting = [f"{name}={value}"] if value else ["-u", name]
            words = ["env", *setting, *words]
        if folder:
            return f"cd {shlex.quote(folder)} && {shlex.join(words)}"
        return shlex.join(words)

    def _for_powershell(self, folder: str | None) -> str:
        steps = [f"$env:{name} = {powershell_string(value)}" for name, value in self.variables.items()]
        if folder:
            steps.insert(0, f"Set-Location -ErrorAction Stop -LiteralPath {powershell_string(folder)}")
        return "; ".join([*steps, " ".join(self.words)])


def can_resume(agent: str, conversation_id: str) -> bool:
    """Tell whether the agent has a command that takes up this conversation."""
    try:
        _resumable(agent, conversation_id)
    except InvalidInputError:
        return False
    return True


def resume_command(agent: str, conversation_id: str) -> ResumeCommand:
    """Raises `InvalidInputError`, with the cause, if there is none."""
    host, resume, own_id = _resumable(agent, conversation_id)
    words = [word.format(id=own_id) for word in resume.command]
    account = _account_holding(host, resume, own_id)
    if account and host.folder_variable and account.folder != host.in_this_shell().folder:
        return ResumeCommand(words, {host.folder_variable: account.moved_to or ""})
    return ResumeCommand(words, {})


def _resumable(agent: str, conversation_id: str) -> tuple[Agent, Resume, str]:
    host = next((host for host in AGENTS if host.name == agent), None)
    if host is None or host.resume is None:
        raise InvalidInputError(f"We know no command that resumes a conversation of {agent}.")
    own_id = conversation_id.removeprefix(f"{agent}:")
    if not _PLAIN_ID.fullmatch(own_id):
        raise InvalidInputError(f"{own_id!r} is not an id that can safely be given to {host.label}.")
    if host.resume.shares_name_with_editor and not _account_holding(host, host.resume, own_id):
        raise InvalidInputError(
            f"`{host.resume.command[0]}` does not have this conversation. "
            "If it was held in an editor, open it from the list of chats there."
        )
    return host, host.resume, own_id


def _account_holding(host: Agent, resume: Resume, own_id: str) -> Agent | None:
    patterns = [os.path.expanduser(pattern.format(id=own_id)) for pattern in resume.files]
    for account in accounts_of(host):
        if any(glob.glob(pattern, root_dir=account.folder) for pattern in patterns):
            return account
    return None


def quoted_for_windows(word: str) -> str:
    """Quote a path or a name for both PowerShell and Git Bash, since a hook may be given to either.

    PowerShell takes a command that begins with a quote for a string, and the `&` that cures that is an error
    in bash. Both accept quotes in the middle of a word, so only the characters that need them get them.
    """
    return _NEEDS_QUOTES.sub(_quoted, word)


def powershell_string(text: str) -> str:
    doubled = re.sub(f"[{_APOSTROPHES}]", r"\g<0>\g<0>", text)
    return f"'{doubled}'"


def _quoted(run: re.Match[str]) -> str:
    if run["apostrophes"]:
        return f'"{run[0]}"'
    return f"'{run[0]}'"
