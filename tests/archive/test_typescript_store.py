"""Taking over the store of the TypeScript program."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from cursor_chat_history.store import (
    Store,
    conversation_commits,
)
from cursor_chat_history.store.paths import store_path
from support.samples import SAMPLES, needs_samples
from support.store_files import assert_sound, contents
from support.syncing import sync
from support.typescript_store import write_typescript_store


def test_the_typescript_programs_store_is_taken_over_after_a_copy_is_saved():
    path = write_typescript_store()
    with Store.open() as store:
        sync(store)
        (result,) = conversation_commits(store, "kept").results
        assert (result.conversation.captured_files, result.conversation.agent) == (["src/Cart.py"], "cursor")
        assert [(c.link.status, c.link.matched_files, c.commit.changed_files) for c in result.commits] == [
            ("auto", ["src/Cart.py"], ["docs/été.md", "src/Cart.py"])
        ]
        assert sorted(row[0] for row in contents(store)["links"]) == ["by-hand", "kept"]
        assert_sound(store)
    with closing(sqlite3.connect(f"{path}.0.2-backup")) as copy:
        assert copy.execute("SELECT count(*) FROM links").fetchone() == (3,)


@needs_samples
def test_a_store_that_the_typescript_program_wrote_keeps_its_values():
    Path(store_path()).parent.mkdir(parents=True)
    shutil.copyfile(SAMPLES / "original/links-0.2.1.sqlite", store_path())
    expected = json.loads((SAMPLES / "original/links-0.2.1.expected.json").read_text(encoding="utf-8"))
    with Store.open() as store:
        sync(store)
        results = conversation_commits(store).to_json()["results"]
    rows = {result["conversation"]["conversationId"]: result["conversation"] for result in results}
    assert rows == {
        old["conversationId"]: old
        | {key: old[key].replace(".000Z", "Z") for key in ("createdAt", "updatedAt")}
        for old in expected["conversations"]
    }
    linked = [item for result in results for item in result["commits"]]
    keys = ("conversationId", "commitHash", "status", "confidence")
    assert sorted([item["link"][key] for key in keys] for item in linked) == sorted(
        [old[key] for key in keys] for old in expected["links"] if old["matchedFiles"]
    )
    assert {(i["commit"]["commitHash"], i["commit"]["message"], i["commit"]["branch"]) for i in linked} == {
        (old["commitHash"], old["message"], old["branch"]) for old in expected["commits"]
    }
    assert any("docs/prix été.md" in item["commit"]["changedFiles"] for item in linked)
