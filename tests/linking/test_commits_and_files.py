"""Links that rest on who made the commit, or merely on who worked on its files."""

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import NEW, ROUNDED, SHIPPING, rounding_chat
from support.program import run, run_json
from support.repositories import Repo
from support.syncing import ask_why, linked, nearby, sync


def test_the_chat_that_made_the_commit_comes_before_the_one_that_wrote_it(store, shop):
    writer, commit = rounding_chat(shop.path), shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    maker = ClaudeChat(shop.path, at=after(hours=1)).shell(
        "git commit -am Round && git push", f"[main {commit[:7]}] Round\nrejected", failed=True
    )
    assert linked(store, shop, commit) == [(maker.id, "commit"), (writer.id, "lines")]


@pytest.mark.parametrize(
    "command",
    [
        "git commit -qm 'Round it'",
        'git add . && git -c a=b commit -q -m "$(cat <<\'EOF\'\nRound it\n\nIt\'s "fixed".\nEOF\n)"',
        "git commit -q -F - <<EOF\nRound it\nEOF",
    ],
)
def test_a_quiet_commit_is_known_by_its_subject_and_time(store, shop, command):
    chat = ClaudeChat(shop.path).shell(command)
    own, later = (shop.commit("Round it", {"cart.py": str(n)}, at=after(seconds=n)) for n in (1, 600))
    assert (linked(store, shop, own), linked(store, shop, later)) == ([(chat.id, "commit")], [])


@pytest.mark.parametrize(
    "command",
    [
        "git log --grep=commit",
        "cat commit.log",
        "git rebase --continue",
        "git commit --dry-run",
        "cursor-chat-history-mcp link commit",
    ],
)
def test_seeing_a_commit_is_not_making_it(store, shop, command):
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(seconds=1))
    ClaudeChat(shop.path).shell(command, f"[main {commit[:7]}] Round\n{commit} cart.py")
    assert linked(store, shop, commit) == []


@pytest.mark.parametrize(
    "command",
    [
        "sed -i -f fixes.sed cart.py",
        "cd sub && mv x.py ../cart.py",
        "generate > cart.py 2>&1",
        "python3 - <<'E'\nopen('cart.py', 'w').write(x)\nE",
    ],
)
def test_a_shell_command_that_changed_the_file(store, shop, command):
    chat = ClaudeChat(shop.path).shell(command)
    assert linked(store, shop, shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))) == [
        (chat.id, "files")
    ]


def test_a_file_written_by_a_here_document_has_lines(store, shop):
    chat = ClaudeChat(shop.path).shell(f"cat > ship.py <<'EOF'\n{SHIPPING}EOF")
    assert linked(store, shop, shop.commit("Ship", {"ship.py": SHIPPING}, at=after(hours=1))) == [
        (chat.id, "lines")
    ]


def test_a_subagents_report_stands_in_for_its_missing_transcript(store, shop):
    chat = ClaudeChat(shop.path).tool(
        "Task", {"description": "Round"}, "Files changed:\n- `cart.py`: rounding"
    )
    assert linked(store, shop, shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))) == [
        (chat.id, "files")
    ]


def test_our_own_earlier_answer_in_a_chat_is_no_evidence(store, shop):
    answer = f'{{"conversationId": "x", "explanation": "This conversation wrote cart.py", "line": "{NEW}"}}'
    chat = ClaudeChat(shop.path).prompt(f"You told me: {answer}").say(answer)
    chat.tool("mcp__cursor-chat-history__get_file_context", {"filePath": "cart.py"}, answer)
    chat.shell("cursor-chat-history-mcp why cart.py", answer).tool("Task", {"description": "Ask"}, answer)
    assert linked(store, shop, shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))) == []


def test_with_no_way_to_tell_two_chats_apart_both_are_only_nearby(store, shop):
    chats = [ClaudeChat(shop.path, at=after(minutes=minute)).shell("generate > cart.py") for minute in (0, 5)]
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    assert (linked(store, shop, commit), nearby(store, shop, commit)) == ([], [chats[1].id, chats[0].id])


def test_known_edits_that_are_absent_count_against_a_shell_command(store, shop):
    rounding_chat(shop.path).shell("sed -i s/a/b/ cart.py")
    assert linked(store, shop, shop.commit("Other", {"cart.py": SHIPPING}, at=after(hours=1))) == []


def test_a_touch_up_is_only_nearby_and_counts_nowhere(store, shop):
    chat = rounding_chat(shop.path)
    shop.commit("Round", {"cart.py": ROUNDED}, at=after(minutes=5))
    touch_up = shop.commit("Comment", {"cart.py": f"# Rounded per line\n{ROUNDED}"}, at=after(minutes=10))
    next_day = shop.commit("Ship", {"ship.py": SHIPPING}, at=after(days=1))
    assert (linked(store, shop, touch_up), nearby(store, shop, touch_up)) == ([], [chat.id])
    assert linked(store, shop, next_day) + nearby(store, shop, next_day) == []
    assert ask_why(shop, "cart.py:1").lines[0].conversation_id is None
    assert run_json("stats")["overview"]["linkedCommits"] == 1
    assert (
        "Only a guess: the commit follows its work on cart.py" in run("why", touch_up, cwd=shop.path).stdout
    )
    run("link", "remove", "--conversation", chat.id, "--commit", touch_up)
    assert nearby(store, shop, touch_up) == []


def test_attaching_a_file_is_not_working_on_it(store, shop):
    chat = ClaudeChat(shop.path).prompt("Explain this")
    attachment = {"type": "file", "filename": str(shop.path / "cart.py")}
    chat.append({"type": "attachment", "attachment": attachment}).finish("It adds prices up.")
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    assert (linked(store, shop, commit), nearby(store, shop, commit)) == ([], [chat.id])
    assert [item.edited for item in ask_why(shop, "cart.py").conversations] == [False]


@pytest.mark.parametrize("content", ["\0binary", "generated_line = 1\n" * 200_000], ids=["binary", "huge"])
def test_a_diff_that_cannot_be_compared_falls_back_to_files(store, shop, content):
    chat = ClaudeChat(shop.path).write("data.bin", "generated_line = 1\n")
    assert linked(store, shop, shop.commit("Data", {"data.bin": content}, at=after(hours=1))) == [
        (chat.id, "files")
    ]


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_missing_objects_fall_back_to_files_and_start_no_download(store, shop, tmp_path, option):
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("clone", "-q", option, shop.path.as_uri(), tmp_path / "clone")
    clone = Repo((tmp_path / "clone").resolve())
    objects, chat = sorted((clone.path / ".git/objects").rglob("*")), rounding_chat(clone.path)
    assert sync(store).problems == []
    if option == "--depth=1":  # every file seems to be in the commit, so sharing one proves nothing
        assert nearby(store, clone, commit) == [chat.id]
    else:
        assert linked(store, clone, commit) == [(chat.id, "files")]
    assert sorted((clone.path / ".git/objects").rglob("*")) == objects


def test_a_shallow_clone_that_is_deepened_gets_its_line_evidence(store, shop, tmp_path):
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    shop.git("clone", "-q", "--depth=1", shop.path.as_uri(), tmp_path / "clone")
    clone = Repo((tmp_path / "clone").resolve())
    chat = rounding_chat(clone.path)
    sync(store)
    clone.git("fetch", "-q", "--unshallow")
    assert linked(store, clone, commit) == [(chat.id, "lines")]
