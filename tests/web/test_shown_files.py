"""Which files the page gives out, by every route that takes a path."""

import os
import shutil
from urllib.parse import quote

import pytest

from support.claude_chats import ClaudeChat, after
from support.program import run
from support.repositories import Repo

PRIVATE = "privatewording"
needs_links = pytest.mark.skipif(os.name == "nt", reason="symbolic links need a privilege there")


def leaks(served, path, revision=""):
    """List the routes that give away the file's text, or that fail."""
    project = served.project
    routes = [
        f"{project}/{screen}/{quote(path, safe='')}"
        for screen in ("file", "reasons", "before", "present", "folder")
    ]
    answers = {route: served.get(f"{route}?line=1&at={revision}") for route in routes}
    diff = f"{project}/diff?range={revision or 'HEAD'}^!&file={quote(path, safe='')}"
    answers[f"{project}/diff"] = served.get(diff)
    return [route for route, answer in answers.items() if PRIVATE in answer.text or answer.status >= 500]


def test_a_tracked_file_is_served(shop, serve):
    shop.repo.commit("Add notes", {"notes.txt": PRIVATE})
    served = serve(cwd=shop.path)
    assert leaks(served, "notes.txt") == [
        f"{served.project}/{screen}" for screen in ("file/notes.txt", "reasons/notes.txt", "diff")
    ]


def test_nothing_outside_the_repository_or_unknown_to_it_is_served(shop, serve):
    outside = shop.path.parent / "outside.txt"
    outside.write_text(PRIVATE)
    shop.repo.write("untracked.txt", PRIVATE)
    shop.repo.git("config", "user.name", PRIVATE)
    ClaudeChat(shop.path, at=after(days=3)).prompt("Set it up.").write(".git/config", "[user]").read(
        "untracked.txt"
    )
    served = serve(cwd=shop.path)
    for path in (
        "../outside.txt",
        "src/../../outside.txt",
        str(outside),
        "untracked.txt",
        ".git/config",
        "*.txt",
    ):
        assert leaks(served, path) == []
        assert leaks(served, path, shop.first) == []


def test_an_ignored_file_is_not_served_though_a_conversation_wrote_it_or_git_has_it(shop, serve):
    leaked = shop.repo.commit(
        "Oops", {"local.cfg": PRIVATE, ":colon.cfg": PRIVATE} if os.name != "nt" else {}
    )
    shop.repo.commit("Ignore", {".gitignore": "*.cfg\nbuild/\n"})
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Set it up.")
    for path in ("build/out.txt", ".env"):
        chat.write(path, "first = 1")
        shop.repo.write(path, PRIVATE)
    served = serve(cwd=shop.path)
    for path in ("local.cfg", ":colon.cfg", "build/out.txt", ".env"):
        assert leaks(served, path) == []
        assert leaks(served, path, leaked) == []
        assert path not in served.get(f"{served.project}/folder/").text
    assert PRIVATE not in served.get(f"/commit/{leaked}").text
    assert PRIVATE not in served.get(f"/commit/{leaked}?file=local.cfg").text
    fates = served.get(f"/edit-fates/{chat.id}?message=2&message=3&message=4").text
    assert ("edit-fate" in fates, "as it is now" in fates) == (True, False)


@needs_links
def test_a_symbolic_link_is_not_followed(shop, serve):
    outside = shop.path.parent / "outside"
    outside.mkdir()
    (outside / "usage.md").write_text(PRIVATE)
    (shop.path / "link.md").symlink_to(outside / "usage.md")
    commit = shop.repo.commit("Add a link")
    shutil.rmtree(shop.path / "docs")
    (shop.path / "docs").symlink_to(outside)
    served = serve(cwd=shop.path)
    for path in ("link.md", "docs/usage.md"):
        assert leaks(served, path) == []
        assert leaks(served, path, commit) == []
    assert "Links are not followed" in served.get(f"{served.project}/file/link.md").text
    assert "src/cart.py" in served.get(f"/commit/{shop.first}").text


def test_an_excluded_project_is_gone_from_a_page_that_is_running(shop, serve):
    commit = shop.repo.commit("Add notes", {"notes.txt": PRIVATE})
    served = serve(cwd=shop.path)
    project = served.project
    run("exclude", shop.path, "--yes")
    assert served.get(f"{project}/file/notes.txt").status == 404
    assert PRIVATE not in served.get(f"/commit/{commit}").text
    assert project not in served.get("/").text
    assert "is excluded" in run("open", "--no-browser", "notes.txt", cwd=shop.path, check=False).stderr


def test_an_excluded_folder_of_a_project_is_not_served(shop, serve):
    commit = shop.repo.commit("Add a client", {"clients/notes.txt": PRIVATE})
    run("exclude", shop.path / "clients", "--yes")
    served = serve(cwd=shop.path)
    assert leaks(served, "clients/notes.txt") == []
    assert PRIVATE not in served.get(f"/commit/{commit}").text


def test_outside_a_repository_only_what_a_conversation_wrote_is_served(serve, tmp_path):
    folder = tmp_path / "sketch"
    inner = Repo.create(folder / "inner")
    inner.commit("Ignore", {".gitignore": "*.cfg\n"})
    chat = ClaudeChat(folder).prompt("Draw a circle.").make("circle.py", "CIRCLE_RADIUS = 3\n")
    chat.make("inner/local.cfg", PRIVATE)
    (folder / "other.txt").write_text(PRIVATE)
    served = serve("circle.py:1", cwd=folder)
    assert "This conversation wrote this line" in served.get(f"{served.project}/file/circle.py?line=1").text
    assert leaks(served, "other.txt") == []
    assert leaks(served, "inner/local.cfg") == []


def test_a_file_that_cannot_be_shown_as_code_says_why(shop, serve):
    files = {"logo.png": "\0PNG", "empty.py": "", "huge.txt": "x" * 9 * 2**20, "bundle.js": "a=1;" * 100_000}
    shop.repo.commit("Add odd files", files)
    (shop.path / "latin.py").write_bytes(b"name = 'caf\xe9'\r\nform\x0cfeed = 1\rx\r\nlast = 2")
    shop.repo.commit("Add an old file")
    served = serve(cwd=shop.path)
    expected = {
        "logo.png": "is not text",
        "empty.py": "is empty",
        "huge.txt": "larger than 8 MB",
        "bundle.js": "395,000 more characters",
        "latin.py": 'line=3#L3" tabindex="-1">3</a><code>last',
    }
    for path, words in expected.items():
        assert words in served.get(f"{served.project}/file/{path}").text, path


def test_a_worktree_is_shown_as_it_is_and_not_as_the_main_checkout_is(shop, serve, tmp_path):
    shop.repo.git("worktree", "add", "-q", tmp_path / "older", shop.rounding_commit)
    served = serve(cwd=tmp_path / "older")
    page = served.get(f"{served.project}/file/src/cart.py").text
    assert "Invoices are a cent off" in page
    assert "discounted" not in page
