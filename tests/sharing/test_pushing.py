"""What leaves the author's machine, and what does not."""

import json
import os
import re

import pytest

from cursor_chat_history.store.checksums import checksum_of
from support.claude_chats import after
from support.code import NEW, OLD, ROUNDED, rates
from support.hooking import posix_only
from support.repositories import Repo
from support.team import everything_on

PROBLEM = "Invoices are a cent off what the provider charges"


def notes_refs(team):
    return team.remote.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/notes").splitlines()


def test_the_remote_gets_nothing_that_the_preview_did_not_show(team, author):
    chat = (
        author.chat()
        .prompt("My landlord is raising the rent, what can I do?")
        .finish("Ask for it in writing.")
    )
    chat.prompt(f"{PROBLEM}, see {author.home}/clients/acme/bill.pdf and {author.repo.path}/cart.py.")
    chat.shell("cat notes.txt", "a private note").edit("cart.py", OLD, NEW)
    chat.finish("Fixed the rounding of each line.")
    author.chat(at=after(hours=2)).prompt("Only looking at the walrus").read("cart.py")
    commit = author.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    author.commit("By hand", {"cart.py": ROUNDED + "WALRUS = True\n"}, at=after(hours=2, minutes=1))
    author.push()
    before = team.objects()
    settings = (author.repo.path / ".git/config").read_bytes()

    (held_back,) = author.json("share", "push", "--dry-run")["heldBack"]

    done = author.run("share", "push", stdin=f"+{held_back}\nyes\n")

    preview = done.stdout + done.stderr
    assert "public for good" in preview
    new = [found for name, found in team.objects().items() if name not in before]
    assert sorted(kind for kind, _ in new) == ["blob", "commit", "tree", "tree"]
    for kind, content in new:
        if kind == "blob":
            (record,) = json.loads(content)["conversations"]
            (part,) = record.pop("parts")
            assert part.pop("lines") == checksum_of(NEW)
            assert (record.pop("id"), part.pop("time")[:10]) == (chat.id, "2026-03-02")
            shown = [chat.session[:8], record.pop("agent"), part.pop("path")]
            shown += [quote["text"] for quote in record.pop("quotes")]
            assert [text for text in shown if text not in preview] == []
            assert (record, list(part)) == ({}, ["quotes"])
        elif kind == "tree":
            assert content.decode().split()[-1] in (commit[:2], commit[2:])
        else:
            people = set(re.findall(r"^(?:author|committer) (.*>)", content.decode(), re.MULTILINE))
            assert all(person in preview for person in people)
            assert content.decode().endswith("\n\nchore: share reasons")
    assert f"{PROBLEM}, see …/bill.pdf and ./cart.py." in preview
    assert not re.search("landlord|private note|walrus|acme", preview)
    assert str(author.home) not in everything_on(team.remote)
    assert (author.repo.path / ".git/config").read_bytes() == settings


@pytest.mark.parametrize("how", [{"stdin": ""}, {"stdin": "no\n"}, {"stdin": "\n"}])
def test_without_a_yes_nothing_is_sent(team, author, how):
    author.round_the_cart()
    done = author.run("share", "push", check=False, **how)
    assert (done.returncode, "Nothing was sent" in done.stderr, notes_refs(team)) == (1, True, [])


def test_a_dry_run_sends_nothing_and_a_second_push_adds_nothing(team, author):
    _, commit = author.round_the_cart()
    planned = author.json("share", "push", "--dry-run")
    assert notes_refs(team) == []
    author.run("share", "push", "--yes")
    pushed = notes_refs(team)
    note = team.remote.git("notes", f"--ref={planned['ref']}", "show", commit)
    assert json.loads(note) == planned["notes"][commit]
    assert "nothing new" in author.run("share", "push", "--yes").stdout
    assert notes_refs(team) == pushed


def test_only_commits_that_the_remote_has_and_that_were_asked_for_are_shared(author):
    _, first = author.round_the_cart()
    commits = []
    for hour, word in ((2, "tax"), (4, "fee")):
        author.chat(at=after(hours=hour)).prompt(
            f"Add a {word} table, because customers abroad pay other rates"
        ).make(f"{word}.py", rates(word))
        commits.append(author.commit(word, at=after(hours=hour + 1)))
    author.repo.git("push", "-q", "origin", "HEAD~1:main")
    planned = author.json("share", "push", "--dry-run")
    assert (list(planned["notes"]), planned["waiting"]) == ([first, commits[0]], 1)
    assert list(author.json("share", "push", f"{first}..", "--dry-run")["notes"]) == [commits[0]]


