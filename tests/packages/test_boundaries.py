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


def private_names(imports):
    return sorted(
        (module, name) for module, name in imports if module.startswith(NAMESPACE) and (name or "")[:1] == "_"
    )


@each_package
def test_no_module_imports_anothers_private_names(package):
    assert private_names(imports_of(package)) == []


def test_reaching_for_a_private_name_is_noticed():
    line = f"from {NAMESPACE}.store.write.links import _replace, record_link"
    assert private_names(imports_in(line)) == [(f"{NAMESPACE}.store.write.links", "_replace")]


@each_package
def test_a_folder_has_a_docstring_and_re_exports_nothing(package):
    for file in PACKAGES[package].glob("*/**/__init__.py"):
        module = ast.parse(file.read_text("utf-8"))
        assert ast.get_docstring(module), file
        assert len(module.body) == 1, file


@each_package
def test_every_public_name_can_be_loaded(package):
    root = importlib.import_module(f"{NAMESPACE}.{package}")
    assert [name for name in getattr(root, "__all__", ()) if not hasattr(root, name)] == []


@pytest.mark.parametrize("package", ["store", "linker"])
def test_a_lazy_root_loads_the_names_that_it_shows_to_type_checkers(package):
    root = importlib.import_module(f"{NAMESPACE}.{package}")
    shown = imports_in((PACKAGES[package] / "__init__.py").read_text("utf-8"))
    loaded = {(f"{root.__name__}.{module}", name) for name, module in root._MODULE_OF.items()}
    assert loaded == {(module, name) for module, name in shown if module.startswith(NAMESPACE)}
    assert sorted(root._MODULE_OF) == sorted(root.__all__)
    assert not hasattr(root, "no_such_name")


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
import {NAMESPACE}.cli, {NAMESPACE}.hooks.capture_hook
print(*set(sys.modules) - before)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {module.partition(".")[0] for module in loaded} - sys.stdlib_module_names == {NAMESPACE}
    assert "sqlite3" not in loaded
