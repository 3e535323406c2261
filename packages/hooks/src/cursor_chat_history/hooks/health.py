"""Whether each hook and server is wired, and what they have logged."""

# MERGED hooks.doctor.wiring: Whether each hook and server is wired, and what they have logged.
# MERGED hooks.doctor.agents: Our hook and our server in one editor or agent.
# MERGED hooks.doctor.findings: One line of the doctor's report.
# MERGED hooks.doctor.git: Our git hooks in one repository, and Git LFS's beside them.
# MERGED hooks.doctor.recall: Whether the agents' reads reach our hook, and how often it has had something to say.
# MERGED hooks.doctor.scripts: What is asked of every hook: that it can be run, that its program is there, and when it last fired.

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cursor_chat_history.hooks.agents import Agent, Hooks, Plugin, Server, agents_with_keys
from cursor_chat_history.hooks.capture_hook import GIT_EVENTS, READS
from cursor_chat_history.hooks.install import git_hooks
from cursor_chat_history.hooks.install.agents import (
    AFTER_READ,
    hooks_reads,
    program_named_in_plugin,
    registered_server,
    trust_notice,
    wired_events,
)
from cursor_chat_history.hooks.install.git_hooks import SHEBANG, block_in, without_block
from cursor_chat_history.hooks.install.plan import (
    FAILURE_LOG,
    NAME,
    Checkout,
    Manifest,
    Plan,
    program_named_in,
    program_run_by,
)
from cursor_chat_history.hooks.install.settings import UnsafeToEditError, read_settings
from cursor_chat_history.hooks.recall.hook import spoken_so_far
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.hook_inbox import last_fired
from cursor_chat_history.store.paths import home_folder, log_path
from cursor_chat_history.store.words import counted

_LOG_LINES = 3

_SUBJECT = "Git hooks"
_SHARED_WITH_LFS = ("post-commit", "post-merge")

_ENABLE = f"Run `{NAME} recall enable`."

RUN_SETUP = f"Run `{NAME} setup`."
NOT_SET_UP = "not set up"


@dataclass(frozen=True)
class Finding:
    subject: str
    status: Literal["ok", "absent", "warning", "broken"]
    summary: str
    details: list[str] = field(default_factory=list)
    remedy: str | None = None


def check_hooks(hosts: Iterable[Agent], current: Checkout | None) -> Iterator[Finding]:
    """Check these hosts, and the other accounts that were set up."""
    manifest = Manifest.load()
    set_up = [host for host in agents_with_keys(manifest.hosts) if host.folder.exists()]
    set_up_folders = {host.folder for host in set_up}
    for folder, host in {host.folder: host for host in (*set_up, *hosts)}.items():
        yield from check_agent(host, was_installed=folder in set_up_folders)
    if current:
        yield from check_git_hooks(current, was_installed=current.top in manifest.repositories)
    logs = [log for log in (Path(log_path()), Path(home_folder(), FAILURE_LOG)) if log.is_file()]
    lines = [line for log in logs for line in log.read_text("utf-8", "replace").splitlines()[-_LOG_LINES:]]
    if lines:
        summary = f"faults in {', '.join(map(str, logs))}"
        yield Finding("Log", "warning", summary, lines, "Delete it once they are mended.")


def check_agent(host: Agent, *, was_installed: bool) -> Iterator[Finding]:
    label = host.label
    if host.folder != host.moved(None).folder:
        label += f" ({host.folder})"
    if isinstance(host.hooks, Hooks):
        yield _hooks(f"{label} hooks", host, host.hooks, was_installed)
    elif isinstance(host.hooks, Plugin):
        yield _plugin(f"{label} hooks", host, host.hooks, was_installed)
    if host.server:
        yield _server(f"{label} MCP server", host, host.server)


def _hooks(subject: str, host: Agent, hooks: Hooks, was_installed: bool) -> Finding:
    file = host.file(hooks.file)
    try:
        settings = read_settings(Plan(), host, file)
    except UnsafeToEditError as error:
        return Finding(subject, "broken", f"{file}: {error}", remedy=f"Mend the file. {_setup(host)}")
    wired = wired_events(settings, hooks)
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
        return Finding(subject, "warning", fired(host.name), remedy=trust_notice(host))
    return Finding(subject, "ok", fired(host.name))


def _command_fault(host: Agent, hooks: Hooks, command: str) -> str | None:
    script = host.file(hooks.script)
    if script.name in command:
        return script_fault(script, content(script).decode(errors="replace"))
    return program_fault(host.file(hooks.file), program_run_by(command))


def _plugin(subject: str, host: Agent, plugin: Plugin, was_installed: bool) -> Finding:
    file = host.file(plugin.file)
    if not file.is_file() and not was_installed:
        return Finding(subject, "absent", NOT_SET_UP, [f"there is no {file}"], _setup(host))
    if not file.is_file():
        return Finding(subject, "broken", f"{file} is missing", remedy=_setup(host))
    fault = program_fault(file, program_named_in_plugin(file.read_text("utf-8", "replace")))
    if fault:
        return Finding(subject, "broken", fault, remedy=_setup(host))
    return Finding(subject, "ok", fired(host.name))


def _server(subject: str, host: Agent, server: Server) -> Finding:
    file = host.servers_file(server)
    try:
        commands = registered_server(read_settings(Plan(), host, file), server).values()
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


