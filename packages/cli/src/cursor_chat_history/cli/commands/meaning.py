"""The `meaning` commands, which turn search by embeddings on and off."""

import os
from pathlib import Path
from typing import Annotated

import typer

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.views.reports import from_home

app = typer.Typer(help="Search by meaning as well as by words.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def enable(
    model: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="A sentence model in ONNX form. Nothing is downloaded."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Download a small model from Hugging Face, once, and index your history with it."""
    with session.opened() as history:
        history.embeddings.enable(model and model.expanduser(), session.announce_download)
        session.sync(history, os.getcwd())
        with terminal.progress() as progress:
            history.embeddings.index(progress)
        state = history.embeddings.state()
    indexed = state.indexed_messages if state else 0
    text = f"Searches now go by meaning too. Messages and titles in the index: {indexed:,}."
    data = {"enabled": True, "model": state and state.model_folder, "indexedMessages": indexed}
    terminal.report(text, data, as_json=as_json)


@app.command()
def disable(as_json: AsJson = False) -> None:
    """Search by words alone, and drop the index."""
    with session.opened() as history:
        state = history.embeddings.state()
        history.embeddings.disable()
    kept = f" The model stays in {from_home(state.model_folder)}." if state else ""
    terminal.report(f"Searches now go by words alone.{kept}", {"enabled": False}, as_json=as_json)
