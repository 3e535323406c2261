"""Tool calls, turned into messages: edits, reads, commands, plans and questions to the user.

Agents have much the same tools under different names. A reader lists its names as `Tools`; the rest is here.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from cursor_chat_history.readers.formats.arguments import listed_arguments
from cursor_chat_history.readers.formats.edits import (
    edit_from_block,
    edit_from_replacements,
    edits_from_move,
    edits_from_patch,
)
from cursor_chat_history.readers.formats.files import absolute_path
from cursor_chat_history.readers.formats.json_records import Fields, fields_at, list_at, text_at
from cursor_chat_history.store import Edit, Message, ToolKind, Touch
from cursor_chat_history.store.code_lines import lines_of
from cursor_chat_history.store.redaction.private_tags import has_private_passage

_PATH_KEYS = (
    "file_path",
    "filePath",
    "path",
    "relativeWorkspacePath",
    "targetFile",
    "target_file",
    "absolute_path",
    "notebook_path",
)
_FOLDER_KEYS = ("cwd", "workdir", "working_directory", "dir_path", "directory")
_SEARCHED_FOLDER_KEYS = ("target_directory", "targetDirectory")
_LIST_KEYS = ("paths", "target_directories", "targetDirectories")
_SUBJECT_KEYS = (
    "plan",
    "pattern",
    "globPattern",
    "glob_pattern",
    "query",
    "url",
    "description",
    *_PATH_KEYS,
)
_OUR_TOOL = re.compile(r"chat[-_]history")
_SEARCH_TOOL = re.compile(r"grep|codebase_search|semantic_search|search_file", re.IGNORECASE)
_ERROR_REPLY = re.compile(
    r"\W{0,5}(?:err(?:or)?|failed|tool call (?:error|failed)|user (?:rejected|cancell?ed))\b", re.IGNORECASE
)

# How agents begin to tell the model that the user said no.
_REFUSAL = re.compile(
    r"""\W{0,5}(?:Error:\ |Operation\ Cancelled\]\ Reason:\ |error":\ ?")?(?:
    The\ user\ doesn't\ want\ to
    |Permission\ for\ this\ tool\ use\ was\ denied
    |(?:The\ )?user\ (?:rejected|denied|declined|did\ not\ allow)
    |(?:(?:patch|exec\ command)\ )?(?:rejected|denied)\ by\ (?:the\ )?user
    )""",
    re.IGNORECASE | re.VERBOSE,
)

_MCP_FILE_TOOL = re.compile(
    r"""(?:^|[-_./:])(?:
    (?P<writes>(?:write|create)_(?:new_|text_)?file(?:_with_text)?|replace_file_text_by_path|acp__Write)
    |(?P<inserts>append_(?:to_)?file|insert_(?:after_symbol|before_symbol|at_line)|replace_(?:symbol_body|lines))
    |(?P<replaces>edit_(?:file|block)|str_replace|replace_(?:text_in_file|in_file|content|regex)|acp__Edit)
    |(?P<moves>(?:move|rename)_file)
    )$""",
    re.VERBOSE,
)
_MCP_GATEWAYS = ("use_mcp_tool", "CallMcpTool", "call_mcp_tool")
_MCP_PATH_KEYS = ("path", "file_path", "filePath", "relative_path", "pathInProject", "target_file")
_MCP_CONTENT_KEYS = ("content", "contents", "text", "body")
_MCP_OLD_KEYS = ("oldText", "old_text", "old_string", "old_str", "needle")
_MCP_NEW_KEYS = ("newText", "new_text", "new_string", "new_str", "repl")
_MCP_DRY_RUN_OR_REMOTE_KEYS = (
    "dryRun",
    "dry_run",
    "owner",
    "repo",
    "host",
    "bucket",
    "sandbox_id",
    "sandboxId",
)


class Attempt(NamedTuple):
    """What a tool call set out to do."""

    kind: ToolKind
    text: str
    edits: Sequence[Edit] = ()
    reads: Sequence[str] = ()
    cwd: str | None = None
    through_mcp: bool = False
    """It is an edit by an MCP server. Some of those tell of a failure only in the words of their reply."""
    named_paths: Sequence[str] = ()


Tools: TypeAlias = Mapping[str, Callable[[Fields, str | None], Attempt]]
"""An agent's names for its tools, each with what reads its arguments."""


