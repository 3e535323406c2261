"""Questions in a blobless or a treeless clone, which must neither fail nor fetch."""

import pytest

from cursor_chat_history.linker.git.blame import blame_in
from cursor_chat_history.linker.git.commands import Git
from support.claude_chats import after
from support.code import rates
from support.partial_clones import FILTERS, objects_of, partial_clone
from support.program import run, run_json
from support.syncing import ask_why, linked


@pytest.fixture(params=FILTERS)
def clone(request, shop, tmp_path):
    return partial_clone(shop, tmp_path / "clone", request.param)


def test_every_question_is_answered_from_what_is_there(clone):
    objects = objects_of(clone.repo)

    def why(*arguments):
        return run_json("why", *arguments, cwd=clone.repo.path)

    (origin,) = why("tax.py:6")["lines"]
    assert (origin["conversationId"], origin["commitHash"]) == (clone.chat.id, clone.commit)
    assert why("tax.py:1")["lines"][0].get("conversationId") is None
    assert clone.commit in str(why("tax.py:5-7", "--history")["history"])
    assert why("HEAD~2")["conversations"] == []
    for target in ("tax.py", "HEAD", "HEAD~3..HEAD"):
        assert [item["conversation"]["conversationId"] for item in why(target)["conversations"]] == [
            clone.chat.id
        ]
    assert why("HEAD~3..HEAD")["totalLines"] == 6
    assert "VAT" in run("why", "HEAD~3..HEAD", "--format", "markdown", cwd=clone.repo.path).stdout
    assert objects_of(clone.repo) == objects


def test_a_line_from_before_the_clone_is_not_said_to_be_the_oldest_commits_own(clone):
    blamed = blame_in(Git(str(clone.repo.path)), "HEAD", "tax.py", [1, 6])
    assert [(location.commit_hash, location.is_cut) for location in blamed.values()] == [
        (clone.cloned_at, True),
        (clone.commit, False),
    ]


def test_a_commit_keeps_its_link_when_later_ones_are_fetched_without_their_files(store, shop, clone):
    for count in (1, 2, 3):
        shop.commit("Post", {"post.py": rates("post", count)}, at=after(days=count))
    clone.repo.git("fetch", "-q")
    assert linked(store, clone.repo, clone.commit) == [(clone.chat.id, "lines")]
    assert ask_why(clone.repo, "tax.py:7").lines[0].conversation_id == clone.chat.id


def test_a_line_is_followed_through_a_rename_that_was_made_in_the_clone(clone):
    clone.repo.git("mv", "tax.py", "vat.py")
    clone.repo.commit("Rename", at=after(hours=2))
    (origin,) = ask_why(clone.repo, "vat.py:7").lines
    assert (origin.conversation_id, origin.commit_hash) == (clone.chat.id, clone.commit)
