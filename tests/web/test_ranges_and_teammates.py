import pytest
from playwright.sync_api import expect

from support.browsing import follow
from support.claude_chats import ClaudeChat, after
from support.program import run, run_json
from support.repositories import Repo


@pytest.fixture
def branch(shop):
    """`topic` has a conversation's commit and one by hand. Main has gone on without it."""
    repo = shop.repo
    repo.git("switch", "-qc", "topic")
    chat = ClaudeChat(shop.path, at=after(days=3)).title("Gift wrapping")
    chat.prompt("Offer gift wrapping.").make("src/gifts.py", "GIFT_WRAPPING_PRICE = 3\n")
    repo.commit("Wrap gifts", at=after(days=3, minutes=5))
    reader = ClaudeChat(shop.path, at=after(days=6)).title("About the manual")
    reader.prompt("What does the manual lack?").read("docs/usage.md").finish("An example.")
    repo.commit("Add an example", {"docs/usage.md": "# Usage\nCall total.\n"}, at=after(days=6, minutes=3))
    repo.git("switch", "-q", "main")
    repo.commit("Add a licence", {"LICENSE": "All yours.\n"}, at=after(days=9))
    return chat


@pytest.mark.parametrize("revisions", ["main..topic", "main...topic"])
def test_a_range_shows_its_own_changes_its_reasons_and_what_is_unexplained(
    shop, branch, serve, tab, revisions
):
    tab.goto(serve(revisions, cwd=shop.path).url)
    expect(tab.locator(".changed .path")).to_have_text(["docs/usage.md", "src/gifts.py"])
    expect(tab.locator(".diff .source-of")).to_have_text("Gift wrapping, message 2")
    expect(tab.locator("#linked")).to_contain_text("It wrote 1 of the 2 added lines")
    expect(tab.locator("#linked")).not_to_contain_text("About the manual")
    expect(tab.locator("#unexplained .commit-line")).to_contain_text("Add an example")


def test_links_are_corrected_without_leaving_the_range(shop, branch, serve, tab):
    tab.goto(serve(".", cwd=shop.path).url)
    tab.click("text=Its commits")
    tab.fill("[name=of]", "main..topic")
    tab.press_key("Enter")
    tab.click("text=Evidence, for 1 commit")
    tab.click("text=Remove this link")
    expect(tab.locator("#unexplained .commit-line")).to_have_count(2)
    tab.locator("text=nearby, but not linked").last.click()
    tab.get_by_role("button", name="Link it: About the manual").click()
    expect(tab.locator("h1")).to_have_text("main..topic")
    expect(tab.locator("#linked")).to_contain_text("About the manual")
    (item,) = run_json("why", "main..topic", cwd=shop.path)["conversations"]
    assert item["conversation"]["title"] == "About the manual"


def test_a_merge_stands_for_the_work_that_it_brought_in(shop, branch, serve, tab):
    shop.repo.git("merge", "-q", "-m", "Merge the gifts", "topic", at=after(days=10))
    tab.goto(serve("HEAD", cwd=shop.path).url)
    expect(tab.locator("h1")).to_have_text("Merge the gifts")
    expect(tab.locator("#linked")).to_contain_text("Gift wrapping")
    expect(tab.locator(".changed .path")).to_have_text(["docs/usage.md", "src/gifts.py"])


def test_an_empty_range_says_so_and_a_wrong_one_is_an_error(shop, serve):
    served = serve(cwd=shop.path)
    assert "There is no commit in this range" in served.get(f"{served.project}/range?range=HEAD..HEAD").text
    for revisions in ("", "HEAD", "nowhere..HEAD", "--output=x..HEAD", "%00..%0A", "../..", "%5E!"):
        assert served.get(f"{served.project}/range?range={revisions}").status in (400, 404), revisions
    assert (
        "No commit nowhere" in run("open", "--no-browser", "nowhere..HEAD", cwd=shop.path, check=False).stderr
    )


