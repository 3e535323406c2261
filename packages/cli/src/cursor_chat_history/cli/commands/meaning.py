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
    if as_json:
        terminal.print_json(
            {"enabled": True, "model": state and state.model_folder, "indexedMessages": indexed}
        )
    else:
        terminal.say(f"Searches now go by meaning too. Messages and titles in the index: {indexed:,}.")


@app.command()
def disable(as_json: AsJson = False) -> None:
    """Search by words alone, and drop the index."""
    with session.opened() as history:
        state = history.embeddings.state()
        history.embeddings.disable()
    if as_json:
        terminal.print_json({"enabled": False})
    else:
        kept = f" The model stays in {from_home(state.model_folder)}." if state else ""
        terminal.say(f"Searches now go by words alone.{kept}")
