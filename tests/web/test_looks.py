import pytest
from playwright.sync_api import expect

# For each element with text of its own: the contrast ratio of WCAG 2, against all that is painted behind it.
FAINT_TEXT = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const hasText = (parent) => [...parent.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return [...document.querySelectorAll("body *")].filter(hasText).filter((element) => {
    const behind = [];
    for (let at = element; at; at = at.parentElement) behind.unshift(getComputedStyle(at).backgroundColor);
    const ratio = luminance([getComputedStyle(element).color]) / luminance(behind);
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((element) => element.outerHTML);
}"""


def screens(shop, served):
    project = served.project
    return [
        "/",
        "/search?q=round",
        f"/conversation/{shop.rounding.id}?message=4",
        f"/commit/{shop.rounding_commit}?find=members",
        f"{project}/range?range={shop.first}..HEAD",
        f"{project}/folder/",
        f"{project}/file/src/cart.py?line=2&at={shop.discount_commit}",
        f"{project}/work/src/cart.py",
    ]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_screen_has_good_contrast_and_fits_400_pixels(shop, serve, tab, theme):
    served = serve(cwd=shop.path)
    tab.emulate_media(color_scheme=theme)
    tab.set_viewport_size({"width": 400, "height": 800})
    tab.goto(served.url)
    for address in screens(shop, served):
        assert tab.goto(served.base + address).status == 200
        assert tab.evaluate(FAINT_TEXT) == [], address
        assert tab.evaluate("document.documentElement.scrollWidth") <= 400, address
        expect(tab.locator("#query")).to_be_visible()


def test_on_a_narrow_screen_the_reasons_do_not_cover_the_chosen_line(shop, serve, tab):
    tab.set_viewport_size({"width": 400, "height": 600})
    tab.goto(serve("src/cart.py", cwd=shop.path).url)
    tab.click("#L11 code")
    expect(tab.locator("#reasons[aria-busy=false] h2")).to_be_in_viewport()
    row = tab.locator("#L11").bounding_box()
    assert row["y"] + row["height"] <= tab.locator(".panel").bounding_box()["y"]


def test_a_chosen_theme_outlasts_the_run(shop, serve, tab):
    tab.goto(serve(cwd=shop.path).url)
    tab.click("#theme")
    tab.goto(serve(cwd=shop.path).url)
    expect(tab.locator("html")).to_have_css("color-scheme", "dark")
