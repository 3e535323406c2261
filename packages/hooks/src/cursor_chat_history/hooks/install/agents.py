"""Our hook and our MCP server in an agent's settings, and the plugin that is OpenCode's hook."""

import json
import ntpath
import re
import shlex
from collections.abc import Iterator

from cursor_chat_history.hooks.agents import TIMEOUT_SECONDS, Agent, Hooks, Server
from cursor_chat_history.hooks.capture_hook import (
    COMPACTION_EVENTS,
    OPENCODE_SESSION_VARIABLE,
    READ_EVENTS,
    TOOLS_THAT_READ_FIRST,
)
from cursor_chat_history.hooks.install.formats import Keys, fields_at, list_at, text_at
from cursor_chat_history.hooks.install.plan import EXECUTABLE, NAME, Plan, Program
from cursor_chat_history.hooks.install.settings import Settings, edit_settings, written_as

# Also fits what the TypeScript program installed, which is thereby replaced.
_OUR_HOOK_COMMAND = re.compile(
    rf"[\\/](?:cursor|chat)-history-link\.sh|{NAME}\S* (?:link )?capture-hook", re.IGNORECASE
)

_SERVER_NAME = "cursor-chat-history"

_PROGRAM_LINE = re.compile(r'^const program = ("(?:[^"\\]|\\["\\]|\\u[0-9a-f]{4})*")', re.MULTILINE)

PLUGIN_ON_READ = '"tool.execute.after"'
PLUGIN_ON_COMPACTION = """
      if (event.type === "session.compacted") tellAsReader(event.type, sessionID)"""
_PLUGIN_AS_READER = """
  const tellAsReader = (event, reader, fields = {}) => {
    let session = reader
    while (parents.has(session)) session = parents.get(session)
    return tell(event, session, { agent_id: session === reader ? "" : reader, ...fields }, "pipe")
  }"""
_PLUGIN_AFTER_READ = """
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (tool !== "read" || typeof result?.output !== "string") return
      try {
        const read = { tool_name: tool, tool_input: args }
        const { stdout } = tellAsReader("tool.execute.after", sessionID, read)
        result.output += "\\n\\n" + JSON.parse(stdout).additionalContext
      } catch {} // it had nothing to say
    },"""


def install_hook(plan: Plan, agent: Agent, hooks: Hooks, program: Program) -> None:
    """Plan our hook's script and its entries in the agent's settings. Entries that are already right stay."""
    wanted = hooks_config(agent, hooks, program, recalls=plan.manifest.recalls)

    def edit(settings: Settings) -> None:
        up_to_date = {
            event for event, (entry,) in wanted.items() if entry in list_at(settings.get("hooks", event))
        }
        _remove_our_hooks(settings, hooks, spare=up_to_date)
        if hooks.version:
            settings.add_default("version", hooks.version)
        for event, (entry,) in wanted.items():
            if event not in up_to_date:
                settings.add(["hooks", event], None, entry)
        if hooks.needs_trust and wanted.keys() - up_to_date:
            plan.notes.append(trust_notice(agent))

    if not program.is_on_windows:  # written even if the settings cannot be, since the lines to add name it
        plan.write(agent.file(hooks.script), _hook_script(hooks, program).encode(), EXECUTABLE)
    remedy = f"Add this to it:\n{json.dumps({'hooks': wanted}, indent=2)}"
    edit_settings(plan, agent, agent.file(hooks.file), edit, remedy)


def uninstall_hook(plan: Plan, agent: Agent, hooks: Hooks) -> None:
    """Plan the removal of our hook's entries and script."""

    def edit(settings: Settings) -> None:
        _remove_our_hooks(settings, hooks, spare=set())
        settings.prune("hooks", "version")

    file = agent.file(hooks.file)
    script = agent.file(hooks.script)
    is_named = _OUR_HOOK_COMMAND.search((plan.content(file) or b"").decode(errors="replace"))
    # While an entry still names the script, the script stays: a missing one is an error at every edit.
    if not is_named or edit_settings(plan, agent, file, edit, f"Remove the entries that run {script.name}."):
        plan.write(script, None)


