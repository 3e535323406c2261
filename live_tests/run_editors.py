"""Install code-server, Neovim and Helix from conda-forge, and test our program in each.

Other options go to pytest. It needs Linux, `micromamba`, `chromium`, `unshare` and `ip`. Only the installing
uses the network.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from rig.editors import EDITORS_VARIABLE, PICTURES_VARIABLE
from rig.isolation import PYTEST, run_isolated


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--editors", type=Path, help="a folder in which to keep the editors for the next run")
    parser.add_argument("--pictures", type=Path, help="a folder for what each test saw")
    parser.add_argument("--readme", action="store_true", help="only make the README's picture, from the demo")
    options, for_pytest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.editors or Path(scratch, "editors")).absolute()
        if not folder.exists():
            create = ["micromamba", "create", "--yes", "--quiet", "--root-prefix", f"{scratch}/mamba"]
            subprocess.run(
                [*create, "-p", folder, "-c", "conda-forge", "code-server", "nvim", "helix"], check=True
            )
        pictures = (options.pictures or Path(scratch, "pictures")).absolute()
        pictures.mkdir(parents=True, exist_ok=True)
        command = [*PYTEST, "live_tests/editors", *for_pytest]
        if options.readme:
            command = [sys.executable, "live_tests/editor_picture.py"]
        return run_isolated(
            command, scratch, {EDITORS_VARIABLE: str(folder), PICTURES_VARIABLE: str(pictures)}
        )


if __name__ == "__main__":
    sys.exit(main())
