"""Our git hooks in one repository, and Git LFS's beside them."""

from collections.abc import Iterator
from pathlib import Path

from cursor_chat_history.hooks.capture.hook import GIT_EVENTS
from cursor_chat_history.hooks.doctor.findings import Finding
from cursor_chat_history.hooks.doctor.scripts import NOT_SET_UP, RUN_SETUP, content, fired, script_fault
from cursor_chat_history.hooks.install import git_hooks
from cursor_chat_history.hooks.install.checkout import Checkout
from cursor_chat_history.hooks.install.git_hook_text import SHEBANG, block_in, without_block
from cursor_chat_history.hooks.install.program import NAME
from cursor_chat_history.store import HistoryError

_SUBJECT = "Git hooks"
_SHARED_WITH_LFS = ("post-commit", "post-merge")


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
