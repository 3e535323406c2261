import re

from playwright.sync_api import expect

from support.claude_chats import ClaudeChat, after
from support.program import run_json


def written_lines(tab):
    expect(tab.locator("#follow-moves")).to_have_count(0)
    return [int(row.get_attribute("id")[1:]) for row in tab.locator(".row.written").all()]


def test_the_gutter_names_the_writer_of_each_run_and_nobody_for_the_rest(shop, serve, tab):
    tab.goto(serve("src/cart.py", cwd=shop.path).url)
    assert written_lines(tab) == [2, 3, 8, 9, 10, 11]
    expect(tab.locator(".by a")).to_have_text(["Invoices are a cent off", "A discount for members"])
    expect(tab.locator("#L1 code .k")).to_have_text("def")
    expect(tab.locator("#writers")).to_contain_text("2 conversations wrote 6 of these 11 lines")


def test_a_chosen_line_says_what_why_says_and_is_one_click_from_its_message(shop, serve, tab):
    tab.goto(serve("src/cart.py", cwd=shop.path).url)
    tab.click("#L2 code")
    (origin,) = run_json("why", "src/cart.py:2", cwd=shop.path)["lines"]
    panel = tab.locator("#reasons")
    expect(panel.locator("blockquote")).to_have_text(
        [item["text"].replace("**", "") for item in origin["reasons"]]
    )
    for text in (origin["explanation"], "Why are some invoices one cent off?", "Round each line"):
        expect(panel).to_contain_text(text)
    tab.click("text=Open the message")
    edit = tab.locator(f"#m{origin['turn']['messageNumber']}.chosen")
    expect(edit).to_contain_text("lines = [round(")
    expect(edit).to_be_in_viewport()


def test_lines_of_many_conversations_each_show_their_own(shop, serve, tab):
    words = ("apples", "barley", "carrots", "damsons", "endives", "fennel", "grapes")
    text = ""
    for day, word in enumerate(words, start=3):
        line = f"PRICE_OF_{word.upper()} = lookup_price('{word}')\n"
        chat = ClaudeChat(shop.path, at=after(days=day)).title(f"Selling {word}")
        chat.prompt("Add a price.").edit("src/prices.py", "", line).finish("Added.")
        text += line
        shop.repo.commit("Add a price", {"src/prices.py": text}, at=after(days=day, minutes=10))
    tab.goto(serve(f"src/prices.py:1-{len(words)}", cwd=shop.path).url)
    for word in words:
        expect(tab.locator("#reasons")).to_contain_text(f"Selling {word}")


def test_a_line_with_no_writer_claims_only_that_none_was_found(shop, serve, tab):
    tab.goto(serve("src/cart.py:7", cwd=shop.path).url)
    expect(tab.locator("#reasons")).to_contain_text(
        "No conversation that wrote this line was found on this machine."
    )
    expect(tab.locator("#reasons")).to_contain_text("Add the cart")
    tab.click("text=Before this change")
    expect(tab.locator("h1")).to_have_text("There is no earlier version")


def test_back_and_reload_bring_back_the_chosen_lines(shop, serve, tab):
    tab.goto(serve("src/cart.py", cwd=shop.path).url)
    heading = tab.locator("#reasons h2")
    tab.click("#L2 .number")
    expect(heading).to_have_text("Line 2")
    tab.click("#L11 .number", modifiers=["Shift"])
    expect(heading).to_have_text("Lines 2–11")
    tab.reload()
    expect(tab.locator(".row.chosen")).to_have_count(10)
    expect(tab.locator("#reasons")).to_contain_text("A discount for members")
    tab.go_back()
    expect(heading).to_have_text("Line 2")
    tab.go_back()
    expect(tab.locator(".row.chosen")).to_have_count(0)
    expect(tab.locator("#writers")).to_be_visible()


