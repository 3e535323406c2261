"""Our three git hooks, beside whatever hooks are already there.

A shell script gets a marked block right after its first line, where no `exit` or `exec` can come before it.
Anything else is moved to a folder next door, keeping its name, and run by a script of ours.
"""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from cursor_chat_history.hooks.capture_hook import GIT_EVENTS
from cursor_chat_history.hooks.install.plan import (
    EXECUTABLE,
    KEPT_SUFFIX,
    NAME,
    HookedRepository,
    Plan,
    PlannedChange,
    Program,
    Refusal,
)

_SHELL_SHEBANG = re.compile(rb"#![^\n]*[/ ](?:ba|da|z|k|a)?sh\b[^\r\n]*(?:\n|\Z)")
_HOOK_MANAGERS = {b"pre-commit.com": "pre-commit", b"lefthook": "lefthook"}

SHEBANG = b"#!/bin/sh\n"

# The TypeScript program used the same marks, so its block is replaced by ours.
_START, _END = "# cursor-chat-history-linker", "# cursor-chat-history-linker-end"
_BLOCK = re.compile(rf"^{_START}\r?\n.*?^{_END}\r?(?:\n|\Z)".encode(), re.MULTILINE | re.DOTALL)
_PRINT_HEAD = "git rev-parse HEAD --symbolic-full-name HEAD"
# The input is read with the shell's own commands, and then offered again to the rest of the script.
_COPY_INPUT = """cch_input=$(while IFS= read -r line; do printf '%s\\n' "$line"; done)
exec <<CCH
$cch_input
CCH
"""


def install(plan: Plan, checkout: HookedRepository, program: Program) -> None:
    """Plan our hooks in one repository, with a refusal for each that we must not write."""
    folder = hooks_folder(checkout)
    for event in GIT_EVENTS:
        hook = folder / event
        cause = _refusal_cause(checkout, hook)
        if cause:
            plan.refusals.append(
                Refusal(hook, cause, f"Add this to it, after any first `#!` line:\n{_portable_lines(event)}")
            )
            continue
        _install_one(plan, hook, _block(event, program))
        if not hook.exists() and _is_in_tree(checkout, hook):
            _set_excluded(plan, checkout, hook, excluded=True)
    plan.manifest.repositories.add(checkout.top)
    if not folder.is_relative_to(checkout.top) and not folder.is_relative_to(checkout.git_dir):
        plan.notes.append(f"core.hooksPath is {folder}, so every repository that uses it runs these hooks.")


def uninstall(plan: Plan, checkouts: Iterable[HookedRepository]) -> None:
    """Plan the removal of our hooks, and the return of any that they wrapped."""
    # core.hooksPath may have been set since we installed, and several checkouts may share a folder.
    folders = {
        folder: checkout
        for checkout in checkouts
        for folder in (hooks_folder(checkout), Path(checkout.git_dir, "hooks"))
    }
    for folder, checkout in folders.items():
        for event in GIT_EVENTS:
            _uninstall_event(plan, checkout, folder / event)
        kept_folder = _kept_path(folder / "any").parent
        for link in sorted(kept_folder.iterdir()) if kept_folder.is_dir() else ():
            if link.is_symlink() and os.readlink(link) == _to_neighbour(folder / link.name):
                plan.changes.append(PlannedChange(link, b"", None))
    plan.manifest.repositories.clear()


def hooks_folder(checkout: HookedRepository) -> Path:
    """Give the folder in which a hook is run and stays.

    husky regenerates `_`, and runs the scripts above it.
    """
    folder = checkout.hooks_path()
    return Path(os.path.abspath(folder.parent if folder.name == "_" else folder))


def block_in(script: bytes) -> str | None:
    """Find our marked lines in a script."""
    found = _BLOCK.search(script)
    return found[0].decode(errors="replace") if found else None


def without_block(script: bytes) -> bytes:
    """Remove our marked lines from a script."""
    return _BLOCK.sub(b"", script)


