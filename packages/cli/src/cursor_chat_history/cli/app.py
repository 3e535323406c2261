"""The table of commands, and what becomes of their failures."""

import os
import sys
from typing import Annotated

import typer

from cursor_chat_history.cli.commands import (
    browse,
    claudemd,
    editor,
    link,
    meaning,
    page,
    privacy,
    recall,
    resume,
    setup,
    share,
    upkeep,
    why,
)
from cursor_chat_history.cli.commands.transfer import export, import_
from cursor_chat_history.store import HistoryError

NAME = "cursor-chat-history-mcp"

_OTHER_FORMATS = ("text", "markdown", "md", "html", "csv", "agent-trace")

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, no_args_is_help=True)
for command in (
    setup.setup,
    setup.uninstall,
    upkeep.doctor,
    upkeep.demo,
    upkeep.sync,
    upkeep.serve,
    editor.lsp,
    why.why,
    page.open_,
    browse.search,
    browse.list_,
    browse.show,
    resume.resume,
    export,
    import_,
    browse.stats,
    privacy.forget,
    privacy.exclude,
):
    # `why` answers stray words itself, since they may be a question.
    settings = {"allow_extra_args": command is why.why}
    app.command(command.__name__.rstrip("_"), context_settings=settings)(command)
app.add_typer(editor.app, name="editor")
app.add_typer(recall.app, name="recall")
app.add_typer(meaning.app, name="meaning")
app.add_typer(share.app, name="share")
app.add_typer(link.app, name="link")
app.add_typer(claudemd.app, name="claudemd")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(NAME, version(NAME))
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Why is this code the way it is? Your conversations with coding agents, linked to commits and lines.

    With no command, this is the MCP server on standard input and output.
    """


def run() -> None:
    """Run the command on the command line. An expected failure exits with 1, and a fault of ours with 70."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        try:
            app(_with_one_flag_for_json(sys.argv[1:]), prog_name=NAME)
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # `| head` has read enough; Python would flush again, and complain, as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (HistoryError, OSError) as error:
        _fail(str(error), 1)
    except Exception as error:
        from cursor_chat_history.store.paths import log_fault, log_path

        log_fault(f"running {' '.join(sys.argv[1:2])}", error)
        if os.environ.get("DEBUG_HOOK"):
            raise
        _fail(
            f"This is a fault of ours ({type(error).__name__}). Please report it with {log_path()}.",
            70,
        )


def _with_one_flag_for_json(arguments: list[str]) -> list[str]:
    """Take `--format json` for `--json`, in every command but `export`, whose format is its file's."""
    if arguments[:1] == ["export"]:
        return arguments
    end = arguments.index("--") if "--" in arguments else len(arguments)
    for index, argument in enumerate(arguments[:end]):
        name, has_value, value = argument.partition("=")
        if name != "--format":
            continue
        rest = arguments[index + 1 :]
        if not has_value:
            value, *rest = rest or [""]
        if value == "json":
            return [*arguments[:index], "--json", *rest]
        if arguments[0] != "why" and value in _OTHER_FORMATS:
            _fail("Here --format takes only json. `why` and `export` have other formats.", 2)
    return arguments


def _fail(message: str, status: int) -> None:
    from cursor_chat_history.store.words import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(status)
