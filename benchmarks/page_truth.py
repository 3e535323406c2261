"""Whether the page shows what happened, over every conversation of a corpus.

    python benchmarks/page_truth.py CLONE

CLONE is as for `pages.py`. What the page shows is held against the agent's own transcripts and the checkout:

- A prompt differs unless the transcript has those very characters, apart from the lines of its fences.
- A hunk joins separate places unless its old lines stand together in the file before the edit, and its new
  lines in the file after it. Where the transcript lacks the file, the replaced snippet stands in.
- A link to the code hits if its line is one of the edit's, and no other copy of that line has more of the
  edit around it. A link to any other line cannot be judged by its text, and is counted apart.

Each finding but a hit is named on standard error, as `open` takes it.
"""

from __future__ import annotations

import html
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from link_corpus import Corpus, build
from mcp_client import scratch_env
from pages import PROGRAM, Pages, served

NEIGHBOURS = 4
FENCE_LINE = re.compile(r"^[ \t]*(?:```|~~~).*$", re.MULTILINE)
PROMPT = re.compile(
    r'<article id="m(\d+)" class="message prompt.*?<div class="prose">(.*?)</div>(.*?)</article>', re.DOTALL
)
TYPED_PART = re.compile(r'<p class="typed">(.*?)</p>|<pre><code>(.*?)</code></pre>', re.DOTALL)
FATES = re.compile(r'data-edit-fates="[^"]*?(/edit-fates/[^"]+)"')
EDIT_FATE = re.compile(r'<div data-edit="(\d+)\.(\d+)">(.*?)</div>', re.DOTALL)
LINK = re.compile(r'/file/([^"?]+)\?line=(\d+)[^"#]*#L\d+">See the code as it is now')


class Transcripts:
    """What the agent's own files hold."""

    def __init__(self, home: Path) -> None:
        self.typed: dict[str, list[str]] = defaultdict(list)
        self.before: dict[str, list[str]] = defaultdict(list)
        self.after: dict[str, list[str]] = defaultdict(list)
        for file in home.glob(".claude/projects/**/*.jsonl"):
            for line in file.read_text(errors="replace").split("\n"):
                with suppress(ValueError):  # a few lines of the corpus are damaged
                    self._note(file.stem, json.loads(line))

    def _note(self, session: str, record: dict[str, Any]) -> None:
        self.typed[session] += _strings(record) if record.get("type") != "assistant" else []
        for part in _objects(record):
            old = part.get("oldString", part.get("old_string"))
            new = part.get("newString", part.get("new_string"))
            original = part.get("originalFile") or ""
            if isinstance(old, str) and isinstance(new, str):
                # Claude Code takes the line feed too, after lines that are replaced by nothing.
                self.after[session].append("" if new else original.replace(f"{old}\n", ""))
                self.before[session] += [original, old]
                self.after[session] += [original.replace(old, new, -1 if part.get("replaceAll") else 1), new]
            elif "structuredPatch" in part:
                self.before[session].append(original)
                self.after[session].append(part.get("content", ""))