def hooks_config(
    agent: Agent, hooks: Hooks, program: Program, *, recalls: bool
) -> dict[str, list[dict[str, object]]]:
    """Give our entries for the agent's hook settings, by event."""
    if program.is_on_windows:
        handler = {hooks.windows_command_key: program.windows_hook_command(hooks.arguments), **hooks.fields}
    else:
        handler = {hooks.command_key: shlex.quote(str(agent.file(hooks.script))), **hooks.fields}
    events = _wanted_events(agent, hooks, recalls=recalls)
    return {event: [_hook_entry(hooks, handler, matcher)] for event, matcher in events.items()}


def wired_events(settings: Settings, hooks: Hooks) -> dict[str, str]:
    """Each event that runs our hook, with its command."""
    return {str(keys[1]): command for keys, command in _our_hook_entries(settings, hooks)}


def has_read_hook(settings: Settings, agent: Agent, hooks: Hooks) -> bool:
    """Whether the settings run our hook after the agent's read tool."""
    event, tool = READ_EVENTS[agent.name]
    ours = [index for (_, name, index, *_), _ in _our_hook_entries(settings, hooks) if name == event]
    matchers = [text_at(list_at(settings.get("hooks", event))[int(index)], "matcher") for index in ours]
    return any(not matcher or tool in matcher.split("|") for matcher in matchers)


def trust_notice(agent: Agent) -> str:
    """Tell the user that the agent must be made to trust our hook."""
    return (
        f"{agent.label} runs a hook only once you have trusted it. "
        "Start it in a terminal, and review ours when it asks."
    )


def _wanted_events(agent: Agent, hooks: Hooks, *, recalls: bool) -> dict[str, str | None]:
    """Give each event with its matcher. Those for recall are hooked only while some repository has it on."""
    events = dict(hooks.events)
    if recalls and agent.name in READ_EVENTS:
        event, tool = READ_EVENTS[agent.name]
        events[event] = "|".join(
            filter(None, (events.get(event), tool, TOOLS_THAT_READ_FIRST.get(agent.name)))
        )
        compaction, cause = COMPACTION_EVENTS[agent.name]
        events[compaction] = cause
    return events


def _hook_entry(hooks: Hooks, handler: dict[str, object], matcher: str | None) -> dict[str, object]:
    entry: dict[str, object] = {"hooks": [handler]} if hooks.is_grouped else handler
    return {"matcher": matcher, **entry} if matcher else entry


def _our_hook_entries(settings: Settings, hooks: Hooks) -> Iterator[tuple[Keys, str]]:
    """Give the keys that lead to each of our hooks in the settings, with its command."""
    for event, entries in fields_at(settings.get("hooks")).items():
        for index, entry in enumerate(list_at(entries)):
            handlers = list_at(entry, "hooks") or [entry]
            for inner, handler in enumerate(handlers):
                command = text_at(handler, hooks.command_key) or text_at(handler, hooks.windows_command_key)
                keys: list[str | int] = ["hooks", event, index]
                if len(handlers) > 1:  # it shares its entry with somebody else's
                    keys += ["hooks", inner]
                if _OUR_HOOK_COMMAND.search(command):
                    yield keys, command


def _remove_our_hooks(settings: Settings, hooks: Hooks, spare: set[str]) -> None:
    ours = [keys for keys, _ in _our_hook_entries(settings, hooks) if keys[1] not in spare]
    if ours:
        settings.remove(ours[0])
        _remove_our_hooks(settings, hooks, spare)  # that removal has changed the keys of the others


def _hook_script(hooks: Hooks, program: Program) -> str:
    arguments = shlex.join(["link", "capture-hook", *hooks.arguments])
    answer = " echo '{}';" if hooks.wants_answer else ""
    return f"""#!/bin/sh
# Written by {NAME}, and removed by its `uninstall`. It never fails its host.
{program.shell_lines()}[ -n "${{DEBUG_HOOK:-}}" ] || exec 2>/dev/null
"$program" {arguments} "$@" || {{ failed; while read -r _; do :; done;{answer} }}
exit 0
"""


def register_server(plan: Plan, agent: Agent, server: Server, program: Program) -> None:
    """Plan our entry in the agent's list of MCP servers, or bring the one that is there up to date."""
    fresh = _updated_server_entry({**server.fields}, server, program)

    def edit(settings: Settings) -> None:
        _remove_stray_servers(settings, server)
        ours = list(registered_servers(settings, server))
        if not ours:
            is_taken = settings.get(server.key, _SERVER_NAME) is not None
            settings.add([server.key], NAME if is_taken else _SERVER_NAME, fresh)
            return
        current = fields_at(settings.get(server.key, ours[0]))
        wanted = _updated_server_entry(current, server, program)
        if wanted != current:
            settings.remove([server.key, ours[0]])
            settings.add([server.key], ours[0], wanted)

    file = agent.servers_file(server)
    lines = written_as(file, {server.key: {_SERVER_NAME: fresh}})
    edit_settings(plan, agent, file, edit, f"Add this to it:\n{lines}")


