from playwright.sync_api import expect

from cursor_chat_history.cli.wiring import users_history
from cursor_chat_history.web import conversation_as_html
from support.claude_chats import ClaudeChat, after


def long_chat(shop, turns):
    chat = ClaudeChat(shop.path, at=after(days=9))
    for turn in range(1, turns + 1):
        chat.prompt(f"Question {turn}").finish(f"Answer {turn}")
    return chat


def test_it_has_an_outline_markdown_folds_a_diff_and_the_command_to_resume(shop, serve, tab):
    tab.goto(serve(shop.rounding.session[:8], cwd=shop.path).url)
    expect(tab.locator(".outline li")).to_have_text(
        ["Why are some invoices one cent off?", f"{shop.rounding_commit[:7]} Round each line"]
    )
    expect(tab.locator(".reply strong")).to_have_text("each line")
    expect(tab.locator(".diff .removed")).to_contain_text("return sum(item.price")
    expect(tab.locator(".resume code")).to_have_text(
        f"cursor-chat-history-mcp resume {shop.rounding.session[:8]}"
    )
    expect(tab.get_by_text("nothing rounds yet")).to_be_hidden()
    tab.click(".steps summary")
    expect(tab.get_by_text("nothing rounds yet")).to_be_visible()


def test_a_messages_link_opens_the_fold_that_holds_it(shop, serve, tab):
    tab.goto(serve(shop.rounding.id, cwd=shop.path).url)
    tab.click(".steps summary")
    tab.click(".step .own-link")
    tab.reload()
    expect(tab.locator(".step.chosen")).to_contain_text("grep -rn round src")
    expect(tab.locator(".step.chosen")).to_be_in_viewport()


def test_each_edit_has_its_own_fate_and_a_way_to_the_code(shop, serve, tab):
    repo = shop.repo
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Add the fees.")
    chat.make("kept.py", "HANDLING_FEE_PERCENT = 2\n").make("old.py", "POSTAGE_FLAT_RATE = 5\n")
    repo.commit("Add fees", at=after(days=3, minutes=5))
    repo.commit("By hand", {"old.py": "by_weight = True\n", "kept.py": "# Fees\nHANDLING_FEE_PERCENT = 2\n"})
    repo.git("switch", "-qc", "topic")
    chat.at(after(days=4)).make("topic.py", "GIFT_WRAPPING_PRICE = 3\n")
    repo.commit("Wrap gifts", at=after(days=4, minutes=5))
    repo.git("switch", "-q", "main")
    chat.at(after(days=5)).make("draft.py", "LOYALTY_POINTS_RATE = 1\n").write(
        "dropped.py", "NEVER_SAVED_VALUE = 0\n"
    )
    tab.goto(serve(chat.id, cwd=shop.path).url)
    expect(tab.locator(".edit > summary .tag[title]")).to_have_text(
        ["present", "replaced", "unmerged", "uncommitted", "discarded"]
    )
    expect(tab.locator(".edit-fate").first).to_contain_text("It is in this checkout. Commit ")
    ways = tab.get_by_text("See the code as it is now")
    expect(ways).to_have_count(2)
    expect(tab.get_by_text("See the file as it is now")).to_have_count(1)
    ways.first.click()
    expect(tab.locator("#L2.chosen")).to_contain_text("HANDLING_FEE_PERCENT")


def test_the_way_to_the_code_takes_the_first_of_equally_long_lines(shop, serve, tab):
    rates = "".join(f"SHIPPING_RATE_FOR_ZONE_{zone} = lookup_rate({zone})\n" for zone in range(10, 90))
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Add the rates.").make("rates.py", rates)
    tab.goto(serve(chat.id, cwd=shop.path).url)
    assert tab.locator("text=See the code as it is now").get_attribute("href").endswith("#L1")


def test_undone_turns_are_marked_and_a_subagent_is_folded(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Look at the taxes.").finish("They are simple.")
    before = chat.last
    chat.prompt("Drop the taxes.").finish("Dropped.")
    chat.last = before
    chat.prompt("Keep the taxes.").finish("Kept.")
    helper = ClaudeChat(shop.path, chat.session, at=after(days=3, minutes=1), subagent="scout")
    helper.prompt("Find the tax rates.").finish("They are in rates.csv.")
    tab.goto(serve(chat.id, cwd=shop.path).url)
    expect(tab.locator(".message:has(.tag.undone) .prose")).to_have_text(["Drop the taxes.", "Dropped."])
    expect(tab.locator(".outline .is-undone")).to_contain_text("Drop the taxes.")
    expect(tab.get_by_text("They are in rates.csv.")).to_be_hidden()
    tab.click(".subagent > summary")
    expect(tab.get_by_text("They are in rates.csv.")).to_be_visible()


def test_a_long_conversation_comes_a_part_at_a_time_with_nothing_left_out(shop, serve, tab):
    chat = long_chat(shop, turns=160)
    tab.goto(serve(chat.id, cwd=shop.path).url)
    expect(tab.locator(".outline li").last).to_have_text("Later prompts…")
    seen = tab.locator(".message .prose").all_inner_texts()
    for span in ("151–300", "301–320"):
        tab.locator("[rel=next]").first.click()
        expect(tab.locator(".pager").last).to_contain_text(f"{span} of 320")
        seen += tab.locator(".message .prose").all_inner_texts()
    assert seen == [f"{word} {turn}" for turn in range(1, 161) for word in ("Question", "Answer")]
    tab.locator(".outline").get_by_text("Question 90", exact=True).click()
    expect(tab.locator(".prompt.chosen")).to_contain_text("Question 90")
    tab.press_key("j")
    expect(tab.locator(".prompt:focus")).to_contain_text("Question 91")


def test_a_long_message_is_cut_until_it_is_asked_for(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("word " * 2000 + "the very end")
    tab.goto(serve(chat.id, cwd=shop.path).url)
    expect(tab.locator(".prompt")).not_to_contain_text("the very end")
    tab.click("text=Show all")
    expect(tab.locator(".prompt")).to_contain_text("the very end")


def test_an_export_is_whole_styled_and_needs_nothing_else(shop, tab, tmp_path):
    chat = long_chat(shop, turns=120)
    chat.prompt("<script>document.title = 'ran'</script> ![x](http://remote.invalid/x.png)")
    chat.make("long.py", "".join(f"value_number_{n} = {n}\n" for n in range(100)))
    shop.repo.commit("Add values", at=after(days=9, hours=1))
    exported = tmp_path / "chat.html"
    with users_history() as history:
        history.sync(str(shop.path))
        exported.write_text(conversation_as_html(history, chat.session[:8]), encoding="utf-8")
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(exported.as_uri())
    expect(tab.locator(".prompt")).to_have_count(121)
    expect(tab.locator(".diff .added")).to_have_count(100)
    expect(tab.locator(".outline .is-commit")).to_contain_text("Add values")
    expect(tab.locator(".conversation")).to_have_css("display", "grid")
    expect(tab.locator("script, img, link, a:not([href^='#'])")).to_have_count(0)
    assert requests == [exported.as_uri()]
