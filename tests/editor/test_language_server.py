"""The language server, driven by a real client."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import attrs
import pytest
from lsprotocol import types
from markdown_it import MarkdownIt
from pygls.exceptions import JsonRpcInvalidParams, JsonRpcRequestCancelled

from cursor_chat_history.store.paths import store_path
from support.claude_chats import ClaudeChat, after
from support.editing import editing
from support.program import run, run_json, run_process
from support.released_store import put_released_store
from support.store_files import holding_write_lock

HOSTILE = (
    "![x](https://a.invalid/x.png) [run](command:workbench.action.quit) <https://a.invalid> <img src=x> "
    "$(zap) www.a.invalid ```"
)


async def test_a_hover_gives_the_reasons_that_why_gives_with_the_conversation_and_the_commit(shop):
    (origin,) = run_json("why", "cart.py:2", cwd=shop.repo.path)["lines"]
    async with editing(shop.cart) as editor:
        hover = await editor.hover(shop.cart, 2)
        assert origin["reasons"]
        for reason in origin["reasons"][:3]:
            assert reason["text"].replace("**", "") in hover
        assert "Conversation: Invoices are a cent off · claude-code" in hover
        assert f"Commit {shop.commit[:7]}: Round each line" in hover
        assert [await editor.hover(shop.cart, line) for line in (1, 4, 400)] == [None] * 3
        assert editor.log == []


async def test_a_request_that_breaks_the_protocol_gets_an_error_and_the_next_its_answer(shop):
    async with editing(shop.cart) as editor:
        with pytest.raises(JsonRpcInvalidParams), attrs.validators.disabled():  # or our client would refuse
            await asyncio.wait_for(editor.ask_hover(shop.cart, 0), 20)
        assert "The provider rounds" in await editor.hover(shop.cart, 2)


async def test_unsaved_text_is_followed_and_a_changed_line_has_no_reason(shop):
    saved = shop.cart.read_text()
    async with editing(shop.cart) as editor:
        editor.change(shop.cart, "# new\x0c\r\n" * 9 + saved.replace("\n", "\r\n"))
        assert await editor.hover(shop.cart, 2) is None
        assert "The provider rounds" in await editor.hover(shop.cart, 11)
        assert await editor.request("chatHistory/savedLines", shop.cart, start=5, end=10) == [1, 2]
        assert await editor.request("chatHistory/savedLines", shop.cart, start=0, end=3) is None
        editor.change(shop.cart, saved.replace("quantity, 2", "quantity, 3"))
        assert await editor.hover(shop.cart, 2) is None


async def test_a_new_conversation_and_its_commit_are_picked_up_without_a_restart(shop):
    fees = shop.repo.path / "fees.py"
    async with editing(shop.cart, name="chat-history", formats=["plaintext"]) as editor:
        assert await editor.hover(shop.cart, 2)
        chat = ClaudeChat(shop.repo.path, at=after(days=1)).prompt("Add a fee.")
        chat.say("The bank takes two percent, so the handling fee must be two percent to cover it.")
        chat.make("fees.py", "HANDLING_FEE_PERCENT = 2\n").finish("Added.")
        editor.open(fees)
        await editor.hover_until(fees, 1, "Not committed yet.")
        await editor.news.wait()
        commit = shop.repo.commit("Add a fee", at=after(days=1, minutes=5))
        await editor.hover_until(fees, 1, commit[:7])
        await editor.hover_until(fees, 1, "The bank takes two percent")


async def test_a_conversation_that_is_forgotten_is_gone_from_the_next_hover(shop):
    async with editing(shop.cart) as editor:
        assert await editor.hover(shop.cart, 2)
        await asyncio.to_thread(run_process, "forget", shop.chat.id, "--yes")
        assert await editor.hover(shop.cart, 2) is None


async def test_a_hover_waits_for_no_sync_and_no_writer(shop, store):
    ClaudeChat(shop.repo.path, at=after(days=1)).prompt("Something new.")
    async with editing(shop.cart) as editor:
        with store.lock("sync"), holding_write_lock(store):
            assert "The provider rounds" in await editor.hover(shop.cart, 2)


async def test_a_request_that_is_cancelled_is_dropped_and_the_next_is_answered(shop):
    async with editing(shop.cart) as editor:
        # The first question of a run is slow, so this one is still waiting.
        cancelled = editor.ask_hover(shop.cart, 2, msg_id="moved on")
        editor.client.protocol.notify("$/cancelRequest", types.CancelParams("moved on"))
        with pytest.raises(JsonRpcRequestCancelled):
            await cancelled
        assert await editor.hover(shop.cart, 2)


def remove_store(shop):
    Path(store_path()).unlink()
    return shop.cart


def damage_store(shop):
    Path(store_path()).write_bytes(b"This is no database. " * 500)
    return shop.cart


def write_outside_git(shop):
    file = shop.repo.path.parent / "loose.py"
    file.write_text(shop.cart.read_text())
    return file


def make_huge(shop):
    shop.cart.write_text(shop.cart.read_text() + "# padding\n" * 120_000)
    return shop.cart


def exclude(shop):
    run("exclude", shop.repo.path, "--yes")
    return shop.cart


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (remove_store, "There is no store"),
        (damage_store, "doctor"),
        (write_outside_git, "not in a git repository"),
        (make_huge, "larger than 1 MB"),
        (exclude, "is excluded"),
    ],
)
async def test_where_nothing_can_be_said_there_is_silence_and_one_line_in_the_log(shop, prepare, cause):
    file = prepare(shop)
    had_store = Path(store_path()).exists()
    async with editing(file) as editor:
        assert [await editor.hover(file, line) for line in (2, 2, 3)] == [None] * 3
    assert len(editor.log) == 1
    assert cause in editor.log[0]
    assert Path(store_path()).exists() == had_store


async def test_a_store_that_is_locked_against_readers_gives_silence_until_it_is_free(shop):
    with closing(sqlite3.connect(store_path())) as database:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("BEGIN EXCLUSIVE")
        async with editing(shop.cart) as editor:
            assert await editor.hover(shop.cart, 2) is None
            assert len(editor.log) == 1
            database.close()
            assert await editor.hover(shop.cart, 2)


async def test_a_store_of_an_earlier_release_is_brought_up_to_date_by_another_process(shop):
    put_released_store("0.6.0")
    async with editing(shop.cart) as editor:
        await editor.hover_until(shop.cart, 2, "The provider rounds")
    assert "earlier release" in editor.log[0]


@pytest.fixture
def hostile_shop(make_shop):
    reason = f"The provider rounds each line first, so we must round each line too, as {HOSTILE} says."
    return make_shop(reason, title=HOSTILE, subject=HOSTILE)


@pytest.mark.parametrize(
    ("name", "formats"), [("Visual Studio Code", ["markdown"]), ("helix", ["plaintext"])]
)
async def test_a_client_that_renders_markdown_finds_only_text_in_a_chat(hostile_shop, name, formats):
    async with editing(hostile_shop.cart, name=name, formats=formats) as editor:
        hover = await editor.hover(hostile_shop.cart, 2)
    tokens = [child for token in MarkdownIt().parse(hover) for child in token.children or ()]
    assert {token.type for token in tokens} == {"text", "strong_open", "strong_close"}
    shown = "".join(token.content for token in tokens)
    assert "![x](https://a.invalid/x.png) [run](command:" in shown
    assert "<https://a.invalid> <img src=x> $(zap)" in shown
    assert "://" not in hover
    assert "$(" not in hover


async def test_neovim_gets_plain_text_with_no_line_that_could_end_its_fence(hostile_shop):
    async with editing(hostile_shop.cart) as editor:
        contents = (await editor.ask_hover(hostile_shop.cart, 2)).contents
    assert contents.kind == "plaintext"
    assert "![x](https://a.invalid/x.png)" in contents.value
    assert all(line[0].isalpha() for line in contents.value.splitlines() if line)


async def test_the_extension_gets_a_hint_and_the_message_that_wrote_the_line(shop):
    async with editing(shop.cart, name="chat-history") as editor:
        found = await editor.request("chatHistory/reasons", shop.cart, line=1)
        assert await editor.request("chatHistory/conversation", shop.cart, line=0) is None
    assert found.hint == "The provider rounds each line first, so we must round each line before the sum too."
    assert tuple(found.conversation) == (shop.chat.id, 3, False)
