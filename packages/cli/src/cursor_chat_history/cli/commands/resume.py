"""The `resume` command, which starts a conversation's own agent on it."""

import os
import shutil
import signal
import subprocess
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.store import InvalidInputError

if TYPE_CHECKING:
    from cursor_chat_history.hooks.agents import ResumeCommand


def resume(
    conversation_id: Annotated[
        str, typer.Argument(metavar="ID", help="A conversation's id, or the start of it.")
    ],
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the command, and start nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Go on with a conversation, in its own agent and folder."""
    from cursor_chat_history.hooks.agents import resume_command

    with session.refreshed() as history:
        conversation = history.outline(conversation_id)
    if conversation.source_missing:
        raise InvalidInputError("Its agent no longer has this conversation. `show` prints our copy.")
    if conversation.imported:
        raise InvalidInputError("This conversation was imported. Its agent has it only on the other machine.")
    command = resume_command(conversation.agent, conversation.conversation_id)
    folder = conversation.workspace_root
    program = shutil.which(command.words[0])
    obstacle = _obstacle(command, program, folder)
    if as_json:
        terminal.print_json(
            {
                "conversationId": conversation.conversation_id,
                "agent": conversation.agent,
                "folder": folder,
                "command": command.words,
                "variables": command.variables,
                "obstacle": obstacle,
            }
        )
    elif program and folder and not obstacle and not only_print:
        _start_agent(os.path.abspath(program), command, folder)
    else:
        if obstacle:
            terminal.hint(f"It cannot be started from here: {obstacle}. This is the command:")
        terminal.say(command.as_typed(folder))


def _obstacle(command: "ResumeCommand", program: str | None, folder: str | None) -> str | None:
    """Say why the agent cannot be started from here, if that is so."""
    if not folder:
        return "its folder is not known"
    if not os.path.isdir(folder):
        return f"there is no folder {folder}"
    if not program:
        return f"`{command.words[0]}` is not on PATH"
    return None


def _start_agent(program: str, command: "ResumeCommand", folder: str) -> None:
    """Hand the terminal to the agent, in the conversation's folder. This does not return."""
    variables = {**os.environ, **command.variables, "PWD": folder}
    for name, value in command.variables.items():
        if not value:
            del variables[name]
    words = [program, *command.words[1:]]
    if sys.platform == "win32":  # there, `exec` would hand the terminal back to the shell
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the agent's to answer
        raise typer.Exit(subprocess.run(words, cwd=folder, env=variables).returncode)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the agent would inherit that
    os.chdir(folder)
    os.execve(program, words, variables)
