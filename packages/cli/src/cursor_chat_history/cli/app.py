"""The table of commands, and what becomes of their failures."""

import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from cursor_chat_history.store import HistoryError

NAME = "cursor-chat-history-mcp"

_OTHER_FORMATS = ("text", "markdown", "md", "html", "csv", "agent-trace")

_COMMANDS = {
    "setup": "setup:setup",
    "uninstall": "setup:uninstall",
    "doctor": "upkeep:doctor",
    "demo": "upkeep:demo",
    "sync": "upkeep:sync",
    "serve": "upkeep:serve",
    "lsp": "editor:lsp",
    "why": "why:why",
    "open": "page:open_",
    "search": "browse:search",
    "list": "browse:list_",
    "show": "browse:show",
    "resume": "resume:resume",
    "export": "transfer:export",
    "import": "transfer:import_",
    "stats": "browse:stats",
    "forget": "privacy:forget",
    "exclude": "privacy:exclude",
    "editor": "editor:app",
    "recall": "recall:app",
    "meaning": "meaning:app",
    "share": "share:app",
    "link": "link:app",
    "claudemd": "claudemd:app",
}
"""Each command or group of commands, with its module in `commands` and its name there."""


def build_app(asked: str = "") -> typer.Typer:
    """Make the application. If one of its commands is `asked` for, the others are not loaded."""
    app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, no_args_is_help=True)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_options)
    stands_alone = asked in _COMMANDS and asked != "demo"  # which runs the others
    for name in [asked] if stands_alone else _COMMANDS:
        module, _, attribute = _COMMANDS[name].partition(":")
        command = getattr(import_module(f"cursor_chat_history.cli.commands.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            # `why` answers stray words itself, since they may be a question.
            app.command(name, context_settings={"allow_extra_args": name == "why"})(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(NAME, version(NAME))
        raise typer.Exit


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
            arguments = _with_one_flag_for_json(sys.argv[1:])
            build_app(*arguments[:1])(arguments, prog_name=NAME)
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
