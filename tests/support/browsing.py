"""Steps that the page's tests share."""


def follow(tab, link):
    """Click what leads to another page, and wait until that one's script has run."""
    with tab.expect_navigation():
        tab.locator(link).first.click()


def look_for(tab, text):
    """Type into the search box, and wait for where that leads."""
    tab.fill("#query", text)
    with tab.expect_navigation():
        tab.press_key("Enter")


def diff_shown(edit):
    """Read the rows of a diff back, each with its mark."""
    return edit.locator(".diff .row").evaluate_all(
        """rows => rows.map(row =>
            (row.matches(".added") ? "+" : row.matches(".removed") ? "-" : row.matches(".divider") ? "" : " ")
            + row.textContent)"""
    )
