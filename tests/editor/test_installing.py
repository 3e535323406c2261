"""`editor install` and what covers it, with a script in the place of an editor's command."""

import json
import os
import shutil
import sys
import zipfile
from importlib.metadata import version

import pytest

from support.program import PROGRAM, run, run_json

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it needs a script with a first line that runs it")

# It takes the options that VS Code's command takes. The live tests use a real one.
EDITOR = f"""#!{sys.executable}
import json, pathlib, sys, zipfile
state = pathlib.Path(__file__ + ".has")
failures = pathlib.Path(__file__ + ".fails")
if failures.exists() and failures.read_text():
    failures.write_text(failures.read_text()[1:])
    sys.exit("The extension host is busy.")
if sys.argv[1] == "--install-extension":
    about = json.loads(zipfile.ZipFile(sys.argv[2]).read("extension/package.json"))
    state.write_text("{{publisher}}.{{name}}@{{version}}".format(**about))
elif sys.argv[1] == "--uninstall-extension":
    state.unlink()
elif state.exists():
    print(state.read_text())
"""


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A PATH that has git, and no editor of this machine's."""
    folder = tmp_path / "tools"
    folder.mkdir()
    for name in ("git", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def cursor(tools):
    (tools / "cursor").write_text(EDITOR)
    (tools / "cursor").chmod(0o755)
    return tools / "cursor"


def has_extension(editor):
    return editor.with_suffix(".has").exists()


def finding(cwd=None):
    findings = json.loads(run("doctor", "--json", cwd=cwd, check=False).stdout)["findings"]
    return next(finding for finding in findings if finding["subject"] == "Editor extension")


def test_with_no_editor_on_path_it_packs_the_extension_and_says_how_to_install_it(
    tools, tmp_path, monkeypatch
):
    monkeypatch.setenv("CURSOR_LINKS_DB_PATH", str(tmp_path / "other.sqlite"))
    assert "Install from VSIX" in run("editor", "install").stdout
    with zipfile.ZipFile(run_json("editor", "install")["vsix"]) as vsix:
        about = json.loads(vsix.read("extension/package.json"))
        program = json.loads(vsix.read("extension/program.json"))
        assert f"extension/{about['main'].removeprefix('./')}" in vsix.namelist()
    assert program == {"path": PROGRAM, "variables": {"CURSOR_LINKS_DB_PATH": str(tmp_path / "other.sqlite")}}
    assert about["version"] == version("cursor-chat-history-editor")
    assert about["contributes"]["configuration"]["properties"]["chatHistory.program"]["scope"] == "machine"
    assert about["capabilities"]["untrustedWorkspaces"]["supported"] is False


def test_it_is_installed_though_the_command_fails_twice_and_the_doctor_and_uninstall_cover_it(cursor):
    assert finding()["status"] == "absent"
    cursor.with_suffix(".fails").write_text("xx")
    assert "Installed the extension with `cursor`" in run("editor", "install").stdout
    assert finding()["status"] == "ok"
    cursor.with_suffix(".has").write_text("cursor-chat-history.why@0.0.1")
    assert "has 0.0.1" in finding()["summary"]
    assert "Would remove the extension" in run("uninstall", "--dry-run").stdout
    assert has_extension(cursor)
    run("uninstall")
    assert not has_extension(cursor)
    assert finding()["status"] == "absent"


def test_a_command_that_keeps_failing_is_an_error_that_says_how_to_do_it_by_hand(cursor):
    cursor.with_suffix(".fails").write_text("x" * 9)
    done = run("editor", "install", check=False)
    assert done.returncode == 1
    assert "The extension host is busy." in done.stdout
    assert "Install from VSIX" in done.stdout
    assert "There is no command `zed`" in run("editor", "install", "--with", "zed", check=False).stderr


def test_setup_installs_it_only_when_told_to_and_then_keeps_it_up_to_date(cursor):
    run("setup")
    assert not has_extension(cursor)
    run("setup", "--editor")
    cursor.with_suffix(".has").write_text("cursor-chat-history.why@0.0.1")
    run("setup")
    assert finding()["status"] == "ok"
    run("editor", "uninstall")
    assert not has_extension(cursor)


def test_an_editor_that_has_itself_been_removed_does_not_stop_an_uninstall(cursor):
    run("editor", "install")
    cursor.unlink()
    assert finding()["status"] == "warning"
    said = run("uninstall").stdout
    assert ("Removed" in said, "remove the extension in it" in said) == (False, True)
    assert finding()["status"] == "absent"


def test_editor_uninstall_names_an_editor_whose_command_is_gone(cursor):
    run("editor", "install")
    cursor.unlink()
    assert "`cursor` is gone" in run("editor", "uninstall").stdout


def test_setup_does_not_bring_back_an_extension_that_was_removed_in_the_editor(cursor, repo):
    run("editor", "install")
    cursor.with_suffix(".has").unlink()
    run("setup", cwd=repo.path)
    assert not has_extension(cursor)
