import os
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from cursor_chat_history.claudemd.timelines import Timelines
from cursor_chat_history.linker import History
from cursor_chat_history.linker.git.checkouts import checkout_of
from cursor_chat_history.linker.tracing.fate import WorkTreeWithFates
from cursor_chat_history.store.paths import log_path
from support.claude_chats import ClaudeChat
from support.program import run, run_json
from support.repositories import Repo
from support.store_files import contents, sql
from support.syncing import linked, sync

TITLE = "Fixed file path handling"


def writer_for(store, repo):
    with History() as history:
        return Timelines(
            store,
            history.repository_key(str(repo.path)),
            WorkTreeWithFates(store, checkout_of(str(repo.path))),
        )


def enable(store, repo, *options):
    writer_for(store, repo).enable(*options)


@pytest.fixture
def shop(store, repo):
    repo.commit("Start", {"lib/a.py": "x\n"})
    enable(store, repo)
    return repo


def live(folder, minutes=0):
    return ClaudeChat(folder, at=datetime.now(UTC) + timedelta(minutes=minutes))


def work(store, repo, *names, closing=f"{TITLE}.", minutes=0):
    chat = live(repo.path, minutes).prompt("Please look into this")
    for name in names:
        repo.write(name, "path = normalise(path)\n")
        chat.edit(name, "x", "path = normalise(path)")
    chat.finish(closing)
    sync(store)
    return chat


def timelines(repo):
    files = (*repo.path.rglob("CLAUDE*.md"), *repo.path.rglob("AGENTS.md"))
    return sorted(
        file.relative_to(repo.path).as_posix()
        for file in files
        if b"<claude-mem-context>" in file.read_bytes()
    )


def titles(file):
    return [
        line.split(" | ")[2][:-2] for line in file.read_text(encoding="utf-8").splitlines() if "m | " in line
    ]


def test_an_edit_writes_its_own_folders_timeline_and_not_its_parents(store, shop):
    work(store, shop, "lib/deep/b.py", "top.py")
    work(store, shop, "lib/a.py", closing="Added a retry limit.")
    assert timelines(shop) == ["lib/CLAUDE.md", "lib/deep/CLAUDE.md"]
    assert titles(shop.path / "lib/CLAUDE.md") == ["Added a retry limit"]
    assert f"| bugfix | {TITLE} |" in (shop.path / "lib/deep/CLAUDE.md").read_text()


def test_reading_creates_no_file_but_refreshes_a_timeline_that_is_there(store, shop):
    work(store, shop, "lib/a.py")
    notes = shop.write("f0/CLAUDE.md", "Only notes\n")
    chat = live(shop.path, 1).prompt("Explain").read("lib/a.py")
    for n in range(60):
        chat.read(shop.write(f"f{n}/a.py", "x"))
    chat.finish("It normalises paths.")
    sync(store)
    assert (timelines(shop), notes.read_text(), len(titles(shop.path / "lib/CLAUDE.md"))) == (
        ["lib/CLAUDE.md"],
        "Only notes\n",
        2,
    )


def test_a_failed_lookup_never_blanks_a_timeline_or_undoes_the_save(store, shop):
    work(store, shop, "lib/a.py")
    before = (shop.path / "lib/CLAUDE.md").read_bytes()
    sql(store, "DROP TABLE retired_observations")
    work(store, shop, "lib/a.py", minutes=1)
    assert ((shop.path / "lib/CLAUDE.md").read_bytes(), len(contents(store)["observations"])) == (before, 2)
    assert "retired_observations" in Path(log_path()).read_text()


def test_nothing_is_written_under_a_git_directory(store, shop):
    shop.git("branch", "topic/oak")
    shop.git("init", "-q", "--bare", "mirror")
    live(shop.path).prompt("Go").edit(".git/refs/heads/topic/oak", "a", "b").edit(
        "mirror/refs/heads/x", "a", "b"
    ).finish("Done")
    sync(store)
    run("claudemd", "generate", cwd=shop.path)
    assert (timelines(shop), shop.git("fsck")) == ([], "")


