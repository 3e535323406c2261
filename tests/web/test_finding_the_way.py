"""The search box, the lists, lasting names, and Back."""

import pytest
from playwright.sync_api import expect

from support.browsing import follow, look_for
from support.claude_chats import ClaudeChat, after
from support.program import run


def test_the_box_goes_straight_to_a_hash_an_id_a_message_a_range_and_lines(shop, serve, tab):
    tab.goto(serve(cwd=shop.path).url)
    short_id = shop.rounding.session[:8]
    for text, selector, shown in (
        (shop.rounding_commit[:7], "h1", "Round each line"),
        ("HEAD~1", "h1", "Round each line"),
        (short_id, "h1", "Invoices are a cent off"),
        (f"{short_id}#2", ".message.chosen", "The provider rounds"),
        ("HEAD~2..HEAD", "#linked", "A discount for members"),
        ("cart.py:discounted", "#reasons h2", "Lines 10–11"),
    ):
        look_for(tab, text)
        expect(tab.locator(selector)).to_contain_text(shown)


def test_a_branch_or_a_file_is_offered_above_the_conversations_that_mention_it(shop, serve, tab):
    shop.repo.git("branch", "members", "HEAD~1")
    tab.goto(serve(cwd=shop.path).url)
    look_for(tab, "members")
    expect(tab.locator(".results .chat-line > a")).to_have_text("A discount for members")
    follow(tab, "text=Go to the branch")
    expect(tab.locator(".commits > li").first).to_contain_text("Round each line")
    look_for(tab, "cart.py")
    follow(tab, "text=Go to the file")
    expect(tab.locator("#L1")).to_contain_text("def total")
    look_for(tab, "cart.py:99")
    expect(tab.locator(".warning")).to_contain_text("has 11 lines")


def test_a_message_has_a_name_that_outlasts_the_run_and_so_does_an_old_address(shop, serve, tab):
    first = serve(shop.rounding.id, cwd=shop.path)
    tab.goto(first.url)
    follow(tab, ".reply .own-link")
    name = tab.inner_text(".lasting code").split()[-1]
    old_address = tab.url
    first.process.terminate()
    first.process.wait()
    tab.goto(serve(name, cwd=shop.path).url)
    expect(tab.locator(".message.chosen")).to_contain_text("The provider rounds")
    tab.goto(run("open", "--no-browser", old_address, cwd=shop.path).stdout.strip())
    expect(tab.locator(".message.chosen")).to_contain_text("The provider rounds")
    look_for(tab, old_address.replace("#m2", "#m1"))
    expect(tab.locator(".message.chosen")).to_contain_text("Why are some invoices")
    assert "has no message 99" in run("open", f"{shop.rounding.id}#99", cwd=shop.path, check=False).stderr


def test_commits_are_listed_with_what_explains_each(shop, serve, tab):
    for number in range(40):
        shop.repo.commit(
            f"Count to {number}", {"count.txt": f"{number}\n"}, at=after(days=50, minutes=number)
        )
    tab.goto(serve(cwd=shop.path).url)
    follow(tab, ".project a:text-is('Commits')")
    expect(tab.locator(".commits > li")).to_have_count(40)
    follow(tab, "[rel=next]")
    expect(tab.locator(".commits .explained")).to_contain_text(
        ["A discount for members", "Invoices are a cent off", "No conversation was found"]
    )


@pytest.mark.parametrize("asked", ["nowhere..HEAD", "nowhere"])
def test_a_wrong_range_or_branch_keeps_the_form(shop, serve, tab, asked):
    tab.goto(serve(cwd=shop.path).url)
    follow(tab, ".project a:text-is('Commits')")
    tab.fill("[name=of]", asked)
    tab.press_key("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("No commit nowhere")
    expect(tab.locator("[name=of]")).to_have_value(asked)


def test_the_list_of_conversations_has_their_commits_and_fates(shop, serve, tab):
    ClaudeChat(shop.path, at=after(days=3)).prompt("Try a cache.").write("cache.py", "CACHE_OF_TOTALS = {}\n")
    tab.goto(serve(cwd=shop.path).url)
    follow(tab, "text=All conversations")
    expect(tab.locator(".results .tag")).to_have_text(["discarded", "present", "present"])
    follow(tab, ".made >> text=Round each line")
    expect(tab.locator("h1")).to_have_text("Round each line")


def test_each_bar_counts_the_conversations_of_the_list_that_it_opens(shop, serve, tab):
    ClaudeChat(shop.path).prompt("Begin.").at(after(days=1)).prompt("Go on.").at(after(days=4)).prompt("End.")
    tab.goto(serve(cwd=shop.path).url)
    bars = {
        bar.get_attribute("href"): bar.text_content().split(":")[1].split()[0]
        for bar in tab.locator(".chart a").all()
    }
    assert list(bars.values()) == ["2", "2", "1"]
    origin = tab.evaluate("location.origin")
    for address, count in bars.items():
        tab.goto(origin + address)
        expect(tab.locator(".results > li")).to_have_count(int(count))


def test_back_restores_the_search_form_as_it_was_for_those_results(shop, serve, tab):
    tab.goto(serve(cwd=shop.path).url)
    look_for(tab, "provider")
    tab.get_by_label("Branch").fill("topic")
    look_for(tab, "members")
    tab.go_back()
    expect(tab.locator("#query")).to_have_value("provider")
    expect(tab.get_by_label("Branch")).to_have_value("")


def test_back_restores_the_folds_and_the_place_in_a_conversation(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3))
    for turn in range(20):
        chat.prompt(f"Question {turn}").shell(f"echo {turn}", "line\n" * 12)
        chat.make(f"file{turn}.py", "".join(f"value_{turn}_{n} = {n}\n" for n in range(70)))
    tab.goto(serve(chat.id, cwd=shop.path).url)
    for turn in (3, 12):
        tab.locator(".steps > summary").nth(turn).click()
        tab.locator(".edit > summary").nth(turn).click()
        expect(tab.locator(".edit").nth(turn).locator(".added")).to_have_count(70)
    link = tab.locator(".edit").nth(12).get_by_text("See the code as it is now")
    link.scroll_into_view_if_needed()
    place = tab.evaluate("scrollY")
    with tab.expect_navigation():
        link.click()
    tab.go_back()
    expect(tab.locator(".messages details[open]")).to_have_count(4)
    expect(link).to_be_in_viewport()
    tab.wait_for_load_state("networkidle")
    assert tab.evaluate("scrollY") == place


def test_j_and_k_go_on_past_the_end_of_a_part(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=9))
    for turn in range(1, 81):
        chat.prompt(f"Question {turn}").finish(f"Answer {turn}")
    tab.goto(serve(f"{chat.id}#149", cwd=shop.path).url)
    tab.focus("#m149")
    tab.press_key("j")
    expect(tab.locator(".prompt:focus")).to_contain_text("Question 76")
    tab.press_key("k")
    expect(tab.locator(".prompt:focus")).to_contain_text("Question 75")
