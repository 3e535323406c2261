"""Each editor and agent that can run our hook or our server: its settings, and how it resumes a chat.

A file is named from the agent's folder, unless its name begins with `~`.
"""

import glob
import os
import re
import shlex
import shutil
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
    """Commands that an agent runs, listed by event under `hooks` in a JSON file."""

    file: str
    events: Mapping[str, str | None]
    """Our events, each with its matcher. Only long-established ones: an unknown name can disable a file."""
    fields: Mapping[str, object] = field(default_factory=dict)
    """What a handler has besides its command."""
    script: str = "hooks/chat-history-link.sh"
    arguments: tuple[str, ...] = ()
    """Arguments that tell our hook what the agent's payload does not."""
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
    """An agent's list of MCP servers."""

    files: tuple[str, ...]
    """The files that may hold it. The first that exists is used, or else the last."""
    usual_file: str | None = None
    """The file that is used instead while no variable has moved the agent's folder."""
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
    prompt_options: tuple[str, ...] = ()
    """What stands before the first prompt of a new conversation, so that the session stays open after it."""
    other_name: str | None = None
    """Another name of the program. It is used only when the first is not on PATH, as it may be another's."""
    files: tuple[str, ...] = ()
    """Patterns for where it keeps that conversation."""
    shares_name_with_editor: bool = False
    """An editor's chats come under the same agent's name, and the command line does not know them."""


@dataclass(frozen=True, kw_only=True)
class Agent:
    """An editor or an agent, as one account has it, with what is needed for us to work inside it."""

    name: str
    """The agent's name in conversations' ids, if it has its own."""
    label: str
    usual_folder: str
    folder_variable: str | None = None
    subfolder: str = ""
    """The agent's folder is this one, inside the one that the variable names."""
    hooks: Hooks | Plugin | None = None
    server: Server | None = None
    resume: Resume | None = None
    allows_comments: bool = False
    """Its JSON may have comments and trailing commas."""
    keeps_history_elsewhere: bool = False
    """Its history is outside its folder, so it may be in use before it has made that."""
    moved_to: str | None = None
    """The variable's value. Someone with two accounts has the agent once for each."""

    @property
    def folder(self) -> Path:
        if self.moved_to:
            return Path(self.moved_to, self.subfolder)
        return Path(self.usual_folder).expanduser()

    @property
    def key(self) -> str:
        """The name that tells one account from another."""
        return f"{self.name}:{self.moved_to}" if self.moved_to else self.name

    def file(self, name: str) -> Path:
        """Give the path of a file in the agent's folder, or in the home folder for a name with `~`."""
        return self.folder / os.path.expanduser(name)

    def servers_file(self, server: Server) -> Path:
        """Give the file that lists its MCP servers."""
        if server.usual_file and not self.moved_to:
            return self.file(server.usual_file)
        files = [self.file(name) for name in server.files]
        return next(filter(os.path.lexists, files), files[-1])

    def moved(self, value: str | None) -> Self:
        """Give the agent as it is when its variable has this value."""
        if not value:
            return replace(self, moved_to=None)
        return replace(self, moved_to=os.path.abspath(os.path.expanduser(value)))

    def in_this_shell(self) -> Self:
        """Give the agent as it would be if this shell started it."""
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
        events={"afterFileEdit": None, "stop": None, "sessionEnd": None},  # print mode sends no `stop`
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
        other_name="agent",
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

_CODEX = Agent(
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

_GEMINI_CLI = Agent(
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
    resume=Resume(
        command=("gemini", "--resume", "{id}"),
        prompt_options=("--prompt-interactive",),
        files=("tmp/*/chats/session-*-{id:.8}.json*",),
    ),
)

_OPENCODE = Agent(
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
    resume=Resume(command=("opencode", "--session", "{id}"), prompt_options=("--prompt",)),
)

_COPILOT_CLI = Agent(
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
        command=("copilot", "--resume={id}"),
        prompt_options=("--interactive",),
        files=("session-state/{id}",),
        shares_name_with_editor=True,
    ),
)

_WINDSURF = Agent(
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
    _CODEX,
    _GEMINI_CLI,
    _OPENCODE,
    _COPILOT_CLI,
    _vs_code("vscode", "Copilot in VS Code", "Code"),
    _vs_code("vscode-insiders", "Copilot in VS Code Insiders", "Code - Insiders"),
    _WINDSURF,
)


def present_agents(agents_with_history: Collection[str]) -> list[Agent]:
    """List the installed agents, each in the folder that it would use if this shell started it."""
    agents = [agent.in_this_shell() for agent in AGENTS]
    return [agent for agent in agents if _is_present(agent, agents_with_history)]


def accounts_of(agent: Agent) -> list[Agent]:
    """List the agent in every folder that it is known to have used, this shell's first."""
    remembered = folders_named_by(agent.folder_variable) if agent.folder_variable else []
    accounts = [agent.in_this_shell(), agent.moved(None), *map(agent.moved, remembered)]
    return list({account.key: account for account in accounts}.values())


