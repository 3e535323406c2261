import pytest

from support.code import CART
from support.recalling import BEGAN, enable, explained_rounding


@pytest.fixture
def shop(repo, empty_store):
    """A repository with recall on, whose second line of cart.py has a reason."""
    repo.commit("Add the cart", {"cart.py": CART}, at=BEGAN)
    explained_rounding(repo)
    enable(repo)
    return repo
