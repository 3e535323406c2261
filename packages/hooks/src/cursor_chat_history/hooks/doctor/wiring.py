"""Whether each hook and server is wired, and when it last ran."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from cursor_chat_history.hooks.capture.hook import GIT_EVENTS
from cursor_chat_history.hooks.doctor.findings import Finding
from cursor_chat_history.hooks.install import agent_hooks, git_hooks, mcp_servers
from cursor_chat_history.hooks.install.checkout import Checkout
from cursor_chat_history.hooks.install.git_hook_text import block_in
from cursor_chat_history.hooks.install.hosts import Host
from cursor_chat_history.hooks.install.manifest import Manifest
from cursor_chat_history.hooks.install.program import FAILURE_LOG, NAME, program_named_in
from cursor_chat_history.hooks.install.settings_file import SettingsFile, UnsafeToEditError
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.disk import home_folder, log_path
from cursor_chat_history.store.inbox import last_fired

_SETUP = f"Run `{NAME} setup`."
_LOG_LINES = 3


def check_hooks(hosts: Iterable[Host], current: Checkout | None) -> Iterator[Finding]:
    manifest = Manifest.load()
    for host in hosts:
        yield _checked(f"{host.label} hooks", host, host.hooks_file, _host_hooks)
        if host.servers_file:
            yield _checked(f"{host.label} MCP server", host, host.servers_file, _server)
    if current:
        yield _git_hooks(current, current.top in manifest.repositories)
    logs = [log for log in (Path(log_path()), Path(home_folder(), FAILURE_LOG)) if log.is_file()]
    lines = [line for log in logs for line in log.read_text("utf-8", "replace").splitlines()[-_LOG_LINES:]]
    if lines:
        summary = f"faults in {', '.join(map(str, logs))}"
        yield Finding("Log", "warning", summary, lines, "Delete it once they are mended.")


def _checked(
    subject: str, host: Host, path: Path, check: Callable[[str, Host, SettingsFile], Finding]
) -> Finding:
    try:
        return check(subject, host, SettingsFile(path, set()))
    except UnsafeToEditError as error:
        return Finding(subject, "broken", f"{path}: {error}", remedy=f"Mend the file. {_SETUP}")


def _host_hooks(subject: str, host: Host, settings: SettingsFile) -> Finding:
    wired = agent_hooks.wired_events(settings)
    if not wired and host.name not in Manifest.load().hosts:
        return Finding(subject, "absent", f"not in {host.hooks_file}", remedy=_SETUP)
    missing = sorted(host.events.keys() - wired.keys())
    if missing:
        return Finding(
            subject, "broken", f"{', '.join(missing)} is missing from {host.hooks_file}", remedy=_SETUP
        )
    if settings.get("disableAllHooks"):
        remedy = f"Remove it from {host.hooks_file}."
        return Finding(subject, "warning", "switched off by disableAllHooks", remedy=remedy)
    if any(host.script.name in command for command in wired.values()):
        fault = _script_fault(host.script, _content(host.script).decode(errors="replace"))
        if fault:
            return Finding(subject, "broken", fault, remedy=_SETUP)
    return Finding(subject, "ok", _fired(host.name))


def _server(subject: str, host: Host, settings: SettingsFile) -> Finding:
    commands = mcp_servers.registered(settings).values()
    if not commands:
        return Finding(subject, "absent", f"not in {host.servers_file}", remedy=_SETUP)
    for command in commands:
        if os.path.isabs(command) and not os.access(command, os.X_OK):
            return Finding(subject, "broken", f"{command} is gone", remedy=_SETUP)
    if any("npx" in command for command in commands):
        return Finding(subject, "broken", "it starts the TypeScript program", remedy=_SETUP)
    return Finding(subject, "ok", f"registered in {host.servers_file}")


def _git_hooks(checkout: Checkout, was_installed: bool) -> Finding:
    try:
        folder = git_hooks.hooks_folder(checkout)
    except HistoryError as error:
        return Finding("Git hooks", "broken", str(error), remedy="Make `git status` work here.")
    unwired = []
    faults = []
    for event in GIT_EVENTS:
        hook = folder / event
        ours = block_in(_content(hook))
        if ours:
            faults.append(_script_fault(hook, ours))
        elif b"link capture-hook" not in _content(hook):
            unwired.append(f"{hook} does not run us")
    if len(unwired) == len(GIT_EVENTS) and not was_installed:
        return Finding("Git hooks", "absent", f"not in {folder}", remedy=_SETUP)
    problems = [*unwired, *filter(None, faults)]
    if problems:
        return Finding("Git hooks", "broken", problems[0], problems[1:], _SETUP)
    return Finding("Git hooks", "ok", _fired("git"))


def _content(script: Path) -> bytes:
    return script.read_bytes() if script.is_file() else b""


def _script_fault(path: Path, text: str) -> str | None:
    if not os.access(path, os.X_OK) and not (path.parent / "_").is_dir():
        return f"{path} is missing, or cannot be run"
    program = program_named_in(text)
    if not program:
        return f"{path} is the TypeScript program's"
    if not os.access(program, os.X_OK):
        return f"{path} runs {program}, which is gone"
    return None


def _fired(host: str) -> str:
    fired_at = last_fired().get(host)
    if fired_at is None:
        return "wired, and not fired yet"
    return f"wired, last fired {time.strftime('%Y-%m-%d %H:%M', time.localtime(fired_at))}"
