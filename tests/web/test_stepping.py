"""Following a line: to an earlier version, to the present, and through a change of its file."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from support.browsing import follow
from support.claude_chats import ClaudeChat, after

TAXES = """def tax_of(amount, country):
    rate = lookup_tax_rate_of_country(country)
    rounded = round(amount * rate, DIGITS_OF_A_CENT)
    record_tax_for_the_yearly_report(rounded)
    return rounded_with_minimum(rounded)
"""
BEFORE = "text=Before this change"
PRESENT = "text=Go to the present"


def chosen(tab):
    return tab.locator(".row.chosen code")


def test_a_click_on_a_file_that_has_changed_follows_the_line_and_says_so(shop, serve, tab):
    tab.goto(serve("src/cart.py", cwd=shop.path).url)
    expect(tab.locator("#follow-moves")).to_have_count(0)
    shop.repo.write("src/cart.py", "import decimal\n\n\n" + (shop.path / "src/cart.py").read_text())
    tab.click("#L2 code")
    expect(tab.locator("#arrival")).to_contain_text(
        re.compile("has changed.*Line 2 is now line 5", re.DOTALL)
    )
    expect(chosen(tab)).to_contain_text("lines = [round(")
    expect(tab.locator(".chosen-text")).to_contain_text("lines = [round(")
    expect(tab.locator("#reasons")).to_contain_text("Invoices are a cent off")


def test_a_line_that_was_removed_meanwhile_is_not_taken_for_its_neighbour(shop, serve, tab):
    tab.goto(serve("src/cart.py:2", cwd=shop.path).url)
    shop.repo.write("src/cart.py", "def total(items):\n    return 0\n")
    follow(tab, BEFORE)
    expect(tab.locator("#arrival")).to_contain_text("has since been changed or removed")


def test_a_change_is_followed_without_scripts_too(shop, serve, chromium):
    with chromium.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(serve("src/cart.py", cwd=shop.path).url)
        shop.repo.write("src/cart.py", "import decimal\n" + (shop.path / "src/cart.py").read_text())
        tab.click("#L2 .number")
        assert "Line 2 is now line 3" in tab.inner_text("#arrival")


def test_while_the_panel_loads_its_buttons_and_keys_do_not_act_on_the_previous_line(shop, serve, tab):
    tab.goto(serve("src/cart.py:2", cwd=shop.path).url)
    held = []
    tab.route("**/reasons/**", lambda route: held.append(route))
    with tab.expect_request("**/reasons/**"):
        tab.click("#L11 code")
    expect(tab.locator("#reasons")).to_have_attribute("inert", "")
    tab.press_key("o")
    while not held:
        tab.wait_for_timeout(10)
    held[0].continue_()
    expect(tab.locator("h1")).to_have_text("A discount for members")


def test_the_buttons_are_in_view_and_one_tab_from_the_line(shop, serve, tab):
    tab.goto(serve("src/cart.py", cwd=shop.path).url)
    tab.click("#L2 code")
    tab.press_key("Tab")
    expect(tab.get_by_text("Open the message")).to_be_focused()
    assert tab.get_by_text("Before this change").bounding_box()["y"] < 250


@pytest.mark.parametrize("keeps_old_copy", [False, True])
def test_code_that_came_from_another_file_steps_back_into_that_and_forward_again(
    shop, serve, tab, keeps_old_copy
):
    cart = (shop.path / "src/cart.py").read_text()
    shop.repo.commit("Add taxes", {"src/cart.py": f"{cart}\n\n{TAXES}"}, at=after(days=2))
    ClaudeChat(shop.path, at=after(days=3)).prompt("Give taxes a file.").make("src/taxes.py", TAXES)
    changes = {} if keeps_old_copy else {"src/cart.py": cart}
    shop.repo.commit("Give taxes a file", changes, at=after(days=3, minutes=5))
    tab.goto(serve("src/taxes.py:3", cwd=shop.path).url)
    follow(tab, BEFORE)
    expect(tab.locator("h1")).to_contain_text("cart.py")
    expect(tab.locator("#arrival")).to_contain_text("This is another file")
    if keeps_old_copy:
        expect(chosen(tab)).to_contain_text("rounded = round(amount")


def test_going_to_the_present_follows_a_line_into_the_file_that_has_it_now(shop, serve, tab):
    cart = (shop.path / "src/cart.py").read_text()
    old = shop.repo.commit("Add taxes", {"src/cart.py": f"{cart}\n\n{TAXES}"}, at=after(days=2))
    shop.repo.commit(
        "Split", {"src/cart.py": cart, "src/taxes.py": f"import rates\n{TAXES}"}, at=after(days=3)
    )
    served = serve(cwd=shop.path)
    tab.goto(served.url)
    tab.goto(f"{served.base}{served.project}/file/src/cart.py?at={old}")
    tab.click("text=record_tax_for_the_yearly_report")
    follow(tab, PRESENT)
    expect(tab.locator("h1")).to_contain_text("taxes.py")
    expect(tab.locator(".row.chosen")).to_have_id("L5")
    expect(tab.locator("#arrival")).to_contain_text("the code was in src/cart.py")


@pytest.mark.parametrize("is_committed", [True, False])
def test_going_to_the_present_crosses_a_rename_and_lands_on_what_the_line_became(
    shop, serve, tab, is_committed
):
    shop.repo.git("mv", "src/cart.py", "src/basket.py")
    if is_committed:
        shop.repo.commit("Rename the cart", at=after(days=2))
    shop.repo.write("src/basket.py", "import decimal\n" + (shop.path / "src/basket.py").read_text())
    served = serve(cwd=shop.path)
    tab.goto(served.url)
    tab.goto(f"{served.base}{served.project}/file/src/cart.py?at={shop.first}&line=5")
    follow(tab, PRESENT)
    expect(tab.locator("h1")).to_contain_text("basket.py")
    expect(chosen(tab)).to_have_text("def describe(items):")


def test_a_line_written_in_a_merge_steps_back_to_the_side_that_had_its_file(shop, serve, tab):
    repo = shop.repo
    repo.git("switch", "-qc", "taxes")
    repo.commit("Add taxes", {"src/taxes.py": TAXES}, at=after(days=2))
    repo.git("switch", "-q", "main")
    repo.commit("Add a licence", {"LICENSE": "All yours.\n"}, at=after(days=3))
    repo.git("merge", "-q", "--no-commit", "taxes")
    repo.commit(
        "Merge taxes",
        {"src/taxes.py": TAXES.replace("amount * rate", "amount * rate / 100")},
        at=after(days=4),
    )
    tab.goto(serve("src/taxes.py:3", cwd=shop.path).url)
    follow(tab, BEFORE)
    expect(tab.locator(".older")).to_contain_text("Add taxes")
    expect(chosen(tab)).to_contain_text("round(amount * rate, DIGITS")


def test_a_line_that_is_not_committed_steps_back_to_the_one_that_it_replaced(shop, serve, tab):
    cart = (shop.path / "src/cart.py").read_text()
    shop.repo.write("src/cart.py", "import decimal\n\n\n" + cart.replace("item.name", "item.label"))
    tab.goto(serve("src/cart.py:10", cwd=shop.path).url)
    follow(tab, BEFORE)
    expect(chosen(tab)).to_contain_text("item.name")
    expect(tab.locator("#arrival")).to_contain_text("not there yet in that form")


@pytest.mark.parametrize(("asked", "said"), [("99", "it ends at line 11"), ("two", "Give a line as 12")])
def test_a_wrong_line_number_keeps_the_file_and_its_form(shop, serve, tab, asked, said):
    tab.goto(serve("src/cart.py", cwd=shop.path).url)
    tab.fill("[name=line]", asked)
    tab.press_key("Enter")
    expect(tab.get_by_role("alert")).to_contain_text(said)
    expect(tab.locator("[name=line]")).to_have_value(asked)
    expect(tab.locator("#L1")).to_contain_text("def total")


def test_j_goes_on_into_the_next_part_of_a_long_file(shop, serve, tab):
    shop.repo.commit("Add prices", {"prices.txt": "".join(f"price {n}\n" for n in range(1, 4100))})
    tab.goto(serve("prices.txt:4000", cwd=shop.path).url)
    tab.press_key("j")
    expect(chosen(tab)).to_have_text("price 4001")


def test_neighbouring_conversations_have_colours_far_apart_and_the_panel_keeps_them(shop, serve, tab):
    text = ""
    for day in range(3, 15):
        line = f"PRICE_OF_ITEM_{day} = lookup_price({day})\n"
        ClaudeChat(shop.path, at=after(days=day)).prompt("Add a price.").edit("prices.py", "", line)
        text += line
        shop.repo.commit("Add a price", {"prices.py": text}, at=after(days=day, minutes=10))
    tab.goto(serve("prices.py", cwd=shop.path).url)
    expect(tab.locator("#follow-moves")).to_have_count(0)
    hues = [int(row.get_attribute("class").partition("hue")[2]) for row in tab.locator(".row.written").all()]
    assert len(hues) == 12
    assert all(2 <= (one - other) % 8 <= 6 for one, other in pairwise(hues))
    tab.click("#L7 code")
    expect(tab.locator("#reasons .chat-line")).to_contain_class(f"hue{hues[6]}")


def test_back_and_a_link_from_an_edit_follow_a_line_whose_file_has_changed_since(shop, serve, tab):
    tab.goto(serve("src/cart.py:2", cwd=shop.path).url)
    follow(tab, "text=Open the message")
    expect(tab.get_by_text("See the code as it is now").first).to_be_visible()
    shop.repo.write("src/cart.py", "import decimal\n\n\n" + (shop.path / "src/cart.py").read_text())
    follow(tab, "text=See the code as it is now")
    expect(tab.locator("#arrival")).to_contain_text("Line 2 is now line 5")
    tab.go_back()
    tab.go_back()
    expect(chosen(tab)).to_contain_text("lines = [round(")


def test_going_to_the_present_passes_over_a_new_file_with_the_old_name(shop, serve, tab):
    shop.repo.git("mv", "src/cart.py", "src/basket.py")
    shop.repo.commit("Rename the cart", at=after(days=2))
    shop.repo.commit("Add a trolley", {"src/cart.py": TAXES}, at=after(days=3))
    tab.goto(serve("src/basket.py:2", cwd=shop.path).url)
    follow(tab, BEFORE)
    follow(tab, PRESENT)
    expect(tab.locator("h1")).to_contain_text("basket.py")
