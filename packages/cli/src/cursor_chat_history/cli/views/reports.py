"""What installing, syncing, the doctor, the timelines' commands and `stats` report."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.conversations import token_use
from cursor_chat_history.cli.views.terminal import Line, hint, line, local_time, print_json, show
from cursor_chat_history.store.words import counted

if TYPE_CHECKING:
    from cursor_chat_history.claudemd.files import FileOutcome
    from cursor_chat_history.hooks.health import Finding
    from cursor_chat_history.hooks.install.plan import Plan
    from cursor_chat_history.linker.stats import Analytics


_PAST_TENSES = {
    "create": "Created",
    "edit": "Edited",
    "delete": "Deleted",
    "move": "Moved a hook to",
    "link": "Linked",
}
_STATUS_MARKS = {
    "ok": ("ok  ", "green"),
    "absent": ("--  ", "dim"),
    "warning": ("note", "yellow"),
    "broken": ("FAIL", "bold red"),
}

_OUTCOME_STYLES = {"skipped": "dim", "unchanged": "dim", "failed": "red"}

_BAR_WIDTH = 30
_LABEL_WIDTH = 38


def from_home(text: object) -> str:
    """Give a text with the user's home folder written as `~`."""
    return str(text).replace(os.path.expanduser("~") + os.sep, "~" + os.sep)


def plan_lines(plan: Plan, *, dry_run: bool) -> Iterator[Line]:
    """Show each file that a plan changes, and in a dry run its diff."""
    for change in plan.changes:
        verb = f"Would {change.action}" if dry_run else _PAST_TENSES[change.action]
        yield line((verb, "green"), f" {from_home(change.path)}")
        for text in change.diff() if dry_run else ():
            yield line((text, "green" if text.startswith("+") else "red"), indent=2)
    if not plan.changes and not plan.refusals:
        yield line("Nothing to change.")


def explain_refusals(plan: Plan) -> None:
    """Print a plan's notes on stderr, and why it left any file alone."""
    for note in plan.notes:
        hint(f"Note: {note}")
    for refusal in plan.refusals:
        hint(f"Left {refusal.path} alone: {refusal.cause}. {refusal.remedy}")


def plan_json(plan: Plan) -> dict[str, object]:
    return {
        "changes": [{"path": str(change.path), "action": change.action} for change in plan.changes],
        "refused": [
            {"path": str(refusal.path), "cause": refusal.cause, "remedy": refusal.remedy}
            for refusal in plan.refusals
        ],
        "notes": plan.notes,
    }


def finding_lines(findings: Sequence[Finding], *, in_full: bool) -> Iterator[Line]:
    """Show each finding. Those of things that are absent for the same reason share a line at the end."""
    absent: dict[tuple[str, str | None], list[str]] = {}
    for finding in findings:
        if finding.status == "absent" and not in_full:
            absent.setdefault((finding.summary, finding.remedy), []).append(finding.subject)
            continue
        subject = from_home(finding.subject)
        yield line(_STATUS_MARKS[finding.status], " ", (subject, "bold"), f": {from_home(finding.summary)}")
        yield from (line((from_home(detail), "dim"), indent=5) for detail in finding.details)
        if finding.remedy:
            yield line((finding.remedy, "cyan"), indent=5)
    for (summary, remedy), subjects in absent.items():
        named = f": {from_home(', '.join(subjects))}. "
        advice = remedy or "`doctor --all` says where we looked."
        yield line(_STATUS_MARKS["absent"], " ", (summary.capitalize(), "bold"), named, (advice, "cyan"))


def describe_totals(counts: Mapping[str, int]) -> str:
    """Put counts that are keyed by plural nouns into words."""
    return ", ".join(counted(count, plural.removesuffix("s")) for plural, count in counts.items())


def report_timelines(
    outcomes: Sequence[FileOutcome], top: str, if_none: str, *, dry_run: bool, as_json: bool
) -> None:
    """Print what became of each timeline, or `if_none` if there were none."""
    rows = [
        {"path": outcome.path.relative_to(top).as_posix(), "action": outcome.action, "reason": outcome.reason}
        for outcome in outcomes
    ]
    if as_json:
        print_json({"dryRun": dry_run, "files": rows})
        return
    show(_timeline_line(**row) for row in rows)
    if not rows:
        hint(if_none)
    elif dry_run:
        hint("This was a dry run: nothing was changed.")


def _timeline_line(path: str, action: str, reason: str) -> Line:
    verb = "left" if action == "failed" else action
    return line(
        (f"{verb:<10}", _OUTCOME_STYLES.get(action, "green")), path, (reason and f": {reason}", "dim")
    )


def stats_lines(found: Analytics) -> Iterator[Line]:
    """Show the totals, and charts of activity, agents, files and languages."""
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
    periods = [(each.period, each.conversation_count) for each in breakdowns.temporal or ()]
    yield from _chart("Conversations begun", periods)
    yield from _chart("Agents", list(overview.agents.items()))
    files = [(use.file, use.mentions) for use in breakdowns.files or ()]
    yield from _chart("Files, by reads and edits", files)
    languages = [(use.language, use.edits + use.code_blocks) for use in breakdowns.languages or ()]
    yield from _chart("Languages, by edits and code blocks", languages)


def _chart(title: str, rows: Sequence[tuple[str, int]]) -> Iterator[Line]:
    """Draw a bar for each label and its count."""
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
