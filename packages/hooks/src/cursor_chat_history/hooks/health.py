"""The doctor's checks of whether each hook and server is wired, and of what they have logged."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cursor_chat_history.hooks.agents import Agent, Hooks, Plugin, Server, agents_with_keys
from cursor_chat_history.hooks.capture_hook import COMPACTION_EVENTS, GIT_EVENTS, READ_EVENTS
from cursor_chat_history.hooks.install import git_hooks
from cursor_chat_history.hooks.install.agents import (
    PLUGIN_ON_COMPACTION,
    PLUGIN_ON_READ,
    has_read_hook,
    program_named_in_plugin,
    registered_servers,
    trust_notice,
    wired_events,
)
from cursor_chat_history.hooks.install.git_hooks import SHEBANG, block_in, without_block
from cursor_chat_history.hooks.install.plan import (
    FAILURE_LOG,
    NAME,
    HookedRepository,
    Manifest,
    Plan,
    program_named_in,
    program_run_by,
)
from cursor_chat_history.hooks.install.settings import UnsafeToEditError, read_settings
from cursor_chat_history.hooks.recall.ledger import recall_totals
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.hook_inbox import last_fired
from cursor_chat_history.store.paths import home_folder, log_path
from cursor_chat_history.store.words import counted

_LOG_LINES = 3

_GIT_SUBJECT = "Git hooks"
_SHARED_WITH_LFS = ("post-commit", "post-merge")

_ENABLE_RECALL = f"Run `{NAME} recall enable`."

_RUN_SETUP = f"Run `{NAME} setup`."
_NOT_SET_UP = "not set up"


@dataclass(frozen=True)
class Finding:
    """One line of the doctor's report."""

    subject: str
    status: Literal["ok", "absent", "warning", "broken"]
    summary: str
    details: list[str] = field(default_factory=list)
    remedy: str | None = None


def check_hooks(agents: Iterable[Agent], current: HookedRepository | None) -> Iterator[Finding]:
    """Check these agents, the other accounts that were set up, the checkout's git hooks and the logs."""
    manifest = Manifest.load()
    set_up = [agent for agent in agents_with_keys(manifest.hosts) if agent.folder.exists()]
    set_up_folders = {agent.folder for agent in set_up}
    for folder, agent in {agent.folder: agent for agent in (*set_up, *agents)}.items():
        yield from _check_agent(agent, was_installed=folder in set_up_folders)
    if current:
        yield from _check_git_hooks(current, was_installed=current.top in manifest.repositories)
    logs = [log for log in (Path(log_path()), Path(home_folder(), FAILURE_LOG)) if log.is_file()]
    lines = [line for log in logs for line in log.read_text("utf-8", "replace").splitlines()[-_LOG_LINES:]]
    if lines:
        summary = f"faults in {', '.join(map(str, logs))}"
        yield Finding("Log", "warning", summary, lines, "Delete it once they are mended.")


def check_recall(agents: Iterable[Agent], git_dir: str, *, is_on: bool) -> Finding:
    """Check that the agents' reads reach our hook, and say how often it has had something to say."""
    if not is_on:
        return Finding("Recall", "absent", "off in this repository", remedy=_ENABLE_RECALL)
    totals = recall_totals(git_dir)
    summary = "on, and has not spoken yet"
    if totals.notes:
        last = time.strftime("%Y-%m-%d %H:%M", time.localtime(totals.last_at))
        often = f"{counted(totals.notes, 'time')} in {counted(totals.conversations, 'conversation')}"
        summary = f"on, and spoke {often}: {counted(totals.size, 'byte')}, last at {last}"
    missing = [(agent, _unhooked_for_recall(agent)) for agent in agents if agent.name in READ_EVENTS]
    unhooked = [f"{agent.label}'s {events} are not hooked" for agent, events in missing if events]
    if unhooked:
        return Finding("Recall", "warning", summary, unhooked, _ENABLE_RECALL)
    return Finding("Recall", "ok", summary)


