"""The graded lines in grades/, each with what the product reads to explain it."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from link_corpus import build, git
from mcp_client import scratch_env
from reasons import GRADES, grade_of

from cursor_chat_history.linker import History
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject
from cursor_chat_history.linker.reasons.turns import SpokenMessage, said_until_turn_ends
from cursor_chat_history.linker.why.lines import surroundings

FOLDER = Path(__file__).parent / "grades"
WRITTEN = "written"


class GradedLine(NamedTuple):
    corpus: str
    file: str
    """The name of its file in grades/, without the extension."""
    said: list[SpokenMessage]
    subject: Subject
    grades: dict[str, Any]
    """The passages of each grade, and those that describe the code as it was `before`.

    A corpus's are known by their digests, and a written chat's by their opening words.
    """

    def grade_of(self, quote: str) -> str:
        if self.file != WRITTEN:
            return grade_of(quote, self.grades)
        return next((grade for grade in ("reason", "subject") if self._is_among(quote, grade)), "other")

    def is_before_change(self, quote: str) -> bool:
        return self._is_among(quote, "before")

    def _is_among(self, quote: str, kind: str) -> bool:
        if self.file == WRITTEN:
            return any(opening.replace("*", "") in quote.replace("*", "") for opening in self.grades[kind])
        return grade_of(quote, {**dict.fromkeys(GRADES, ""), "reason": self.grades[kind]}) == "reason"


def lines_of_corpus(clone: Path, program: str) -> Iterator[GradedLine]:
    """Lay a corpus out, sync it, and give the lines that were graded at its tip."""
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build(clone, Path(scratch).resolve())
        store = Path(scratch) / "links.sqlite"
        env = {**scratch_env(corpus.home), "CURSOR_LINKS_DB_PATH": str(store)}
        subprocess.run([program, "sync"], env=env, cwd=corpus.repo, check=True, capture_output=True)
        with History(store) as history:
            yield from lines_of_checkout(history, corpus.repo)


def lines_of_checkout(history: History, repo: Path) -> Iterator[GradedLine]:
    tip = git(repo, "rev-parse", "HEAD")
    graded = {file.stem: json.loads(file.read_text()) for file in sorted(FOLDER.glob("*.json"))}
    own = {name: grades for name, grades in graded.items() if tip.startswith(grades["commit"])}
    if not own:
        raise SystemExit(f"No grades are for commit {tip[:9]}. Each file in {FOLDER} names its own.")
    for name, grades in own.items():
        for case in grades["lines"]:
            context = history.why_file(case["path"], str(repo), (case["line"], case["line"])).context
            (subject,) = (context.lines or [])[0].subjects
            key = subject.conversation_key
            said = said_until_turn_ends(history.store, key, subject.message_number) if key else []
            yield GradedLine(grades["corpus"], name, said, subject, case)


def written_lines() -> Iterator[GradedLine]:
    """Give the lines of the short chats that a model wrote and graded. The corpora have only long ones."""
    for row in (FOLDER / f"{WRITTEN}.jsonl").read_text(encoding="utf-8").splitlines():
        chat = json.loads(row)
        said = [_message(number, *entry) for number, entry in enumerate(chat["said"], start=1)]
        roles = [role for role, _ in chat["said"]]
        code = chat["code"].split("\n")
        title, _, body = chat["commit"].partition("\n")
        for case in chat["lines"]:
            subject = Subject(
                path=chat["path"],
                lines=(code[case["line"] - 1],),
                around=surroundings(code, case["line"], case["line"]),
                commit=CommitMessage("", title, body.strip()) if title else None,
                message_number=roles.index("edit") + 1 if said else 0,
                added=chat["code"] if said else "",
                removed=chat["removed"] if said else "",
            )
            yield GradedLine(f"{WRITTEN} {chat['set']}", WRITTEN, said, subject, case)


def written_sentences() -> list[list[str]]:
    """Give the kind and the text of each sentence that a model wrote as an example of that kind."""
    _, *rows = (FOLDER / "sentences.txt").read_text(encoding="utf-8").splitlines()
    return [row.split(" ", 1) for row in rows]


def kinds_by_digest() -> dict[str, str]:
    """Give the kind of each passage that has one: narration, description, request, why or fault."""
    _, *rows = (FOLDER / "kinds.txt").read_text().splitlines()
    return {name: kind for kind, *names in map(str.split, rows) for name in names}


def _message(number: int, role: str, text: str) -> SpokenMessage:
    if role == "brief":
        return SpokenMessage(number, "notice", None, "subagent", False, text)
    stored_role = "tool" if role in ("plan", "edit") else role
    return SpokenMessage(number, stored_role, None, None, role == "plan", text, role == "edit")
