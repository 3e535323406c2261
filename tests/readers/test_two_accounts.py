"""Someone with two accounts has two of an agent's folders."""

import shutil

import pytest

from cursor_chat_history.readers import READERS, Report
from cursor_chat_history.store.paths import remember_folders
from support.agent_histories import WRITERS
from support.reading import read_all

pytestmark = pytest.mark.parametrize(("name", "folder"), [("claude-code", ".claude"), ("codex", ".codex")])


def reader_named(name):
    return next(reader for reader in READERS if reader.name == name)


def test_a_folder_that_was_once_named_is_still_read_beside_the_default(home, monkeypatch, name, folder):
    reader = reader_named(name)
    (variable,) = reader.folder_variables
    WRITERS[name](home / "shop", "work")
    shutil.move(home / folder, home / "work")
    WRITERS[name](home / "shop", "own")
    monkeypatch.setenv(variable, str(home / "work"))
    assert len(read_all(reader)[0]) == 2
    remember_folders(variable)
    monkeypatch.delenv(variable)
    assert len(read_all(reader)[0]) == 2


def test_a_history_shared_through_a_link_is_listed_once(home, monkeypatch, name, folder):
    reader = reader_named(name)
    WRITERS[name](home / "shop", "own")
    count = len(list(reader.files(Report())))
    (home / "work").symlink_to(home / folder)
    monkeypatch.setenv(reader.folder_variables[0], str(home / "work"))
    assert len(list(reader.files(Report()))) == count