def test_folders_where_a_stray_file_does_harm_are_recorded_but_not_written(store, shop):
    shop.write("ios/App.xcodeproj/project.pbxproj", "isa = PBXFileSystemSynchronizedRootGroup;")
    shop.write("db/steps/meta/_journal.json", "{}")
    shop.write(".gitignore", "ignored/\nemptied/*\n")
    shop.write("rules/AGENTS.md", "Our rules")
    enable(store, shop, None, ["generated/", "*.tmp/"])
    harmful = (
        "app/src/main/res/layout ios/App/Views db/steps db/steps/meta drizzle node_modules/x .claude/agents"
    )
    skipped = f"{harmful} ignored/deep emptied public docs/guide src/pages rules a/generated b.tmp"
    work(store, shop, *(f"{folder}/file.x" for folder in skipped.split()))
    assert (timelines(shop), len(contents(store)["observations"])) == ([], len(skipped.split()))


def test_a_repository_that_merely_lives_under_such_a_folder_works(store, tmp_path):
    repo = Repo.create(tmp_path / "srv/build/public/.hidden/shop")
    enable(store, repo)
    work(store, repo, "lib/a.py")
    assert timelines(repo) == ["lib/CLAUDE.md"]


def test_odd_paths_create_no_folder_and_odd_folders_get_their_writer_for(store, shop):
    chat = live(shop.path / "lib").prompt("Go")
    for path in ("lib/ui/menu.ts", "~/notes", "s3://crate/a", "../../other/x.py", "gone/x.py"):
        chat.tool("Edit", {"file_path": path, "old_string": "a", "new_string": "b"})
    chat.finish("Done")
    work(store, shop, "Field Notes/a.py", "C#/a.cs", "shop/shop/a.py")
    assert timelines(shop) == ["C#/CLAUDE.md", "Field Notes/CLAUDE.md", "shop/shop/CLAUDE.md"]
    assert [file.name for file in (shop.path / "lib").iterdir()] == ["a.py"]


def test_relative_and_absolute_paths_meet_and_namesakes_do_not(store, shop):
    work(store, shop, "api/util/a.py")
    work(store, shop, "web/util/a.py", closing="Added a menu.")
    shop.write("api/util/b.py", "b")
    live(shop.path / "api", 1).prompt("Go").tool("Write", {"file_path": "util/b.py", "content": "b"}).finish(
        "Added a CSV parser."
    )
    sync(store)
    assert titles(shop.path / "api/util/CLAUDE.md") == ["Added a CSV parser", TITLE]


def test_switched_off_nothing_is_written_and_clean_removes_only_ours(store, shop):
    notes = shop.write("lib/CLAUDE.md", "# Notes")
    work(store, shop, "lib/a.py", "api/a.py")
    run("claudemd", "disable", cwd=shop.path)
    work(store, shop, "web/a.py")
    assert "switched off" in run("claudemd", "generate", cwd=shop.path, check=False).stderr
    planned = run_json("claudemd", "clean", "--dry-run", cwd=shop.path)["files"]
    assert [(row["path"], row["action"]) for row in planned] == [
        ("api/CLAUDE.md", "deleted"),
        ("lib/CLAUDE.md", "cleaned"),
    ]
    assert timelines(shop) == ["api/CLAUDE.md", "lib/CLAUDE.md"]
    run("claudemd", "clean", cwd=shop.path)
    assert (notes.read_text(), (shop.path / "api/CLAUDE.md").exists()) == ("# Notes", False)


def test_earlier_history_is_written_only_by_generate_and_only_once(store, shop):
    shop.write("lib/flags.py", "old_flag = True\n")
    chat = ClaudeChat(shop.path).prompt("Go").write("lib/flags.py", "old_flag = True\n")
    chat.finish("Added an old feature flag.")
    sync(store)
    run("claudemd", "generate", "--dry-run", cwd=shop.path)
    assert timelines(shop) == []
    run("claudemd", "generate", cwd=shop.path)
    os.utime(file := shop.path / "lib/CLAUDE.md", (1, 1))
    assert run_json("claudemd", "generate", cwd=shop.path)["files"][0]["action"] == "unchanged"
    assert file.stat().st_mtime == 1
    work(store, shop, "lib/a.py")
    assert titles(file) == [TITLE, "Added an old feature flag"]


