import asyncio
import inspect
from types import SimpleNamespace

import pytest

from support.claude_chats import ClaudeChat, after
from support.program import run

CART = "def total(items):\n    return sum(item.price * item.quantity for item in items)\n"
OLD_SUM = "    return sum(item.price * item.quantity for item in items)"
NEW_SUM = "    lines = [round(item.price * item.quantity, 2) for item in items]\n    return sum(lines)"
REASON = "The provider rounds **each line** first, so we must round each line before the sum too."


def pytest_pyfunc_call(pyfuncitem):
    """Run a test that is a coroutine."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    names = inspect.signature(pyfuncitem.obj).parameters
    asyncio.run(asyncio.wait_for(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names}), 120))
    return True


@pytest.fixture
def make_shop(repo):
    """A cart whose second line a conversation wrote, for this reason."""

    def make(reason=REASON, title="Invoices are a cent off", subject="Round each line"):
        repo.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
        chat = ClaudeChat(repo.path).title(title).prompt("Why are some invoices one cent off?").say(reason)
        chat.edit("cart.py", OLD_SUM, NEW_SUM).finish("Done.")
        commit = repo.commit(subject, {"cart.py": CART.replace(OLD_SUM, NEW_SUM)}, at=after(minutes=10))
        run("sync", cwd=repo.path)
        return SimpleNamespace(repo=repo, chat=chat, commit=commit, cart=repo.path / "cart.py")

    return make


@pytest.fixture
def shop(make_shop):
    return make_shop()
