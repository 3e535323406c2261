"""The `claudemd` commands, for the timelines in a repository's folders."""

from pathlib import Path
from typing import Annotated

import typer

from cursor_chat_history.claudemd.marks import TimelineFile
from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson, DryRun, Repo
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.views.reports import report_timelines

app = typer.Typer(
    help="Keep a timeline of recent work in each folder.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def enable(
    file: Annotated[
        TimelineFile | None, typer.Option(help="CLAUDE.md at first. CLAUDE.local.md is kept out of git.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="A gitignore pattern to skip. May be repeated.")
    ] = None,
    repo: Repo = Path(),
    as_json: AsJson = False,
) -> None:
    """Write timelines in this repository from now on."""
    work_tree = session.required_work_tree(repo)
    with session.opened() as history:
        settings = session.timelines_of(history, work_tree).enable(file, exclude)
    text = (
        f"Folders that an agent edits now get a {settings.file_name}. `claudemd generate` adds earlier work."
    )
    data = {"enabled": True, "file": settings.file_name, "exclude": settings.excludes}
    terminal.report(text, data, as_json=as_json)


@app.command()
def disable(repo: Repo = Path(), as_json: AsJson = False) -> None:
    """Stop writing timelines in this repository."""
    work_tree = session.required_work_tree(repo)
    with session.opened() as history:
        session.timelines_of(history, work_tree).disable()
    text = "Timelines are off. `claudemd clean` removes those that were written."
    terminal.report(text, {"enabled": False}, as_json=as_json)


@app.command()
def generate(repo: Repo = Path(), dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Write timelines from the history so far."""
    from cursor_chat_history.claudemd.timelines import IGNORED_BY_GIT

    work_tree = session.required_work_tree(repo)
    with session.opened() as history:
        session.sync(history, work_tree.top, writes_timelines=False)
        history.observe_history(work_tree.top)
        outcomes = session.timelines_of(history, work_tree).generate(dry_run=dry_run)
    if_none = "No folder of this checkout has work that a conversation did."
    report_timelines(outcomes, work_tree.top, if_none, dry_run=dry_run, as_json=as_json)
    ignored = [outcome.path for outcome in outcomes if outcome.reason == IGNORED_BY_GIT]
    if ignored and not as_json:
        terminal.warn(
            f"Git ignores {len(ignored)} of these, so they will not be committed or reach your team. "
            "`git check-ignore -v FILE` shows the rule."
        )


@app.command()
def clean(repo: Repo = Path(), dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Remove our blocks, and the files that held nothing else."""
    work_tree = session.required_work_tree(repo)
    with session.opened() as history:
        outcomes = session.timelines_of(history, work_tree).clean(dry_run=dry_run)
    report_timelines(
        outcomes, work_tree.top, "There are no timelines here.", dry_run=dry_run, as_json=as_json
    )
