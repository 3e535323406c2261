"""Drops, retractions, amends, forks, imports and pushes in any order. No withheld sentence leaves."""

import random
import re
import subprocess
from collections import Counter
from contextlib import contextmanager, suppress

import pytest

from cursor_chat_history.cli.views import markdown
from cursor_chat_history.cli.wiring import users_history
from cursor_chat_history.linker import Target
from cursor_chat_history.linker.results import no_progress
from cursor_chat_history.store import NotFoundError
from support.claude_chats import after
from support.team import notes_on

REMOTES = ("origin", "upstream")
MARKER = re.compile(r"zanzibar\d+x")
TOPICS = ("refund ledger", "basket total", "parcel weight", "voucher code", "invoice month")


class Person:
    """One person with two machines and two remotes. Every sentence that they type has a marker of its own."""

    def __init__(self, team, seed):
        self.random = random.Random(seed)
        self.desk = team.machine("Author")
        self.laptop = team.machine("Author", folder="laptop")
        self.remotes = [team.remote, team.second_remote(self.desk)]
        self.laptop.repo.git("remote", "add", "upstream", self.remotes[1].path)
        self.chats = []
        self.hour = 0
        self.known = {id(self.desk): set(), id(self.laptop): set()}
        """The markers that each machine has been told to withhold."""
        self.published = set()

    @contextmanager
    def history(self, machine):
        with machine.at_work(), users_history() as history:
            history.sync(str(machine.repo.path))
            yield history

    def any_machine(self):
        return self.random.choice([self.desk, self.desk, self.laptop])

    def work(self, chat=None):
        self.hour += 1
        if chat is None:
            sentences = [
                f"The {topic} must be worked out for each tier and order, "
                f"because the zanzibar{self.hour}{n}x audit found it wrong."
                for n, topic in enumerate(self.random.sample(TOPICS, 4))
            ]
            chat = self.desk.chat(at=after(hours=self.hour)).prompt(" ".join(sentences))
            self.chats.append(chat)
        else:
            chat.at(after(hours=self.hour)).prompt("Go on")
        name = self.random.choice(TOPICS).replace(" ", "_")
        chat.make(
            f"f{self.hour}.py", "".join(f"{name}_{n} = work_out(tier={self.hour}{n})\n" for n in range(4))
        )
        self.desk.commit(f"Work {self.hour}", at=after(hours=self.hour, minutes=30))
        self.push_commits()

    def go_on(self):
        self.work(self.random.choice(self.chats))

    def fork(self):
        self.chats.append(self.desk.fork(self.random.choice(self.chats)))
        self.work(self.chats[-1])

    def amend(self):
        self.desk.repo.git("commit", "--amend", "-m", f"Reworded {self.random.random()}", author="Author")
        self.push_commits()

    def change_address(self):
        self.any_machine().repo.git("config", "user.email", f"{self.random.randrange(99)}@example.com")

    def push_commits(self):
        for remote in REMOTES:
            self.desk.repo.git("push", "-qf", remote, "HEAD")
        self.laptop.repo.git("fetch", "-q", "--all")
        self.laptop.repo.git("reset", "-q", "--hard", "origin/main")

    def import_(self):
        source, target = self.random.sample([self.desk, self.laptop], 2)
        file = source.store_file
        with self.history(source) as history:
            if self.random.random() < 0.5 and history.ids():
                file = source.home / "history.json"
                file.write_text("".join(history.export(history.ids(), "json")))
        with self.history(target) as history:
            history.import_file(file, str(target.repo.path))
        self.known[id(target)] |= self.known[id(source)]

    def push(self, drops=False):
        machine = self.any_machine()
        with self.history(machine) as history:
            exchange = history.exchange(str(machine.repo.path), self.random.choice(REMOTES))
            draft = exchange.draft(None, no_progress)
            if drops and draft.quotes:
                quote = self.random.choice(draft.quotes)
                name = self.random.choice([quote.label, quote.label, quote.commit_hash, quote.record.id])
                draft, _ = exchange.drop(draft, [name])
                self.known[id(machine)].update(MARKER.findall(quote.text))
                if self.random.random() < 0.5:
                    return  # the answer is no
            noted = [Counter(MARKER.findall(notes_on(remote))) for remote in self.remotes]
            before = list(zip(self.objects(), noted, strict=True))
            exchange.push(draft)
        self.check_new_objects(machine, before)
        self.published.update((exchange.remote, *each) for each in self.named(draft))

    def drop(self):
        self.push(drops=True)

    def named(self, draft):
        for quote in draft.quotes:
            yield from ((name, quote.text) for name in (quote.label, quote.record.id))

    def retract(self):
        if not self.published:
            return
        remote, name, text = self.random.choice(sorted(self.published))
        machine = self.any_machine()
        with self.history(machine) as history, suppress(NotFoundError):  # it was under another address
            if history.exchange(str(machine.repo.path), remote).retract(name).commits:
                self.known[id(machine)].update(MARKER.findall(text))

    def objects(self):
        listing = ("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
        return [set(remote.git(*listing).split()) for remote in self.remotes]

    def check_new_objects(self, machine, before):
        """A note that is written again keeps what it had before that was withheld. No more may be added."""
        withheld = self.known[id(machine)]
        for remote, (old, noted), now in zip(self.remotes, before, self.objects(), strict=True):
            assert (markers_in(remote, now - old) - set(noted)) & withheld == set()
            more = Counter(MARKER.findall(notes_on(remote))) - noted
            assert more.keys() & withheld == set()

    def check_markdown(self):
        for machine in (self.desk, self.laptop):
            root = machine.repo.git("rev-list", "--max-parents=0", "HEAD")
            with self.history(machine) as history:
                for name in (f"{root}..HEAD", f"f{self.hour}.py", f"f{self.hour}.py:1"):
                    found = history.why_for_others(Target.parse(name, str(machine.repo.path)))
                    shown = (
                        markdown.of_branch(found)
                        if ".." in name
                        else markdown.of_file(found, history.short_id)
                    )
                    text = "\n".join(shown)
                    assert set(MARKER.findall(text)) & self.known[id(machine)] == set()


def markers_in(remote, names):
    printed = subprocess.run(
        ["git", "cat-file", "--batch"], input="\n".join(names).encode(), cwd=remote.path, capture_output=True
    ).stdout
    return set(MARKER.findall(printed.decode(errors="replace")))


@pytest.mark.parametrize("seed", range(6))
def test_no_withheld_sentence_reaches_a_remote_or_markdown(team, seed):
    person = Person(team, seed)
    steps = [
        *(person.work, person.go_on, person.fork, person.amend, person.change_address),
        *(person.import_, person.push, person.drop, person.retract),
    ]
    person.work()
    person.work()
    while not person.known[id(person.desk)]:
        person.drop()
    for _ in range(2):
        for step in person.random.sample(steps, len(steps)):
            step()
        person.push()
        person.check_markdown()
    person.work()
    while not person.published:
        person.push()
    assert any(map(markers_in, person.remotes, person.objects())), "nothing at all was published"
