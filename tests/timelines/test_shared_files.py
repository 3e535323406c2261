"""A timeline is a shared file: it keeps other people's rows, and tells only of work that is here."""

import os
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from support.claude_chats import ClaudeChat
from support.code import rates
from support.hooking import claude_edit, claude_event, fire
from support.program import run
from support.repositories import Repo
from support.store_files import sql
from support.syncing import settle, sync


def block(*titles, day="2026-03-02", kind="bugfix"):
    rows = "".join(f"| 10:{59 - n}am | {kind} | {title} |\n" for n, title in enumerate(titles))
    table = f"### {day}\n\n| Time | Type | Title |\n|------|------|-------|\n{rows}"
    return f"<claude-mem-context>\n# Recent Activity\n\n{table}\n</claude-mem-context>\n"


def titles(repo, path="src/CLAUDE.md"):
    file = repo.path / path
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return [line.split("|")[3].strip() for line in lines if "m |" in line]


@pytest.fixture
def shop(repo):
    repo.commit("Start", {"src/a.py": rates("old")}, at=datetime.now(UTC) - timedelta(days=1))
    run("claudemd", "enable", cwd=repo.path)
    return repo


@pytest.fixture
def work(store, shop):
    """One finished turn, a minute after the last."""
    minutes = iter(range(1, 100))

    def work(word, name=None, folder=None):
        chat = ClaudeChat(folder or shop.path, at=datetime.now(UTC) + timedelta(minutes=next(minutes)))
        chat.prompt("Go").make(name or f"src/{word}.py", rates(word)).finish(f"Added the {word} rates.")
        sync(store)
        return chat

    return work


def later(hours=1):
    return datetime.now(UTC) + timedelta(hours=hours)


def test_a_teammates_rows_stay_beside_ours_and_the_ten_newest_show(shop, work):
    theirs = [f"Fixed their &#64;{n} \\_ rounding" for n in range(10)]
    shop.write("src/CLAUDE.md", block(*theirs).replace("| bugfix |", "| bugfix    |"))
    work("coupon")
    assert titles(shop) == ["Added the coupon rates", *theirs[:9]]


def test_reading_fills_a_spare_row_and_never_pushes_out_an_edit(shop, store):
    for count in (9, 10):
        theirs = [f"Fixed rounding {n}" for n in range(count)]
        shop.write("src/CLAUDE.md", block(*theirs))
        ClaudeChat(shop.path, at=later(count)).prompt("What?").read("src/a.py").finish("Rates.")
        sync(store)
        assert titles(shop) == ["Read a.py", *theirs][-10:]


def test_rows_in_a_form_that_we_do_not_know_are_not_thrown_away(shop, work):
    file = shop.write("src/CLAUDE.md", text := block("Theirs", day="Mar 2, 2026"))
    work("coupon")
    assert file.read_text() == text


def test_forgetting_takes_out_only_our_row_even_when_it_comes_back_with_a_branch(shop, work):
    shop.write("src/CLAUDE.md", block("Theirs"))
    chat = work("merger")
    shop.commit("Work")
    run("forget", chat.id, "--yes")
    assert titles(shop) == ["Theirs"]
    shop.git("checkout", ".")
    work("coupon")
    assert titles(shop) == ["Added the coupon rates", "Theirs"]


@pytest.mark.parametrize("name", ["CLAUDE.md", "CLAUDE.local.md"])
@pytest.mark.parametrize("command", ["forget", "exclude"])
def test_a_row_goes_at_once_from_a_folder_that_was_renamed_or_copied(shop, work, name, command):
    run("claudemd", "enable", "--file", name, cwd=shop.path)
    shop.write(f"src/{name}", block("Theirs"))
    chat = work("merger")
    shutil.copytree(shop.path / "src", shop.path / "old/copy")
    (shop.path / "src").rename(shop.path / "core")
    run(command, chat.id if command == "forget" else str(shop.path), "--yes")
    assert titles(shop, f"core/{name}") == titles(shop, f"old/copy/{name}") == ["Theirs"]


def test_cleaning_finds_a_private_timeline_whose_folder_was_renamed(shop, work):
    run("claudemd", "enable", "--file", "CLAUDE.local.md", cwd=shop.path)
    work("merger")
    (shop.path / "src").rename(shop.path / "core")
    run("claudemd", "clean", cwd=shop.path)
    assert not (shop.path / "core/CLAUDE.local.md").exists()