class Call:
    """A tool call and its message, which gets edits and reads once `finish` says that it succeeded."""

    __slots__ = ("attempt", "message")

    def __init__(self, name: str, attempt: Attempt, time: datetime | None) -> None:
        self.attempt = attempt
        self.message = Message("tool", attempt.text, time, tool=name, tool_kind=attempt.kind, cwd=attempt.cwd)
        self.message.named_paths = attempt.named_paths

    @classmethod
    def of(cls, tools: Tools, name: str, arguments: Fields, cwd: str | None, time: datetime | None) -> "Call":
        """Begin a call of the tool that `tools` lists under `name`."""
        if _is_our_tool(name):  # or every search would find the conversation that made it
            return cls(name, Attempt("other", ""), time)
        call = cls(
            name, tools[name](arguments, cwd) if name in tools else _unlisted(name, arguments, cwd), time
        )
        if call.attempt.kind in ("read", "delegate", "other"):  # of the other kinds, all is kept already
            call.message.arguments = listed_arguments(name, arguments, call.attempt.text)
        return call

    @property
    def keeps_output(self) -> bool:
        """Whether its output is worth keeping. Files and search results would dwarf the conversation."""
        return self.attempt.kind in ("shell", "delegate")

    @property
    def is_search(self) -> bool:
        """Whether it prints lines of files that it does not name beforehand."""
        return self.attempt.kind == "other" and _is_search_tool(self.message.tool or "")

    def finish(
        self, output: str = "", *, failed: bool = False, refused: bool = False, time: datetime | None = None
    ) -> Message:
        """Give the message the call's result, replacing any earlier one. A call that was refused failed."""
        if refused or (self.attempt.through_mcp and _ERROR_REPLY.match(output)):
            failed = True
        message = self.message
        message.failed = failed
        message.refused = failed and (refused or message.refused or bool(_REFUSAL.match(output)))
        message.attempted_edits = self.attempt.edits if failed else ()
        message.ended_at = time
        message.saw_private = message.saw_private or has_private_passage(output)
        if failed:
            message.output = output
            message.edits = ()
            message.touches = ()
        else:
            message.output = output if self.keeps_output else ""
            message.unkept_output = output if self.is_search else ""
            message.edits = self.attempt.edits
            message.touches = [Touch(path, "read") for path in self.attempt.reads]
        return message


@lru_cache(maxsize=256)
def _is_our_tool(name: str) -> bool:
    return bool(_OUR_TOOL.search(name))


@lru_cache(maxsize=256)
def _is_search_tool(name: str) -> bool:
    return bool(_SEARCH_TOOL.search(name))


def arguments_of(given: object) -> Fields:
    """A call's arguments, from an object or from JSON. Other text is a patch that was given bare."""
    arguments = fields_at(given)
    if not arguments and isinstance(given, str):
        return {"patch": given}
    return arguments


def first_text(arguments: Fields, keys: Sequence[str]) -> str:
    """The first of these arguments that holds some text."""
    for key in keys:
        value = arguments.get(key)
        if value and isinstance(value, str):
            return value
    return ""


def editing(edits: Sequence[Edit], fallback: str = "") -> Attempt:
    """An attempt at these edits. Its text is their paths, or `fallback` when there are none."""
    paths = dict.fromkeys(edit.path for edit in edits)
    return Attempt("edit", " ".join(paths) or fallback, edits)


