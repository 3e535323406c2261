import pytest

from support.team import Team


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path / "team")


@pytest.fixture
def author(team):
    return team.machine("Author")