@pytest.mark.parametrize(
    ("away", "back"),
    [("stash -u", "stash pop"), ("checkout main", "checkout topic")],
    ids=["stash", "branch"],
)
def test_generate_takes_out_a_row_that_was_away_when_it_was_forgotten(shop, work, away, back):
    shop.git("checkout", "-b", "topic")
    shop.write("src/CLAUDE.md", block("Theirs"))
    chat = work("merger")
    if "checkout" in away:
        shop.commit("Work")
    shop.git(*away.split())
    run("forget", chat.id, "--yes")
    shop.git(*back.split())
    run("claudemd", "generate", "--dry-run", cwd=shop.path)
    assert titles(shop) == ["Added the merger rates", "Theirs"]
    run("claudemd", "generate", cwd=shop.path)
    assert titles(shop) == ["Theirs"]


def test_settling_a_conflict_does_not_keep_a_forgotten_row(shop, work):
    shop.commit("Base", {"src/CLAUDE.md": block("Base")})
    shop.git("checkout", "-b", "topic")
    chat = work("merger")
    shop.commit("Work")
    shop.git("checkout", "main")
    shop.commit("Theirs", {"src/CLAUDE.md": block("Theirs", day="2026-03-03")})
    run("forget", chat.id, "--yes")
    with pytest.raises(AssertionError, match="CONFLICT"):
        shop.git("merge", "topic")
    run("claudemd", "generate", cwd=shop.path)
    assert ("Theirs" in titles(shop), "Added the merger rates" in titles(shop)) == (True, False)


def test_a_row_goes_at_once_from_a_timeline_that_waits_for_an_agent(shop, store, work):
    chat = work("merger")
    ClaudeChat(shop.path, at=later()).prompt("What is new?").read("src/CLAUDE.md")
    work("coupon")
    assert titles(shop) == ["Added the merger rates"]
    run("forget", chat.id, "--yes")
    assert titles(shop) == []


def test_forgetting_names_an_unclear_file_only_if_it_has_the_row_and_tries_again(shop, store, work):
    shop.write("other/CLAUDE.md", block("Theirs", day="Mar 2, 2026"))
    chat = work("merger")
    (shop.path / "src").rename(shop.path / "core")
    text = (shop.path / "core/CLAUDE.md").read_text()
    shop.write("core/CLAUDE.md", f"{text}<claude-mem-context>\n")
    result = run("forget", chat.id, "--yes", check=False)
    said = result.stdout + result.stderr
    assert ("core/CLAUDE.md" in said, "other/CLAUDE.md" in said) == (True, False)
    shop.write("core/CLAUDE.md", text)
    sync(store)
    assert titles(shop, "core/CLAUDE.md") == []


def test_forgetting_a_chat_with_no_row_there_does_not_touch_the_file(repo):
    repo.commit("Theirs", {"src/CLAUDE.md": block("Theirs"), "src/a.py": "x"})
    chat = ClaudeChat(repo.path).prompt("What?").read("src/a.py").finish("Rates.")
    run("forget", chat.id, "--yes")
    assert repo.git("status", "-s") == ""


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_generate_settles_a_conflict_by_keeping_both_sides(repo, style):
    repo.commit("Start", {"src/CLAUDE.md": f"Notes\n\n{block('Base')}"})
    repo.git("branch", "theirs")
    for branch, day in (("theirs", "2026-03-04"), ("main", "2026-03-03")):
        repo.git("checkout", "-q", branch)
        both = (
            block(branch, day=day).removesuffix("</claude-mem-context>\n")
            + block("Base").partition("\n\n")[2]
        )
        repo.commit(branch, {"src/CLAUDE.md": f"Notes\n\n{both}"})
    with pytest.raises(AssertionError, match="CONFLICT"):
        repo.git("-c", f"merge.conflictStyle={style}", "merge", "theirs")
    run("claudemd", "generate", cwd=repo.path)
    text = (repo.path / "src/CLAUDE.md").read_text()
    assert (titles(repo), "<<<" in text, text.startswith("Notes\n")) == (
        ["theirs", "main", "Base"],
        False,
        True,
    )
    assert text.index("2026-03-04") < text.index("theirs") < text.index("2026-03-03") < text.index("main")


@pytest.mark.parametrize("file", ["CLAUDE.md", "CLAUDE.local.md"])
def test_work_that_is_left_on_a_branch_or_discarded_has_no_row(shop, work, file):
    run("claudemd", "enable", "--file", file, cwd=shop.path)
    shop.git("checkout", "-qb", "experiment")
    work("layoffs", "src/a.py")
    shop.commit("Experiment", at=later())
    shop.git("checkout", "-q", "main")
    work("discarded")
    (shop.path / "src/discarded.py").unlink()
    work("coupon")
    run("claudemd", "generate", cwd=shop.path)
    text = (shop.path / "src" / file).read_text()
    assert [word for word in ("layoffs", "discarded", "coupon") if word in text] == ["coupon"]