def _setup(host: Agent) -> str:
    """`setup` mends only the account that its shell chooses."""
    if host.folder == host.in_this_shell().folder:
        return RUN_SETUP
    if host.moved_to:
        return f"Run `{NAME} setup` with {host.folder_variable} set to {host.moved_to}."
    return f"Run `{NAME} setup` with {host.folder_variable} unset."


def check_git_hooks(checkout: Checkout, *, was_installed: bool) -> Iterator[Finding]:
    try:
        folder = git_hooks.hooks_folder(checkout)
    except HistoryError as error:
        yield Finding(_SUBJECT, "broken", str(error), remedy="Make `git status` work here.")
        return
    yield _ours(folder, was_installed)
    if _runs_lfs(folder / "pre-push") and any(block_in(content(folder / name)) for name in _SHARED_WITH_LFS):
        yield _lfs(folder)


def _ours(folder: Path, was_installed: bool) -> Finding:
    unwired = []
    faults = []
    is_outdated = False
    for event in GIT_EVENTS:
        hook = folder / event
        ours = block_in(content(hook))
        if ours:
            faults.append(script_fault(hook, ours))
            is_outdated |= " &\n" in ours
        elif b"link capture-hook" not in content(hook):
            unwired.append(f"{hook} does not run us")
    if len(unwired) == len(GIT_EVENTS) and not was_installed:
        return Finding(_SUBJECT, "absent", NOT_SET_UP, [f"not in {folder}"], RUN_SETUP)
    problems = [*unwired, *filter(None, faults)]
    if problems:
        return Finding(_SUBJECT, "broken", problems[0], problems[1:], RUN_SETUP)
    if is_outdated:
        return Finding(_SUBJECT, "warning", "an older release's, which miss Codex's commits", [], RUN_SETUP)
    return Finding(_SUBJECT, "ok", fired("git"))


def _lfs(folder: Path) -> Finding:
    """`git lfs install` writes `pre-push`, and stops at the first hook that is not exactly its own."""
    blocked = [name for name in _SHARED_WITH_LFS if not _runs_lfs(folder / name)]
    if not blocked:
        advice = "`git lfs install` would refuse the shared hooks, and need not be run again here"
        return Finding("Git LFS", "ok", "its hooks run beside ours", [advice])
    hooks = [folder / name for name in ("pre-push", "post-checkout", *_SHARED_WITH_LFS)]
    if any(map(_holds_another_script, hooks)):
        remedy = "Add the lines that `git lfs update --manual` prints to the end of those hooks."
    else:
        remedy = f"Run `git lfs install --force`, and then `{NAME} setup`. Both will work."
    return Finding("Git LFS", "warning", f"it could not install its {' and '.join(blocked)}", remedy=remedy)


def _runs_lfs(hook: Path) -> bool:
    return f"lfs {hook.name}".encode() in content(hook)


def _holds_another_script(hook: Path) -> bool:
    """Whether `--force` would cost the user anything."""
    lines = without_block(content(hook)).removeprefix(SHEBANG).splitlines()
    return any(line.strip() and b"lfs" not in line for line in lines)


def check_recall(hosts: Iterable[Agent], git_dir: str, *, is_on: bool) -> Finding:
    if not is_on:
        return Finding("Recall", "absent", "off in this repository", remedy=_ENABLE)
    spoken = spoken_so_far(git_dir)
    summary = "on, and has not spoken yet"
    if spoken.notes:
        last = time.strftime("%Y-%m-%d %H:%M", time.localtime(spoken.last_at))
        often = f"{counted(spoken.notes, 'time')} in {counted(spoken.conversations, 'conversation')}"
        summary = f"on, and spoke {often}: {counted(spoken.size, 'byte')}, last at {last}"
    deaf = [
        f"{host.label}'s reads are not hooked"
        for host in hosts
        if host.name in READS and not _is_hooked(host)
    ]
    if deaf:
        return Finding("Recall", "warning", summary, deaf, _ENABLE)
    return Finding("Recall", "ok", summary)


def _is_hooked(host: Agent) -> bool:
    if isinstance(host.hooks, Plugin):
        return AFTER_READ.encode() in content(host.file(host.hooks.file))
    if isinstance(host.hooks, Hooks):
        with suppress(UnsafeToEditError):  # the finding on its hooks says why
            return hooks_reads(read_settings(Plan(), host, host.file(host.hooks.file)), host, host.hooks)
    return False


def content(script: Path) -> bytes:
    return script.read_bytes() if script.is_file() else b""


def script_fault(path: Path, text: str) -> str | None:
    if not os.access(path, os.X_OK) and not (path.parent / "_").is_dir():
        return f"{path} is missing, or cannot be run"
    program = program_named_in(text)
    if not program:
        return f"{path} is the TypeScript program's"
    return program_fault(path, program)


def program_fault(named_in: Path, program: str | None) -> str | None:
    if not program:
        return f"{named_in} names no program that can be run"
    if not shutil.which(program):
        return f"{named_in} runs {program}, which is gone"
    return None


def fired(host_name: str) -> str:
    fired_at = last_fired().get(host_name)
    if fired_at is None:
        return "wired, and not fired yet"
    return f"wired, last fired {time.strftime('%Y-%m-%d %H:%M', time.localtime(fired_at))}"
