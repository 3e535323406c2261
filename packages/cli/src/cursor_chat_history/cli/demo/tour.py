"""The commands that the demo runs."""

import os
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from cursor_chat_history.cli import session
from cursor_chat_history.cli.demo.history import CART, invent
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.store.queries.links import conversation_commits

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


def run_tour(as_json: bool) -> None:
    from cursor_chat_history.cli.app import NAME, app

    with _scratch_home() as home:
        invent(shop := home / "shop")
        with chdir(shop):
            if as_json:
                with session.refreshed() as sync:
                    return terminal.print_json(conversation_commits(sync.store).to_json())
            for remark, command in _STOPS:
                terminal.say((f"# {remark}\n", "dim"), (f"$ {NAME} {command}", "bold cyan"))
                app(shlex.split(command), prog_name=NAME, standalone_mode=False)
                terminal.say()
            terminal.say(Path("src/CLAUDE.md").read_text(encoding="utf-8"))
    return terminal.say(
        "That history was invented, and is deleted again. For yours, run ", (f"{NAME} setup", "cyan"), "."
    )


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
        try:
            yield home
        finally:
            os.environ.clear()
            os.environ.update(real)
