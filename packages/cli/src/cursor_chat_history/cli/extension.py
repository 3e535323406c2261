"""Installing, removing and checking the editor's extension, for the commands that do so."""

import os
import shutil
from collections.abc import Iterator, Sequence

from pydantic import Field

from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.views.reports import from_home
from cursor_chat_history.editor import install
from cursor_chat_history.hooks.health import Finding
from cursor_chat_history.hooks.install.plan import Program, install_lock
from cursor_chat_history.store.results import Answer, optional

_SUBJECT = "Editor extension"


class ExtensionOutcome(Answer):
    """What was done in each editor, which is named by its command."""

    vsix: str | None = optional()
    installed: list[str] = Field(default=[])
    uninstalled: list[str] = Field(default=[])
    gone: list[str] = Field(default=[])
    problems: list[str] = Field(default=[])

    def lines(self, *, dry_run: bool = False) -> Iterator[terminal.Line]:
        for command in self.installed:
            yield terminal.line(
                f"Installed the extension with `{os.path.basename(command)}`. Reload its windows."
            )
        verb = "Would remove" if dry_run else "Removed"
        for command in self.uninstalled:
            yield terminal.line(f"{verb} the extension with `{os.path.basename(command)}`.")
        for command in self.gone:
            name = os.path.basename(command)
            yield terminal.line(
                f"`{name}` is gone. If you still have that editor, remove the extension in it."
            )
        for problem in self.problems:
            yield terminal.line((problem, "red"))
        if self.vsix and (self.problems or not self.installed):
            if not self.problems:
                yield terminal.line("No editor's command, such as `cursor` or `code`, is on PATH.")
            yield terminal.line(
                f'In the editor, run "Extensions: Install from VSIX…" and choose {from_home(self.vsix)}'
            )


def install_extension(commands: Sequence[str] = ()) -> ExtensionOutcome:
    """Install with these commands, or else with those on PATH and those that were used before."""
    program = Program.running()
    with install_lock():
        vsix = install.pack(program.path, program.environment)
        outcome = ExtensionOutcome(vsix=str(vsix))
        earlier = filter(shutil.which, install.editors_with_extension())
        for command in commands or dict.fromkeys([*install.editors_on_path(), *earlier]):
            try:
                install.install(command, vsix)
                outcome.installed.append(command)
            except install.EditorError as error:
                outcome.problems.append(str(error))
    return outcome


def uninstall_extension(commands: Sequence[str] = (), *, dry_run: bool = False) -> ExtensionOutcome:
    """Uninstall with these commands, or else with those that installed it."""
    commands = commands or install.editors_with_extension()
    if dry_run or not (commands or install.vsix_path().exists()):
        return ExtensionOutcome(uninstalled=list(commands))
    outcome = ExtensionOutcome()
    with install_lock():
        for command in commands:
            try:
                (outcome.uninstalled if install.uninstall(command) else outcome.gone).append(command)
            except install.EditorError as error:
                outcome.problems.append(str(error))
        install.vsix_path().unlink(missing_ok=True)
    return outcome


def check_extension() -> list[Finding]:
    """Ask each editor that we installed the extension into whether it has today's."""
    findings = list(map(_check_editor, install.editors_with_extension()))
    return findings or [Finding(_SUBJECT, "absent", "not installed", remedy="`editor install` adds it.")]


def _check_editor(command: str) -> Finding:
    name = os.path.basename(command)
    remedy = "Run `editor install`, or `editor uninstall` if you no longer want it."
    try:
        version = install.installed_version(command)
    except install.EditorError as error:
        return Finding(_SUBJECT, "warning", str(error), remedy=remedy)
    if version is None:
        return Finding(_SUBJECT, "warning", f"`{name}` no longer has it", remedy=remedy)
    if version != install.own_version():
        return Finding(
            _SUBJECT, "warning", f"`{name}` has {version}, and not {install.own_version()}", remedy=remedy
        )
    return Finding(_SUBJECT, "ok", f"{version} in `{name}`", [command])
