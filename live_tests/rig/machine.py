"""A developer's machine in a scratch folder: a home, a repository, one agent and our program."""

import json
import os
import socket
import subprocess
import sysconfig
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

from rig.agents import Agent
from rig.model import ScriptedModel
from rig.script import Call, Reply
from rig.terminal import Terminal, in_terminal

AGENTS_VARIABLE = "LIVE_AGENTS"
"""Names the folder that npm installed them in."""
PROGRAM = os.path.join(sysconfig.get_path("scripts"), "cursor-chat-history-mcp")

_TIMEOUT_SECONDS = 180
_Found = TypeVar("_Found")


def eventually(condition: Callable[[], _Found]) -> _Found:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return condition()


class Machine:
    def __init__(self, folder: Path, agent: Agent, model: ScriptedModel) -> None:
        # Agents look for updates and send usage figures, whatever their model's address.
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("These tests need a network with only loopback. Run `hatch run live:test`.")
        self.agent = agent
        self.model = model
        self.home = folder / "Ann's home"
        self.repository = folder / "shop"
        self.store = self.home / ".local/share/CursorChatHistory/links.sqlite"
        temporary = folder / "tmp"  # Codex will not work from a home inside the temporary folder
        for new in (self.home, self.repository, temporary):
            new.mkdir()
        programs = Path(os.environ[AGENTS_VARIABLE], "node_modules", ".bin")
        self.agents_program = str((programs / agent.program).absolute())
        self.variables = {
            "HOME": str(self.home),
            "TMPDIR": str(temporary),
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            **agent.configure(self.home, self.repository, model.url),
        }
        self.git("init", "--quiet", "--initial-branch", "main")
        self.git("config", "user.name", "Ann")
        self.git("config", "user.email", "ann@example.com")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Begin")

    def git(self, *arguments: str) -> str:
        return self.run(["git", *arguments]).strip()

    def ours(self, *arguments: str) -> Any:
        return json.loads(self.run([PROGRAM, *arguments, "--json"]))

    def turn(self, prompt: str, calls: Sequence[Call], closing_words: str) -> None:
        """Give the agent a prompt, to which the model answers with these calls, one after another."""
        self.model.scripts[prompt] = [*(Reply(call=call) for call in calls), Reply(closing_words)]
        command = [self.agents_program, *self.agent.one_turn()]
        if self.agent.reads_prompt_from_input:
            self.run(command, prompt)
        else:
            self.run([*command, prompt])
        assert self.model.scripts[prompt] == [], "the agent stopped before the script's end"

    def trust_codex_hooks(self) -> None:
        """As a user does when Codex asks."""
        with self.in_terminal([self.agents_program], self.repository) as terminal:
            terminal.wait_for("Trust all")
            terminal.press("2")
            terminal.press("\r")
            eventually(lambda: "trusted_hash" in (self.home / ".codex/config.toml").read_text())

    def in_terminal(self, command: Sequence[str], folder: Path) -> AbstractContextManager[Terminal]:
        return in_terminal(command, folder, self.variables)

    def run(self, command: Sequence[str], standard_input: str = "") -> str:
        done = subprocess.run(
            command,
            cwd=self.repository,
            env=self.variables,
            input=standard_input,
            capture_output=True,
            text=True,
            timeout=_TIMEOUT_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
