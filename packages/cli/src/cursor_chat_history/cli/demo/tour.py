"""The commands that the demo runs."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import chdir
from pathlib import Path

from cursor_chat_history.cli import session
from cursor_chat_history.cli.demo.history import CART, add_remote, clone, invent
from cursor_chat_history.cli.demo.scratch import scratch_home
from cursor_chat_history.cli.views import terminal

_NAME = "cursor-chat-history-mcp"
_STOPS = (
    ("No hook was installed. The history is read from the agents' own files.", "sync"),
    ("Why is this line the way it is?", f"why {CART}:2"),
    (
        "A second chat edited that file too, but its edit was thrown away.",
        "link commit --hash HEAD~1 --explain",
    ),
    ("What was tried before?", "search caching"),
    ("Each folder can tell an agent what was done there lately.", "claudemd generate"),
)
_AUTHORS_LAST_STOP = (
    ("The reasons can go to the team, through its git remote.", "share push HEAD~2..HEAD~1 --yes"),
)
_TEAMMATES_STOPS = (
    ("A teammate has only a fresh clone.", "share pull"),
    ("They ask about the same line.", f"why {CART}:2"),
)


def run_tour(run_command: Callable[[list[str]], object], as_json: bool) -> None:
    with scratch_home() as home:
        shop = home / "shop"
        invent(shop)
        with chdir(shop):
            if as_json:
                with session.refreshed() as history:
                    terminal.print_json(history.commits_of().to_json())
                return
            _run(_STOPS, run_command)
            terminal.say(Path("src/CLAUDE.md").read_text(encoding="utf-8"))
            remote = add_remote(shop)
            _run(_AUTHORS_LAST_STOP, run_command)
        with scratch_home() as other_home, chdir(clone(remote, other_home)):
            _run(_TEAMMATES_STOPS, run_command)
    terminal.say(
        "That history was invented, and is deleted again. For yours, run ", (f"{_NAME} setup", "cyan"), "."
    )


def _run(stops: Sequence[tuple[str, str]], run_command: Callable[[list[str]], object]) -> None:
    for remark, command in stops:
        terminal.say((f"# {remark}\n", "dim"), (f"$ {_NAME} {command}", "bold cyan"))
        run_command(shlex.split(command))
        terminal.say()