def test_stepping_back_crosses_a_rename_and_lands_on_the_replaced_line(shop, serve, tab):
    shop.repo.git("mv", "src/cart.py", "src/basket.py")
    shop.repo.commit("Rename the cart", at=after(days=2))
    tab.goto(serve("src/basket.py:11", cwd=shop.path).url)
    tab.click("text=Before this change")
    expect(tab.locator(".older")).to_contain_text("Round each line")
    expect(tab.locator("h1")).to_contain_text("cart.py")
    assert written_lines(tab) == [2, 3]
    tab.click("#L2 code")
    expect(tab.locator("#reasons")).to_contain_text("Invoices are a cent off")
    tab.click("text=Before this change")
    expect(tab.locator(".row.chosen")).to_contain_text("return sum(item.price * item.quantity")
    expect(tab.locator(".older")).to_contain_text("Add the cart")


def test_lines_that_a_commit_moved_keep_their_writer(shop, serve, tab):
    cart = (shop.path / "src/cart.py").read_text()
    total, rest = cart.split("\n\n\n", 1)
    shop.repo.commit("Split", {"src/cart.py": rest, "src/totals.py": total + "\n"}, at=after(days=40))
    tab.goto(serve("src/totals.py", cwd=shop.path).url)
    assert written_lines(tab) == [2, 3]
    tab.click(".by a")
    expect(tab.locator("#reasons")).to_contain_text(re.compile("Since moved.*Split", re.DOTALL))


def test_lines_that_are_not_committed_have_their_writer_too(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Charge for shipping.")
    chat.make("src/shipping.py", "FLAT_SHIPPING_RATE = 4.90\n")
    tab.goto(serve("src/shipping.py:1", cwd=shop.path).url)
    assert written_lines(tab) == [1]
    expect(tab.locator("#reasons")).to_contain_text("This conversation wrote this line, not committed yet.")


def test_a_file_can_be_read_with_the_keys_alone(shop, serve, tab):
    tab.goto(serve("src/cart.py", cwd=shop.path).url)
    for key, line in (("n", 2), ("n", 8), ("j", 9), ("p", 8), ("p", 2), ("j", 3), ("k", 2)):
        tab.press_key(key)
        expect(tab.locator("#reasons h2")).to_have_text(f"Line {line}")
    tab.press_key("o")
    expect(tab.locator("h1")).to_have_text("Invoices are a cent off")
    tab.go_back()
    tab.press_key("Escape")
    expect(tab.locator(".row.chosen")).to_have_count(0)
    tab.press_key("/")
    tab.keyboard.type("members\n")
    expect(tab.locator(".results > li")).to_have_count(1)


def test_a_line_can_be_chosen_without_scripts(shop, serve, chromium):
    with chromium.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(serve("src/cart.py", cwd=shop.path).url)
        tab.click("#L2 .number")
        assert "This conversation wrote this line." in tab.inner_text("#reasons")


def test_a_long_file_comes_a_part_at_a_time(shop, serve, tab):
    shop.repo.commit("Add prices", {"prices.txt": "".join(f"price {n}\n" for n in range(1, 9001))})
    tab.goto(serve("prices.txt:8500", cwd=shop.path).url)
    expect(tab.locator("#L8500.chosen")).to_be_in_viewport()
    tab.locator("text=Earlier lines").first.click()
    expect(tab.locator(".pager").first).to_contain_text("Lines 4,001–8,000 of 9,000")


def test_folders_lead_to_files_and_a_deleted_file_to_its_last_version(shop, serve, tab):
    served = serve(".", cwd=shop.path)
    tab.goto(served.url)
    tab.click("text=src/")
    tab.click("text=cart.py")
    expect(tab.locator("#L1")).to_contain_text("def total")
    shop.repo.git("rm", "-q", "src/cart.py")
    shop.repo.commit("Drop the cart", at=after(days=5))
    served.wait_for_sync()
    tab.reload()
    expect(tab.locator("main")).to_contain_text("no longer in this checkout")
    expect(tab.locator("main")).to_contain_text("Invoices are a cent off")
    tab.click("text=See its last committed version")
    expect(tab.locator("#L2")).to_contain_text("lines = [round(")


def test_the_panel_says_so_when_the_server_has_stopped(shop, serve, tab):
    served = serve("src/cart.py", cwd=shop.path)
    tab.goto(served.url)
    served.process.terminate()
    served.process.wait()
    tab.click("#L2 code")
    expect(tab.locator("#reasons")).to_contain_text("server has stopped")