def _check_agent(agent: Agent, *, was_installed: bool) -> Iterator[Finding]:
    """Check our hook and our server in one editor or agent."""
    label = agent.label
    if agent.folder != agent.moved(None).folder:
        label += f" ({agent.folder})"
    if isinstance(agent.hooks, Hooks):
        yield _check_agent_hooks(f"{label} hooks", agent, agent.hooks, was_installed)
    elif isinstance(agent.hooks, Plugin):
        yield _check_plugin(f"{label} hooks", agent, agent.hooks, was_installed)
    if agent.server:
        yield _check_server(f"{label} MCP server", agent, agent.server)


def _check_agent_hooks(subject: str, agent: Agent, hooks: Hooks, was_installed: bool) -> Finding:
    file = agent.file(hooks.file)
    try:
        settings = read_settings(Plan(), agent, file)
    except UnsafeToEditError as error:
        return Finding(subject, "broken", f"{file}: {error}", remedy=f"Mend the file. {_setup_remedy(agent)}")
    wired = wired_events(settings, hooks)
    if not wired and not was_installed:
        return Finding(subject, "absent", _NOT_SET_UP, [f"not in {file}"], _setup_remedy(agent))
    missing = sorted(hooks.events.keys() - wired.keys())
    if missing:
        return Finding(
            subject, "broken", f"{', '.join(missing)} is missing from {file}", remedy=_setup_remedy(agent)
        )
    if settings.get("disableAllHooks") or settings.get("hooksConfig", "enabled") is False:
        return Finding(subject, "warning", "all hooks are switched off", remedy=f"Switch them on in {file}.")
    for command in wired.values():
        fault = _command_fault(agent, hooks, command)
        if fault:
            return Finding(subject, "broken", fault, remedy=_setup_remedy(agent))
    if hooks.needs_trust and agent.name not in last_fired():
        return Finding(subject, "warning", _fired_summary(agent.name), remedy=trust_notice(agent))
    return Finding(subject, "ok", _fired_summary(agent.name))


def _command_fault(agent: Agent, hooks: Hooks, command: str) -> str | None:
    script = agent.file(hooks.script)
    if script.name in command:
        return _script_fault(script, _content(script).decode(errors="replace"))
    return _program_fault(agent.file(hooks.file), program_run_by(command))


def _check_plugin(subject: str, agent: Agent, plugin: Plugin, was_installed: bool) -> Finding:
    file = agent.file(plugin.file)
    if not file.is_file() and not was_installed:
        return Finding(subject, "absent", _NOT_SET_UP, [f"there is no {file}"], _setup_remedy(agent))
    if not file.is_file():
        return Finding(subject, "broken", f"{file} is missing", remedy=_setup_remedy(agent))
    fault = _program_fault(file, program_named_in_plugin(file.read_text("utf-8", "replace")))
    if fault:
        return Finding(subject, "broken", fault, remedy=_setup_remedy(agent))
    return Finding(subject, "ok", _fired_summary(agent.name))


def _check_server(subject: str, agent: Agent, server: Server) -> Finding:
    file = agent.servers_file(server)
    try:
        commands = registered_servers(read_settings(Plan(), agent, file), server).values()
    except UnsafeToEditError as error:
        return Finding(subject, "broken", f"{file}: {error}", remedy=f"Mend the file. {_setup_remedy(agent)}")
    if not commands:
        return Finding(subject, "absent", _NOT_SET_UP, [f"not in {file}"], _setup_remedy(agent))
    for command in commands:
        if os.path.isabs(command) and not os.access(command, os.X_OK):
            return Finding(subject, "broken", f"{command} is gone", remedy=_setup_remedy(agent))
    if any("npx" in command for command in commands):
        return Finding(subject, "broken", "it starts the TypeScript program", remedy=_setup_remedy(agent))
    return Finding(subject, "ok", f"registered in {file}")


def _setup_remedy(agent: Agent) -> str:
    """Say how to run `setup` for this account. It mends only the one that its shell chooses."""
    if agent.folder == agent.in_this_shell().folder:
        return _RUN_SETUP
    if agent.moved_to:
        return f"Run `{NAME} setup` with {agent.folder_variable} set to {agent.moved_to}."
    return f"Run `{NAME} setup` with {agent.folder_variable} unset."


