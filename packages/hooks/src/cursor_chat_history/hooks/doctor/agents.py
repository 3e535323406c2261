"""Our hook and our server in one editor or agent."""

import os
from collections.abc import Iterator

from cursor_chat_history.hooks.doctor.findings import Finding
from cursor_chat_history.hooks.doctor.scripts import (
    NOT_SET_UP,
    RUN_SETUP,
    content,
    fired,
    program_fault,
    script_fault,
)
from cursor_chat_history.hooks.hosts.host import Hooks, Host, Plugin, Server
from cursor_chat_history.hooks.install import agent_hooks, mcp_servers
from cursor_chat_history.hooks.install.changes import Plan
from cursor_chat_history.hooks.install.opencode_plugin import program_named_in_plugin
from cursor_chat_history.hooks.install.program import NAME, program_run_by
from cursor_chat_history.hooks.install.settings_file import UnsafeToEditError, read_settings
from cursor_chat_history.store.inbox import last_fired


def check_host(host: Host, *, was_installed: bool) -> Iterator[Finding]:
    label = host.label
    if host.folder != host.moved(None).folder:
        label += f" ({host.folder})"
    if isinstance(host.hooks, Hooks):
        yield _hooks(f"{label} hooks", host, host.hooks, was_installed)
    elif isinstance(host.hooks, Plugin):
        yield _plugin(f"{label} hooks", host, host.hooks, was_installed)
    if host.server:
        yield _server(f"{label} MCP server", host, host.server)


def _hooks(subject: str, host: Host, hooks: Hooks, was_installed: bool) -> Finding:
    file = host.file(hooks.file)
    try:
        settings = read_settings(Plan(), host, file)
    except UnsafeToEditError as error:
        return Finding(subject, "broken", f"{file}: {error}", remedy=f"Mend the file. {_setup(host)}")
    wired = agent_hooks.wired_events(settings, hooks)
    if not wired and not was_installed:
        return Finding(subject, "absent", NOT_SET_UP, [f"not in {file}"], _setup(host))
    missing = sorted(hooks.events.keys() - wired.keys())
    if missing:
        return Finding(subject, "broken", f"{', '.join(missing)} is missing from {file}", remedy=_setup(host))
    if settings.get("disableAllHooks") or settings.get("hooksConfig", "enabled") is False:
        return Finding(subject, "warning", "all hooks are switched off", remedy=f"Switch them on in {file}.")
    for command in wired.values():
        fault = _command_fault(host, hooks, command)
        if fault:
            return Finding(subject, "broken", fault, remedy=_setup(host))
    if hooks.needs_trust and host.name not in last_fired():
        return Finding(subject, "warning", fired(host.name), remedy=agent_hooks.trust_notice(host))
    return Finding(subject, "ok", fired(host.name))


def _command_fault(host: Host, hooks: Hooks, command: str) -> str | None:
    script = host.file(hooks.script)
    if script.name in command:
        return script_fault(script, content(script).decode(errors="replace"))
    return program_fault(host.file(hooks.file), program_run_by(command))


def _plugin(subject: str, host: Host, plugin: Plugin, was_installed: bool) -> Finding:
    file = host.file(plugin.file)
    if not file.is_file() and not was_installed:
        return Finding(subject, "absent", NOT_SET_UP, [f"there is no {file}"], _setup(host))
    if not file.is_file():
        return Finding(subject, "broken", f"{file} is missing", remedy=_setup(host))
    fault = program_fault(file, program_named_in_plugin(file.read_text("utf-8", "replace")))
    if fault:
        return Finding(subject, "broken", fault, remedy=_setup(host))
    return Finding(subject, "ok", fired(host.name))


def _server(subject: str, host: Host, server: Server) -> Finding:
    file = host.servers_file(server)
    try:
        commands = mcp_servers.registered(read_settings(Plan(), host, file), server).values()
    except UnsafeToEditError as error:
        return Finding(subject, "broken", f"{file}: {error}", remedy=f"Mend the file. {_setup(host)}")
    if not commands:
        return Finding(subject, "absent", NOT_SET_UP, [f"not in {file}"], _setup(host))
    for command in commands:
        if os.path.isabs(command) and not os.access(command, os.X_OK):
            return Finding(subject, "broken", f"{command} is gone", remedy=_setup(host))
    if any("npx" in command for command in commands):
        return Finding(subject, "broken", "it starts the TypeScript program", remedy=_setup(host))
    return Finding(subject, "ok", f"registered in {file}")


def _setup(host: Host) -> str:
    """`setup` mends only the account that its shell chooses."""
    if host.folder == host.in_this_shell().folder:
        return RUN_SETUP
    if host.moved_to:
        return f"Run `{NAME} setup` with {host.folder_variable} set to {host.moved_to}."
    return f"Run `{NAME} setup` with {host.folder_variable} unset."
