"""Settings as people save them: with comments, trailing commas, BOMs and Windows line ends."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cursor_chat_history.hooks.install.formats import json_with, json_without, plain_json
from support.hooking import set_up, uninstall

OURS = '[mcp_servers.cursor-chat-history]\ncommand = "cursor-chat-history-mcp"\n'


def saved(path, text):
    path.parent.mkdir(parents=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Only a comment\n",
        'model = "x"',
        'model = "x"\n\n\n',
        '\ufeffmodel = "é" # why\r\n\r\n[tui]\r\nbell = true\r\n',
        '[mcp_servers.theirs]\ncommand = "a"\n\n# About the tui\n[tui]\nbell = true\n# The end\n',
        "[mcp_servers]\n",
        'mcp_servers.theirs.command = "a"\n',
        'mcp_servers = {theirs = {command = "a"}}\n',
        'notes = """\n[mcp_servers.cursor-chat-history]\n"""\n',
    ],
)
@pytest.mark.parametrize("moves_store", [False, True], ids=["plain", "with variables"])
def test_codexs_toml_gains_the_server_and_gets_every_byte_back(home, monkeypatch, text, moves_store):
    if moves_store:
        monkeypatch.setenv("CURSOR_LINKS_DB_PATH", str(home / 'my "store".sqlite'))
    file = saved(home / ".codex/config.toml", text)
    assert set_up().refusals == []
    assert tomllib.loads(file.read_text("utf-8-sig"))["mcp_servers"]["cursor-chat-history"]["args"] == [
        "serve"
    ]
    assert set_up().changes == []
    uninstall()
    assert file.read_bytes().decode() == text


def test_what_was_written_after_our_table_stays_with_its_comments(home):
    later = "\n# About the tui\n[tui]\nbell = true\n"
    file = saved(home / ".codex/config.toml", f'model = "x"\n\n{OURS}{later}')
    uninstall()
    assert file.read_text() == f'model = "x"\n{later}'


@pytest.mark.parametrize("text", ["model = ", "mcp_servers = 3\n", "[[mcp_servers]]\n", "a = 1\na = 2\n"])
def test_toml_that_cannot_be_edited_is_left_with_the_lines_to_add(home, text):
    file = saved(home / ".codex/config.toml", text)
    (refusal,) = set_up().refusals
    assert (refusal.path, file.read_text()) == (file, text)
    assert "[mcp_servers.cursor-chat-history]" in refusal.remedy


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "theme": "http://x/*y*/" // why\n}\n',
        '// Mine\n{\n\t"mcp": {\n\t\t"theirs": {"command": ["a",],},\n\t},\n}',
        '{\r\n  "mcp": {\r\n    // "old": {"command": []}\r\n  }\r\n}\r\n',
        "{ /* nothing yet */ }",
        '{"a": 1 // why\n}',
    ],
)
def test_comments_and_trailing_commas_survive_where_the_host_allows_them(home, text):
    file = saved(home / ".config/opencode/opencode.jsonc", text)
    plan = set_up()
    assert "cursor-chat-history" in json.loads(plain_json(file.read_text()))["mcp"]
    assert [line for change in plan.changes for line in change.diff() if line.startswith("-   ")] == []
    uninstall()
    assert file.read_bytes().decode() == text


def test_a_file_that_we_made_stays_once_it_has_a_comment_of_the_users(home):
    (home / ".gemini").mkdir()
    set_up()
    file = home / ".gemini/settings.json"
    file.write_text("// Mine\n" + file.read_text())
    uninstall()
    assert file.read_text() == "// Mine\n{}\n"


GAP = st.sampled_from(["", " ", "\n  ", " // a, } note\n", ' /* " ] */ ', "\r\n// x\r\n"])


@given(st.lists(st.tuples(GAP, GAP), max_size=3), GAP, st.booleans(), st.data())
def test_no_comment_is_lost_whichever_member_is_added_or_removed(gaps, last_gap, has_trailing_comma, data):
    members = [f'{before}"k{n}": {n}{after}' for n, (before, after) in enumerate(gaps)]
    text = "{" + ",".join(members) + "," * (has_trailing_comma and bool(members)) + last_gap + "}"
    expected = {f"k{n}": n for n in range(len(members))} | {"ours": [1]}
    grown = json_with(text, [], "ours", [1])
    assert json.loads(plain_json(grown)) == expected
    key = data.draw(st.sampled_from(list(expected)))
    shrunk = json_without(grown, [key])
    del expected[key]
    assert json.loads(plain_json(shrunk)) == expected
    assert (shrunk.count("//"), shrunk.count("/*")) == (text.count("//"), text.count("/*"))