def agents_with_keys(keys: Collection[str]) -> list[Agent]:
    """List the accounts that have these values of `Agent.key`."""
    found = []
    for agent in AGENTS:
        for key in sorted(keys):
            name, _, moved_to = key.partition(":")
            if name == agent.name:
                found.append(agent.moved(moved_to))
    return found


def _is_present(agent: Agent, agents_with_history: Collection[str]) -> bool:
    if agent.keeps_history_elsewhere and agent.name in agents_with_history:
        return True
    if agent.server and agent.servers_file(agent.server).exists():
        return True
    return agent.folder.exists()


@dataclass(frozen=True)
class ResumeCommand:
    """The command with which a conversation's own agent takes it up again."""

    words: list[str]
    variables: dict[str, str]
    """The variables that choose the account which holds the conversation. An empty one must be unset."""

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
        steps = [f"$env:{name} = {_powershell_string(value)}" for name, value in self.variables.items()]
        if folder:
            steps.insert(0, f"Set-Location -ErrorAction Stop -LiteralPath {_powershell_string(folder)}")
        words = (word if re.fullmatch(r"[\w.=-]+", word) else _powershell_string(word) for word in self.words)
        return "; ".join([*steps, " ".join(words)])


def can_resume(agent_name: str, conversation_id: str) -> bool:
    """Tell whether the agent has a command that takes up this conversation."""
    try:
        _resumable(agent_name, conversation_id)
    except InvalidInputError:
        return False
    return True


def resume_command(agent_name: str, conversation_id: str) -> ResumeCommand:
    """Give the command that resumes a conversation, or raise `InvalidInputError` with why there is none."""
    agent, resume, own_id = _resumable(agent_name, conversation_id)
    words = [_program_of(resume), *(word.format(id=own_id) for word in resume.command[1:])]
    account = _account_holding(agent, resume, own_id)
    if account and agent.folder_variable and account.folder != agent.in_this_shell().folder:
        return ResumeCommand(words, {agent.folder_variable: account.moved_to or ""})
    return ResumeCommand(words, {})


def start_command(agent_name: str, prompt: str) -> ResumeCommand:
    """Give the command that starts a new conversation with a prompt. The first word of a name will do."""
    known = {agent.name: agent.resume for agent in AGENTS if agent.resume}
    for name, resume in known.items():
        if agent_name.lower() in (name, name.partition("-")[0], resume.command[0]):
            return ResumeCommand([_program_of(resume), *resume.prompt_options, prompt], {})
    raise InvalidInputError(
        f"We know no command that starts {agent_name[:40]!r}. Use one of: {', '.join(sorted(known))}."
    )


def cursor_link(conversation_id: str) -> str:
    """Give the link that opens a chat of Cursor's editor. Cursor does not document it."""
    from urllib.parse import quote

    return f"cursor://anysphere.cursor-deeplink/agent?id={quote(conversation_id, safe='')}"


def _program_of(resume: Resume) -> str:
    usual = resume.command[0]
    is_only_other = resume.other_name and not shutil.which(usual) and shutil.which(resume.other_name)
    return resume.other_name if resume.other_name and is_only_other else usual


def _resumable(agent_name: str, conversation_id: str) -> tuple[Agent, Resume, str]:
    agent = next((agent for agent in AGENTS if agent.name == agent_name), None)
    if agent is None or agent.resume is None:
        raise InvalidInputError(f"We know no command that resumes a conversation of {agent_name}.")
    own_id = conversation_id.removeprefix(f"{agent_name}:")
    if not _PLAIN_ID.fullmatch(own_id):
        raise InvalidInputError(f"{own_id!r} is not an id that can safely be given to {agent.label}.")
    if agent.resume.shares_name_with_editor and not _account_holding(agent, agent.resume, own_id):
        raise InvalidInputError(
            f"`{agent.resume.command[0]}` does not have this conversation. "
            "If it was held in an editor, open it from the list of chats there."
        )
    return agent, agent.resume, own_id


def _account_holding(agent: Agent, resume: Resume, own_id: str) -> Agent | None:
    patterns = [os.path.expanduser(pattern.format(id=own_id)) for pattern in resume.files]
    for account in accounts_of(agent):
        if any(glob.glob(pattern, root_dir=account.folder) for pattern in patterns):
            return account
    return None


def quoted_for_windows(word: str) -> str:
    """Quote a path or a name for both PowerShell and Git Bash, since a hook may be given to either.

    PowerShell takes a command that begins with a quote for a string, and the `&` that cures that is an error
    in bash. Both accept quotes in the middle of a word, so only the characters that need them get them.
    """
    return _NEEDS_QUOTES.sub(_quoted_run, word)


def _powershell_string(text: str) -> str:
    doubled = re.sub(f"[{_APOSTROPHES}]", r"\g<0>\g<0>", text)
    return f"'{doubled}'"


def _quoted_run(run: re.Match[str]) -> str:
    if run["apostrophes"]:
        return f'"{run[0]}"'
    return f"'{run[0]}'"
