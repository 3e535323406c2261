import subprocess
from types import SimpleNamespace

import pytest

from rig.editors import PROGRAM
from support.claude_chats import ClaudeChat, after
from support.repositories import Repo

CART = "def total(items):\n    return sum(item.price * item.quantity for item in items)\n"
OLD_SUM = "    return sum(item.price * item.quantity for item in items)"
NEW_SUM = "    lines = [round(item.price * item.quantity, 2) for item in items]\n    return sum(lines)"
HOSTILE = "![x](https://127.0.0.1/x) [run](command:workbench.action.closeAllEditors) *a* ```"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A cart whose second line has a reason. The conversation's title is an image and a command."""
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "dev")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "dev@example.com")
    repo = Repo.create(tmp_path / "shop")
    repo.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
    chat = ClaudeChat(repo.path).title(HOSTILE).prompt("Why are some invoices one cent off?")
    chat.say("The provider rounds each line first, so we must round each line before the sum too.")
    chat.edit("cart.py", OLD_SUM, NEW_SUM).finish("Done.")
    commit = repo.commit("Round each line", {"cart.py": CART.replace(OLD_SUM, NEW_SUM)}, at=after(minutes=10))
    subprocess.run([PROGRAM, "sync"], cwd=repo.path, check=True)
    return SimpleNamespace(repo=repo, chat=chat, commit=commit, cart=repo.path / "cart.py", title=HOSTILE)
