"""The repository agrees with itself."""

import re
import runpy
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def dependencies(folder):
    return tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]["dependencies"]


def test_the_references_are_what_the_code_generates():
    for page, text in runpy.run_path(str(ROOT / "docs/generate_reference.py"))["pages"]().items():
        assert page.read_text("utf-8") == text, "run `hatch run docs`"


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_root_needs_what_the_cli_needs_with_its_siblings_by_path():
    def named(needs):
        return [re.split("[ >]", need)[0] if need.startswith("cursor") else need for need in needs]

    assert named(dependencies(".")) == named(dependencies("packages/cli"))
    assert all("{root:uri}" in need for need in dependencies(".") if need.startswith("cursor"))


def test_no_package_owns_the_namespace():
    assert list(ROOT.glob("packages/*/src/cursor_chat_history/*.py")) == []