@dataclass(frozen=True)
class EditTool:
    """A tool that replaces text in one file, or writes all of it.

    The fields name its arguments. With none of those in a call, the text of the edit is unknown.
    """

    old: str = "old_string"
    new: str = "new_string"
    whole: str = ""

    def __call__(self, arguments: Fields, cwd: str | None) -> Attempt:
        named = first_text(arguments, _PATH_KEYS)
        path = absolute_path(named, cwd)
        if not path:
            return editing([], named)
        content = arguments.get(self.whole)
        if isinstance(content, str):
            return editing([Edit(path, lines_of(content), action="create")])
        changes = list_at(arguments, "edits") or [arguments]
        replacements = [(text_at(change, self.old), text_at(change, self.new)) for change in changes]
        return editing([edit_from_replacements(path, replacements)])


def deletes(arguments: Fields, cwd: str | None) -> Attempt:
    """A tool that deletes one file."""
    named = first_text(arguments, _PATH_KEYS)
    path = absolute_path(named, cwd)
    if not path:
        return editing([], named)
    return editing([Edit(path, action="delete")])


def patches(arguments: Fields, cwd: str | None) -> Attempt:
    """A tool that applies a patch in the `*** Begin Patch` format."""
    patch = first_text(arguments, ("patch", "input", "patchText"))
    return editing(edits_from_patch(patch, cwd))


def reads(arguments: Fields, cwd: str | None) -> Attempt:
    """A tool that reads one file."""
    named = first_text(arguments, _PATH_KEYS)
    path = absolute_path(named, cwd)
    if not path:
        return Attempt("read", named)
    return Attempt("read", path, reads=[path])


def runs(arguments: Fields, cwd: str | None) -> Attempt:
    """A tool that runs a command, given as a script or as a list of words."""
    folder = absolute_path(first_text(arguments, _FOLDER_KEYS), cwd) or cwd
    return Attempt("shell", _script_in(arguments), cwd=folder)


def _script_in(arguments: Fields) -> str:
    words = [word for word in list_at(arguments, "command") if isinstance(word, str)]
    if not words:
        return first_text(arguments, ("command", "cmd"))
    if len(words) == 3 and words[1] in ("-c", "-lc", "-Command"):  # such as `bash -lc SCRIPT`
        return words[2]
    return shlex.join(words)


def delegates(arguments: Fields, cwd: str | None) -> Attempt:
    """A tool that starts a subagent."""
    return Attempt("delegate", first_text(arguments, ("description", "prompt", "message")))


def plans(arguments: Fields, cwd: str | None) -> Attempt:
    """A tool that puts a plan before the user."""
    return Attempt("plan", first_text(arguments, ("plan",)))


def other(arguments: Fields, cwd: str | None) -> Attempt:
    """Any tool that a reader does not list."""
    path = absolute_path(first_text(arguments, (*_PATH_KEYS, *_FOLDER_KEYS, *_SEARCHED_FOLDER_KEYS)), cwd)
    subject = first_text(arguments, _SUBJECT_KEYS)
    names = [text_at(name) for key in _LIST_KEYS for name in list_at(arguments, key)]
    if subject.startswith("/") and "*" in subject:  # a pattern of files
        names.append(subject.partition("*")[0])
    named = list(filter(None, (absolute_path(name, cwd) for name in names)))
    return Attempt("other", subject, cwd=path, named_paths=named)


def _unlisted(name: str, arguments: Fields, cwd: str | None) -> Attempt:
    edits = _mcp_edits(name, arguments, cwd)
    return editing(edits)._replace(through_mcp=True) if edits else other(arguments, cwd)


def _mcp_edits(name: str, arguments: Fields, cwd: str | None) -> list[Edit]:
    """Give the edits that a call asks of an MCP server: none, unless its tool changes files on this machine.

    Each agent puts the server's name before the tool's in its own way, and users name servers as they like.
    So a tool is known by the end of its name together with the shape of its arguments.
    """
    if name in _MCP_GATEWAYS:  # one tool through which some agents call all the others
        name = first_text(arguments, ("tool_name", "toolName"))
        arguments = fields_at(arguments, "arguments")
    tool = _MCP_FILE_TOOL.search(name)
    if not tool or any(arguments.get(key) for key in _MCP_DRY_RUN_OR_REMOTE_KEYS):
        return []
    if tool["moves"]:
        return _mcp_move(arguments, cwd)
    root = absolute_path(first_text(arguments, ("projectPath",))) or cwd
    path = absolute_path(first_text(arguments, _MCP_PATH_KEYS), root)
    if not path:
        return []
    if tool["replaces"]:
        return [_mcp_replacement(path, arguments)]
    lines = lines_of(first_text(arguments, _MCP_CONTENT_KEYS))
    if tool["inserts"] or arguments.get("mode") == "append":
        return [edit_from_block(path, lines)]
    return [Edit(path, lines, action="create")]


