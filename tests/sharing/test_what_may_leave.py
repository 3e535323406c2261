"""The one rule, as a push and as Markdown meet it."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from cursor_chat_history.linker.disclosure.boundary import ProjectBoundary
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.store import Store
from support.claude_chats import after
from support.code import rates
from support.program import run
from support.repositories import Repo
from support.store_files import sql
from support.team import everything_on

BID = "Lower the bid rate because the zanzibar takeover closes at forty million."
REASON = "Round the basket rate per tier because the provider rejects fractions."
NOTES = "# Notes\n<private>\nAcme pays zanzibar forty a seat\n</private>\n"
REPEATED = "I will round the basket rate per tier because Acme pays zanzibar forty a seat."


def commit_rates(author, chat):
    chat.make(author.repo.path / "a.py", rates("rate")).finish("Done.")
    author.commit("Rates", at=after(hours=1))
    author.push()


def all_that_leaves(team, author):
    author.run("share", "push", "--yes")
    printed = [author.markdown(target) for target in ("HEAD~1...HEAD", "a.py", "a.py:2")]
    return [everything_on(team.remote), *printed]


def assert_only_the_reason_leaves(team, author):
    for text in all_that_leaves(team, author):
        assert ("zanzibar" in text.lower(), REASON in text) == (False, True)


@pytest.fixture
def client(author):
    client = Repo.create(author.home / "client")
    client.commit("Start", {"bid.py": rates("old")}, at=after(days=-1))
    return client.path


WORK_ELSEWHERE = {
    "an edit": lambda chat, folder: chat.make(folder / "bid.py", rates("bid")),
    "a read": lambda chat, folder: chat.read(folder / "bid.py"),
    "a command that names it": lambda chat, folder: chat.shell("cat ../client/bid.py"),
    "a search": lambda chat, folder: chat.tool("Grep", {"pattern": "bid", "path": str(folder)}),
    "a search from above": lambda chat, folder: chat.shell("rg rate ..", "../client/bid.py:rate = 1"),
    "a pattern": lambda chat, folder: chat.shell("cat ../c*/bid.py"),
    "a search of folders": lambda chat, folder: chat.tool("search", {"targetDirectories": [str(folder)]}),
    "a variable": lambda chat, folder: chat.shell(f"D={folder}; cat $D/bid.py"),
    "a program's text": lambda chat, folder: chat.shell(f"python3 -c \"open('{folder}/bid.py')\""),
    "a listing by pattern": lambda chat, folder: chat.tool("Glob", {"pattern": f"{folder}/**/*.py"}),
    "a server's tool": lambda chat, folder: chat.tool("mcp__fs__read_files", {"paths": [f"{folder}/bid.py"]}),
    "the user's own command": lambda chat, folder: chat.prompt(
        "<bash-input>cat ../client/bid.py</bash-input>"
    ),
    "a folder with no git": lambda chat, folder: chat.make(folder.with_name("drafts") / "bid.md", "forty"),
    "in the next turn": lambda chat, folder: chat.finish("Shall I?").prompt("Yes").read(folder / "bid.py"),
}


@pytest.mark.parametrize("work", WORK_ELSEWHERE.values(), ids=WORK_ELSEWHERE)
def test_a_turn_that_worked_in_another_project_stays_and_the_next_one_leaves(team, author, client, work):
    chat = author.chat().title("The zanzibar bid").prompt(BID)
    work(chat, client)
    commit_rates(author, chat.finish("Done.").prompt(REASON))
    assert_only_the_reason_leaves(team, author)


def test_talk_after_work_in_another_project_stays(team, author, client):
    chat = author.chat().prompt("Look").read(client / "bid.py").finish("Done.").prompt(BID).finish("Right.")
    commit_rates(author, chat.prompt(REASON))
    assert_only_the_reason_leaves(team, author)


def test_a_prompt_that_was_given_in_another_project_stays(team, author, client):
    chat = author.chat().prompt("Hello").finish("Hi")
    chat.cwd = client
    chat.prompt(BID).finish("Right.")
    chat.cwd = author.repo.path
    commit_rates(author, chat.prompt(REASON))
    assert_only_the_reason_leaves(team, author)


def test_from_the_folder_above_only_this_projects_turns_leave(team, author, client):
    chat = author.chat()
    chat.cwd = author.home
    chat.prompt(BID).make("client/bid.py", rates("bid")).finish("Done.")
    commit_rates(author, chat.prompt(REASON))
    assert_only_the_reason_leaves(team, author)


def test_nothing_leaves_if_an_earlier_release_did_not_note_which_turn_went_elsewhere(team, author, client):
    chat = author.chat().prompt(BID).shell("cat ../client/bid.py").finish("Done.")
    commit_rates(author, chat.prompt(REASON))
    author.run("sync")
    chat.file.unlink()
    with Store.open(author.store_file) as store:
        sql(store, "DELETE FROM message_folders")
    assert author.offered() == {}


def test_the_agents_own_files_a_worktree_and_a_second_clone_are_no_other_project(team, author):
    author.repo.git("worktree", "add", "-q", author.home / "tree")
    author.repo.git("clone", "-q", team.remote.path, author.home / "shop-2")
    author.run("sync")
    with author.at_work():
        run("sync", cwd=author.home / "shop-2")
    chat = author.chat().prompt(REASON).make(author.home / ".claude/plans/notes.txt", "Steps")
    (author.home / "miniconda3/bin").mkdir(parents=True)
    chat.shell("~/miniconda3/bin/python -m pytest; ls ~/miniconda3")
    chat.read(author.home / "tree/cart.py").read(author.home / "shop-2/cart.py").shell("ls /usr/bin ~")
    commit_rates(author, chat.read(author.home / "Downloads/screenshot.png"))
    assert_only_the_reason_leaves(team, author)


def test_a_look_into_a_submodule_is_no_work_in_another_project(team, author, client):
    author.repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", client, "vendor")
    commit_rates(author, author.chat().prompt(REASON).read("vendor/bid.py").shell("ls vendor"))
    assert_only_the_reason_leaves(team, author)


def test_the_agents_thinking_stays(team, author):
    thought = "I keep the basket rate per tier small, because the user is ill with zanzibar fever."
    chat = author.chat().prompt(REASON).record("assistant", [{"type": "thinking", "thinking": thought}])
    commit_rates(author, chat)
    assert thought in author.run("why", "a.py:2").stdout.replace("\n", " ")
    assert_only_the_reason_leaves(team, author)


def test_thinking_between_tags_in_a_reply_stays(team, author):
    thought = "I keep the basket rate per tier small, because the user is ill with zanzibar fever."
    commit_rates(
        author, author.chat().prompt(REASON).say(f"<thinking>\nHm.\n\n{thought}\n</thinking>\nRight.")
    )
    assert_only_the_reason_leaves(team, author)


def test_a_push_says_what_it_never_offers_and_why(author, client):
    commit_rates(author, author.chat().prompt(REASON).read(client / "bid.py"))
    assert "1 quote from turns that worked in another project" in author.run("share", "push").stderr


def test_a_turn_that_was_rewound_stays_and_so_does_the_title_that_it_gave(team, author):
    chat = author.chat().title("The zanzibar bid").prompt("Hello").finish("Hi")
    fork = chat.last
    chat.prompt(BID).finish("Right.")
    chat.last = fork
    commit_rates(author, chat.prompt(REASON))
    assert_only_the_reason_leaves(team, author)


@pytest.mark.parametrize("fate", ["discarded", "on a branch that is not pushed"])
def test_a_turn_whose_work_is_in_none_of_these_commits_stays(team, author, fate):
    chat = author.chat().prompt(BID).make("a.py", rates("bid")).finish("Done.")
    if fate != "discarded":
        author.repo.git("checkout", "-q", "-b", "own")
        author.commit("Bid", at=after(minutes=10))
        author.repo.git("checkout", "-q", "main")
    commit_rates(author, chat.at(after(minutes=20)).prompt(REASON))
    assert_only_the_reason_leaves(team, author)


@pytest.mark.parametrize("is_discarded", [True, False])
def test_work_that_was_never_committed_is_not_in_a_files_markdown(author, is_discarded):
    author.chat().title("The zanzibar bid").prompt(BID).make("cart.py", rates("bid")).finish("Done.")
    if is_discarded:
        author.repo.git("checkout", "-q", "cart.py")
    assert "zanzibar" in author.run("why", "cart.py").stdout
    assert "zanzibar" not in author.markdown("cart.py") + author.markdown("cart.py:2")


WAYS_TO_SEE = {
    "a command's long output": lambda chat: chat.shell("./print", f"{'x ' * 900}{NOTES}{'y ' * 900}"),
    "a read": lambda chat: chat.tool("Read", {"file_path": str(chat.cwd / "gone.md")}, NOTES),
    "a read of a part": lambda chat: chat.tool("Read", {"file_path": str(chat.cwd / "notes.md")}, "Acme"),
    "a search of the folder": lambda chat: chat.shell(
        "grep -r pays .", "./notes.md:Acme pays zanzibar forty a seat"
    ),
    "the search tool": lambda chat: chat.tool("Grep", {"pattern": "pays"}, "notes.md:3:Acme pays zanzibar"),
    "an attachment": lambda chat: chat.record(
        "attachment", None, message=None, attachment={"type": "nested_memory", "content": NOTES}
    ),
    "the user's own command": lambda chat: chat.prompt(f"<bash-stdout>{NOTES}</bash-stdout>"),
}


@pytest.mark.parametrize("see", WAYS_TO_SEE.values(), ids=WAYS_TO_SEE)
def test_what_is_said_after_a_files_private_passage_stays(team, author, see):
    author.repo.write(".git/info/exclude", "notes.md")
    author.repo.write("notes.md", NOTES)
    chat = author.chat().title("Rates for zanzibar").prompt(REASON).say("Let me look.")
    see(chat)
    commit_rates(author, chat.say(REPEATED))
    assert_only_the_reason_leaves(team, author)


@pytest.mark.parametrize("form", ["sqlite", "json"])
def test_the_other_machine_knows_as_much_after_an_import(team, author, form):
    # The other machine knows that project only by its path.
    chat = author.chat().prompt(BID).read("/srv/client/bid.py").finish("Done.").prompt(REASON).say("Well.")
    commit_rates(author, chat.tool("Read", {"file_path": str(chat.cwd / "gone.md")}, NOTES).say(REPEATED))
    author.run("export", "-o", author.home / "history.json")
    carried = author.home.rename(author.home.with_name("carried"))
    laptop = team.machine("Author", folder="laptop")
    laptop.run(
        "import", carried / ("history.json" if form == "json" else author.store_file.relative_to(author.home))
    )
    assert_only_the_reason_leaves(team, laptop)


@pytest.mark.parametrize(
    ("folder", "owner"),
    [
        ("/mnt/d/work/shop/src", "this project"),
        ("/mnt/d/work/shop-client", "another project"),
        ("/mnt/e/work/shop", "another project"),
        ("/mnt/c/Users/ann/AppData/Local/Temp", "nobody"),
        ("/c/Users/ann/AppData/Local/Temp", "nobody"),
    ],
)
def test_a_windows_project_is_known_by_its_path_in_wsl(store, folder, owner):
    project = ProjectBoundary(store, Checkout("d:/work/shop", "d:/work/shop/.git"))
    assert project.owner_of(folder, None) == owner


@pytest.mark.parametrize("parent", ["/tmp", "/dev/shm"])
@pytest.mark.parametrize("work", ["an edit", "a read"])
def test_another_project_in_a_temporary_folder_is_known_after_an_import(team, author, parent, work):
    if not os.path.isdir(parent):
        pytest.skip(f"There is no {parent}.")
    with TemporaryDirectory(dir=parent) as folder:
        client = Repo.create(Path(folder, "client"))
        client.commit("Start", {"bid.py": rates("old")}, at=after(days=-1))
        chat = author.chat().prompt(BID)
        WORK_ELSEWHERE[work](chat, client.path)
        commit_rates(author, chat.finish("Done.").prompt(REASON))
        author.run("sync")
    carried = author.home.rename(author.home.with_name("carried"))
    laptop = team.machine("Author", folder="laptop")
    laptop.run("import", carried / author.store_file.relative_to(author.home))
    assert_only_the_reason_leaves(team, laptop)
