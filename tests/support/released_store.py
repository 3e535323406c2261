"""The store that a release leaves for later releases to open, and what it answered at the time.

From `tests/`: `python -m support.released_store 0.6.0`. It works under a scratch home of its own.
"""

import gzip
import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from cursor_chat_history.store import (
    Search,
    Store,
    conversation_commits,
    list_conversations,
    read_conversation,
    search_conversations,
)
from cursor_chat_history.store.paths import store_path
from support.agent_histories import WRITERS
from support.claude_chats import ClaudeChat, after
from support.code import CART, ROUNDED, SHIPPING, rounding_chat
from support.program import run
from support.repositories import Repo
from support.store_files import contents, sql

RELEASES = Path(__file__).parents[1] / "store" / "releases"
SCRATCH = Path("/tmp/example")


def answers(store):
    ids = sorted(listed.conversation_id for listed in list_conversations(store, limit=100).conversations)
    choices = {
        "exclusions": sql(store, "SELECT count(*) FROM exclusions"),
        "unlinked": sql(store, "SELECT count(*) FROM link_removals"),
        "timelines": sql(store, "SELECT file_name FROM publishing_settings"),
    }
    found = search_conversations(store, Search("cafe total"), limit=100).conversations
    everything = {
        "conversations": {name: read_conversation(store, name).to_json() for name in ids},
        "commits": {name: conversation_commits(store, name).to_json() for name in ids},
        "found": sorted(item.conversation_id for item in found),
        "observations": contents(store)["observations"],
        "choices": choices,
    }
    return json.loads(json.dumps(everything))


def put_released_store(version):
    """As the user's store. Returns what it answered at the time."""
    (path := Path(store_path())).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.decompress((RELEASES / f"{version}.sqlite.gz").read_bytes()))
    return json.loads(gzip.decompress((RELEASES / f"{version}.json.gz").read_bytes()))


def write_history():
    repo = Repo.create(SCRATCH / "shop")
    repo.commit("Start", {"cart.py": CART}, at=after(days=-1))
    for source, write in WRITERS.items():
        write(repo.path, f"chat-{source}")
    rounding = rounding_chat(repo.path, session="rounding").title("Rounding")
    repo.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    shipping = (
        ClaudeChat(repo.path, "shipping", after(hours=5)).prompt("Ship it").write("src/ship.py", SHIPPING)
    )
    shipping.finish("Added shipping:\n\n```python\nshipping(2)\n```")
    repo.commit("Ship", {"src/ship.py": SHIPPING}, at=after(hours=6))
    for arguments in (
        ("link", "manual", "--conversation", rounding.id, "--commit", "HEAD", "--confidence", "0.5"),
        ("link", "remove", "--conversation", shipping.id, "--commit", "HEAD"),
        ("forget", "windsurf:chat-windsurf", "--yes"),
        ("exclude", SCRATCH / "private", "--yes"),
        ("claudemd", "enable", "--file", "AGENTS.md"),
    ):
        run(*arguments, cwd=repo.path)


def main(version):
    (SCRATCH / "private").mkdir(parents=True)
    os.chdir(SCRATCH)
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(HOME=str(SCRATCH), PATH=path, TZ="UTC")
    try:
        write_history()
        with Store.open() as store, closing(sqlite3.connect(store.path)) as database:
            database.execute("VACUUM INTO 'copy.sqlite'")
            expected = json.dumps(answers(store), ensure_ascii=False)
        (RELEASES / f"{version}.sqlite.gz").write_bytes(gzip.compress(Path("copy.sqlite").read_bytes()))
        (RELEASES / f"{version}.json.gz").write_bytes(gzip.compress(expected.encode()))
    finally:
        shutil.rmtree(SCRATCH)


if __name__ == "__main__":
    main(sys.argv[1])
