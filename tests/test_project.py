"""The repository agrees with itself."""

import re
import runpy
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_references_are_what_the_code_generates():
    for page, text in runpy.run_path(str(ROOT / "docs/generate_reference.py"))["pages"]().items():
        assert page.read_text("utf-8") == text, "run `hatch run docs`"


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == []


def test_no_package_owns_the_namespace():
    assert list(ROOT.glob("packages/*/src/cursor_chat_history/*.py")) == []


def test_every_pattern_that_is_compiled_late_is_sound():
    sources = ROOT.glob("packages/*/src/cursor_chat_history/*/**/*.py")
    names = [path.with_suffix("").parts for path in sources if "lazy_regex(" in path.read_text("utf-8")]
    modules = [import_module(".".join(parts[len(ROOT.parts) + 3 :])) for parts in names]
    values = [value for module in modules for value in vars(module).values()]
    patterns = [value for value in values if type(value).__name__ == "_LazyRegex"]
    assert len(patterns) > 100
    assert all(pattern.groups >= 0 for pattern in patterns)
