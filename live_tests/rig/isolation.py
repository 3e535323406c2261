"""Running a command with no network but loopback, a scratch home, and none of the user's variables."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

PYTEST = [sys.executable, "-m", "pytest", "-o", "pythonpath=live_tests tests"]

# In a namespace of processes too, so that nothing which is left running outlives the command.
_ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
_WITH_LOOPBACK = ["sh", "-c", 'ip link set lo up && "$@"', "sh"]


def run_isolated(command: Sequence[str], home: str, variables: Mapping[str, str]) -> int:
    """Run it at the top of the project, and give its status."""
    environment = {"PATH": os.environ["PATH"], "HOME": home, **variables}
    top = Path(__file__).resolve().parents[2]
    return subprocess.run([*_ISOLATED, *_WITH_LOOPBACK, *command], cwd=top, env=environment).returncode