def _kept_path(hook: Path) -> Path:
    """Give the path at which a user's hook is kept while ours wraps it."""
    return hook.parent.with_name(hook.parent.name + KEPT_SUFFIX) / hook.name


def _to_neighbour(neighbour: Path) -> str:
    return f"../{neighbour.parent.name}/{neighbour.name}"


def _is_copy(kept: Path, hook: Path) -> bool:
    """Whether the two are the same, as when a setup is killed between keeping a hook and wrapping it."""
    if kept.is_symlink() or hook.is_symlink():
        return kept.is_symlink() and hook.is_symlink() and os.readlink(kept) == os.readlink(hook)
    return kept.is_file() and hook.is_file() and kept.read_bytes() == hook.read_bytes()


def _is_stranded(hook: Path) -> bool:
    """Whether the user's hook is kept aside with nothing that runs it, as release 0.3.0 could leave it."""
    if not os.path.lexists(_kept_path(hook)) or any(map(os.path.lexists, _renamed_paths(hook))):
        return False
    return not os.path.lexists(hook) or (hook.is_file() and without_block(hook.read_bytes()) == SHEBANG)


def _renamed_paths(hook: Path) -> list[Path]:
    """List the paths to which pre-commit and lefthook rename a hook that they find."""
    return [hook.with_suffix(ending) for ending in (".legacy", ".old")]


def _is_in_tree(checkout: HookedRepository, hook: Path) -> bool:
    return hook.is_relative_to(checkout.top) and not hook.is_relative_to(checkout.git_dir)


def _refusal_cause(checkout: HookedRepository, hook: Path) -> str | None:
    if hook.parent.exists() and not hook.parent.is_dir():
        return "core.hooksPath switches hooks off"
    real = Path(os.path.realpath(hook.parent), hook.name)
    if not _is_in_tree(checkout, real) or (
        hook.is_file() and b"link capture-hook --event" in without_block(hook.read_bytes())
    ):
        return None
    is_tracked = checkout.tracks(real.relative_to(checkout.top).as_posix())
    return "it is tracked by git, and our lines name a path on this machine" if is_tracked else None


def _install_one(plan: Plan, hook: Path, ours: bytes) -> None:
    if _is_stranded(hook):
        plan.write(hook, SHEBANG + ours + _wrapper(_kept_path(hook)), EXECUTABLE)
        return
    if not os.path.lexists(hook):
        plan.write(hook, SHEBANG + ours, EXECUTABLE)
        return
    content = hook.read_bytes() if hook.is_file() else b""
    if b"link capture-hook --event" in without_block(content):
        return  # the user has added the lines by hand
    is_run = os.access(hook, os.X_OK) or (hook.parent / "_").is_dir()  # husky runs its scripts through sh
    is_shell = _SHELL_SHEBANG.match(content) or not (content.startswith(b"#!") or b"\0" in content)
    if is_run and is_shell and not hook.is_symlink():
        plan.write(hook, _with_block(content, ours))
    else:
        _wrap(plan, hook, ours)
    for sign, manager in _HOOK_MANAGERS.items():
        if sign in content:
            lines = _portable_lines(hook.name)
            plan.notes.append(
                f"{manager} may rewrite {hook}. Then run `{NAME} setup` again, or have it run:\n{lines}"
            )


def _wrap(plan: Plan, hook: Path, ours: bytes) -> None:
    """Plan to keep the user's hook aside, and to run it from a script of ours."""
    kept = _kept_path(hook)
    if os.path.lexists(kept) and not _is_copy(kept, hook):
        plan.refusals.append(
            Refusal(hook, f"an earlier hook is already kept at {kept}", "Remove one of the two.")
        )
        return
    planned = {change.path for change in plan.changes}
    plan.changes.append(PlannedChange(kept, None, None, copied_from=hook))
    for neighbour in sorted(hook.parent.iterdir()):  # a hook may load the files beside it
        link = kept.with_name(neighbour.name)
        if (
            neighbour.name not in GIT_EVENTS
            and neighbour.suffix != ".sample"
            and link not in planned
            and not os.path.lexists(link)
        ):
            plan.changes.append(PlannedChange(link, None, None, link_to=_to_neighbour(neighbour)))
    plan.changes.append(
        PlannedChange(hook, None, SHEBANG + ours + _wrapper(kept), EXECUTABLE, replaces_link=True)
    )


