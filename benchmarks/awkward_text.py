"""Check that work on stored text stays linear: four times the text should take four times as long."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from timing import median_ms

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.observations.titles import title_of
from cursor_chat_history.linker.observations.turns import TurnFile, WorkTurn
from cursor_chat_history.linker.transfer.markdown import as_markdown
from cursor_chat_history.readers.agents.cursor.transcripts import prompt_in
from cursor_chat_history.readers.formats.edits import edits_from_patch
from cursor_chat_history.readers.messages import complete
from cursor_chat_history.store import (
    Message,
    Search,
    Store,
    ToolKind,
    Transcript,
    read_conversation,
    record,
    search_conversations,
)
from cursor_chat_history.store.code_lines import Lines
from cursor_chat_history.store.redaction.redact import redact, redact_command, redact_output
from cursor_chat_history.store.write.forget import forget, remove_exclusion

SIZE = 100_000
UNITS = (
    *(
        "a",
        "A",
        "aB",
        " ",
        "\n",
        "-",
        "- ",
        "> ",
        "\\",
        "'",
        '"',
        "`",
        "```\n",
        "[",
        "<",
        "/",
        "a/",
        "a.",
        "共",
    ),
    *(
        "sk-",
        "-sk-",
        "eyJ",
        ".eyJaaaaaaaaaaaaaaaaa",
        "token",
        "token=",
        "password='",
        "://a:",
        "curl ",
        "mysql ",
        "bearer ",
    ),
    *(
        "<private>",
        "</private>",
        "-----BEGIN PRIVATE KEY-----" + "a" * 20,
        "git commit ",
        "<<E\n",
        "rm a.py;",
        "echo .env ",
        "cat > .env <<E\n",
        "kind: Secret\ndata:\n",
        "key ",
        "added a.py ",
    ),
    *("aB3x", "aB3x/", "aB3x-", "aB3x+", "aB3x.", "aB3x%2B", "q7Lw2Zk9Xv4Tb8NcR5yHId ", "Ab1!", "Ab1!cdefg "),
    *(
        "pw a1b2c3 ",
        "login a/b1c2d3 ",
        "key 9f8a7b6c5d4e3f2a ",
        "密码a1b",
        "pin: 1234 ",
        "a:b1c@",
        "a@b.cc a1b ",
    ),
    *("sqlcmd -P ", "curl -u a:b ", "htpasswd -b ", "echo a | passwd ", " -p a1", "net use /user:a "),
    *("login(", "login('a', 'b1c' ", "https://a/hook/" + "ab12" * 8 + "/", "A=" + "ab12" * 8),
    *(
        "seed word ",
        "seed " + "word " * 11 + "a ",
        ",password,",
        ",password\n",
        "(password) values ('a' ",
        "password:\n",
    ),
)


def as_call(kind: ToolKind, text: str) -> None:
    call = Message("tool", f"git commit; {text}", tool_kind=kind, output=text)
    complete(Transcript("c", "cursor", [call], workspace="/w"), Checkouts().top_of)


def through_store(store: Store, text: str) -> None:
    forget(store, "conversation", "c")
    remove_exclusion(store, "conversation", "c")
    record(store, Transcript("c", "cursor", [Message("assistant", text)]))
    for search in (Search(like_pattern="%a" * 99 + "b"), Search(like_pattern="a" * 199 + "b"), Search("a")):
        search_conversations(store, search)
    as_markdown(read_conversation(store, "c"))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, Store.open(Path(scratch, "links.sqlite")) as store:
        steps: dict[str, Callable[[str], object]] = {
            "redaction": lambda text: (redact(text), redact_command(text), redact_output(text)),
            "recording, patterns and Markdown": partial(through_store, store),
            "shell commands": partial(as_call, "shell"),
            "subagents' reports": partial(as_call, "delegate"),
            "patches": lambda text: edits_from_patch(f"*** Add File: a\n{text}", "/w"),
            "prompts": prompt_in,
            "lines": lambda text: Lines(text, "").added.distinctive,
            "titles": lambda text: title_of(
                WorkTurn(
                    text,
                    closing_words=text,
                    commit_subjects=[text],
                    changed_by_commands=[TurnFile(1, "a", None)],
                ),
                text,
            ),
        }
        print("| Step | Slowest on 400 kB | Against 100 kB | Text |\n|---|---|---|---|")
        for name, step in steps.items():
            times = {
                unit: [median_ms(partial(step, unit * (size // len(unit))), 1) for size in (SIZE * 4, SIZE)]
                for unit in UNITS
            }
            unit, (large, small) = max(times.items(), key=lambda item: item[1])
            print(f"| {name} | {large:,.0f} ms | {large / small:.1f} × | {unit!r} repeated |", flush=True)


if __name__ == "__main__":
    main()
