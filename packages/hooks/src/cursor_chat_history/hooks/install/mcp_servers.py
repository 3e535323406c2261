"""Our server in a host's list of MCP servers."""

import json
import os

from cursor_chat_history.hooks.install.changes import Plan
from cursor_chat_history.hooks.install.hosts import Host
from cursor_chat_history.hooks.install.json_values import fields_at, list_at, text_at
from cursor_chat_history.hooks.install.program import NAME, Program
from cursor_chat_history.hooks.install.settings_file import SettingsFile, edit_settings

SERVER_NAME = "cursor-chat-history"


def register(plan: Plan, host: Host, program: Program) -> None:
    project = {"CURSOR_CHAT_HISTORY_PROJECT": "${workspaceFolder}"} if host.name == "cursor" else {}
    entry = {
        "type": "stdio",
        "command": program.path,
        "args": ["serve"],
        "env": program.environment | project,
    }

    def edit(settings: SettingsFile) -> None:
        ours = registered(settings)
        if program.path in ours.values():
            return
        # That includes the TypeScript program, which would put its own hooks back at every start.
        for name in ours:
            settings.remove(["mcpServers", name])
        taken = settings.get("mcpServers", SERVER_NAME) is not None
        settings.add(["mcpServers"], NAME if taken else SERVER_NAME, entry)

    if host.servers_file:
        lines = json.dumps({"mcpServers": {SERVER_NAME: entry}}, indent=2)
        edit_settings(plan, host.servers_file, edit, f"Add this to it:\n{lines}")


def unregister(plan: Plan, host: Host) -> None:
    def edit(settings: SettingsFile) -> None:
        for name in registered(settings):
            settings.remove(["mcpServers", name])
        settings.prune()

    if host.servers_file and host.servers_file.is_file() and NAME.encode() in host.servers_file.read_bytes():
        edit_settings(plan, host.servers_file, edit, f"Remove the server that runs {NAME}.")


def registered(settings: SettingsFile) -> dict[str, str]:
    """The servers that run this program, by name, each with its command."""
    return {
        name: text_at(server, "command")
        for name, server in fields_at(settings.get("mcpServers")).items()
        if _is_our_name(os.path.basename(text_at(server, "command")))
        or any(_is_our_name(text_at(word)) for word in list_at(server, "args"))
    }


def _is_our_name(word: str) -> bool:
    return word.partition("@")[0].removesuffix(".exe") == NAME
