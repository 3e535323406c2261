"""What lets each package be released alone. import-linter holds the layers."""

import ast
import importlib
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement

NAMESPACE = "cursor_chat_history"
PACKAGES = {
    source.name: source for source in Path(__file__).parents[2].glob(f"packages/*/src/{NAMESPACE}/*/")
}
each_package = pytest.mark.parametrize("package", sorted(PACKAGES))


def project(package):
    return tomllib.loads((PACKAGES[package].parents[2] / "pyproject.toml").read_text("utf-8"))["project"]


def requirements(package):
    extras = project(package).get("optional-dependencies", {}).values()
    needs = [*project(package)["dependencies"], *(need for extra in extras for need in extra)]
    return {need.name: need for need in map(Requirement, needs)}


def imports_in(source):
    """Each as (module, name). A plain `import` has no name."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)


def imports_of(package):
    files = PACKAGES[package].rglob("*.py")
    return {found for file in files for found in imports_in(file.read_text("utf-8"))}


def private_imports(package, imports):
    """Only the `__all__` of a sibling, or of one of its first-level folders, is public."""
    for module, name in imports:
        parts = module.split(".")
        if parts[0] != NAMESPACE or parts[1] == package:
            continue
        loaded = importlib.import_module(module)
        is_public_folder = len(parts) <= 3 and hasattr(loaded, "__path__")
        if not is_public_folder or name not in getattr(loaded, "__all__", ()):
            yield module, name


@each_package
def test_a_package_imports_only_its_siblings_public_names(package):
    assert list(private_imports(package, imports_of(package))) == []


@pytest.mark.parametrize(
    "line",
    [
        f"from {NAMESPACE}.store.links.recording import record_link",
        f"from {NAMESPACE}.store.links import recording",
        f"from {NAMESPACE}.store.database import file",
        f"import {NAMESPACE}.store.opening",
    ],
)
def test_reaching_into_a_sibling_is_noticed(line):
    assert len(list(private_imports("linker", imports_in(line)))) == 1


@each_package
def test_every_public_name_can_be_loaded(package):
    folders = [init.parent.name for init in PACKAGES[package].glob("*/__init__.py")]
    for name in (package, *(f"{package}.{folder}" for folder in folders)):
        module = importlib.import_module(f"{NAMESPACE}.{name}")
        assert [public for public in getattr(module, "__all__", ()) if not hasattr(module, public)] == []


@each_package
def test_a_package_declares_all_that_it_imports(package):
    distributions = packages_distributions()
    needed = set()
    for module, _ in imports_of(package):
        top, *rest = module.split(".")
        if top == NAMESPACE:
            needed.add(project(rest[0])["name"])
        elif top not in {*sys.stdlib_module_names, "_sha2", "_sha256"}:  # those two vary with the version
            needed.add(re.sub("[_.]", "-", distributions[top][0].lower()))
    assert needed - {project(package)["name"]} - requirements(package).keys() == set()


@each_package
def test_the_ranges_admit_the_siblings_as_they_are(package):
    versions = {project(other)["name"]: project(other)["version"] for other in PACKAGES}
    siblings = [need for need in requirements(package).values() if need.name in versions]
    assert [need.name for need in siblings if versions[need.name] not in need.specifier] == []


@each_package
def test_the_changelog_opens_with_the_packages_version(package):
    changelog = (PACKAGES[package].parents[2] / "CHANGELOG.md").read_text("utf-8")
    assert re.findall(r"^## (\S+)", changelog, re.MULTILINE)[0] == project(package)["version"]


def test_a_hook_loads_only_the_standard_library_and_the_inbox():
    script = f"""
import sys
before = set(sys.modules)
import {NAMESPACE}.cli, {NAMESPACE}.hooks.capture
print(*set(sys.modules) - before)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {module.partition(".")[0] for module in loaded} - sys.stdlib_module_names == {NAMESPACE}
    assert "sqlite3" not in loaded
