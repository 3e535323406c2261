"""The wheel that the root builds holds all the packages, and needs no clone."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import Distribution
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[2]
SOURCES = sorted(ROOT.glob("packages/*/src"))
OUR_PREFIX = "cursor-chat-history"


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]


def unpacked_wheel(kind, folder):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=[kind])
    with ZipFile(wheel) as archive:
        archive.extractall(folder / "unpacked")
    return folder / "unpacked"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return unpacked_wheel("standard", tmp_path_factory.mktemp("wheel"))


def files_under(folder):
    files = (folder / "cursor_chat_history").rglob("*")
    return {file.relative_to(folder) for file in files if file.is_file() and "__pycache__" not in file.parts}


def needs_of(folder, extra):
    declared = project(folder)
    if extra:
        return set(map(Requirement, declared.get("optional-dependencies", {}).get(extra, [])))
    return set(map(Requirement, declared["dependencies"]))


def asks_less(need, other):
    """Whether `need` only sets a lowest version, and `other` sets a higher one."""
    if (need.name, need.extras, need.marker) != (other.name, other.extras, other.marker):
        return False
    floors = [Version(clause.version) for clause in other.specifier if clause.operator == ">="]
    return bool(floors) and all(
        clause.operator == ">=" and Version(clause.version) < max(floors) for clause in need.specifier
    )


def test_it_holds_every_file_of_every_package(wheel):
    assert files_under(wheel) == {file for source in SOURCES for file in files_under(source)}


def test_it_asks_for_no_path_and_for_none_of_our_names(wheel):
    (metadata,) = wheel.glob("*.dist-info")
    needs = map(Requirement, Distribution.at(metadata).requires)
    assert [need for need in needs if need.url or need.name.startswith(OUR_PREFIX)] == []


@pytest.mark.parametrize("extra", [None, *project(ROOT / "packages/cli")["optional-dependencies"]])
def test_it_needs_what_the_packages_need_from_others(extra):
    needs = {need for source in SOURCES for need in needs_of(source.parent, extra)}
    foreign = {need for need in needs if not need.name.startswith(OUR_PREFIX)}
    strictest = {need for need in foreign if not any(asks_less(need, other) for other in foreign)}
    assert needs_of(ROOT, extra) == strictest


@pytest.mark.parametrize(
    ("system", "machine", "is_held_back"),
    [("darwin", "x86_64", True), ("darwin", "arm64", False), ("linux", "x86_64", False)],
)
def test_only_intel_macs_are_kept_to_a_cryptography_that_has_a_wheel_for_them(system, machine, is_held_back):
    (need,) = (need for need in needs_of(ROOT, None) if need.name == "cryptography")
    assert "49.0.0" not in need.specifier
    assert need.marker.evaluate({"sys_platform": system, "platform_machine": machine}) == is_held_back


@pytest.mark.parametrize("field", ["name", "requires-python", "scripts"])
def test_it_stands_in_for_the_cli(field):
    assert project(ROOT)[field] == project(ROOT / "packages/cli")[field]


def test_an_editable_install_reaches_every_package(tmp_path):
    (paths,) = unpacked_wheel("editable", tmp_path).glob("*.pth")
    assert sorted(map(Path, paths.read_text("utf-8").splitlines())) == SOURCES


@pytest.mark.skipif(os.name == "nt", reason="makes symbolic links")
def test_it_runs_where_none_of_the_packages_is_installed(wheel, tmp_path):
    libraries = tmp_path / "libraries"
    libraries.mkdir()
    for entry in Path(Distribution.from_name("typer").locate_file("")).iterdir():
        if not entry.name.startswith("cursor_chat_history"):
            (libraries / entry.name).symlink_to(entry)

    def run(*arguments):
        # With -S, the paths of the editable installs are not read.
        command = [sys.executable, "-S", "-c", "from cursor_chat_history.cli import main; main()"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(wheel), str(libraries)])}
        return subprocess.check_output([*command, *arguments], env=environment, encoding="utf-8")

    assert project(ROOT / "packages/cli")["version"] in run("--version")
    assert "src/cart.py" in run("demo")
    assert run("export", "--format", "agent-trace") == ""
