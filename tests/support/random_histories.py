"""Random histories of a repository in which the truth about every line is known."""

import random
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from support.claude_chats import ClaudeChat, after

COMMON = "site_url = settings.base_url.removesuffix('/').lower().strip()"
WORDS = "basket coupon ledger parcel refund voucher courier invoice tariff pallet wallet depot".split()  # noqa: SIM905


@dataclass(frozen=True)
class Line:
    text: str
    writer: str | None = None
    """The conversation's id, or None for a person."""
    wrote_as: str | None = None


@dataclass
class RandomHistory:
    """Each step changes the files, the commits and the transcripts, and the model of them in `files`."""

    repo: object
    seed: int
    files: dict = field(default_factory=dict)
    chats: list = field(default_factory=list)
    commits: dict = field(default_factory=dict)
    """The commit of each conversation whose work has one."""
    fates: dict = field(default_factory=dict)
    """The fate of each conversation whose work never came into main."""

    def __post_init__(self):
        self.random = random.Random(self.seed)
        self.numbers = count(1)
        self.minutes = count(0, 10)
        self.files = {f"old{n}.py": self.new_lines(None, 8) for n in range(2)}
        self.commit("Start")

    def run(self, steps):
        kinds = [self.agent_writes] * 3 + [self.agent_is_adjusted, self.person_types, self.person_deletes]
        kinds += [self.block_moves] * 2 + [self.file_is_renamed, self.formatter_runs, self.work_is_reverted]
        kinds += [self.branch_is_merged, self.branch_is_left, self.work_is_discarded, self.file_moves_first]
        self.agent_writes()
        for _ in range(steps):
            self.random.choice(kinds)()
        if self.random.random() < 0.5:
            self.fates[self.edit().id] = "uncommitted"
        elif self.random.random() < 0.5:
            self.move_block()
        self.save()
        return self

    def fate_of(self, chat):
        is_left = any(line.writer == chat.id for lines in self.files.values() for line in lines)
        return self.fates.get(chat.id, "present" if is_left else "replaced")

    def agent_writes(self):
        chat = self.edit()
        self.commits[chat.id] = self.commit("Add")

    def agent_is_adjusted(self):
        chat = self.edit()
        lines, index = next(
            (lines, index)
            for lines in self.files.values()
            for index, line in enumerate(lines)
            if line.writer == chat.id and line.text != COMMON
        )
        was = lines[index].text
        lines[index] = Line(was.replace("=70", self.random.choice(["=7", "=700", "=15"])), chat.id, was)
        self.commits[chat.id] = self.commit("Adjust")

    def person_types(self):
        self.insert(self.any_path(), self.new_lines(None))
        self.commit("Type")

    def person_deletes(self):
        self.take_block(self.any_path(), most=8)
        self.commit("Delete")

    def block_moves(self):
        self.move_block()
        self.commit("Move")

    def file_is_renamed(self):
        self.files[self.new_path()] = self.files.pop(self.any_path())
        self.commit("Rename")

    def file_moves_first(self):
        path = self.new_path()
        chat = self.edit(path)
        self.files[self.new_path()] = self.files.pop(path)
        self.commits[chat.id] = self.commit("Add under another name")

    def formatter_runs(self):
        path = self.any_path()
        self.files[path] = [replace(line, text=line.text.replace("'", '"')) for line in self.files[path]]
        self.commit("Format")

    def work_is_reverted(self):
        before = self.snapshot()
        self.agent_writes()
        self.repo.git("revert", "--no-edit", "HEAD", at=self.now())
        if self.random.random() < 0.5:
            self.repo.git("revert", "--no-edit", "HEAD", at=self.now())
        else:
            self.files = before

    def branch_is_merged(self):
        branch, path = self.work_on_a_branch()
        lines = self.files.pop(path)
        self.person_types()
        self.repo.git("merge", "-q", "--no-edit", branch, at=self.now())
        self.files[path] = lines

    def branch_is_left(self):
        _, path = self.work_on_a_branch()
        del self.files[path]
        self.fates[self.chats[-1].id] = "unmerged"

    def work_is_discarded(self):
        before = self.snapshot()
        self.fates[self.edit(least=3).id] = "discarded"
        self.files = before

    def work_on_a_branch(self):
        branch, path = f"branch{next(self.numbers)}", self.new_path()
        self.save()
        self.repo.git("checkout", "-qb", branch)
        chat = self.edit(path)
        self.commits[chat.id] = self.commit("Add on a branch")
        self.repo.git("checkout", "-q", "main")
        return branch, path

    def edit(self, path=None, least=1):
        chat = ClaudeChat(self.repo.path, f"chat{next(self.numbers)}", self.now()).prompt("Add the rates")
        self.chats.append(chat)
        path = path or self.any_path()
        lines = self.new_lines(chat.id, self.random.randint(least, 5))
        if path in self.files:
            chat.edit(path, "", text_of(lines))
        else:
            chat.write(path, text_of(lines))
        self.insert(path, lines)
        return chat.finish("Done.")

    def move_block(self):
        """Move some lines. Alone, a common one could as well have been deleted and written again."""
        source = self.any_path()
        block = self.take_block(source, most=6)
        if [line for line in block if "site_url" not in line.text] == []:
            block = []
        self.insert(self.random.choice([source, self.any_path(), self.new_path()]), block)

    def take_block(self, path, most):
        lines = self.files[path]
        start = self.random.randrange(len(lines))
        block = lines[start : start + min(self.random.randint(1, most), len(lines) - 1)]
        del lines[start : start + len(block)]
        return block

    def insert(self, path, block):
        if block:
            lines = self.files.setdefault(path, [])
            at = self.random.randint(0, len(lines))
            lines[at:at] = block

    def new_lines(self, writer, length=None):
        lines = []
        for _ in range(length or self.random.randint(1, 4)):
            name, function, argument, option = (
                f"{self.random.choice(WORDS)}{next(self.numbers)}" for _ in range(4)
            )
            lines.append(Line(f"{name} = {function}('{argument}', {option}=70)", writer))
        if len(lines) > 2 and self.random.random() < 0.5:
            lines.insert(1, Line(COMMON, writer))
        return lines

    def any_path(self):
        return self.random.choice(sorted(self.files))

    def new_path(self):
        return f"file{next(self.numbers)}.py"

    def snapshot(self):
        return {path: list(lines) for path, lines in self.files.items()}

    def now(self):
        return after(minutes=next(self.minutes))

    def save(self):
        for file in Path(self.repo.path).glob("*.py"):
            file.unlink()
        for path, lines in self.files.items():
            self.repo.write(path, text_of(lines))

    def commit(self, message):
        self.save()
        return self.repo.commit(message, at=self.now())


def text_of(lines):
    return "".join(f"{line.text}\n" for line in lines)
