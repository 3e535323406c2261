import os
import shutil
import sys

import pytest

from support.choosing import Model
from support.team import Team

if sys.platform == "win32":  # the stand-in for a model is a shell script
    collect_ignore = ["test_calls.py", "test_choices.py"]


@pytest.fixture
def team(tmp_path, programs):
    return Team(tmp_path / "team")


@pytest.fixture
def author(team):
    return team.machine("Author")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on the PATH, so that no test can start a real agent."""
    folder = tmp_path / "programs"
    folder.mkdir()
    for name in (
        "git",
        "git-upload-pack",
        "git-receive-pack",
        "sh",
        "cat",
        "ls",
        "grep",
        "sed",
        "sleep",
        "yes",
    ):
        if found := shutil.which(name):
            os.symlink(found, folder / name)
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def model(programs):
    return Model(programs)
