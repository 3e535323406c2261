import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from cursor_chat_history.store.paths import store_path
from support.forking import start_executable
from support.program import run
from support.syncing import eventually

posix_only = pytest.mark.skipif(os.name == "nt", reason="it needs signals or a shell script")


@pytest.fixture
def browser_note(tmp_path, monkeypatch):
    """The user's browser is a script that writes down its home and the address that it was given."""
    note = tmp_path / "opened"
    script = tmp_path / "browser"
    script.write_text(f'#!/bin/sh\necho "$HOME $1" > {note}.part && mv {note}.part {note}\n')
    script.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(script))
    return note


def address(served):
    return re.sub(r"^/project/\w+|[?&]token=[\w-]+", "", served.url.removeprefix(served.origin))


def test_it_takes_whatever_why_or_show_takes(shop, serve):
    expected = {
        "cart.py": "/file/src/cart.py",
        "cart.py:2:5": "/file/src/cart.py?line=2#L2",
        "cart.py:2-3": "/file/src/cart.py?line=2-3#L2",
        "cart.py:describe": "/file/src/cart.py?line=6-7#L6",
        "../docs": "/folder/docs",
        "HEAD~1": f"/commit/{shop.rounding_commit}",
        shop.rounding.session[:8]: f"/conversation/{shop.rounding.id}",
        "claude-code:" + shop.discount.session[:8]: f"/conversation/{shop.discount.id}",
    }
    assert {target: address(serve(target, cwd=shop.path / "src")) for target in expected} == expected


def test_an_earlier_runs_address_keeps_every_marked_word(shop, serve):
    page = f"/conversation/{shop.rounding.id}?mark=cent&mark=invoice"
    assert address(serve(f"http://127.0.0.1:1/run-old{page}&token=old", cwd=shop.path)) == page


def test_a_second_run_uses_the_server_of_the_first_until_that_is_killed(shop, serve, tab):
    first = serve(cwd=shop.path)
    url = run("open", "--no-browser", "src/cart.py:2", cwd=shop.path).stdout.strip()
    assert url.startswith(f"{first.origin}/")
    tab.goto(url)
    assert "This conversation wrote this line." in tab.content()
    first.process.kill()
    first.process.wait()
    third = serve(cwd=shop.path)
    assert third.root != first.root


@posix_only
def test_the_record_of_a_running_server_is_private_and_goes_with_it(shop, serve):
    served = serve(cwd=shop.path)
    record = Path(f"{store_path()}.page.json")
    assert record.stat().st_mode & 0o777 == 0o600
    served.process.terminate()
    served.process.wait()
    assert not record.exists()


def test_a_file_of_another_repository_can_be_named_from_anywhere(shop, serve):
    served = serve(shop.path / "src/cart.py:2")
    page = served.get(served.url.removeprefix(served.origin).partition("&token")[0])
    assert "This conversation wrote this line." in page.text


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("nothing-at-all", "is not a file, a commit or a conversation"),
        ("src/cart.py:99", "has 11 lines"),
        ("src/cart.py:absent", "has no function or class absent"),
        ("local.cfg", "none that is ignored"),
    ],
)
def test_a_target_that_cannot_be_shown_is_an_error_and_nothing_is_served(shop, target, words):
    shop.repo.commit("Ignore", {".gitignore": "*.cfg\n", "local.cfg": "x"})
    done = run("open", "--no-browser", target, cwd=shop.path, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert words in done.stderr


def test_a_port_is_used_if_it_is_free_and_is_an_error_if_not(serve):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert (
            f"Port {port} cannot be used" in run("open", "--no-browser", "--port", port, check=False).stderr
        )
    assert serve("--port", port).host == f"127.0.0.1:{port}"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux answers at every loopback address")
def test_it_listens_at_one_address_only(serve):
    port = int(serve().host.partition(":")[2])
    socket.create_server(("127.0.0.2", port)).close()  # this would fail if it listened at them all
    with pytest.raises(OSError, match="in use"):
        socket.create_server(("127.0.0.1", port))


@posix_only
def test_ctrl_c_ends_it_quietly(serve, capfd):
    served = serve(starter=start_executable)
    served.process.send_signal(signal.SIGINT)
    assert served.process.wait() == 0
    assert "Traceback" not in capfd.readouterr().err


@posix_only
def test_the_browser_gets_an_address_that_works_once_and_no_module_of_the_project_runs(
    shop, serve, browser_note
):
    shop.repo.write("webbrowser.py", "raise SystemExit")
    served = serve(cwd=shop.path, command=["open"])
    eventually(browser_note.exists)
    opened = browser_note.read_text().split()[1].removeprefix(served.origin)
    assert [served.send(opened).status for _ in range(2)] == [303, 403]


@posix_only
def test_the_demo_opens_in_the_users_own_browser_and_leaves_nothing_behind(serve, home, browser_note):
    served = serve(command=["demo", "--open"])
    page = served.get(served.url.removeprefix(served.origin).partition("&token")[0])
    assert "Invoice totals off by a cent" in page.text
    eventually(browser_note.exists)
    assert browser_note.read_text().split()[0] == str(home)
    shop = Path(re.search(r'class="meta path">([^<]+)', served.get("/").text)[1])
    assert shop.exists()
    served.process.terminate()
    served.process.wait()
    assert not shop.exists()
    assert list(home.iterdir()) == []


def test_other_commands_load_nothing_of_the_page():
    script = "import sys, cursor_chat_history.cli.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded.isdisjoint({"cursor_chat_history.web", "jinja2", "starlette", "uvicorn", "markdown_it"})
