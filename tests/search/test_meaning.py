"""Searching by meaning, with a tiny model that is run as a real one is."""

import shutil
import subprocess
import sys

import pytest

from cursor_chat_history.cli.wiring import users_history
from cursor_chat_history.linker import History
from cursor_chat_history.store import Filter, Message, Search, Transcript, record
from support.claude_chats import ClaudeChat, after
from support.program import call_tools, run, run_json, run_process
from support.store_files import sql
from support.syncing import eventually
from support.tiny_model import SUBJECTS, write_model

QUESTION = "Why were the bills a penny too high?"


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "a model")


@pytest.fixture
def shop(repo, model, empty_store):
    ClaudeChat(repo.path, "rounding").prompt("Invoices are a cent off what the provider charges")
    ClaudeChat(repo.path, "parcels", after(days=1)).prompt("The shipping is too high for its weight")
    run("meaning", "enable", "--model", model)
    return repo


def found(query, *options):
    rows = run_json("search", query, *options)["conversations"]
    return [row["conversationId"].removeprefix("claude-code:") for row in rows]


def names(history, query, **options):
    return [row.conversation_id for row in history.search(Search(query), **options).conversations]


def test_a_question_in_other_words_finds_the_conversation_and_quotes_the_passage(shop):
    (reply,) = call_tools(("search_conversations", {"query": QUESTION}), cwd=shop.path)
    best = reply["conversations"][0]
    assert (best["conversationId"], reply["partial"]) == ("claude-code:rounding", False)
    assert best["excerpts"][0]["text"].startswith("Invoices are a cent off")
    run("meaning", "disable")
    assert "rounding" not in found(QUESTION)


def test_a_phrase_a_name_and_a_filter_are_still_meant_to_the_letter(shop):
    assert found("bills penny") == ["rounding"]
    assert (found('"bills penny"'), found("bills_penny"), found("bills", "--agent", "cursor")) == ([], [], [])
    assert found("weight") == ["parcels"]


def test_an_off_topic_question_gets_nothing_and_is_told_so(shop):
    question = "How high was the oven for the sourdough loaf last winter?"
    assert run_json("search", question)["nothingRelevant"] is True
    assert "Nothing relevant" in run("search", question).stderr


def test_another_projects_conversation_is_not_found_by_meaning(shop, tmp_path):
    ClaudeChat(tmp_path / "other", "secret").prompt("The login must ask for the password again")
    run("sync")
    question = {"query": "What did we do about signin to an account?"}
    here, everywhere = call_tools(
        ("search_conversations", question),
        ("search_conversations", question | {"allProjects": True}),
        cwd=shop.path,
    )
    assert (len(here["conversations"]), len(everywhere["conversations"])) == (0, 1)


def test_sync_indexes_only_what_is_new(shop, store):
    before = sql(store, "SELECT key, vectors FROM meanings")
    ClaudeChat(shop.path, "parcels", after(days=2)).prompt("And now the login needs a longer password")
    run("sync")
    now = sql(store, "SELECT key, vectors FROM meanings")
    assert (now[:-1], found("signin account")) == (before, ["parcels"])


def test_a_question_does_not_wait_for_the_index_which_catches_up_behind_it(shop, store):
    ClaudeChat(shop.path, "login", after(days=2)).prompt("The login must ask for the password again")
    with store.lock("meaning"):
        assert found("Where did we make login ask for a password?")[0] == "login"
    store.path.with_name(f"{store.path.name}.meaning.started").unlink()
    eventually(lambda: found("signin account") == ["login"])


def test_indexing_that_was_interrupted_goes_on_where_it_stopped(store, model):
    messages = [Message("user", f"The parcel number {n} has lost its courier") for n in range(450)]
    record(store, Transcript("long", "cursor", messages))

    def interrupt(*_):
        raise KeyboardInterrupt

    with users_history() as history:
        history.embeddings.enable(model, print)
        with pytest.raises(KeyboardInterrupt):
            history.embeddings.index(interrupt)
        assert 0 < history.embeddings.state().indexed_messages < 450
        history.embeddings.index()
    assert sql(store, "SELECT count(*), max(key) FROM meanings") == [(450, 450)]


def test_forgetting_removes_the_vectors_even_from_a_running_server(shop, store):
    with History() as server:
        assert names(server, "bills penny") == ["claude-code:rounding"]
        run("forget", "rounding", "--yes")
        run("forget", "parcels", "--yes")
        assert sql(store, "SELECT count(*) FROM meanings") == [(0,)]
        # The new conversation takes their key.
        ClaudeChat(shop.path, "login").prompt("The login must ask for the password again")
        run("sync")
        assert (names(server, "bills penny"), names(server, "signin")) == ([], ["claude-code:login"])
        assert names(server, "signin", only=Filter(agent="cursor")) == []


def test_another_model_starts_the_index_afresh(shop, tmp_path):
    other = write_model(tmp_path / "other model", [*SUBJECTS[1:], ("invoices", "receipts"), ("spare",)])
    run("meaning", "enable", "--model", other)
    assert (found("receipts"), found("bills")) == (["rounding"], [])


@pytest.mark.parametrize("harm", ["gone", "changed"])
def test_without_its_model_a_search_goes_by_words_and_says_so(shop, model, harm):
    shutil.rmtree(model)
    if harm == "changed":
        write_model(model, SUBJECTS[1:])
    ClaudeChat(shop.path, "login").prompt("The login must ask for the password again")
    assert "Meanings were not indexed" in run("sync").stderr
    searched = run("search", "password")
    assert ("login" in searched.stdout, "by words alone" in searched.stderr) == (True, True)
    assert "Search by meaning" in run("doctor", check=False).stdout.partition("FAIL")[2]


@pytest.mark.parametrize(
    ("file", "cause"),
    [(None, "has no model"), ("tokenizer.json", "cannot be run"), ("onnx/model.onnx", "cannot be run")],
)
def test_a_folder_that_holds_no_model_is_refused_and_the_index_stays(shop, tmp_path, file, cause):
    if file:
        (write_model(tmp_path / "bad") / file).write_text("not this")
    refused = run("meaning", "enable", "--model", tmp_path / "bad", check=False)
    assert (refused.returncode, cause in refused.stderr, found("bills")) == (1, True, ["rounding"])


def test_a_download_is_announced_and_its_failure_is_explained(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    said = run("meaning", "enable", check=False).stderr
    assert said.index("from Hugging Face") < said.index("Cannot download")


def test_without_the_extra_only_enable_fails_and_it_names_the_extra(repo):
    def without_extra(*arguments):
        script = (
            "import sys; sys.modules.update(dict.fromkeys(['numpy', 'onnxruntime', 'tokenizers']));"
            "from cursor_chat_history.cli import main; main()"
        )
        return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)

    ClaudeChat(repo.path).prompt("Invoices are a cent off")
    assert "cursor-chat-history-mcp[meaning]" in without_extra("meaning", "enable").stderr
    assert "Invoices" in without_extra("search", "invoice").stdout


def test_setup_asked_for_meaning_finishes_and_says_why_when_the_model_cannot_be_had(repo, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = run_process("setup", "--meaning", cwd=repo.path)
    assert "Search by meaning stays off." in done.stderr
    assert (repo.path / ".git/hooks/post-commit").exists()