def _mcp_move(arguments: Fields, cwd: str | None) -> list[Edit]:
    source = absolute_path(first_text(arguments, ("source",)), cwd)
    destination = absolute_path(first_text(arguments, ("destination",)), cwd)
    if source and destination:
        return edits_from_move(source, destination)
    return []


def _mcp_replacement(path: str, arguments: Fields) -> Edit:
    if arguments.get("regex") or arguments.get("mode") == "regex":
        return Edit(path)
    changes = [fields_at(change) for change in list_at(arguments, "edits")] or [arguments]
    replacements = [
        (first_text(change, _MCP_OLD_KEYS), first_text(change, _MCP_NEW_KEYS)) for change in changes
    ]
    return edit_from_replacements(path, replacements)


def questions_in(arguments: Fields) -> list[str]:
    """The text of each question in a call's arguments, which hold one or a list of them."""
    questions = list_at(arguments, "questions") or [arguments]
    return [_with_options(fields_at(question)) for question in questions]


def question_message(tool: str, arguments: Fields, time: datetime | None) -> Message | None:
    """Make one message of all a call's questions, where the answers come in a record of their own."""
    text = "\n\n".join(questions_in(arguments)).strip()
    return Message("assistant", text, time, tool=tool) if text else None


def exchange(
    tool: str,
    questions: Iterable[str],
    answers: Sequence[str] = (),
    asked_at: datetime | None = None,
    answered_at: datetime | None = None,
) -> Iterator[Message]:
    """Each question, followed by its answer if it has one. An answer then needs no words but the user's."""
    for question, said in zip_longest(questions, answers, fillvalue=""):
        if question:
            yield Message("assistant", question, asked_at, tool=tool)
        yield from answer(tool, said, answered_at)


def answer(tool: str, text: str, time: datetime | None) -> Iterator[Message]:
    """The user's answer to a question, or their reason for rejecting a call, unless it is empty."""
    if text.strip():
        yield Message("user", text.strip(), time, tool=tool)


def _with_options(question: Fields) -> str:
    lines = [first_text(question, ("question", "prompt", "message", "title")).strip()]
    for key in ("options", "choices", "suggest"):
        lines += [f"- {text}" for text in map(_option_text, list_at(question, key)) if text]
    return "\n".join(lines).strip()


def _option_text(option: object) -> str:
    if isinstance(option, str):
        return option
    label = first_text(fields_at(option), ("label", "answer", "text"))
    description = text_at(option, "description")
    return f"{label}: {description}" if description else label


class PlanDrafts:
    """The Markdown files that a conversation wrote, as its edits so far have left them.

    Some agents write their plan to a file, and then ask to go ahead.
    """

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def note(self, call: Call) -> None:
        """Apply the edits of a call that has finished."""
        if call.message.failed:
            return
        for edit in call.attempt.edits:
            if not edit.path.endswith(".md"):
                continue
            text = self._texts.pop(edit.path, "")
            before = "\n".join(edit.before)
            if edit.action == "create":
                self._texts[edit.path] = "\n".join(edit.added)
            elif before and before in text:  # or else we no longer know what the file says
                self._texts[edit.path] = text.replace(before, "\n".join(edit.after), 1)

    def plan(self, part_of_path: str, fallback: str = "") -> Attempt:
        """The plan in the file that was written last of those with such a path."""
        texts = (text for path, text in reversed(self._texts.items()) if part_of_path in path)
        return Attempt("plan", next(texts, fallback))
