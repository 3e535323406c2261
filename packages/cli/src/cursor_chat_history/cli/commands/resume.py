"""The `resume` command, which starts a conversation's own agent on it, or another with its hand-off."""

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
from cursor_chat_history.store.words import printable

if TYPE_CHECKING:
    from cursor_chat_history.hooks.agents import ResumeCommand


def resume(
    conversation_id: Annotated[
        str, typer.Argument(metavar="ID", help="A conversation's id, or the start of it.")
    ],
    other_agent: Annotated[
        str | None,
        typer.Option(
            "--agent", metavar="NAME", help="Start this agent afresh, with the conversation's hand-off."
        ),
    ] = None,
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the command, and start nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Go on with a conversation in its folder, in its own agent or in another."""
    from cursor_chat_history.hooks.agents import can_resume, resume_command, start_command

    with session.refreshed() as history:
        conversation = history.outline(conversation_id)
        folder = conversation.workspace_root
        handoff = history.handoff(conversation_id, folder) if other_agent else ""
    if other_agent:
        command = start_command(other_agent, handoff)
    elif conversation.source_missing:
        raise InvalidInputError(
            "Its agent no longer has this conversation. Go on from our copy with --agent NAME."
        )
    elif conversation.imported:
        raise InvalidInputError(
            "This conversation was imported, so its agent lacks it here. Use --agent NAME."
        )
    elif conversation.agent == "cursor" and not can_resume(conversation.agent, conversation.conversation_id):
        _print_cursor_link(conversation.conversation_id, folder, as_json)
        return
    else:
        command = resume_command(conversation.agent, conversation.conversation_id)
    program = shutil.which(command.words[0])
    if handoff and program and program.lower().endswith((".bat", ".cmd")):
        raise InvalidInputError(
            f"{program} is a batch file, which would run parts of the hand-off. Paste it in instead."
        )
    obstacle = _obstacle(command, program, folder)
    if as_json:
        terminal.print_json(
            {
                "conversationId": conversation.conversation_id,
                "agent": other_agent or conversation.agent,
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
        print(printable(command.as_typed(folder)))


def _print_cursor_link(conversation_id: str, folder: str | None, as_json: bool) -> None:
    from cursor_chat_history.hooks.agents import cursor_link

    link = cursor_link(conversation_id)
    if as_json:
        terminal.print_json(
            {"conversationId": conversation_id, "agent": "cursor", "folder": folder, "link": link}
        )
    else:
        terminal.hint(
            "This chat was held in Cursor's editor. This link opens it, or choose it among the chats there:"
        )
        terminal.say(link)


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
