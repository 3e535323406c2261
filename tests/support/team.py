"""People who each have a home and a clone of one bare remote."""

import atexit
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from support.claude_chats import ClaudeChat, after
from support.code import CART, ROUNDED, rates, rounding_chat
from support.empty_store import put_empty_store
from support.forking import start_program
from support.program import run
from support.repositories import Repo


@dataclass
class Machine:
    name: str
    home: Path
    repo: Repo

    @contextmanager
    def at_work(self):
        with patch.dict(os.environ, HOME=str(self.home), USERPROFILE=str(self.home)):
            yield

    def run(self, *arguments, **options):
        with self.at_work():
            return run(*arguments, cwd=self.repo.path, **options)

    def start(self, *arguments, **options):
        with self.at_work():
            return start_program(*arguments, cwd=self.repo.path, **options)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def chat(self, **options):
        with self.at_work():
            return ClaudeChat(self.repo.path, **options)

    def commit(self, message, files=None, **options):
        return self.repo.commit(message, files, author=self.name, **options)

    def push(self):
        self.repo.git("push", "-q", "origin", "HEAD")

    def round_the_cart(self):
        """Chat, commit and push. Returns the chat and the commit."""
        with self.at_work():
            chat = rounding_chat(self.repo.path)
        commit = self.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
        self.push()
        return chat, commit

    def rates(self, word, reason, hour=0):
        """Have a conversation of its own write `word.py` for this reason. Commit and push that."""
        chat = self.chat(at=after(hours=hour)).prompt(reason).make(f"{word}.py", rates(word))
        commit = self.commit(f"Add {word}", at=after(hours=hour, minutes=30))
        self.push()
        return chat, commit

    def fork(self, chat):
        fork = self.chat(at=chat.now)
        fork.file.write_text(chat.file.read_text("utf-8").replace(chat.session, fork.session), "utf-8")
        fork.last = chat.last
        return fork

    def offered(self, *options):
        """Give each quote that a push would publish, by its label."""
        return self.json("share", "push", "--dry-run", *options)["labels"]

    def label(self, word):
        return next(label for label, text in self.offered().items() if word in text)

    def markdown(self, target):
        return self.run("why", target, "--format", "markdown").stdout

    def line(self, target):
        return self.json("why", target)["lines"][0]

    @property
    def store_file(self):
        return self.home / ".local/share/CursorChatHistory/links.sqlite"


@cache
def _first_remote():
    """Make, once, the folder that each team's remote is copied from."""
    folder = TemporaryDirectory()
    atexit.register(folder.cleanup)
    remote = Repo.create(Path(folder.name), "--bare")
    remote.git("config", "receive.autoGc", "false")  # or each push would start one more git
    with TemporaryDirectory() as scratch:
        first = Repo.create(Path(scratch))
        first.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
        first.git("push", "-q", remote.path, "main")
    return remote.path


class Team:
    def __init__(self, folder):
        self.folder = folder.resolve()
        self.remote = Repo(shutil.copytree(_first_remote(), self.folder / "remote.git"))

    def machine(self, name, *clone_options, folder=None):
        home = self.folder / (folder or name.lower())
        home.mkdir()
        identity = ("-c", f"user.name={name}", "-c", f"user.email={name.lower()}@example.com")
        Repo(home).git("clone", "-q", *identity, *clone_options, self.remote.path.as_uri(), "shop")
        machine = Machine(name, home, Repo(home / "shop"))
        with machine.at_work():
            put_empty_store()
        return machine

    def second_remote(self, machine):
        remote = Repo.create(self.folder / "upstream.git", "--bare")
        machine.repo.git("remote", "add", "upstream", remote.path)
        machine.repo.git("push", "-q", "upstream", "HEAD")
        return remote

    def objects(self):
        """Every object on the remote, whether a ref leads to it or not, with its type and content."""
        listed = self.remote.git("cat-file", "--batch-all-objects", "--batch-check").splitlines()
        return {
            name: (kind, subprocess.check_output(["git", "cat-file", "-p", name], cwd=self.remote.path))
            for name, kind, _ in map(str.split, listed)
        }


def everything_on(remote):
    """The content of every object of a repository, whether a ref leads to it or not."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.check_output(command, cwd=remote.path).decode(errors="replace")


def notes_on(remote):
    """The files that the notes' refs have now."""
    refs = remote.git("for-each-ref", "--format=%(refname)", "refs/notes").split()
    return "".join(remote.git("archive", ref) for ref in refs)
