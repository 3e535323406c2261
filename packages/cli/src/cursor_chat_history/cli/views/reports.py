"""What installing, syncing and the doctor report."""

# MERGED cli.views.upkeep: What installing, syncing and the doctor report.
# MERGED cli.views.figures: `stats`, with its activity chart.

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.conversations import token_use
from cursor_chat_history.cli.views.terminal import Line, hint, line, local_time, print_json, show
from cursor_chat_history.store.words import counted

if TYPE_CHECKING:
    from cursor_chat_history.claudemd.files import Outcome
    from cursor_chat_history.hooks.health import Finding
    from cursor_chat_history.hooks.install.plan import Plan
    from cursor_chat_history.linker.stats import Analytics


_DONE = {
    "create": "Created",
    "edit": "Edited",
    "delete": "Deleted",
    "move": "Moved a hook to",
    "link": "Linked",
}
_MARKS = {
    "ok": ("ok  ", "green"),
    "absent": ("--  ", "dim"),
    "warning": ("note", "yellow"),
    "broken": ("FAIL", "bold red"),
}

_OUTCOME_STYLES = {"skipped": "dim", "unchanged": "dim", "failed": "red"}

_BAR_WIDTH = 30
_LABEL_WIDTH = 38


def from_home(text: object) -> str:
    return str(text).replace(os.path.expanduser("~") + os.sep, "~" + os.sep)


def changes(plan: Plan, *, dry_run: bool) -> Iterator[Line]:
    for change in plan.changes:
        verb = f"Would {change.action}" if dry_run else _DONE[change.action]
        yield line((verb, "green"), f" {from_home(change.path)}")
        for text in change.diff() if dry_run else ():
            yield line((text, "green" if text.startswith("+") else "red"), indent=2)
    if not plan.changes and not plan.refusals:
        yield line("Nothing to change.")


def explain_refusals(plan: Plan) -> None:
    for note in plan.notes:
        hint(f"Note: {note}")
    for refusal in plan.refusals:
        hint(f"Left {refusal.path} alone: {refusal.cause}. {refusal.remedy}")


def plan_json(plan: Plan) -> dict[str, object]:
    return {
        "changes": [{"path": str(change.path), "action": change.action} for change in plan.changes],
        "refused": [{"path": str(r.path), "cause": r.cause, "remedy": r.remedy} for r in plan.refusals],
        "notes": plan.notes,
    }


def report(findings: Sequence[Finding], *, in_full: bool) -> Iterator[Line]:
    """Show each finding. Those of things that are absent for the same reason share a line at the end."""
    absent: dict[tuple[str, str | None], list[str]] = {}
    for finding in findings:
        if finding.status == "absent" and not in_full:
            absent.setdefault((finding.summary, finding.remedy), []).append(finding.subject)
            continue
        subject = from_home(finding.subject)
        yield line(_MARKS[finding.status], " ", (subject, "bold"), f": {from_home(finding.summary)}")
        yield from (line((from_home(detail), "dim"), indent=5) for detail in finding.details)
        if finding.remedy:
            yield line((finding.remedy, "cyan"), indent=5)
    for (summary, remedy), subjects in absent.items():
        named = f": {from_home(', '.join(subjects))}. "
        advice = remedy or "`doctor --all` says where we looked."
        yield line(_MARKS["absent"], " ", (summary.capitalize(), "bold"), named, (advice, "cyan"))


def totals(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(count, plural.removesuffix("s")) for plural, count in counts.items())


def report_timelines(
    outcomes: Sequence[Outcome], top: str, if_none: str, *, dry_run: bool, as_json: bool
) -> None:
    rows = [
        {"path": outcome.path.relative_to(top).as_posix(), "action": outcome.action, "reason": outcome.reason}
        for outcome in outcomes
    ]
    if as_json:
        print_json({"dryRun": dry_run, "files": rows})
        return
    show(_timeline(**row) for row in rows)
    if not rows:
        hint(if_none)
    elif dry_run:
        hint("This was a dry run: nothing was changed.")


def _timeline(path: str, action: str, reason: str) -> Line:
    verb = "left" if action == "failed" else action
    return line(
        (f"{verb:<10}", _OUTCOME_STYLES.get(action, "green")), path, (reason and f": {reason}", "dim")
    )


def figures(found: Analytics) -> Iterator[Line]:
    overview = found.overview
    breakdowns = found.breakdowns
    totals = [(overview.total_conversations, "conversation"), (overview.total_messages, "message")]
    totals += [(overview.total_edits, "edit"), (overview.total_files, "file")]
    yield line((", ".join(counted(*total) for total in totals), "bold"))
    if overview.first_activity and overview.last_activity:
        yield line(f"From {local_time(overview.first_activity)} to {local_time(overview.last_activity)}")
    if overview.total_commits:
        commits = f"{counted(overview.total_commits, 'commit')} ({overview.linked_commit_share:.0%})"
        yield line(f"{overview.linked_commits:,} of {commits} have a conversation")
    if overview.tokens:
        counting = counted(overview.conversations_with_tokens or 0, "conversation")
        yield line(f"{token_use(overview.tokens)}, in the {counting} whose history has them")
    yield from _chart(
        "Conversations begun", [(p.period, p.conversation_count) for p in breakdowns.temporal or ()]
    )
    yield from _chart("Agents", list(overview.agents.items()))
    yield from _chart("Files, by reads and edits", [(f.file, f.mentions) for f in breakdowns.files or ()])
    languages = [(use.language, use.edits + use.code_blocks) for use in breakdowns.languages or ()]
    yield from _chart("Languages, by edits and code blocks", languages)


def _chart(title: str, rows: Sequence[tuple[str, int]]) -> Iterator[Line]:
    if not rows:
        return
    yield from (line(), line((title, "bold")))
    most = max(count for _, count in rows)
    width = min(_LABEL_WIDTH, max(len(label) for label, _ in rows))
    count_width = len(f"{most:,}")
    for label, count in rows:
        label = " ".join(label.split())
        name = label if len(label) <= width else "…" + label[1 - width :]
        bar = "█" * math.ceil(count * _BAR_WIDTH / max(1, most))
        yield line(f"{name:<{width}} {count:>{count_width},} ", (bar, "blue"), indent=2, clipped=True)
