"""What has to be said of an editor or an agent for us to work inside it.

A file is named from the host's folder, unless its name begins with `~`.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self


@dataclass(frozen=True, kw_only=True)
class Hooks:
    """Commands that a host runs, listed by event under `hooks` in a JSON file."""

    file: str
    events: Mapping[str, str | None]
    """Each with its matcher. Only long-established events: one unknown name can disable a whole file."""
    fields: Mapping[str, object] = field(default_factory=dict)
    """What a handler has besides its command."""
    script: str = "hooks/chat-history-link.sh"
    arguments: tuple[str, ...] = ()
    """Those that tell our hook what the host's payload does not."""
    is_grouped: bool = False
    """An event lists groups, each with a matcher and `hooks` of its own."""
    command_key: str = "command"
    windows_command_key: str = "command"
    version: int | None = None
    wants_answer: bool = False
    needs_trust: bool = False


@dataclass(frozen=True)
class Plugin:
    """A JavaScript module that OpenCode loads, since it runs no commands."""

    file: str


@dataclass(frozen=True, kw_only=True)
class Server:
    """A host's list of MCP servers."""

    files: tuple[str, ...]
    """The first that exists, or else the last."""
    usual_file: str | None = None
    """Takes their place while no variable has moved the host's folder."""
    key: str = "mcpServers"
    fields: Mapping[str, object] = field(default_factory=dict)
    """What an entry has besides its command and its variables."""
    variables: Mapping[str, str] = field(default_factory=dict)
    variables_key: str = "env"
    has_command_list: bool = False
    """`command` holds the arguments too."""


@dataclass(frozen=True, kw_only=True)
class Resume:
    """How an agent's command line takes up a conversation again. `{id}` is the agent's own id for it."""

    command: tuple[str, ...]
    files: tuple[str, ...] = ()
    """Patterns for where it keeps that conversation."""
    shares_name_with_editor: bool = False
    """An editor's chats come under the same agent's name, and the command line does not know them."""


@dataclass(frozen=True, kw_only=True)
class Host:
    name: str
    """The agent's name in conversations' ids, if it has its own."""
    label: str
    usual_folder: str
    folder_variable: str | None = None
    subfolder: str = ""
    """The host's folder is this one, inside the one that the variable names."""
    hooks: Hooks | Plugin | None = None
    server: Server | None = None
    resume: Resume | None = None
    allows_comments: bool = False
    """Its JSON may have comments and trailing commas."""
    keeps_history_elsewhere: bool = False
    """So it may be in use before it has made its folder."""
    moved_to: str | None = None
    """The variable's value. Someone with two accounts has the host once for each."""

    @property
    def folder(self) -> Path:
        if self.moved_to:
            return Path(self.moved_to, self.subfolder)
        return Path(self.usual_folder).expanduser()

    @property
    def key(self) -> str:
        """Tells one account from another."""
        return f"{self.name}:{self.moved_to}" if self.moved_to else self.name

    def file(self, name: str) -> Path:
        return self.folder / os.path.expanduser(name)

    def servers_file(self, server: Server) -> Path:
        if server.usual_file and not self.moved_to:
            return self.file(server.usual_file)
        files = [self.file(name) for name in server.files]
        return next(filter(os.path.lexists, files), files[-1])

    def moved(self, value: str | None) -> Self:
        """Give the host as it is when its variable has this value."""
        if not value:
            return replace(self, moved_to=None)
        return replace(self, moved_to=os.path.abspath(os.path.expanduser(value)))

    def in_this_shell(self) -> Self:
        if not self.folder_variable:
            return self
        return self.moved(os.environ.get(self.folder_variable))