def _check_git_hooks(checkout: HookedRepository, *, was_installed: bool) -> Iterator[Finding]:
    """Check our git hooks in one repository, and Git LFS's beside them."""
    try:
        folder = git_hooks.hooks_folder(checkout)
    except HistoryError as error:
        yield Finding(_GIT_SUBJECT, "broken", str(error), remedy="Make `git status` work here.")
        return
    yield _check_our_git_hooks(folder, was_installed)
    if _runs_lfs(folder / "pre-push") and any(block_in(_content(folder / name)) for name in _SHARED_WITH_LFS):
        yield _check_lfs(folder)


def _check_our_git_hooks(folder: Path, was_installed: bool) -> Finding:
    unwired = []
    faults = []
    is_outdated = False
    for event in GIT_EVENTS:
        hook = folder / event
        ours = block_in(_content(hook))
        if ours:
            faults.append(_script_fault(hook, ours))
            is_outdated |= " &\n" in ours
        elif b"link capture-hook" not in _content(hook):
            unwired.append(f"{hook} does not run us")
    if len(unwired) == len(GIT_EVENTS) and not was_installed:
        return Finding(_GIT_SUBJECT, "absent", _NOT_SET_UP, [f"not in {folder}"], _RUN_SETUP)
    problems = [*unwired, *filter(None, faults)]
    if problems:
        return Finding(_GIT_SUBJECT, "broken", problems[0], problems[1:], _RUN_SETUP)
    if is_outdated:
        return Finding(
            _GIT_SUBJECT, "warning", "an older release's, which miss Codex's commits", [], _RUN_SETUP
        )
    return Finding(_GIT_SUBJECT, "ok", _fired_summary("git"))


def _check_lfs(folder: Path) -> Finding:
    """Check that our hooks have not kept Git LFS's out.

    `git lfs install` writes `pre-push`, and stops at the first hook that is not exactly its own.
    """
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
    return f"lfs {hook.name}".encode() in _content(hook)


def _holds_another_script(hook: Path) -> bool:
    """Whether `--force` would cost the user anything."""
    lines = without_block(_content(hook)).removeprefix(SHEBANG).splitlines()
    return any(line.strip() and b"lfs" not in line for line in lines)


def _unhooked_for_recall(agent: Agent) -> str | None:
    """Name what recall needs to hear of and does not. An earlier release hooked only the reads."""
    hears_reads = hears_compactions = False
    if isinstance(agent.hooks, Plugin):
        plugin = _content(agent.file(agent.hooks.file))
        hears_reads = PLUGIN_ON_READ.encode() in plugin
        hears_compactions = PLUGIN_ON_COMPACTION.encode() in plugin
    elif isinstance(agent.hooks, Hooks):
        with suppress(UnsafeToEditError):  # the finding on its hooks says why
            settings = read_settings(Plan(), agent, agent.file(agent.hooks.file))
            hears_reads = has_read_hook(settings, agent, agent.hooks)
            hears_compactions = COMPACTION_EVENTS[agent.name][0] in wired_events(settings, agent.hooks)
    if not hears_reads:
        return "reads"
    return None if hears_compactions else "compactions"


def _content(script: Path) -> bytes:
    return script.read_bytes() if script.is_file() else b""


def _script_fault(path: Path, text: str) -> str | None:
    """Say why a hook cannot run our program, or give None if it can."""
    if not os.access(path, os.X_OK) and not (path.parent / "_").is_dir():
        return f"{path} is missing, or cannot be run"
    program = program_named_in(text)
    if not program:
        return f"{path} is the TypeScript program's"
    return _program_fault(path, program)


def _program_fault(named_in: Path, program: str | None) -> str | None:
    if not program:
        return f"{named_in} names no program that can be run"
    if not shutil.which(program):
        return f"{named_in} runs {program}, which is gone"
    return None


def _fired_summary(agent_name: str) -> str:
    """Say when the hook of an agent, or of git, last fired."""
    fired_at = last_fired().get(agent_name)
    if fired_at is None:
        return "wired, and not fired yet"
    return f"wired, last fired {time.strftime('%Y-%m-%d %H:%M', time.localtime(fired_at))}"
