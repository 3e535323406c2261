"""The ways in which a file and its lines may be named."""

import os

import pytest

from cursor_chat_history.linker import Target
from cursor_chat_history.store import AmbiguousError
from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.program import call_tools, run, run_json
from support.syncing import ask_why


@pytest.mark.parametrize(
    ("text", "name", "lines"),
    [
        ("a.py#L12", "a.py", (12, 12)),
        ("C#/a.cs#L12-L20", "C#/a.cs", (12, 20)),
        ("a.py#L12-20", "a.py", (12, 20)),
        ("a.py#L12C3-L20C9", "a.py", (12, 20)),
        ("a.rb:Cart#Load", "a.rb", "Cart#Load"),
    ],
)
def test_lines_as_a_link_names_them(tmp_path, text, name, lines):
    assert Target.parse(text, str(tmp_path)) == Target(name, lines, str(tmp_path))


def test_a_file_is_found_by_the_end_of_its_path(shop):
    chat = ClaudeChat(shop.path).make("src/[slug]/rates.py", rates("vat"))
    shop.commit(
        "Rates", {"src/old_rates.py": "", ".gitignore": "build\n", "build/rates.py": ""}, at=after(hours=1)
    )
    for target in ("rates.py:2", "[slug]/rates.py#L2", "Rates.py:2"):
        assert ask_why(shop, target).lines[0].conversation_id == chat.id
    assert ask_why(shop, "rates.py").conversations[0].lines_present == 6
    (reply,) = call_tools(("get_file_context", {"filePath": "rates.py", "startLine": 2}), cwd=shop.path)
    assert reply["lines"][0]["conversationId"] == chat.id


def test_a_name_that_several_files_have_lists_them_but_none_that_is_excluded(shop):
    shop.commit("Rates", {f"{folder}/rates.py": rates(folder) for folder in ("api", "client", "web")})
    run("exclude", shop.path / "client", "--yes")
    with pytest.raises(AmbiguousError, match=r"any of api/rates\.py, web/rates\.py\. Give more"):
        ask_why(shop, "rates.py:2")


def test_a_deleted_file_with_that_very_path_comes_before_a_namesake(shop):
    chat = ClaudeChat(shop.path).make("rates.py", rates("vat"))
    shop.commit("Rates", at=after(hours=1))
    (shop.path / "rates.py").unlink()
    shop.commit("Begin again", {"web/rates.py": rates("web")}, at=after(hours=2))
    assert [item.conversation.conversation_id for item in ask_why(shop, "rates.py").conversations] == [
        chat.id
    ]


@pytest.mark.skipif(os.name == "nt", reason="there a backslash only parts folders")
@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    ("folder", "typed"),
    [(".", r"src/a\b.py"), ("src", r"a\b.py"), ("src", r"src/a\b.py"), (".", r"a\b.py"), (".", r"src\c.py")],
)
def test_a_backslash_is_part_of_a_name_if_a_file_has_that_name(shop, folder, typed, is_committed):
    chat = ClaudeChat(shop.path).make(r"src/a\b.py", rates("vat")).make("src/c.py", rates("fee"))
    if is_committed:
        shop.commit("VAT", at=after(hours=1))
    (origin,) = run_json("why", f"{typed}:2", cwd=shop.path / folder)["lines"]
    (item,) = run_json("why", typed, cwd=shop.path / folder)["conversations"]
    assert (origin["conversationId"], item["linesPresent"]) == (chat.id, 6)


@pytest.mark.skipif(os.name == "nt", reason="there a backslash only parts folders")
def test_a_deleted_file_with_a_backslash_in_its_name_is_known(shop):
    ClaudeChat(shop.path).make(r"a\b.py", rates("vat"))
    shop.commit("VAT", at=after(hours=1))
    (shop.path / r"a\b.py").unlink()
    shop.commit("No VAT", at=after(hours=2))
    assert len(run_json("why", r"a\b.py", cwd=shop.path)["conversations"]) == 1
    assert len(run_json("list", "--file", r"a\b.py", cwd=shop.path)["conversations"]) == 1