def _uninstall_event(plan: Plan, checkout: HookedRepository, hook: Path) -> None:
    if _is_stranded(hook):
        plan.changes.append(PlannedChange(hook, None, None, moved_from=_kept_path(hook)))
        return
    if _is_copy(_kept_path(hook), hook):
        plan.changes.append(PlannedChange(_kept_path(hook), b"", None))
    for script in (hook, *_renamed_paths(hook)):
        if script.is_file() and not script.is_symlink():
            _uninstall_one(plan, checkout, script)


def _uninstall_one(plan: Plan, checkout: HookedRepository, hook: Path) -> None:
    content = hook.read_bytes()
    kept = _kept_path(hook.with_suffix(""))
    rest = without_block(content)
    if rest == content:
        return
    # What we noted of a repository that has moved is under its old path.
    has_moved = checkout.top not in plan.manifest.repositories
    if rest == SHEBANG + _wrapper(kept) and os.path.lexists(kept):
        plan.changes.append(PlannedChange(hook, None, None, moved_from=kept))
    elif rest == SHEBANG and (has_moved or str(hook.with_suffix("")) in plan.manifest.created):
        plan.write(hook, None)
        if _is_in_tree(checkout, hook):
            _set_excluded(plan, checkout, hook, excluded=False)
    else:
        plan.write(hook, rest)


def _set_excluded(plan: Plan, checkout: HookedRepository, hook: Path, *, excluded: bool) -> None:
    """Add a hook to git's `info/exclude`, or take it out.

    One that we make inside the working tree names this machine's paths, and must not get committed.
    """
    exclude = Path(checkout.git_dir, "info", "exclude")
    line = f"/{hook.relative_to(checkout.top).as_posix()}\n".encode()
    old = plan.content(exclude) or b""
    new = line + old.replace(line, b"") if excluded else old.replace(line, b"", 1)
    if new != old:
        plan.write(exclude, new)


def _block(event: str, program: Program) -> bytes:
    """Write the marked lines that we put into a hook.

    Git waits while the note is left: Codex kills whatever a command has put in the background with `&`.
    """
    take = _COPY_INPUT if event == "post-rewrite" else f"cch_input=$({_PRINT_HEAD} 2>/dev/null) || :\n"
    # A rebase fires post-commit for every commit that it replays, and then tells post-rewrite of them all.
    wanted = '[ ! -d "$(git rev-parse --git-path rebase-merge)" ]' if event == "post-commit" else "true"
    report = f"""printf '%s\\n' "$cch_input" | "$program" link capture-hook --event {event} || failed"""
    quietly = "</dev/null >/dev/null 2>&1 || :"
    run = f"if {wanted}; then (\n{program.shell_lines('  ')}  {report}\n) {quietly}\nfi\n"
    return f"{_START}\n{take}{run}{_END}\n".encode()


def _portable_lines(event: str) -> str:
    """Write the line for a hook that a team shares. It does nothing for those who have not installed us."""
    source = "" if event == "post-rewrite" else f"{_PRINT_HEAD} | "
    return f"{source}{NAME} link capture-hook --event {event} >/dev/null 2>&1 || :"


def _wrapper(kept: Path) -> bytes:
    """Write the lines that run a hook which is kept aside."""
    path = f'"${{0%/*}}"/../{shlex.quote(f"{kept.parent.name}/{kept.name}")}'
    return f'[ -x {path} ] || exit 0\nexec {path} "$@"\n'.encode()


def _with_block(script: bytes, ours: bytes) -> bytes:
    rest = without_block(script)
    if not rest.startswith(b"#!"):
        return ours + rest
    first, _, others = rest.partition(b"\n")
    return first + b"\n" + ours + others
