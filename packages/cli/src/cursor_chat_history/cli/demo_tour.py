"""The demo: a tour of the commands, on an invented history in a home folder of its own.

The history is a small shop and a few conversations about it, stored as Cursor and Claude Code store them.
"""

import json
import os
import shlex
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from cursor_chat_history.cli import session
from cursor_chat_history.cli.views import terminal

_PROGRAM_NAME = "cursor-chat-history-mcp"

CART = "src/cart.py"

# Each stop of the tour is a remark and a command.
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

_FIRST_DRAFT = """\
def total(items):
    return sum(item.price * item.quantity for item in items)


def add(cart, product, quantity):
    cart.items.append(Item(product.id, product.price, quantity))


def checkout(cart, coupon):
    amount = total(cart.items)
    return provider.charge(amount)
"""
_SHIPPING = "src/shipping.py"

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


@dataclass(frozen=True)
class _Chat:
    """An invented conversation: one prompt, and one edit of `old` to `new`."""

    id: str
    title: str
    prompt: str
    plan: str
    path: str
    old: str
    new: str
    outcome: str


_STOCK = _Chat(
    "b41d07e5-63c9-4a28-8f17-0e5c9a3d72b8",
    "Sold more than we had",
    "Two people bought the last lamp yesterday. That must not happen again.",
    "The stock was checked only at checkout, so both carts held it. I will reserve it when it is added.",
    CART,
    "    cart.items.append(Item(product.id, product.price, quantity))",
    "    if not stock.reserve(product.id, quantity, minutes=15):\n"
    "        raise SoldOut(product.name)\n"
    "    cart.items.append(Item(product.id, product.price, quantity))",
    "Items are now reserved for 15 minutes, because the provider's payment page expires after that.",
)
_ROUNDING = _Chat(
    "7c1e42d9-5b0a-4c57-9d3e-2f6a8b1c0e54",
    "Invoice totals off by a cent",
    "Some invoices are one cent off from what the payment provider charges. Why?",
    "The provider rounds each line before adding them up. We round only the sum.",
    CART,
    "    return sum(item.price * item.quantity for item in items)",
    "    lines = (round(item.price * item.quantity, 2) for item in items)\n    return sum(lines)",
    "Fixed the mismatch by rounding each line before the sum.",
)
_ABANDONED = _Chat(
    "e90b6a13-88f2-4d01-b7c4-51d3e7a9f266",
    "Cache the cart total",
    "Would caching the total make checkout faster?",
    "I can try a cache, though a changed quantity would leave it stale.",
    CART,
    "def total(items):",
    "@functools.lru_cache(maxsize=256)\ndef total(items):",
    "Added a cache, but it saves under a millisecond. I would not keep it.",
)
_FREE_SHIPPING = _Chat(
    "3fa85f64-1d27-4e9b-a0c6-94b2d7e1c803",
    "Free shipping over 50",
    "Orders of 50 or more should ship free.",
    "I will compare the total before tax, as the price list does.",
    _SHIPPING,
    "",
    "FREE_FROM = 50\n\n\ndef shipping_cost(total):\n    return 0 if total >= FREE_FROM else 4.90",
    "Added free shipping for orders of 50 or more.",
)


def run_tour(run_command: Callable[[list[str]], object], as_json: bool) -> None:
    """Invent the history, and run each stop's command on it. As JSON, only print its links."""
    with scratch_home() as home:
        shop = home / "shop"
        invent_history(shop)
        with chdir(shop):
            if as_json:
                with session.refreshed() as history:
                    terminal.print_json(history.commits_of().to_json())
                return
            _run_stops(_STOPS, run_command)
            terminal.say(Path("src/CLAUDE.md").read_text(encoding="utf-8"))
            remote = _add_remote(shop)
            _run_stops(_AUTHORS_LAST_STOP, run_command)
        with scratch_home() as other_home, chdir(_clone_for_teammate(remote, other_home)):
            _run_stops(_TEAMMATES_STOPS, run_command)
    terminal.say(
        "That history was invented, and is deleted again. For yours, run ",
        (f"{_PROGRAM_NAME} setup", "cyan"),
        ".",
    )


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Give a temporary home folder, with an environment in which nothing leads to the user's own files."""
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