def test_a_whole_file_written_on_another_branch_is_not_taken_for_this_ones(shop, store):
    shop.git("checkout", "-qb", "experiment")
    chat = (
        ClaudeChat(shop.path, at=later()).prompt("Go").make("src/a.py", rates("old") + "layoffs = plan()\n")
    )
    chat.finish("Added the layoffs calculator.")
    shop.commit("Experiment", at=later(2))
    shop.git("checkout", "-q", "main")
    run("claudemd", "generate", cwd=shop.path)
    assert titles(shop) == []


def test_work_that_later_work_replaced_keeps_its_row(shop, work):
    for word in ("coupon", "duty", "postage"):
        work(word, "src/a.py")
    shop.commit("Work", at=later())
    work("refund", "src/a.py")
    assert [title.split()[2] for title in titles(shop)] == ["refund", "postage", "duty", "coupon"]


def test_a_turn_that_is_undone_loses_its_row(shop, store):
    chat = ClaudeChat(shop.path, at=later()).prompt("Hello").finish("Hi.")
    fork = chat.last
    chat.prompt("Go").make("src/b.py", rates("b")).finish("Added the memcached client.")
    sync(store)
    assert titles(shop) == ["Added the memcached client"]
    chat.last = fork
    chat.prompt("No, wait")
    sync(store)
    assert titles(shop) == []


def test_generate_takes_an_undone_turns_row_out_of_a_folder_that_was_renamed(shop, store):
    chat = ClaudeChat(shop.path, at=later()).prompt("Hello").finish("Hi.")
    fork = chat.last
    chat.prompt("Go").make("src/b.py", rates("b")).finish("Added the memcached client.")
    sync(store)
    (shop.path / "src").rename(shop.path / "core")
    assert titles(shop, "core/CLAUDE.md") == ["Added the memcached client"]
    chat.last = fork
    chat.prompt("No, wait")
    run("claudemd", "generate", cwd=shop.path)
    assert titles(shop, "core/CLAUDE.md") == []


def test_another_projects_words_stay_out_whichever_project_the_chat_was_opened_in(shop, store, tmp_path):
    client = Repo.create(tmp_path / "client")
    for opened, name in ((client, "b.py"), (shop, "c.py")):
        chat = ClaudeChat(opened.path, at=later()).prompt("Go").make(client.path / name, rates("bid"))
        chat.make(shop.path / "src" / name, rates("bid")).finish("Added the Acme takeover bid.")
    sync(store)
    assert titles(shop) == []
    assert {title for (title,) in sql(store, "SELECT title FROM observations")} <= {
        "Added b.py",
        "Added c.py",
    }


@pytest.mark.parametrize("operation", ["rebase", "merge", "cherry-pick", "bisect"])
def test_nothing_is_written_in_the_middle_of_a_git_operation_and_it_is_made_up_for_after(
    shop, work, store, operation
):
    shop.git("branch", "other")
    shop.commit("Main", {"src/a.py": rates("main")})
    shop.git("checkout", "-q", "other")
    shop.commit("Other", {"src/a.py": rates("other")})
    identity = ("-c", "user.name=Dev", "-c", "user.email=dev@example.com")
    subprocess.run(["git", *identity, operation, "start" if operation == "bisect" else "main"], cwd=shop.path)
    work("coupon")
    assert ("in the middle of" in run("claudemd", "generate", cwd=shop.path, check=False).stderr) is True
    assert titles(shop) == []
    shop.git(operation, "reset" if operation == "bisect" else "--abort")
    sync(store)
    assert titles(shop) == ["Added the coupon rates"]


def test_a_write_that_fails_is_tried_again(shop, work, store):
    (in_the_way := shop.path / "src/CLAUDE.md").mkdir()
    work("coupon")
    in_the_way.rmdir()
    sync(store)
    assert titles(shop) == ["Added the coupon rates"]


def test_a_turn_after_the_clock_was_put_back_gets_one_whole_row(shop, store):
    chat = (
        ClaudeChat(shop.path, at=later(8))
        .prompt("Go")
        .make("src/b.py", rates("b"))
        .finish("Added beta rates.")
    )
    sync(store)
    chat.at(datetime.now(UTC)).prompt("Go on").make("src/c.py", rates("c"))
    sync(store)
    chat.finish("Added gamma rates.")
    sync(store)
    assert titles(shop) == ["Added beta rates", "Added gamma rates"]


@pytest.mark.skipif(os.name == "nt", reason="waits for a detached sync")
def test_a_turn_that_hooks_told_of_first_gets_no_second_row_from_its_transcript(shop, store):
    shop.write("src/b.py", rates("b"))
    fire(claude_edit(shop.path, "src/b.py", "", rates("b")))
    fire(claude_event("Stop", shop.path, last_assistant_message="Added the beta rates."))
    settle()
    chat = ClaudeChat(shop.path, "s1", later()).prompt("Go").read("src/a.py").edit("src/b.py", "", rates("b"))
    chat.finish("Added the beta rates.")
    sync(store)
    assert titles(shop) == ["Added the beta rates"]