def test_a_dropped_quote_stays_behind_in_later_pushes_too(team, author):
    chat, _ = author.round_the_cart()
    labels = author.json("share", "push", "--dry-run")["labels"]
    (label,) = (label for label, text in labels.items() if text.startswith("Fixed the rounding"))
    done = author.run("share", "push", stdin=f"nonsense\n{label}\nyes\n")
    assert "'nonsense' is no quote" in done.stderr
    chat.at(after(hours=2)).edit("cart.py", "    return amount", "    return round(amount, provider_cents)")
    author.commit(
        "Again",
        {"cart.py": ROUNDED.replace("amount\n", "round(amount, provider_cents)\n")},
        at=after(hours=3),
    )
    author.push()
    author.run("share", "push", "--yes")
    assert "Invoices are a cent off" in everything_on(team.remote)
    assert "Fixed the rounding" not in everything_on(team.remote)


def test_a_dropped_conversation_is_offered_again_only_on_request(team, author):
    chat, commit = author.round_the_cart()
    author.run("share", "push", "--yes", "--drop", chat.session[:8])
    author.run("share", "push", "--yes")
    assert notes_refs(team) == []
    assert list(author.json("share", "push", "--yes", "--again")["notes"]) == [commit]


def test_nothing_is_quoted_from_a_private_passage_on(author):
    chat = author.chat().prompt("Round the totals for <private>Acme Holdings</private>, who complained")
    chat.say("Acme Holdings is billed a cent too much because the total is not rounded.").edit(
        "cart.py", OLD, NEW
    )
    author.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    author.push()
    assert author.json("share", "push", "--dry-run")["notes"] == {}
    assert "Acme" not in author.run("why", "HEAD", "--format", "markdown").stdout


def test_another_projects_conversation_is_not_shared(author):
    other = Repo.create(author.home / "client")
    other.commit("Start", {"a.txt": "a"}, at=after(days=-1))
    chat = author.chat()
    chat.cwd = other.path
    chat.prompt("The client's merger means that invoices must be rounded").edit(
        author.repo.path / "cart.py", OLD, NEW
    )
    author.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    author.push()
    assert author.line("cart.py:2")["conversationId"] == chat.id
    assert author.json("share", "push", "--dry-run")["notes"] == {}


@pytest.mark.parametrize(("count", "is_one_person"), [(20, False), (4, True)])
def test_writers_who_push_at_once_lose_nothing(team, count, is_one_person):
    writers = [
        team.machine("Dev" if is_one_person else f"Dev{n}", folder=f"machine{n}") for n in range(count)
    ]
    for n, writer in enumerate(writers):
        writer.repo.git("checkout", "-q", "-b", f"work{n}")
        writer.chat().prompt(f"Region {n} needs its own rates, because its carrier charges more").make(
            "rates.py", rates(f"region{n}")
        )
        writer.commit("Rates", at=after(hours=1))
        writer.push()
    with open(os.devnull, "w") as nowhere:
        pushes = [writer.start("share", "push", "--yes", stdout=nowhere.fileno()) for writer in writers]
    assert [push.wait() for push in pushes] == [0] * count
    pulled = team.machine("Reader").json("share", "pull")
    assert (pulled["commits"], len(pulled["writers"])) == (count, 1 if is_one_person else count)


@posix_only
def test_a_refused_push_gives_the_remotes_own_words(team, author):
    author.round_the_cart()
    hook = team.remote.path / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho 'Only branches may be pushed' >&2\nexit 1\n")
    hook.chmod(0o755)
    said = author.run("share", "push", "--yes", check=False).stderr
    assert "origin did not take refs/notes/chat-history/" in said
    assert "Only branches may be pushed" in said
    hook.unlink()
    assert author.json("share", "push", "--yes")["pushed"]


@pytest.mark.parametrize("command", [("push", "--yes"), ("pull",), ("retract", "abcdef12")])
def test_a_missing_remote_is_named(team, author, command):
    def error(*more):
        return author.run("share", *command, *more, check=False).stderr

    assert "There is no remote 'upstream'. Use one of: origin." in error("--remote", "upstream")
    author.repo.git("remote", "set-url", "origin", team.folder / "gone.git")
    assert "The remote origin could not be read" in error()
    author.repo.git("remote", "remove", "origin")
    assert "has no remote" in error()


def test_a_remote_that_pushes_elsewhere_is_refused(team, author):
    author.round_the_cart()
    author.repo.git(
        "remote", "set-url", "--push", "origin", Repo.create(team.folder / "public.git", "--bare").path
    )
    assert "pushes to another repository" in author.run("share", "push", "--yes", check=False).stderr


def test_a_shallow_clone_says_what_it_cannot_see(team, author):
    chat, _ = author.round_the_cart()
    author.run("share", "push", "--yes")
    shallow = team.machine("Reader", "--depth=1")
    for command in (("share", "pull"), ("share", "push", "--yes"), ("why", "HEAD~1..HEAD")):
        assert "git fetch --unshallow" in shallow.run(*command, check=False).stderr
    assert shallow.line("cart.py:2")["conversationId"] == chat.id