def invent_history(shop: Path) -> None:
    """Write the shop's repository, and its chats where `CURSOR_DB_PATH` and `CLAUDE_CONFIG_DIR` say."""
    start = (datetime.now().astimezone() - timedelta(days=3)).replace(
        hour=9, minute=0, second=0, microsecond=0
    )
    (shop / "src").mkdir(parents=True)
    _git(shop, start, "init", "-q")
    _commit(shop, start, "Add the cart", CART, _FIRST_DRAFT)
    _save_as_claude_code(shop, _STOCK, start + timedelta(hours=2))
    reserving = _FIRST_DRAFT.replace(_STOCK.old, _STOCK.new)
    _commit(shop, start + timedelta(hours=3), "Reserve what is in a cart", CART, reserving)
    _save_as_cursor(shop, _ROUNDING, start + timedelta(hours=25))
    _save_as_claude_code(shop, _ABANDONED, start + timedelta(hours=25, minutes=10))
    rounding = reserving.replace(_ROUNDING.old, _ROUNDING.new)
    _commit(shop, start + timedelta(hours=26), "Round each line", CART, rounding)
    _save_as_claude_code(shop, _FREE_SHIPPING, start + timedelta(hours=53))
    _commit(shop, start + timedelta(hours=54), "Ship large orders free", _SHIPPING, _FREE_SHIPPING.new + "\n")


def _run_stops(stops: Sequence[tuple[str, str]], run_command: Callable[[list[str]], object]) -> None:
    for remark, command in stops:
        terminal.say((f"# {remark}\n", "dim"), (f"$ {_PROGRAM_NAME} {command}", "bold cyan"))
        run_command(shlex.split(command))
        terminal.say()


def _add_remote(shop: Path) -> Path:
    """Give the shop a remote beside it, which has all its commits."""
    remote = shop.with_name("shop.git")
    now = datetime.now().astimezone()
    _git(shop, now, "clone", "--bare", ".", str(remote))
    _git(shop, now, "remote", "add", "origin", str(remote))
    _git(shop, now, "config", "user.name", "demo")
    _git(shop, now, "config", "user.email", "demo@example.com")
    return remote


def _clone_for_teammate(remote: Path, home: Path) -> Path:
    """Set up a teammate, whose Cursor has no chats."""
    _write_cursor_database({})
    _git(home, datetime.now().astimezone(), "clone", str(remote), "shop")
    return home / "shop"


def _git(shop: Path, time: datetime, *arguments: str) -> None:
    identity = {"NAME": "demo", "EMAIL": "demo@example.com", "DATE": time.isoformat()}
    variables = {
        f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()
    }
    subprocess.run(["git", *arguments], cwd=shop, env=os.environ | variables, check=True, capture_output=True)


def _commit(shop: Path, time: datetime, message: str, path: str, content: str) -> None:
    (shop / path).write_text(content, encoding="utf-8")
    _git(shop, time, "add", path)
    _git(shop, time, "commit", "-m", message)


def _save_as_cursor(shop: Path, chat: _Chat, start: datetime) -> None:
    edit = {"file_path": chat.path, "old_string": chat.old, "new_string": chat.new}
    bubbles: list[dict[str, object]] = [
        {"type": 1, "text": chat.prompt},
        {"type": 2, "text": chat.plan},
        {
            "type": 2,
            "toolFormerData": {"name": "search_replace", "status": "completed", "rawArgs": json.dumps(edit)},
        },
        {"type": 2, "text": chat.outcome},
    ]
    rows = {
        f"bubbleId:{chat.id}:{n}": bubble | {"createdAt": (start + timedelta(seconds=n)).isoformat()}
        for n, bubble in enumerate(bubbles)
    }
    rows[f"composerData:{chat.id}"] = {
        "name": chat.title,
        "workspaceIdentifier": {"uri": shop.as_uri()},
        "fullConversationHeadersOnly": [{"bubbleId": str(n)} for n in range(len(bubbles))],
    }
    _write_cursor_database(rows)


def _write_cursor_database(rows: Mapping[str, object]) -> None:
    path = Path(os.environ["CURSOR_DB_PATH"])
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        database.executemany(
            "INSERT INTO cursorDiskKV VALUES (?, ?)", [(key, json.dumps(row)) for key, row in rows.items()]
        )


def _save_as_claude_code(shop: Path, chat: _Chat, start: datetime) -> None:
    edit = {"file_path": str(shop / chat.path), "old_string": chat.old, "new_string": chat.new}
    said = [
        ("user", {"type": "text", "text": chat.prompt}),
        ("assistant", {"type": "text", "text": chat.plan}),
        ("assistant", {"type": "tool_use", "id": "edit", "name": "Edit", "input": edit}),
        ("user", {"type": "tool_result", "tool_use_id": "edit", "content": "ok"}),
        ("assistant", {"type": "text", "text": chat.outcome}),
    ]
    records = [
        {
            "type": role,
            "cwd": str(shop),
            "timestamp": (start + timedelta(seconds=n)).isoformat(),
            "message": {"content": [block]},
        }
        for n, (role, block) in enumerate(said)
    ]
    folder = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", "shop")
    folder.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(record) + "\n" for record in (*records, {"type": "ai-title", "aiTitle": chat.title}))
    (folder / f"{chat.id}.jsonl").write_text("".join(lines), encoding="utf-8")
