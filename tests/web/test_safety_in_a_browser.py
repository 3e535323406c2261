import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from support.claude_chats import ClaudeChat, after

TAGS = "<img src=x onerror=alert(1)>\"'><svg onload=alert(2)>"
HOSTILE = f"""payload {TAGS} </textarea></title><script>alert(3)</script> {{{{ 7 * 7 }}}}
![pixel](http://remote.invalid/pixel.png) [run](javascript:alert(4)) [ours](/commit/abcd/unlink)
<link rel=stylesheet href=http://remote.invalid/x.css> <iframe src=http://remote.invalid></iframe>

| a |
|--:|
| b |

```"><img src=x>
<b>code</b>
```"""


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such file name")
def test_hostile_text_stays_text_on_every_screen(repo, serve, tab):
    name = f"{TAGS} #?%41\t\\\u202e.html"
    chat = ClaudeChat(repo.path).title(TAGS).prompt(HOSTILE).say(f"We need it because {HOSTILE}")
    chat.shell(HOSTILE, HOSTILE).tool(TAGS, {}).make(name, HOSTILE + "\u202e\n").finish(HOSTILE)
    commit = repo.commit(f"{TAGS}\n\n{HOSTILE}", at=after(minutes=5))
    served = serve(cwd=repo.path)
    requests = []
    dialogs = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    tab.goto(served.url)
    for address in (
        "/",
        f"/search?q={quote('payload ' + TAGS)}&branch={quote(TAGS)}",
        f"/conversation/{chat.id}",
        f"/conversation/{quote(TAGS)}",
        f"/commit/{commit}?find={quote(TAGS)}",
        f"{served.project}/folder/",
        f"{served.project}/work/{quote(name)}",
        f"{served.project}/file/{quote(name)}?line=1",
    ):
        tab.goto(served.base + address)
        assert "<img src=x onerror=alert(1)>" in tab.content().replace("&lt;", "<").replace("&gt;", ">"), (
            address
        )
        assert "\u202e" not in tab.inner_text("body"), address
        planted = (
            "main :is(img, script, iframe, link, [onload], [style], a[href^=javascript], a[href$=unlink])"
        )
        expect(tab.locator(planted)).to_have_count(0)
    tab.click("#L2 code")
    expect(tab.locator("#reasons h2")).to_have_text("Line 2")
    expect(tab.locator(planted)).to_have_count(0)
    expect(tab.locator(".unseen")).to_have_text("U+202E")
    assert dialogs == []
    assert [url for url in requests if not url.startswith(served.origin)] == []


def test_a_browser_without_the_token_sees_nothing_and_one_with_it_loses_it_from_the_address(shop, serve, tab):
    served = serve("src/cart.py:2", cwd=shop.path)
    assert tab.goto(served.origin).status == 403
    expect(tab.locator("body")).to_contain_text("Use the whole address")
    assert tab.goto(served.url).status == 200
    assert "/file/src/cart.py?line=2" in tab.url
    assert "token" not in tab.url
    assert tab.evaluate("document.cookie") == ""


def test_a_foreign_name_for_this_machine_is_refused_even_with_the_token(shop, serve, tab):
    served = serve(cwd=shop.path)
    # Chromium itself takes any name under `localhost` for the loopback address.
    assert tab.goto(served.url.replace("127.0.0.1", "rebound.localhost")).status == 403
    expect(tab.locator("body")).to_contain_text("answers only at 127.0.0.1")


def test_a_path_outside_the_repository_is_not_served(shop, serve, tab):
    (shop.path.parent / "outside.txt").write_text("a private note")
    served = serve(cwd=shop.path)
    tab.goto(served.url)
    assert tab.goto(f"{served.base}{served.project}/file/..%2Foutside.txt").status == 404
    assert "a private note" not in tab.content()


def test_a_page_on_another_port_can_neither_read_nor_change_anything(shop, serve, tab, tmp_path):
    served = serve(cwd=shop.path)
    tab.goto(served.url)
    unlink = f"{served.base}/commit/{shop.rounding_commit}/unlink?conversation={shop.rounding.id}"
    (tmp_path / "index.html").write_text(f'<form method="post" action="{unlink}"><button>Go</button></form>')
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{other.server_port}/")
        read = "url => fetch(url, { credentials: 'include' }).then(() => 'read', () => 'refused')"
        outcome = tab.evaluate(read, served.origin)
        tab.click("button")
        other.shutdown()
    assert outcome == "refused"
    expect(tab.locator("body")).to_contain_text("only from the page itself")
    assert "Remove this link" in served.get(f"/commit/{shop.rounding_commit}").text


def test_a_server_on_another_port_is_sent_neither_the_cookie_nor_the_root(shop, serve, tab, tmp_path):
    received = []

    class Recorder(SimpleHTTPRequestHandler):
        def do_GET(self):
            received.append(str(self.headers))
            self.send_error(404)

    served = serve(cwd=shop.path)
    tab.goto(served.url)
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        with tab.expect_navigation():
            tab.evaluate("url => { location = url }", f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert received
    assert [text for text in received if served.cookie in text or served.root in text] == []
