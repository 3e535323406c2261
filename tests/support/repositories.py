"""Real git repositories, with commits at chosen times."""

import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_NO_UPKEEP = "maintenance.auto=false"  # or each commit would start a second git


@dataclass
class Repo:
    path: Path

    @classmethod
    def create(cls, path, *options):
        path.mkdir(parents=True, exist_ok=True)
        repo = cls(path.resolve())
        repo.git("init", "-q", "-b", "main", *options)
        return repo

    def git(self, *arguments, at=None, author="Dev", env=None):
        identity = {"NAME": author, "EMAIL": f"{author.lower()}@example.com"}
        if at:
            identity["DATE"] = at.isoformat()
        variables = {f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in identity.items()}
        done = subprocess.run(
            ["git", "-c", _NO_UPKEEP, *map(str, arguments)],
            cwd=self.path,
            env=os.environ | variables | (env or {}),
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        return file

    def commit(self, message, files=None, **options):
        """Write `files`, commit everything and return the hash."""
        for name, text in (files or {}).items():
            self.write(name, text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, **options)
        return self.head

    @property
    def head(self):
        """Give the hash of HEAD. Git is asked only if its files do not simply say."""
        with suppress(OSError):
            branch = (self.path / ".git/HEAD").read_text("utf-8").removeprefix("ref: ").strip()
            return (self.path / ".git" / branch).read_text("utf-8").strip()
        return self.git("rev-parse", "HEAD")
