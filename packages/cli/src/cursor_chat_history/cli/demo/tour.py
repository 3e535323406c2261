"""The commands that the demo runs."""

import os
import shlex
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

from cursor_chat_history.cli import session
from cursor_chat_history.cli.demo.history import CART, add_remote, clone, invent
from cursor_chat_history.cli.views import terminal

_NAME = "cursor-chat-history-mcp"
_KEPT_VARIABLES = (
    "PATH",
    "SYSTEMROOT",
    "TERM",
    "COLORTERM",
    "NO_COLOR",
    "COLUMNS",
    "LANG",
    "TZ",
    "TMPDIR",
    "TEMP",
)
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
_AUTHORS_LAST_STOP = (("The reasons can go to the team, through its git remote.", "share push HEAD~1 --yes"),)
_TEAMMATES_STOPS = (
    ("A teammate has only a fresh clone.", "share pull"),
    ("They ask about the same line.", f"why {CART}:2"),
)


def run_tour(run_command: Callable[[list[str]], object], as_json: bool) -> None:
    with _scratch_home() as home:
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
        with _scratch_home() as other_home, chdir(clone(remote, other_home)):
            _run(_TEAMMATES_STOPS, run_command)
    terminal.say(
        "That history was invented, and is deleted again. For yours, run ", (f"{_NAME} setup", "cyan"), "."
    )


def _run(stops: Sequence[tuple[str, str]], run_command: Callable[[list[str]], object]) -> None:
    for remark, command in stops:
        terminal.say((f"# {remark}\n", "dim"), (f"$ {_NAME} {command}", "bold cyan"))
        run_command(shlex.split(command))
        terminal.say()


@contextmanager
def _scratch_home() -> Iterator[Path]:
    """With an environment in which nothing leads to the user's own files."""
    real = dict(os.environ)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder).resolve()
        os.environ.clear()
        os.environ.update({name: real[name] for name in _KEPT_VARIABLES if name in real})
        os.environ.update(
            dict.fromkeys(("HOME", "USERPROFILE", "APPDATA"), str(home)), PAGER="", GIT_CONFIG_NOSYSTEM="1"
        )
        os.environ["CURSOR_DB_PATH"] = str(home / "cursor" / "globalStorage" / "state.vscdb")
        os.environ["CLAUDE_CONFIG_DIR"] = str(home / ".claude")
        try:
            yield home
        finally:
            os.environ.clear()
            os.environ.update(real)