def test_search_is_narrowed_by_branch(shop, branch, serve, tab):
    served = serve(cwd=shop.path)
    tab.goto(served.url)
    tab.click("text=All conversations")
    tab.get_by_label("Branch").fill("topic")
    tab.press_key("Enter")
    expect(tab.locator(".results .chat-line > a")).to_have_text(["Gift wrapping"])


def test_a_teammates_reasons_carry_their_name_and_lead_to_no_messages(
    shop, serve, tab, tmp_path, monkeypatch
):
    remote = Repo.create(tmp_path / "remote.git", "--bare")
    shop.repo.git("config", "user.name", "Teammate")
    shop.repo.git("config", "user.email", "teammate@example.com")
    shop.repo.git("remote", "add", "origin", remote.path)
    shop.repo.git("push", "-q", "origin", "main")
    run("share", "push", "--yes", cwd=shop.path)
    (tmp_path / "other-home").mkdir()
    for variable in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "other-home"))
    remote.git("clone", "-q", ".", tmp_path / "clone")
    run("share", "pull", cwd=tmp_path / "clone")
    served = serve("src/cart.py:2", cwd=tmp_path / "clone")
    tab.goto(served.url)
    expect(tab.locator(".by a")).to_have_text(["Shared by Teammate"] * 2)
    for address in (
        f"{served.project}/file/src/cart.py?line=2",
        f"{served.project}/file/src/cart.py?line=2&at={shop.rounding_commit}",
        f"{served.project}/work/src/cart.py",
        f"{served.project}/range?range={shop.first}..HEAD",
        f"/commit/{shop.rounding_commit}",
        "/search?q=provider",
    ):
        tab.goto(served.base + address)
        expect(tab.locator("main")).to_contain_text("Shared by Teammate")
        expect(tab.locator("main")).to_contain_text("before the sum too")
        expect(tab.locator("main")).not_to_contain_text("You")
        expect(tab.locator("a[href^='/conversation'], form[action*='/unlink']")).to_have_count(0)
    tab.goto(f"{served.base}/")
    expect(tab.locator("#shared li")).to_have_count(2)
    follow(tab, "#shared >> text=before the sum too")
    expect(tab.locator("h1")).to_have_text("Round each line")
    follow(tab, "text=All commits")
    expect(tab.locator(".commits .chat-line")).to_contain_text(["Shared by Teammate"] * 2)


def test_a_merges_links_are_removed_restored_and_added_under_its_own_heading(shop, branch, serve, tab):
    shop.repo.git("merge", "-q", "-m", "Merge the gifts", "topic", at=after(days=10))
    tab.goto(serve("HEAD", cwd=shop.path).url)
    tab.click("text=Evidence, for 1 commit")
    follow(tab, "text=Remove this link")
    expect(tab.locator("h1")).to_have_text("Merge the gifts")
    follow(tab, "#removed button")
    expect(tab.locator("#linked")).to_contain_text("Gift wrapping")
    tab.click("text=Add a missing link")
    tab.fill("[name=find]", "members")
    follow(tab, "#add form.words button")
    follow(tab, "#add .offer button")
    expect(tab.locator("h1")).to_have_text("Merge the gifts")
    expect(tab.locator("#linked")).to_contain_text("A discount for members")


def test_a_range_says_why_its_shares_count_other_lines_than_its_diff(shop, serve, tab):
    tab.goto(serve(f"{shop.first}..HEAD", cwd=shop.path).url)
    expect(tab.locator("#totals")).to_contain_text("+6")
    expect(tab.locator("#totals")).to_contain_text(
        "The shares beside this count 4 lines. They leave out blank"
    )


def test_the_fates_of_a_commit_and_of_a_range_come_after_their_pages(shop, serve):
    shop.repo.commit("Start again", {"src/cart.py": "cart = []\n"}, at=after(days=9))
    served = serve(cwd=shop.path)
    for address in (
        f"/commit/{shop.rounding_commit}/fates",
        f"{served.project}/range/fates?range={shop.rounding_commit}~1..HEAD",
    ):
        assert f'{shop.rounding.id}"><span class="tag replaced"' in served.get(address).text
