"""Our server in a host's list of MCP servers."""

import ntpath

from cursor_chat_history.hooks.hosts.host import Host, Server
from cursor_chat_history.hooks.install.changes import Plan
from cursor_chat_history.hooks.install.json_values import fields_at, list_at, text_at
from cursor_chat_history.hooks.install.program import NAME, Program
from cursor_chat_history.hooks.install.settings_file import Settings, edit_settings, written_as

SERVER_NAME = "cursor-chat-history"


def register(plan: Plan, host: Host, server: Server, program: Program) -> None:
    fresh = _brought_up_to_date({**server.fields}, server, program)

    def edit(settings: Settings) -> None:
        _remove_strays(settings, server)
        ours = list(registered(settings, server))
        if not ours:
            is_taken = settings.get(server.key, SERVER_NAME) is not None
            settings.add([server.key], NAME if is_taken else SERVER_NAME, fresh)
            return
        standing = fields_at(settings.get(server.key, ours[0]))
        wanted = _brought_up_to_date(standing, server, program)
        if wanted != standing:
            settings.remove([server.key, ours[0]])
            settings.add([server.key], ours[0], wanted)

    file = host.servers_file(server)
    lines = written_as(file, {server.key: {SERVER_NAME: fresh}})
    edit_settings(plan, host, file, edit, f"Add this to it:\n{lines}")


def unregister(plan: Plan, host: Host, server: Server) -> None:
    def edit(settings: Settings) -> None:
        while registered(settings, server):  # JSON can hold one name twice
            settings.remove([server.key, next(iter(registered(settings, server)))])
        settings.prune(server.key)

    # The host may since have made a file that it prefers to the one that we wrote.
    for file in dict.fromkeys([host.servers_file(server), *map(host.file, server.files)]):
        if NAME.encode() in (plan.content(file) or b"").lower():
            edit_settings(plan, host, file, edit, f"Remove the server that runs {NAME}.")


def registered(settings: Settings, server: Server) -> dict[str, str]:
    """The servers that run this program, by name, each with its command."""
    found = {}
    for name, entry in fields_at(settings.get(server.key)).items():
        command, *arguments = _words(entry)
        if _is_our_program(command) or any(word.partition("@")[0] == NAME for word in arguments):
            found[name] = command
    return found


def _brought_up_to_date(entry: dict[str, object], server: Server, program: Program) -> dict[str, object]:
    """Whatever else the user has put into the entry stays."""
    entry = dict(entry)
    if server.has_command_list:
        entry["command"] = [program.path, "serve"]
    else:
        entry["command"] = program.path
        entry.setdefault("args", ["serve"])
    variables = {**server.variables, **fields_at(entry, server.variables_key), **program.environment}
    if variables:
        entry[server.variables_key] = variables
    return entry


def _remove_strays(settings: Settings, server: Server) -> None:
    """Take out the TypeScript program, which puts its own hooks back at every start, and our own repeats."""
    ours = registered(settings, server)
    for name, command in ours.items():
        is_repeat = name == NAME and SERVER_NAME in ours
        if is_repeat or not _is_our_program(command):
            settings.remove([server.key, name])
            _remove_strays(settings, server)
            return


def _words(entry: object) -> list[str]:
    command = list_at(entry, "command") or [text_at(entry, "command")]
    return [text_at(word) for word in (*command, *list_at(entry, "args"))]


def _is_our_program(command: str) -> bool:
    """Windows gives the ending as PATHEXT has it, which is `.EXE`."""
    return ntpath.basename(command).lower().removesuffix(".exe") == NAME
