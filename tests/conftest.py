import gc
import os
import shutil
import sys
import tempfile
import time

import pytest
from hypothesis import HealthCheck, settings

# Without bytecode, each process that a test starts would compile the program and its libraries again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

FOREIGN_VARIABLES = (
    *("CLAUDE", "CODEX_", "CURSOR_", "XDG_", "GIT_", "GEMINI_", "CLINE_", "COPILOT_", "OPENCODE_", "KILO_"),
    *("WSL", "WORKSPACE_FOLDER_PATHS", "VSCODE_", "FORCE_COLOR", "NO_COLOR", "GITHUB_ACTIONS"),
)
MEMORY_DISK = "/dev/shm"
ROOM_NEEDED = 4 * 2**30


def pytest_configure(config):
    """Keep the scratch folders in memory, where no write waits. Give `--basetemp` to look at them later."""
    if not config.option.basetemp and _has_memory_disk():
        config.option.basetemp = folder = tempfile.mkdtemp(prefix="pytest-", dir=MEMORY_DISK)
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Start one worker more than there are cores, since tests often wait for a lock or a browser."""
    return (os.cpu_count() or 1) + 1


def _has_memory_disk():
    if not os.access(MEMORY_DISK, os.W_OK):
        return False
    runs_scripts = not os.statvfs(MEMORY_DISK).f_flag & os.ST_NOEXEC
    return runs_scripts and shutil.disk_usage(MEMORY_DISK).free > ROOM_NEEDED


def pytest_collection_finish():
    gc.freeze()  # or every search for garbage would go through all the tests and their imports


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A scratch home and working folder, so that no test can reach a real editor, store or repository."""
    home = tmp_path / "home"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(FOREIGN_VARIABLES):
            monkeypatch.delenv(name)
    for name, value in {
        "HOME": home,
        "USERPROFILE": home,
        "APPDATA": home / "AppData" / "Roaming",
        "LOCALAPPDATA": home / "AppData" / "Local",
        "GIT_CONFIG_NOSYSTEM": "1",
        "TZ": "UTC",
    }.items():
        monkeypatch.setenv(name, str(value))
    if hasattr(time, "tzset"):
        time.tzset()
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def empty_store(home):
    """The user's store is there from the start, which saves the first command making it."""
    from support.empty_store import put_empty_store

    put_empty_store()


@pytest.fixture
def store(empty_store):
    from cursor_chat_history.store import Store

    with Store.open() as opened:
        yield opened


@pytest.fixture
def repo(tmp_path):
    from support.repositories import Repo

    return Repo.create(tmp_path / "shop")
