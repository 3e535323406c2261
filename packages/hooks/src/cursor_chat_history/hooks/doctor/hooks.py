"""Whether each hook and server is wired, and when it last ran."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from cursor_chat_history.hooks.capture import inbox
from cursor_chat_history.hooks.capture.hook import GIT_EVENTS
from cursor_chat_history.hooks.capture.log import log_folder, log_path
from cursor_chat_history.hooks.doctor.findings import Finding
from cursor_chat_history.hooks.git.checkouts import Checkout
from cursor_chat_history.hooks.git.commands import GitError
from cursor_chat_history.hooks.install import agent_hooks, git_hooks, mcp_servers
from cursor_chat_history.hooks.install.changes import Manifest
from cursor_chat_history.hooks.install.git_hook_text import block_in
from cursor_chat_history.hooks.install.hosts import Host, all_hosts
from cursor_chat_history.hooks.install.program import FAILURE_LOG, NAME, program_named_in
from cursor_chat_history.hooks.install.settings_file import SettingsFile, UnsafeToEditError

_SETUP = f"Run `{NAME} setup`."


def check_hooks(current: Checkout | None) -> Iterator[Finding]:
    manifest = Manifest.load()
    for host in filter(lambda host: host.is_present, all_hosts()):
        for subject, path, check in (
            ("hooks", host.hooks_file, _host_hooks),
            ("MCP server", host.servers_file, _server),
        ):
            try:
                if path:
                    yield check(host, SettingsFile(path, set()), host.name in manifest.hosts)
            except UnsafeToEditError as error:
                yield Finding(
                    f"{host.label} {subject}", "broken", f"{path}: {error}", [], f"Mend the file. {_SETUP}"
                )
    if current:
        yield _git_hooks(current, current.top in manifest.repositories)
    logs = [log for log in (Path(log_path()), Path(log_folder(), FAILURE_LOG)) if log.is_file()]
    if lines := [line for log in logs for line in log.read_text("utf-8", "replace").splitlines()[-3:]]:
        yield Finding(
            "Log",
            "warning",
            f"faults in {', '.join(map(str, logs))}",
            lines,
            "Delete it once they are mended.",
        )


def _host_hooks(host: Host, settings: SettingsFile, was_installed: bool) -> Finding:
    subject, wired = f"{host.label} hooks", agent_hooks.wired_events(settings)
    if not wired and not was_installed:
        return Finding(subject, "absent", f"not in {host.hooks_file}", remedy=_SETUP)
    if missing := sorted(host.events.keys() - wired.keys()):
        return Finding(
            subject, "broken", f"{', '.join(missing)} is missing from {host.hooks_file}", remedy=_SETUP
        )
    if settings.get("disableAllHooks"):
        return Finding(
            subject, "warning", "switched off by disableAllHooks", remedy=f"Remove it from {host.hooks_file}."
        )
    fault = None
    if any(host.script.name in command for command in wired.values()):
        fault = _script_fault(
            host.script, host.script.read_text("utf-8", "replace") if host.script.is_file() else ""
        )
    return (
        Finding(subject, "broken", fault, remedy=_SETUP)
        if fault
        else Finding(subject, "ok", _fired(host.name))
    )


def _server(host: Host, settings: SettingsFile, was_installed: bool) -> Finding:
    subject, commands = f"{host.label} MCP server", mcp_servers.registered(settings).values()
    if not commands:
        return Finding(subject, "absent", f"not in {host.servers_file}", remedy=_SETUP)
    if gone := [
        command for command in commands if os.path.isabs(command) and not os.access(command, os.X_OK)
    ]:
        return Finding(subject, "broken", f"{gone[0]} is gone", remedy=_SETUP)
    if any("npx" in command for command in commands):
        return Finding(subject, "broken", "it starts the TypeScript program", remedy=_SETUP)
    return Finding(subject, "ok", f"registered in {host.servers_file}")


def _git_hooks(checkout: Checkout, was_installed: bool) -> Finding:
    try:
        folder = git_hooks.hooks_folder(checkout)
    except GitError as error:
        return Finding("Git hooks", "broken", str(error), remedy="Make `git status` work here.")
    scripts = {
        folder / event: (folder / event).read_bytes() if (folder / event).is_file() else b""
        for event in GIT_EVENTS
    }
    unwired = [
        hook
        for hook, script in scripts.items()
        if not block_in(script) and b"link capture-hook" not in script
    ]
    if len(unwired) == len(scripts) and not was_installed:
        return Finding("Git hooks", "absent", f"not in {folder}", remedy=_SETUP)
    faults = [f"{hook} does not run us" for hook in unwired]
    faults += filter(
        None, (_script_fault(hook, ours) for hook, script in scripts.items() if (ours := block_in(script)))
    )
    return (
        Finding("Git hooks", "broken", faults[0], faults[1:], _SETUP)
        if faults
        else Finding("Git hooks", "ok", _fired("git"))
    )


def _script_fault(path: Path, text: str) -> str | None:
    if not os.access(path, os.X_OK) and not (path.parent / "_").is_dir():
        return f"{path} is missing, or cannot be run"
    if not (program := program_named_in(text)):
        return f"{path} is the TypeScript program's"
    return None if os.access(program, os.X_OK) else f"{path} runs {program}, which is gone"


def _fired(host: str) -> str:
    marker = Path(inbox.fired_marker(host))
    if not marker.exists():
        return "wired, and not fired yet"
    return f"wired, last fired {time.strftime('%Y-%m-%d %H:%M', time.localtime(marker.stat().st_mtime))}"