def _objects(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(inner)


def _strings(record: dict[str, Any]) -> list[str]:
    values = (value for part in _objects(record) for value in part.values() if isinstance(value, str))
    return list(map(_with_line_feeds, values))


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _pieces(text: str) -> list[str]:
    """Cut a text where redaction hid something."""
    return re.split(r"\[redacted\]|\[private\]", text)


def _is_within(text: str, sources: list[str]) -> bool:
    return any(all(piece in source for piece in _pieces(text)) for source in sources)


def _bare(line: str) -> str:
    return "".join(line.split())


def check_prompts(
    pages: Pages, name: str, page: str, whole: dict[str, Any], typed: list[str]
) -> Iterator[str]:
    messages = {message["number"]: message for message in whole["messages"]}
    for number, prose, rest in PROMPT.findall(page):
        message = messages[int(number)]
        if message["role"] != "user":
            continue
        if "Show all" in rest:
            again = PROMPT.findall(pages.get(f"/conversation/{name}?message={number}"))
            prose = next(found[1] for found in again if found[0] == number)
        parts = [
            html.unescape(re.sub("<[^>]+>", "", text or code)) for text, code in TYPED_PART.findall(prose)
        ]
        is_all = _bare("".join(parts)) == _bare(FENCE_LINE.sub("", message["text"]))
        # An answer to a question, and a command with its arguments, are put together from several fields.
        is_composed = message.get("tool") or message["text"].startswith(("/", "[image]"))
        sources = [_with_line_feeds(message["text"])] if is_composed else typed
        is_same = is_all and all(_is_within(part, sources) for part in parts)
        yield "prompts as typed" if is_same else f"prompts that differ\t{name}#{number}"


def check_hunks(name: str, whole: dict[str, Any], before: list[str], after: list[str]) -> Iterator[str]:
    for message in whole["messages"]:
        for edit in message.get("edits", ()) if message.get("toolKind") == "edit" else ():
            if edit["action"] == "update" and "hunks" not in edit:
                yield "edits shown in separate parts"
            for hunk in edit.get("hunks", ()):
                old, new = ("\n".join(line[1:] for line in hunk if line[0] != other) for other in "+-")
                is_true = _is_within(old, before) and _is_within(new, after)
                yield "true hunks" if is_true else f"hunks that never existed\t{name}#{message['number']}"


def check_links(pages: Pages, name: str, page: str, whole: dict[str, Any], repo: Path) -> Iterator[str]:
    messages = {message["number"]: message for message in whole["messages"]}
    address = FATES.search(page)
    for number, position, shown in EDIT_FATE.findall(pages.get(html.unescape(address[1])) if address else ""):
        edit = messages[int(number)]["edits"][int(position)]
        link = LINK.search(shown)
        if link:
            lines = (repo / unquote(link[1])).read_text(errors="replace").split("\n")
            verdict = _verdict(edit, list(map(_bare, lines)), int(link[2]) - 1)
            yield verdict if verdict == "links that hit" else f"{verdict}\t{name}#{number}"
        elif 'class="tag present"' in shown and "See the file" in shown:
            yield f"present edits with no line to go to\t{name}#{number}"


def _verdict(edit: dict[str, Any], lines: list[str], index: int) -> str:
    hunks = edit.get("hunks") or [[f"+{line}" for line in edit["added"]]]
    verdicts = {_verdict_of_hunk(hunk, lines, index) for hunk in hunks}
    is_removal = not "".join(map(_bare, edit["added"])).strip("{}[](),;")
    if True in verdicts:
        return "links that hit"
    if False in verdicts:
        return "links that miss"
    return "links to where removed lines were" if is_removal else "links to a line that has changed since"


def _verdict_of_hunk(hunk: list[str], lines: list[str], index: int) -> bool | None:
    """Tell whether this copy of a line has the most of the hunk around it. None if it is not in that."""
    own = [text for text in (_bare(line[1:]) for line in hunk if line[0] != "-") if text]
    if lines[index] not in own:
        return None
    first = own.index(lines[index])
    near = set(own[max(0, first - NEIGHBOURS) : first + NEIGHBOURS + 1])

    def support(at: int) -> int:
        return len(near.intersection(lines[max(0, at - 2 * NEIGHBOURS) : at + 2 * NEIGHBOURS + 1]))

    return support(index) == max(support(other) for other, line in enumerate(lines) if line == lines[index])


def sweep(corpus: Corpus, pages: Pages) -> Iterator[str]:
    transcripts = Transcripts(corpus.home)
    command = [PROGRAM, "export", "--format", "json"]
    for whole in json.loads(subprocess.check_output(command, env=scratch_env(corpus.home), cwd=corpus.repo)):
        name = whole["conversation"]["conversationId"]
        session = name.partition(":")[2]
        yield from check_hunks(name, whole, transcripts.before[session], transcripts.after[session])
        start: re.Match[str] | None = re.match("()", "")
        while start:
            page = pages.get(f"/conversation/{name}?from={start[1]}")
            yield from check_prompts(pages, name, page, whole, transcripts.typed[session])
            yield from check_links(pages, name, page, whole, corpus.repo)
            start = re.search(r'rel="next" href="[^"]*from=(\d+)', page)


def report(findings: Iterator[str]) -> None:
    counts: Counter[str] = Counter()
    for finding in findings:
        kind, _, place = finding.partition("\t")
        counts[kind] += 1
        if place:
            print(finding, file=sys.stderr)
    for kind, count in sorted(counts.items()):
        print(f"{count:7,}  {kind}")


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build(source, Path(scratch).resolve() / "corpus")
        with served(corpus) as pages:
            report(sweep(corpus, pages))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
