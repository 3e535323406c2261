"""Our hook in an editor's or an agent's settings."""

import json
import re
import shlex
from collections.abc import Iterator

from cursor_chat_history.hooks.capture.hook import READS
from cursor_chat_history.hooks.hosts.host import Hooks, Host
from cursor_chat_history.hooks.install.changes import EXECUTABLE, Plan
from cursor_chat_history.hooks.install.json_text import Keys
from cursor_chat_history.hooks.install.json_values import fields_at, list_at, text_at
from cursor_chat_history.hooks.install.program import NAME, Program
from cursor_chat_history.hooks.install.settings_file import Settings, edit_settings

# Also fits what the TypeScript program installed, which is thereby replaced.
_OURS = re.compile(rf"[\\/](?:cursor|chat)-history-link\.sh|{NAME}\S* (?:link )?capture-hook", re.IGNORECASE)


def wanted_events(host: Host, hooks: Hooks, *, recalls: bool) -> dict[str, str | None]:
    """Give each event with its matcher. Reads are hooked only while some repository has recall on."""
    events = dict(hooks.events)
    if recalls and host.name in READS:
        event, tool = READS[host.name]
        events[event] = "|".join(filter(None, (events.get(event), tool)))
    return events


def hooks_config(
    host: Host, hooks: Hooks, program: Program, *, recalls: bool
) -> dict[str, list[dict[str, object]]]:
    if program.is_on_windows:
        handler = {hooks.windows_command_key: program.windows_hook_command(hooks.arguments), **hooks.fields}
    else:
        handler = {hooks.command_key: shlex.quote(str(host.file(hooks.script))), **hooks.fields}
    events = wanted_events(host, hooks, recalls=recalls)
    return {event: [_entry(hooks, handler, matcher)] for event, matcher in events.items()}


def install(plan: Plan, host: Host, hooks: Hooks, program: Program) -> None:
    wanted = hooks_config(host, hooks, program, recalls=plan.manifest.recalls)

    def edit(settings: Settings) -> None:
        standing = {
            event for event, (entry,) in wanted.items() if entry in list_at(settings.get("hooks", event))
        }
        _remove_ours(settings, hooks, spare=standing)
        if hooks.version:
            settings.add_default("version", hooks.version)
        for event, (entry,) in wanted.items():
            if event not in standing:
                settings.add(["hooks", event], None, entry)
        if hooks.needs_trust and wanted.keys() - standing:
            plan.notes.append(trust_notice(host))

    if not program.is_on_windows:  # written even if the settings cannot be, since the lines to add name it
        plan.write(host.file(hooks.script), _script(hooks, program).encode(), EXECUTABLE)
    remedy = f"Add this to it:\n{json.dumps({'hooks': wanted}, indent=2)}"
    edit_settings(plan, host, host.file(hooks.file), edit, remedy)


def uninstall(plan: Plan, host: Host, hooks: Hooks) -> None:
    def edit(settings: Settings) -> None:
        _remove_ours(settings, hooks, spare=set())
        settings.prune("hooks", "version")

    file = host.file(hooks.file)
    script = host.file(hooks.script)
    is_named = _OURS.search((plan.content(file) or b"").decode(errors="replace"))
    # While an entry still names the script, the script stays: a missing one is an error at every edit.
    if not is_named or edit_settings(plan, host, file, edit, f"Remove the entries that run {script.name}."):
        plan.write(script, None)


def trust_notice(host: Host) -> str:
    return (
        f"{host.label} runs a hook only once you have trusted it. "
        "Start it in a terminal, and review ours when it asks."
    )


def hooks_reads(settings: Settings, host: Host, hooks: Hooks) -> bool:
    event, tool = READS[host.name]
    ours = [index for (_, name, index, *_), _ in _our_entries(settings, hooks) if name == event]
    matchers = [text_at(list_at(settings.get("hooks", event))[int(index)], "matcher") for index in ours]
    return any(not matcher or tool in matcher.split("|") for matcher in matchers)


def wired_events(settings: Settings, hooks: Hooks) -> dict[str, str]:
    """Each event that runs our hook, with its command."""
    return {str(keys[1]): command for keys, command in _our_entries(settings, hooks)}


def _entry(hooks: Hooks, handler: dict[str, object], matcher: str | None) -> dict[str, object]:
    entry: dict[str, object] = {"hooks": [handler]} if hooks.is_grouped else handler
    return {"matcher": matcher, **entry} if matcher else entry


def _our_entries(settings: Settings, hooks: Hooks) -> Iterator[tuple[Keys, str]]:
    for event, entries in fields_at(settings.get("hooks")).items():
        for index, entry in enumerate(list_at(entries)):
            handlers = list_at(entry, "hooks") or [entry]
            for inner, handler in enumerate(handlers):
                command = text_at(handler, hooks.command_key) or text_at(handler, hooks.windows_command_key)
                keys: list[str | int] = ["hooks", event, index]
                if len(handlers) > 1:  # it shares its entry with somebody else's
                    keys += ["hooks", inner]
                if _OURS.search(command):
                    yield keys, command


def _remove_ours(settings: Settings, hooks: Hooks, spare: set[str]) -> None:
    ours = [keys for keys, _ in _our_entries(settings, hooks) if keys[1] not in spare]
    if ours:
        settings.remove(ours[0])
        _remove_ours(settings, hooks, spare)  # that removal has changed the keys of the others


def _script(hooks: Hooks, program: Program) -> str:
    arguments = shlex.join(["link", "capture-hook", *hooks.arguments])
    answer = " echo '{}';" if hooks.wants_answer else ""
    return f"""#!/bin/sh
# Written by {NAME}, and removed by its `uninstall`. It never fails its host.
{program.shell_lines()}[ -n "${{DEBUG_HOOK:-}}" ] || exec 2>/dev/null
"$program" {arguments} "$@" || {{ failed; while read -r _; do :; done;{answer} }}
exit 0
"""
