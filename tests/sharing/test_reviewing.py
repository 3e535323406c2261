"""The conversations behind a branch."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from support.claude_chats import after
from support.code import rates
from support.hooking import posix_only
from support.program import PROGRAM, call_tools


@pytest.fixture
def branch(author):
    """Two conversations and a commit by hand, while main goes on without them."""
    author.repo.git("checkout", "-q", "-b", "taxes")
    tax = (
        author.chat()
        .title("Tax tables")
        .prompt("Customers abroad need a tax table, because each country sets its own rates")
        .make("tax.py", rates("tax"))
    )
    author.commit("Tax", at=after(hours=1))
    tax.at(after(hours=2)).prompt("Parcels need a duty table too").make("duty.py", rates("duty", 4))
    author.commit("Duty", at=after(hours=3))
    fee = author.chat(at=after(hours=4)).prompt("Card payments cost us a fee").make("fee.py", rates("fee", 5))
    author.commit("Fee", at=after(hours=5))
    author.commit("By hand", {"hand.py": rates("hand", 5)}, at=after(hours=9))
    author.repo.git("checkout", "-q", "main")
    author.chat(at=after(hours=10)).prompt("Something on main").make("main.py", rates("main"))
    author.commit("On main", at=after(hours=11))
    author.repo.git("checkout", "-q", "taxes")
    return tax, fee


def summary(found):
    rows = [
        (item["conversation"]["conversationId"], item["files"], item["share"])
        for item in found["conversations"]
    ]
    return rows, [commit["message"] for commit in found["unexplained"]]


def test_a_range_or_a_merge_gives_each_conversation_once_and_then_the_rest(author, branch):
    tax, fee = branch
    expected = [(tax.id, ["duty.py", "tax.py"], 0.5), (fee.id, ["fee.py"], 0.25)], ["By hand"]
    for target in ("main...HEAD", "main..", "main..taxes"):
        assert summary(author.json("why", target)) == expected
    shown = author.run("why", "main...HEAD").stdout
    assert re.search(
        r"(?s)10 of the 20 added lines \(50%\).*need a tax table.*no conversation.*By hand", shown
    )
    author.repo.git("checkout", "-q", "main")
    author.repo.git("merge", "--no-ff", "-m", "Merge", "taxes", at=after(hours=12))
    with author.at_work():
        calls = [("get_commit_conversations", {"commitHash": name}) for name in ("HEAD", "HEAD^..taxes")]
        merge, asked_range = call_tools(*calls, cwd=author.repo.path)
    assert summary(merge) == summary(asked_range) == summary(author.json("why", "HEAD")) == expected
    assert merge["commit"]["message"] == "Merge"


def test_a_list_can_be_kept_to_a_branch(author, branch):
    listed = author.json("list", "--branch", "taxes")["conversations"]
    assert {row["conversationId"] for row in listed} == {chat.id for chat in branch}
    assert author.json("list", "--branch", "none")["conversations"] == []


def test_an_empty_or_a_mistaken_range_says_so_and_a_path_is_no_range(author):
    assert "0 commits" in author.run("why", "HEAD..HEAD").stdout
    assert "No commit mian" in author.run("why", "mian..HEAD", check=False).stderr
    assert "neither a file nor a commit" in author.run("why", "../gone.py", check=False).stderr


@pytest.mark.parametrize("target", ["HEAD~1..HEAD", "HEAD", "a`b.py", "a`b.py:1-3"])
def test_in_markdown_nobodys_words_become_markup_or_a_mention(author, target):
    typed = "Ask @lead if <img src=x> ![i](https://example.com/i) fixes #12 in `f(*a)` **now** _a_b_ "
    typed += f"{author.repo.path}/x/y.txt because the tax rate of a basket is wrong"
    author.chat().title("# <b>Rates</b>").prompt(typed).make("a`b.py", rates("tax"))
    body = typed.replace(str(author.repo.path), ".")
    author.commit(f"> <script>\n\n{body}", at=after(hours=1))
    printed = author.run("why", target, "--format", "markdown").stdout
    html = MarkdownIt("commonmark").render(printed)
    assert set(re.findall(r"<(\w+)", html)) <= {"h2", "h3", "p", "blockquote", "strong", "code"}
    assert not re.search(r"@\w", html)
    is_commits_text = target.startswith("HEAD")
    assert bool(re.search(r"#\d|://", html)) == is_commits_text
    assert (
        "Ask @lead if &lt;img src=x&gt; ![i](https://example.com/i) fixes #12 in "
        "<code>f(*a)</code> **now** _a_b_ ./x/y.txt" in (html.replace("\u2060", ""))
    )


@posix_only
def test_the_docs_step_for_ci_writes_the_summary(team, author, branch):
    author.push()
    author.run("share", "push", "--yes")
    runner = team.machine("Runner", "--branch=taxes")
    for name in ("user.name", "user.email"):
        runner.repo.git("config", "--unset", name)
    page = (Path(__file__).parents[2] / "docs/sharing.md").read_text(encoding="utf-8")
    commands = re.findall(
        r"^ +(cursor-chat-history-mcp .*)", page.partition("```yaml")[2].partition("```")[0], re.M
    )
    output = runner.home / "summary.md"
    variables = {
        "HOME": str(runner.home),
        "PATH": f"{os.path.dirname(PROGRAM)}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(output),
    }
    subprocess.run(["sh", "-ec", "\n".join(commands)], cwd=runner.repo.path, env=variables, check=True)
    written = output.read_text(encoding="utf-8")
    assert re.search(r"(?s)\*\*Tax\*\*.*\*\*Author\b.* Customers abroad need a tax table.*By hand", written)
