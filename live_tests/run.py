"""Install the newest coding agents from npm, and test our program inside each. Other options go to pytest.

It needs Linux, Node.js 22 or later, `unshare` and `ip`. Only the installing uses the network.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rig.agents import AGENTS
from rig.machine import AGENTS_VARIABLE

# In a namespace of processes too, so that nothing which an agent leaves running outlives the tests.
_ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
_WITH_LOOPBACK = ["sh", "-c", 'ip link set lo up && "$@"', "sh"]


def install(folder: Path, scratch_home: str) -> None:
    packages = [f"{agent.package}@latest" for agent in AGENTS]
    # Their installing scripts get a home of their own, and npm keeps the user's settings.
    variables = {"npm_config_userconfig": os.path.expanduser("~/.npmrc"), **os.environ, "HOME": scratch_home}
    command = ["npm", "install", "--no-audit", "--no-fund", "--prefix", str(folder), *packages]
    subprocess.run(command, env=variables, check=True)
    for agent in AGENTS:
        package = json.loads((folder / "node_modules" / agent.package / "package.json").read_text())
        print(agent.label, package["version"], flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--agents", type=Path, help="a folder in which to keep the agents for the next run")
    options, for_pytest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.agents or Path(scratch, "agents")).absolute()
        install(folder, scratch)
        pytest = [sys.executable, "-m", "pytest", "-o", "pythonpath=live_tests", "live_tests", *for_pytest]
        variables = {"PATH": os.environ["PATH"], "HOME": scratch, AGENTS_VARIABLE: str(folder)}
        top = Path(__file__).resolve().parents[1]
        return subprocess.run([*_ISOLATED, *_WITH_LOOPBACK, *pytest], cwd=top, env=variables).returncode


if __name__ == "__main__":
    sys.exit(main())
