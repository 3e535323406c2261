"""Our hook in an editor's or an agent's settings."""

import json
import os
import re
import shlex
from collections.abc import Iterator

from cursor_chat_history.hooks.install.changes import EXECUTABLE, Plan
from cursor_chat_history.hooks.install.hosts import Host
from cursor_chat_history.hooks.install.json_text import Keys
from cursor_chat_history.hooks.install.json_values import fields_at, list_at, text_at
from cursor_chat_history.hooks.install.program import NAME, Program
from cursor_chat_history.hooks.install.settings_file import SettingsFile, edit_settings

# Also fits what the TypeScript program installed, which is thereby replaced.
_OURS = re.compile(rf"[\\/](?:cursor|chat)-history-link\.sh|{NAME}\S* (?:link )?capture-hook")
_TIMEOUT_SECONDS = 10


def hooks_config(host: Host, program: Program) -> dict[str, list[dict[str, object]]]:
    return {event: [_entry(host, _command(host, program), matcher)] for event, matcher in host.events.items()}


def install(plan: Plan, host: Host, program: Program) -> None:
    wanted = hooks_config(host, program)

    def edit(settings: SettingsFile) -> None:
        standing = {
            event for event, (entry,) in wanted.items() if entry in list_at(settings.get("hooks", event))
        }
        _remove_ours(settings, spare=standing)
        if host.name == "cursor":
            settings.add_default("version", 1)
        for event, (entry,) in wanted.items():
            if event not in standing:
                settings.add(["hooks", event], None, entry)

    if os.name != "nt":  # written even if the settings cannot be, since the lines to add name it
        plan.write(host.script, _script(host, program).encode(), EXECUTABLE)
    if edit_settings(
        plan, host.hooks_file, edit, f"Add this to it:\n{json.dumps({'hooks': wanted}, indent=2)}"
    ):
        plan.manifest.hosts.add(host.name)


def uninstall(plan: Plan, host: Host) -> None:
    def edit(settings: SettingsFile) -> None:
        _remove_ours(settings, spare=set())
        settings.prune()

    is_named = host.hooks_file.is_file() and _OURS.search(host.hooks_file.read_text("utf-8", "replace"))
    # While an entry still names the script, the script stays: a missing one is an error at every edit.
    if not is_named or edit_settings(
        plan, host.hooks_file, edit, f"Remove the entries that run {host.script.name}."
    ):
        plan.write(host.script, None)
        plan.manifest.hosts.discard(host.name)


def wired_events(settings: SettingsFile) -> dict[str, str]:
    """Each event that runs our hook, with its command."""
    return {str(keys[1]): command for keys, command in _our_entries(settings)}


def _entry(host: Host, command: str, matcher: str | None) -> dict[str, object]:
    if host.name == "windsurf":
        return {"command": command}
    if host.name == "cursor":
        return {"command": command, "timeout": _TIMEOUT_SECONDS}
    handlers = [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]
    return {"matcher": matcher, "hooks": handlers} if matcher else {"hooks": handlers}


def _our_entries(settings: SettingsFile) -> Iterator[tuple[Keys, str]]:
    for event, entries in fields_at(settings.get("hooks")).items():
        for index, entry in enumerate(list_at(entries)):
            handlers = list_at(entry, "hooks") or [entry]
            for inner, handler in enumerate(handlers):
                command = text_at(handler, "command")
                keys: list[str | int] = ["hooks", event, index]
                if len(handlers) > 1:  # it shares its entry with somebody else's
                    keys += ["hooks", inner]
                if _OURS.search(command):
                    yield keys, command


def _remove_ours(settings: SettingsFile, spare: set[str]) -> None:
    """One at a time, since each removal changes the keys of the others."""
    while ours := [keys for keys, _ in _our_entries(settings) if keys[1] not in spare]:
        settings.remove(ours[0])


def _command(host: Host, program: Program) -> str:
    if os.name != "nt":
        return shlex.quote(str(host.script))
    # Windows has no sh. Without quotes, this form is legal in PowerShell, cmd and Git Bash alike.
    path = program.path.replace("\\", "/")
    if " " in path:
        path = f'"{path}"' if host.name == "claude-code" else f'& "{path}"'
    return f"{path} link capture-hook"


def _script(host: Host, program: Program) -> str:
    answer = "" if host.name != "cursor" else " echo '{}';"
    return f"""#!/bin/sh
# Written by {NAME}, and removed by its `uninstall`. It never fails its host.
{program.shell_lines()}[ -n "${{DEBUG_HOOK:-}}" ] || exec 2>/dev/null
"$program" link capture-hook "$@" || {{ failed; while read -r _; do :; done;{answer} }}
exit 0
"""