def unregister_server(plan: Plan, agent: Agent, server: Server) -> None:
    """Plan the removal of every MCP server that runs this program."""

    def edit(settings: Settings) -> None:
        while registered_servers(settings, server):  # JSON can hold one name twice
            settings.remove([server.key, next(iter(registered_servers(settings, server)))])
        settings.prune(server.key)

    # The agent may since have made a file that it prefers to the one that we wrote.
    for file in dict.fromkeys([agent.servers_file(server), *map(agent.file, server.files)]):
        if NAME.encode() in (plan.content(file) or b"").lower():
            edit_settings(plan, agent, file, edit, f"Remove the server that runs {NAME}.")


def registered_servers(settings: Settings, server: Server) -> dict[str, str]:
    """The servers that run this program, by name, each with its command."""
    found = {}
    for name, entry in fields_at(settings.get(server.key)).items():
        command, *arguments = _server_command(entry)
        if _is_our_program(command) or any(word.partition("@")[0] == NAME for word in arguments):
            found[name] = command
    return found


def _updated_server_entry(entry: dict[str, object], server: Server, program: Program) -> dict[str, object]:
    """Give the entry with our command and variables. Whatever else the user has put into it stays."""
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


def _remove_stray_servers(settings: Settings, server: Server) -> None:
    """Take out the TypeScript program, which puts its own hooks back at every start, and our own repeats."""
    ours = registered_servers(settings, server)
    for name, command in ours.items():
        is_repeat = name == NAME and _SERVER_NAME in ours
        if is_repeat or not _is_our_program(command):
            settings.remove([server.key, name])
            _remove_stray_servers(settings, server)
            return


def _server_command(entry: object) -> list[str]:
    command = list_at(entry, "command") or [text_at(entry, "command")]
    return [text_at(word) for word in (*command, *list_at(entry, "args"))]


def _is_our_program(command: str) -> bool:
    """Whether a command is this program. Windows gives the ending as PATHEXT has it, which is `.EXE`."""
    return ntpath.basename(command).lower().removesuffix(".exe") == NAME


def plugin_text(program: Program, *, recalls: bool) -> str:
    """Write the module that tells our hook when a turn of OpenCode ends, and what it has read."""
    as_reader, on_compaction, after_read = (
        (_PLUGIN_AS_READER, PLUGIN_ON_COMPACTION, _PLUGIN_AFTER_READ) if recalls else ("", "", "")
    )
    return f"""// Written by {NAME}, and removed by its `uninstall`. It never fails its host.
import {{ spawnSync }} from "node:child_process"

const program = {json.dumps(program.path)}
const variables = {json.dumps(program.environment)}

export const CursorChatHistory = async ({{ directory }}) => {{
  const parents = new Map()
  // It is waited for, since `opencode run` exits as soon as the turn has ended.
  const tell = (event, session, fields = {{}}, output = "ignore") =>
    spawnSync(program, ["link", "capture-hook", "--agent", "opencode"], {{
      input: JSON.stringify({{ hook_event_name: event, session_id: session, cwd: directory, ...fields }}),
      env: {{ ...variables, ...process.env }},
      stdio: ["pipe", output, "ignore"],
      encoding: "utf8",
      timeout: {TIMEOUT_SECONDS * 1000},
      windowsHide: true,
    }}){as_reader}
  return {{
    // Lets the git hook tell which conversation has made a commit.
    "shell.env": async ({{ sessionID }}, output) => {{
      if (sessionID) output.env.{OPENCODE_SESSION_VARIABLE} = sessionID
    }},
    event: async ({{ event }}) => {{
      const {{ info, sessionID }} = event.properties ?? {{}}
      if (event.type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID)
      if (event.type === "session.idle" && !parents.has(sessionID)) tell(event.type, sessionID){on_compaction}
    }},{after_read}
  }}
}}
"""


def program_named_in_plugin(text: str) -> str | None:
    """Find the path of our program in the text of the plugin."""
    found = _PROGRAM_LINE.search(text)
    return json.loads(found[1]) if found else None
