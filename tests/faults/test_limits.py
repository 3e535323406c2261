"""Input past a limit is skipped or refused, and no text makes one of our parsers raise."""

import os
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cursor_chat_history.linker.observations.titles import MAX_LENGTH, title_of
from cursor_chat_history.linker.observations.turns import TurnFile, WorkTurn
from cursor_chat_history.readers import absolute_path
from cursor_chat_history.readers.agents.cursor.database import protobuf_values
from cursor_chat_history.readers.formats.edits import edit_from_diff, edits_from_patch
from cursor_chat_history.readers.formats.json_records import MAX_DOCUMENT_BYTES, MAX_RECORD_BYTES
from cursor_chat_history.readers.shell.effects import note_effects
from cursor_chat_history.store import Message
from support import agent_histories, cursor_chats
from support.claude_chats import ClaudeChat
from support.program import PROGRAM

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 300))


def texts(*pieces):
    return st.lists(st.sampled_from([*pieces, " ", "\n"]) | st.text(max_size=2), max_size=25).map("".join)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a memory limit")
def test_oversized_and_deeply_nested_records_are_skipped_within_a_gigabyte(home):
    import resource

    chat = ClaudeChat(home).prompt("Before")
    with chat.file.open("ab") as file:
        file.truncate(file.tell() + 20 * MAX_RECORD_BYTES)
        file.write(b'\n{"type": "user", "origin": ' + b"[" * 500_000 + b"\n")
    chat.prompt("After")
    cursor_chats.put(
        cursor_chats.chat("c", [cursor_chats.user("Kept"), cursor_chats.reply("x" * (MAX_RECORD_BYTES + 1))])
    )
    with agent_histories.cline(home, "large")[1].open("ab") as file:
        file.truncate(MAX_DOCUMENT_BYTES + 1)
    shown = subprocess.run(
        [PROGRAM, "doctor"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    ).stdout
    for expected in (
        "Claude Code: 1 conversation, 2 messages",
        "Cursor editor: 1 conversation, 1 message",
        "larger than 128 MiB",
    ):
        assert expected in shown
    assert shown.count("skipped 1: record larger than 64 MiB") == 2


@settings(max_examples=EXAMPLES)
@given(
    texts(
        "git ",
        "commit ",
        "-m ",
        "-C ",
        "cd ",
        "mv ",
        "sed -i ",
        "cat ",
        "<<E",
        "E",
        "'",
        '"',
        "\\",
        ">",
        "&&",
        "$(",
        ")",
        "a.py",
        "\0",
        "7",
    )
)
def test_any_shell_command_gives_only_absolute_paths(command):
    note_effects(message := Message("tool", command, tool_kind="shell", output=command), "/w")
    assert all(absolute_path(file.path) == file.path for file in (*message.edits, *message.touches))


@settings(max_examples=EXAMPLES)
@given(
    texts(
        "*** Add File: ", "*** Update File: ", "*** Move to: ", "*** End Patch", "@@", "+", "-", "a.py", "\r"
    )
)
def test_any_patch_gives_only_lines_that_are_in_it(patch):
    edits = [*edits_from_patch(patch, "/w"), edit_from_diff("/w/a", patch)]
    assert all(line in patch for edit in edits for line in (*edit.added, *edit.removed))


@settings(max_examples=EXAMPLES)
@given(
    texts(
        "file://", "vscode-remote://", "wsl.localhost", "/", "\\", "..", "C:", "%2F", "%00", "%3A", "~", "a"
    )
)
@example("file://%00")
@example("/../C:")
@example("\\C:")
def test_any_path_comes_out_in_a_form_that_stays_as_it_is(spelled):
    path = absolute_path(spelled, "/w")
    assert path is None or absolute_path(path) == path


@settings(max_examples=EXAMPLES)
@given(st.binary(max_size=60))
def test_any_protobuf_gives_only_parts_of_itself(data):
    assert all(value in data for value in protobuf_values(data, 1))


@settings(max_examples=EXAMPLES)
@given(
    texts(
        "Fixed ",
        "Done! ",
        "I've ",
        "Let me ",
        "add ",
        "now ",
        "a.py: ",
        "- ",
        "**",
        "(",
        ". ",
        "/home/dev/x",
        "C:\\Users\\dev",
        "word" * 9,
    )
)
def test_any_closing_words_give_one_short_line_with_no_home_path(said):
    title = title_of(
        WorkTurn(
            replies=[said],
            closing_words=said,
            commit_subjects=[said],
            changed_by_commands=[TurnFile(1, "/w/a.py", None)],
        ),
        said,
    )
    assert 0 < len(title) <= MAX_LENGTH
    assert not [part for part in ("\n", "/home/", "\\Users\\") if part in title]
