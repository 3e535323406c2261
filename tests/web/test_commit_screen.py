from playwright.sync_api import expect

from support.browsing import follow
from support.claude_chats import ClaudeChat, after
from support.program import run, run_json
from support.repositories import Repo


def linked_ids(shop, commit):
    found = run_json("why", commit, cwd=shop.path)
    return [item["conversation"]["conversationId"] for item in found["conversations"]]


def test_a_commit_shows_its_diff_its_reasons_and_the_evidence(shop, serve, tab):
    tab.goto(serve("HEAD~1", cwd=shop.path).url)
    expect(tab.locator("h1")).to_have_text("Round each line")
    expect(tab.locator(".diff .removed code")).to_contain_text("return sum(item.price")
    expect(tab.locator(".diff .source-of")).to_have_text("Invoices are a cent off, message 4")
    (item,) = run_json("why", "HEAD~1", cwd=shop.path)["conversations"]
    expect(tab.locator("#linked")).to_contain_text(item["link"]["explanation"])
    expect(tab.locator("#linked")).to_contain_text("so we must round each line before the sum too")
    tab.locator(".diff .added a.number").first.click()
    expect(tab.locator("#reasons")).to_contain_text("This conversation wrote this line.")


def test_a_wrong_link_is_removed_and_can_be_put_back(shop, serve, tab):
    tab.goto(serve(shop.rounding_commit, cwd=shop.path).url)
    tab.click("text=Remove this link")
    expect(tab.locator("#linked")).to_contain_text("No conversation behind this commit was found")
    expect(tab.locator(".diff .written")).to_have_count(0)
    assert linked_ids(shop, shop.rounding_commit) == []
    tab.click("#removed button")
    expect(tab.locator("#linked")).to_contain_text("Linked by hand.")
    assert linked_ids(shop, shop.rounding_commit) == [shop.rounding.id]


def test_a_missing_link_is_found_by_its_words_and_added(shop, serve, tab):
    tab.goto(serve(shop.first, cwd=shop.path).url)
    tab.fill("[name=find]", "members")
    tab.press_key("Enter")
    tab.get_by_role("button", name="Link: A discount for members").click()
    expect(tab.locator("#linked")).to_contain_text("A discount for members")
    assert linked_ids(shop, shop.first) == [shop.discount.id]


def test_a_nearby_conversation_is_kept_apart_as_a_guess_until_it_is_linked(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=6)).title("About the manual")
    chat.prompt("What does the manual lack?").read("docs/usage.md").finish("An example.")
    commit = shop.repo.commit(
        "Add an example", {"docs/usage.md": "# Usage\nCall total.\n"}, at=after(days=6, minutes=3)
    )
    tab.goto(serve(commit, cwd=shop.path).url)
    expect(tab.locator("#linked")).not_to_contain_text("About the manual")
    expect(tab.locator("#nearby")).to_contain_text("Only a guess")
    tab.click("#nearby button")
    expect(tab.locator("#linked")).to_contain_text("About the manual")
    expect(tab.locator("#nearby")).to_have_count(0)


def test_renamed_binary_deleted_and_long_files_each_say_what_they_are(shop, serve, tab):
    shop.repo.git("mv", "src/cart.py", "src/the basket.py")
    shop.repo.git("rm", "-q", "docs/usage.md")
    files = {
        "logo.png": "\0PNG",
        "prices.txt": "".join(f"price {n}\n" for n in range(2000)),
        "z.sql": "++ a\n@@ b",
    }
    tab.goto(serve(shop.repo.commit("Tidy", files), cwd=shop.path).url)
    expect(tab.locator(".changed > summary")).to_have_text(
        [
            "docs/usage.md deleted −1",
            "logo.png new",
            "prices.txt new +2,000",
            "src/cart.py → src/the basket.py renamed",
            "z.sql new +2",
        ]
    )
    expect(tab.locator(".diff .added code")).to_have_text(["++ a", "@@ b"])
    tab.click("summary:has-text('prices.txt')")
    expect(tab.locator(".diff .added")).to_have_count(2002)


def test_a_large_diff_comes_whole_as_it_is_scrolled_through(shop, serve, tab):
    files = {f"part {n}.txt": "".join(f"<b>row {n}.{row}\n" for row in range(300)) for n in range(4)}
    tab.goto(serve(shop.repo.commit("Add the parts", files), cwd=shop.path).url)
    expect(tab.locator(".diff .added")).to_have_count(300)
    tab.locator(".changed > summary").last.scroll_into_view_if_needed()
    expect(tab.locator(".diff .added")).to_have_count(1200)
    expect(tab.locator(".diff .added code").last).to_have_text("<b>row 3.299")
    expect(tab.locator("text=Show this file’s changes")).to_have_count(0)


def test_a_removed_link_is_listed_whatever_its_date_and_offers_name_their_project(shop, serve, tab, tmp_path):
    blog = Repo.create(tmp_path / "blog")
    late = ClaudeChat(blog.path, at=after(days=200)).title("Tea for members").prompt("Serve members tea.")
    run("link", "manual", "--conversation", late.id, "--commit", shop.first, cwd=shop.path)
    tab.goto(serve(shop.first, cwd=shop.path).url)
    follow(tab, "text=Remove this link")
    expect(tab.locator("#removed")).to_contain_text("Tea for members")
    tab.click("text=Add a missing link")
    tab.fill("[name=find]", "members")
    follow(tab, "#add form.words button")
    expect(tab.locator("#add .offer", has_text="Tea for members")).to_contain_text("blog")
    expect(tab.locator("#add .offer", has_text="A discount for members")).to_contain_text("shop")


def test_a_commit_and_a_range_are_told_that_their_work_has_since_been_replaced(shop, serve, tab):
    shop.repo.commit("Start again", {"src/cart.py": "TOTAL = 0\n"}, at=after(days=9))
    for target in (shop.rounding_commit, f"{shop.first}..{shop.rounding_commit}"):
        tab.goto(serve(target, cwd=shop.path).url)
        expect(tab.locator("#linked .tag.replaced")).to_have_count(1)
