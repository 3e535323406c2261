import pytest

from support.claude_chats import after
from support.code import CART


@pytest.fixture
def shop(repo, empty_store):
    """A repository whose cart was committed long before any conversation."""
    repo.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
    return repo
