"""The `lsp` command, and the `editor` commands that install the extension for Cursor and VS Code."""

import os
import shutil
from typing import Annotated

import typer

from cursor_chat_history.cli.commands.options import AsJson
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.store import InvalidInputError

app = typer.Typer(
    help="Show the reason for the current line in Cursor or VS Code.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Commands = Annotated[
    list[str] | None,
    typer.Option(
        "--with", metavar="COMMAND", help="An editor's own command, such as `cursor`. May be repeated."
    ),
]


def lsp(
    # Some editors add it to the command of every server.
    _: Annotated[bool, typer.Option("--stdio", help="Changes nothing. Some editors pass it.")] = False,
) -> None:
    """Run the language server, whose hover gives a line's reasons, on standard input and output."""
    from cursor_chat_history.cli.wiring import serve_editor

    serve_editor()


@app.command()
def install(named: Commands = None, as_json: AsJson = False) -> None:
    """Pack the extension, and install it with the command of each editor on PATH."""
    from cursor_chat_history.cli.extension import install_extension

    outcome = install_extension([_whole_path(name) for name in named or ()])
    if as_json:
        terminal.print_json(outcome.to_json())
    else:
        terminal.show(outcome.lines(), paged=False)
    raise typer.Exit(bool(outcome.problems))


@app.command()
def uninstall(named: Commands = None, as_json: AsJson = False) -> None:
    """Take the extension out of each editor that `editor install` put it into."""
    from cursor_chat_history.cli.extension import uninstall_extension

    outcome = uninstall_extension([_whole_path(name) for name in named or ()])
    if as_json:
        terminal.print_json(outcome.to_json())
    elif outcome.uninstalled or outcome.gone or outcome.problems:
        terminal.show(outcome.lines(), paged=False)
    else:
        terminal.say(
            "`editor install` has put it into no editor. If you did so by hand, name that with --with."
        )
    raise typer.Exit(bool(outcome.problems))


def _whole_path(command: str) -> str:
    found = shutil.which(command)
    if found is None:
        raise InvalidInputError(f"There is no command `{command}`. Give its whole path.")
    return os.path.abspath(found)