def test_a_link_within_the_folder_stays_a_link_and_one_that_leaves_is_not_followed(store, shop, tmp_path):
    shop.write("lib/AGENTS.md", "Rules\n")
    (shop.path / "lib/CLAUDE.md").symlink_to("AGENTS.md")
    (outside := tmp_path / "outside.md").write_text("Theirs")
    shop.write("api/a.py", "x").with_name("CLAUDE.md").symlink_to(outside)
    work(store, shop, "lib/a.py", "api/a.py")
    assert (shop.path / "lib/CLAUDE.md").is_symlink()
    assert (titles(shop.path / "lib/AGENTS.md"), outside.read_text()) == ([TITLE], "Theirs")


def test_a_timeline_that_an_agent_has_just_read_waits_for_its_turn_to_end(store, shop):
    work(store, shop, "lib/a.py")
    before = (file := shop.path / "lib/CLAUDE.md").read_bytes()
    reader = live(shop.path, 1).prompt("Update the notes").read("lib/CLAUDE.md").edit("lib/a.py", "a", "b")
    work(store, shop, "lib/b.py", closing="Added a limit elsewhere.", minutes=2)
    assert file.read_bytes() == before
    reader.finish("Renamed the ledger module.")
    sync(store)
    assert len(titles(file)) == 3


def test_committing_timelines_leaves_the_tree_clean_and_they_are_neither_activity_nor_evidence(store, shop):
    chat = work(store, shop, "lib/a.py")
    shop.git("add", "lib/a.py")
    shop.git("commit", "-m", "Code", at=chat.now)
    copier = live(shop.path, 1).prompt("Go").write("lib/CLAUDE.md", (shop.path / "lib/CLAUDE.md").read_text())
    copier.shell("git add lib/CLAUDE.md").finish("Added the timeline.")
    assert linked(store, shop, shop.commit("Timelines", at=copier.now)) == []
    assert (shop.git("status", "--porcelain"), len(contents(store)["observations"])) == ("", 1)


def test_the_private_file_stays_out_of_git_and_a_worktree_gets_its_own(store, shop, tmp_path):
    run("claudemd", "enable", "--file", "CLAUDE.local.md", cwd=shop.path)
    shop.git("worktree", "add", "-q", tmp_path / "tree")
    work(store, tree := Repo((tmp_path / "tree").resolve()), "lib/a.py")
    assert (timelines(shop), timelines(tree), tree.git("status", "--porcelain")) == (
        [],
        ["lib/CLAUDE.local.md"],
        "M lib/a.py",
    )


def test_eight_writers_keep_odd_bytes_and_the_mode_and_leave_one_block(store, shop):
    work(store, shop, "lib/a.py")
    (file := shop.path / "lib/CLAUDE.md").write_bytes(notes := b"\xef\xbb\xbfNotes \xff\r\n")
    file.chmod(0o640)
    mode = stat.S_IMODE(file.stat().st_mode)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: writer_for(store, shop).generate(), range(8)))
    written = file.read_bytes()
    assert (written.startswith(notes), written.count(b"<claude-mem-context>"), written.count(b"\n")) == (
        True,
        1,
        written.count(b"\r\n"),
    )
    assert (stat.S_IMODE(file.stat().st_mode), sorted(os.listdir(file.parent))) == (
        mode,
        ["CLAUDE.md", "a.py"],
    )


def test_a_file_with_a_lone_tag_is_left_and_the_log_says_so(store, shop):
    file = shop.write("lib/CLAUDE.md", "<claude-mem-context>\nMy notes\n")
    for minute in range(3):
        work(store, shop, "lib/a.py", minutes=minute)
    assert file.read_text() == "<claude-mem-context>\nMy notes\n"
    assert "one opening and one closing" in Path(log_path()).read_text()


def test_five_thousand_turns_leave_the_ten_newest(store, shop):
    chat = live(shop.path)
    for n in range(5000):
        chat.prompt("Next").edit("lib/a.py", f"width = {n - 1}", f"width = {n}").finish(f"Added column c{n}.")
    shop.write("lib/a.py", "width = 4999\n")
    sync(store)
    assert titles(shop.path / "lib/CLAUDE.md") == [f"Added column c{n}" for n in range(4999, 4989, -1)]
