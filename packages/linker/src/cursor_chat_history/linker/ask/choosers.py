"""Who can be asked: each agent, started with its tools off, or any command of the user's.

An agent belongs here only while `live_tests/test_asking.py` shows that it can neither write nor run anything.
"""

import json
import os
import shlex
import shutil
from collections.abc import Callable
from typing import NamedTuple

from cursor_chat_history.linker.ask.process import AskError, Invocation, Runner
from cursor_chat_history.readers import AGENTS
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.store.words import shortened

_OUR_SERVER = "cursor-chat-history"


class Agent(NamedTuple):
    """A coding agent that can answer one prompt with its tools off."""

    name: str
    """As conversations' ids have it."""
    label: str
    program: str
    invocation: Callable[[str, Runner], Invocation]
    """Takes the program's path."""

    def answer(self, prompt: str, runner: Runner) -> str:
        path = shutil.which(self.program)
        if path is None:
            raise AskError(f"is not installed: `{self.program}` is not on the PATH")
        output = runner.output_of(self.invocation(os.path.abspath(path), runner), prompt)
        if not output.strip():
            raise AskError("printed nothing")
        return output


class Command(NamedTuple):
    """A line for the shell that reads a prompt and prints numbers."""

    label: str
    line: str

    def answer(self, prompt: str, runner: Runner) -> str:
        return runner.output_of(Invocation(self.line), prompt)


Chooser = Agent | Command


def chooser_named(given: str, folder: str) -> Chooser:
    """Take the value of `--ask-with`, as it was typed in this folder."""
    given = given.strip()
    for agent in OFFERED.values():
        if given in (agent.name, agent.program):  # as a bare command, it would have its tools
            return agent
    if not given or given in AGENTS:
        raise InvalidInputError(
            f"--ask-with takes a command, or an agent whose tools can be turned off: {', '.join(OFFERED)}."
        )
    line = given
    program = given.split()[0]
    if "/" in program and not os.path.isabs(program) and os.path.isfile(os.path.join(folder, program)):
        line = f"{shlex.quote(folder)}/{given}"  # it is run in another folder
    return Command(f"`{shortened(given, 60)}`", line)


def _claude_code(program: str, _: Runner) -> Invocation:
    without_tools = ["--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
    # `--safe-mode` leaves out hooks, plugins and CLAUDE.md. `--bare` would leave out the login too.
    return Invocation([program, "--print", *without_tools, "--safe-mode", "--no-session-persistence"])


_CODEX_FEATURES_OFF = (
    *("shell_tool", "code_mode_host", "view_image", "image_generation", "browser_use", "computer_use"),
    *("apps", "plugins", "tool_suggest", "multi_agent", "multi_agent_v2", "goals", "sleep_tool"),
    *("hooks", "memories", "unbounded_connection_retries"),
)


def _codex(program: str, runner: Runner) -> Invocation:
    # Codex has no one switch. `--ignore-user-config` would also drop the user's choice of a provider.
    servers = ",".join(f"{json.dumps(name)}={{enabled=false}}" for name in _codex_servers(program, runner))
    settings = [
        *(f"features.{feature}=false" for feature in _CODEX_FEATURES_OFF),
        *("agents.enabled=false", "web_search=disabled", "approval_policy=never", "notify=[]"),
        *("project_doc_max_bytes=0", f"mcp_servers={{{servers}}}"),
    ]
    options = ["--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    options += [f"--config={setting}" for setting in settings]
    # With no place to run them in, it has no tool for files or commands.
    return Invocation([program, "exec", *options, "-"], {"CODEX_EXEC_SERVER_URL": "none"})


def _codex_servers(program: str, runner: Runner) -> list[str]:
    """Name the MCP servers in Codex's settings, since each must be turned off by its name."""
    listing = runner.output_of(
        Invocation([program, "--config=features.plugins=false", "mcp", "list", "--json"])
    )
    try:
        return [str(server["name"]) for server in json.loads(listing)]
    except (ValueError, TypeError, KeyError) as error:
        raise AskError("did not list its MCP servers, so they could not be turned off") from error


def _gemini_cli(program: str, _: Runner) -> Invocation:
    # Google's API is reported to refuse an empty list of tools, so one is listed. A rule with a pattern
    # leaves it in the list, and denies every call.
    settings = {"hooksConfig": {"enabled": False}, "tools": {"core": ["list_directory"]}}
    policy = '[[rule]]\ntoolName = "*"\nargsPattern = "."\ndecision = "deny"\npriority = 999\n'
    options = ["--approval-mode", "default", "--admin-policy", ".gemini/deny.toml"]
    options += ["--extensions", "none", "--allowed-mcp-server-names", "none"]
    files = {".gemini/settings.json": json.dumps(settings), ".gemini/deny.toml": policy}
    return Invocation([program, "--skip-trust", *options], settings=files)


def _opencode(program: str, _: Runner) -> Invocation:
    name = "chat-history-chooser"
    ours = {
        "share": "disabled",
        "agent": {name: {"mode": "primary", "permission": {"*": "deny"}}},
        "mcp": {_OUR_SERVER: {"enabled": False}},
    }
    try:
        settings = json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}") | ours
    except (ValueError, TypeError) as error:
        raise AskError("has an OPENCODE_CONFIG_CONTENT that is not a JSON object") from error
    variables = {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "OPENCODE_DB": ":memory:"}
    # A title of ours saves the call that would make one.
    return Invocation([program, "run", "--pure", "--agent", name, "--title", name], variables)


def _copilot(program: str, _: Runner) -> Invocation:
    options = ["--available-tools", "none", "--disable-builtin-mcps", "--disable-mcp-server", _OUR_SERVER]
    options += ["--no-custom-instructions", "--no-remote-export", "--trust-folder"]
    files = {".github/copilot/settings.json": json.dumps({"disableAllHooks": True})}
    return Invocation([program, "--silent", *options], settings=files)


OFFERED = {
    agent.name: agent
    for agent in (
        Agent("claude-code", "Claude Code", "claude", _claude_code),
        Agent("codex", "Codex", "codex", _codex),
        Agent("gemini-cli", "Gemini CLI", "gemini", _gemini_cli),
        Agent("opencode", "OpenCode", "opencode", _opencode),
        Agent("copilot", "Copilot CLI", "copilot", _copilot),
    )
}
