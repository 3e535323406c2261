import compileall
import os
import re
import shutil
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import create_engine

from cursor_chat_history.store import (
    AmbiguousError,
    Message,
    NewerStoreError,
    Store,
    StoreError,
    Transcript,
    read_conversation,
    record,
    schema,
)
from cursor_chat_history.store.paths import store_path
from cursor_chat_history.store.read.conversations import short_id
from cursor_chat_history.store.write.transaction import write
from support.store_files import files_holding

ROOT = Path(__file__).parents[2]


def examples_in_readme():
    """Give each example with the output that is shown under it."""
    readme = (ROOT / "packages/store/README.md").read_text("utf-8")
    return re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", readme, re.DOTALL)


def test_the_readmes_examples_record_search_and_open_a_session_without_the_other_packages():
    examples = examples_in_readme()
    assert "Session(engine)" in examples[1][0]
    check = "\nimport sys; assert not {'git', 'mcp', 'typer', 'cursor_chat_history.hooks'} & set(sys.modules)"
    for example, output in examples:
        assert subprocess.check_output([sys.executable, "-c", example + check], text=True) == output


def test_the_store_works_from_bytecode_alone(tmp_path):
    copy = tmp_path / "bytecode/cursor_chat_history/store"
    shutil.copytree(Path(schema.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(copy, legacy=True, quiet=True)
    for source in copy.rglob("*.py"):
        source.unlink()
    example, output = examples_in_readme()[0]
    check = "\nimport cursor_chat_history.store as store; assert store.__file__.endswith('.pyc')"
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "bytecode")}
    assert (
        subprocess.check_output([sys.executable, "-c", example + check], text=True, env=variables) == output
    )


def test_the_migrations_build_the_tables_that_the_models_describe(store, tmp_path):
    def layout(path):
        with closing(sqlite3.connect(path)) as database:
            return {
                name: [
                    database.execute(f"PRAGMA table_info({name})").fetchall(),
                    sorted(row[2:] for row in database.execute(f"PRAGMA foreign_key_list({name})")),
                    sorted(row[1:] for row in database.execute(f"PRAGMA index_list({name})")),
                ]
                for name in schema.Table.metadata.tables
            }

    schema.Table.metadata.create_all(engine := create_engine(f"sqlite:///{tmp_path}/models.sqlite"))
    engine.dispose()
    assert layout(store.path) == layout(tmp_path / "models.sqlite")


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_only_its_owner_can_read_the_store(store):
    record(store, Transcript("c", "cursor", [Message("user", "Hello")]))
    files = [store.path.parent, *store.path.parent.iterdir()]
    assert {stat.S_IMODE(file.stat().st_mode) & 0o077 for file in files} == {0}


def test_variables_move_the_store(home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    assert os.name == "nt" or store_path() == str(home / "data/CursorChatHistory/links.sqlite")
    monkeypatch.setenv("CURSOR_LINKS_DB_PATH", str(home / "odd ?#%.sqlite".replace("?", "")))
    Store.open().close()
    assert (home / "odd #%.sqlite").stat().st_size


@pytest.mark.parametrize(
    ("statement", "error", "cause"),
    [
        ("PRAGMA user_version = 99", NewerStoreError, "newer release"),
        ("CREATE TABLE theirs (x)", StoreError, "another program"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_and_left_as_it_is(tmp_path, statement, error, cause):
    with closing(sqlite3.connect(path := tmp_path / "links.sqlite")) as database:
        database.execute(statement)
    before = path.read_bytes()
    with pytest.raises(error, match=cause):
        Store.open(path)
    assert path.read_bytes() == before


def test_writers_that_race_to_create_and_to_count_lose_nothing(tmp_path):
    def count(_):
        with Store.open(tmp_path / "links.sqlite") as store:
            for _ in range(10):
                with write(store) as transaction:
                    reached = transaction.count("SELECT count(*) FROM exclusions")
                    transaction.add("exclusions", kind="project", name=str(reached))
            return reached

    with ThreadPoolExecutor(8) as pool:
        assert max(pool.map(count, range(8))) == 79


def test_a_secret_is_redacted_before_a_title_or_an_output_is_cut(store):
    secret = "ghp_" + "Zq9" * 12
    prompt = f"{'x' * 135} {secret} is the key"
    shell = Message(
        "tool", "cat .env", tool="Bash", tool_kind="shell", output=f"{'y' * 385} {secret}\n{'z' * 2000}"
    )
    record(store, Transcript("c", "cline", [Message("user", prompt), shell], title=prompt[:150] + "..."))
    assert files_holding("Zq9", store.path.parent) == []


def test_ids_can_be_shortened_while_they_are_unambiguous(store):
    names = ("codex:019dabc6-1111", "codex:019dabc6-2222", "abc", "abcd")
    record(store, *(Transcript(name, "codex", [Message("user", name)]) for name in names))
    found = [
        read_conversation(store, name).conversation.conversation_id
        for name in ("019dabc6-1", "codex:019dabc6-2", "abc")
    ]
    assert found == list(names[:3])
    with pytest.raises(AmbiguousError, match="019dabc6-1111, codex:019dabc6-2222"):
        read_conversation(store, "019dabc6")
    assert short_id(store, names[0]) == "019dabc6-1"
