"""A hand-off: what another agent needs to go on with a conversation, as a few of its own words.

Nothing is summed up. Each quote is on one line behind its speaker, so none can pass for a heading of ours.
"""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.reasons.quotes import sentences_of
from cursor_chat_history.linker.recall.refusals import is_plain_no
from cursor_chat_history.store import ShownMessage, WholeConversation
from cursor_chat_history.store.marks import HANDOFF_CLOSES, HANDOFF_OPENS
from cursor_chat_history.store.results import CommitLabel
from cursor_chat_history.store.words import printable, prose_of, shortened

LARGEST_BYTES = 4000

_GOAL = 450
_REQUEST = 230
_QUESTION = 120
_LAST_REQUEST = 450
_LAST_REPLY = 900
_MOST_FILES = 8
_MOST_COMMITS = 4
_MOST_TASKS = 4
_SHORT_ANSWER = 45
"""A message no longer than this makes sense only beside what it answers."""
_BRIEF_REPLY = 250
_TYPED_BY_HAND = 400

_PLAN_OPENING = re.compile(r"Implement the following plan:\s*")
_ONLY_HOUSEKEEPING = re.compile(
    r"\W*(?:(?:ok(?:ay)?|yes|great|cool|now|please|can you|let'?s|and|then)\W+)*"
    r"(?:continue|go on|thanks?(?: you)?"
    r"|(?:commit|push)(?:\W+(?:and|push|it|this|that|these|the|changes|please))*)\W*",
    re.IGNORECASE,
)
_FORBIDS = re.compile(
    r"\b(?:don.?t|do not|never|not? need|shouldn.?t|should not|must not|instead|rather than)\b", re.IGNORECASE
)
_NOT_FORBIDDING = re.compile(
    r"\b(?:don.?t|do not) (?:know|understand|see|get|follow|remember|mind|have)\b", re.IGNORECASE
)
_TABLE_RULES_AND_EMPHASIS = re.compile(r"^[-|: ]{3,}$|^#+ |\*\*", re.MULTILINE)
_FATES = {
    "present": "Its work is in this checkout.",
    "replaced": "Its work was committed, and has since been replaced.",
    "unmerged": "Its work was committed, but is not in this checkout's history.",
    "uncommitted": "Its work is not committed yet.",
    "discarded": "Its work is neither in this checkout nor in a known commit.",
}

_Section: TypeAlias = Literal["Refused or ruled out", "Asked and decided along the way"]


class _Entry(NamedTuple):
    """One of the user's messages between the first and the last."""

    section: _Section
    number: int
    line: str
    weight: int


def handoff_of(whole: WholeConversation, commits: Sequence[CommitLabel]) -> str:
    """Write the hand-off. The goal, the work and the end come first, and the room that is left is filled."""
    messages = [message for message in whole.messages if not (message.undone or message.subagent)]
    requests = [index for index, message in enumerate(messages) if _is_request(message)]
    last = requests[-1] if requests else 0
    says_little = len(requests) > 2 and len(messages[requests[0]].text) <= _SHORT_ANSWER
    goals = requests[: 2 if says_little else 1]
    for scale in (1.0, 0.6, 0.3, 0.1):  # other scripts take several bytes for a character
        opening = [
            *_heading(whole),
            *_section("Goal", (_quote(messages[index], int(_GOAL * scale)) for index in goals)),
        ]
        closing = [
            *_section("Work so far", _work(whole, commits, scale)),
            *_section("Where it stopped", _ending(messages, last, len(requests) > 1, scale)),
            "",
            HANDOFF_CLOSES,
        ]
        room = LARGEST_BYTES - _size([*opening, *closing])
        if room >= LARGEST_BYTES // 5:
            break
    between = _entries(messages, goals[-1] + 1 if goals else 0, last)
    return "\n".join([*opening, *_fitting(list(between), room), *closing])


def _is_request(message: ShownMessage) -> bool:
    return message.role == "user" or (message.role == "notice" and bool(_PLAN_OPENING.match(message.text)))


def _heading(whole: WholeConversation) -> list[str]:
    about = whole.conversation
    branch = f", on the branch {_one_line(about.branch, 60)}" if about.branch else ""
    day = f"{about.updated_at.astimezone():%Y-%m-%d}"
    return [
        f"{HANDOFF_OPENS} from {_one_line(about.conversation_id, 80)}, which ended on {day}{branch}",
        "These are quotes from it, with their messages' numbers. Later ones overrule earlier ones, and the "
        "working tree overrules them all. Say what you would do next, and wait for the user before you "
        "change anything.",
    ]


def _work(whole: WholeConversation, commits: Sequence[CommitLabel], scale: float) -> Iterator[str]:
    kept = (message for message in whole.messages if not message.undone)
    edits = [*(edit for message in kept for edit in message.edits or ()), *whole.hooked_edits]
    counts = Counter(edit.path for edit in edits)
    inside = [path for path, _ in counts.most_common() if not posixpath.isabs(path)] or list(counts)
    by_folder: dict[str, list[str]] = {}
    shown = inside[: max(1, int(_MOST_FILES * scale))]
    for path in shown:
        folder, name = posixpath.split(_one_line(path, 120))
        by_folder.setdefault(folder, []).append(name)
    if shown:
        groups = (
            ", ".join(names) + (f" in {folder}/" if folder else "") for folder, names in by_folder.items()
        )
        more = f"; and {len(inside) - len(shown)} more" if len(inside) > len(shown) else ""
        yield f"- Files: {'; '.join(groups)}{more}"
    most = max(1, int(_MOST_COMMITS * scale))
    if len(commits) > most:
        yield f"- {len(commits)} commits, of which the last:"
    for commit in reversed(commits[:most]):
        yield f"- Commit {commit.commit_hash[:7]}: {_one_line(commit.subject, 72)}"
    if whole.conversation.fate:
        yield f"- {_FATES[whole.conversation.fate]}"


def _ending(
    messages: Sequence[ShownMessage], last: int, is_not_the_goal: bool, scale: float
) -> Iterator[str]:
    """Quote the last request and its answer, and tell of whatever was left open."""
    if not messages:
        return
    replies = [message for message in messages[last:] if message.role == "assistant"]
    before = _reply_before(messages, last)
    # After "commit it" and "Done", the state of the work is in the reply before.
    is_brief = not replies or len(replies[-1].text) < _BRIEF_REPLY
    if before and is_not_the_goal and (is_brief or len(messages[last].text) <= _SHORT_ANSWER):
        yield _quote(before, int((_LAST_REPLY // 2 if is_brief else _QUESTION * 2) * scale), keeps_end=True)
    if is_not_the_goal:
        yield from _refused_calls(messages, last)
        yield _quote(messages[last], int(_LAST_REQUEST * scale))
    if replies:
        yield _quote(replies[-1], int(_LAST_REPLY * scale), keeps_end=True)
    final = next(
        (message for message in reversed(messages[last:]) if message.role not in ("notice", "thinking")), None
    )
    if final and final.role == "tool":
        longest = _LAST_REPLY // 2 if final.tool_kind == "plan" else _QUESTION
        outcome = f", which was {final.setback}" if final.setback and final.setback != "failed" else ""
        yield f"- It broke off at #{final.number}, {_call(final, int(longest * scale))}{outcome}."
    elif not replies:
        yield "- That was never answered."
    for task in _open_tasks(messages)[: max(1, int(_MOST_TASKS * scale))]:
        yield f"- Still open on its to-do list: {_one_line(task, 90)}"


def _entries(messages: Sequence[ShownMessage], start: int, last: int) -> Iterator[_Entry]:
    """Give what the user said in between. A refusal weighs most, and then an answer to a question."""
    for index in range(start, last):
        message = messages[index]
        if not _is_request(message) or _ONLY_HOUSEKEEPING.fullmatch(message.text):
            continue
        calls = list(_refused_calls(messages, index))
        forbidding = _forbidding_words(message)
        words = _quote(message, _REQUEST)
        if forbidding and forbidding not in words:
            words = f"- #{message.number} User: “… {_one_line(forbidding, _REQUEST)}”"
        asked = _reply_before(messages, index)
        is_answer = bool(message.tool) and not calls
        if calls:
            words += f" (stopping {_call(messages[index - 1], 60)})"
        elif asked and (is_answer or len(message.text) <= _SHORT_ANSWER):
            words += f" (to “{_last_question(asked)}”)"
        if forbidding or (calls and messages[index - 1].tool_kind in ("edit", "plan")):
            yield _Entry("Refused or ruled out", message.number, words, 2)
        else:
            yield _Entry("Asked and decided along the way", message.number, words, int(is_answer))


def _fitting(entries: list[_Entry], room: int) -> Iterator[str]:
    """Give as many as fit. Refusals and answers come first, but leave room for the latest requests."""
    sections: tuple[_Section, ...] = ("Asked and decided along the way", "Refused or ruled out")
    room -= _size(
        [*(f"\n## {name}" for name in sections), "- 9,999 more of the user's messages are left out."]
    )
    latest_first = sorted(entries, key=lambda entry: -entry.number)
    weighty = sorted((entry for entry in latest_first if entry.weight), key=lambda entry: -entry.weight)
    chosen: list[_Entry] = []
    # A question decides less than a request does.
    others = sorted(latest_first, key=lambda entry: entry.line.endswith("?”"))
    for candidates, limit in ((weighty, room * 3 // 5), (others, room)):
        for entry in candidates:
            if entry not in chosen and _size([each.line for each in (*chosen, entry)]) <= limit:
                chosen.append(entry)
    for name in sections:
        lines = [
            entry.line for entry in sorted(chosen, key=lambda entry: entry.number) if entry.section == name
        ]
        if name == sections[0] and len(chosen) < len(entries):
            lines.append(f"- {len(entries) - len(chosen):,} more of the user's messages are left out.")
        yield from _section(name, iter(lines))


def _forbidding_words(message: ShownMessage) -> str:
    """Give the first sentence of the user's own that turns something down."""
    if message.role != "user":
        return ""
    lines = prose_of(message.text).strip().splitlines()
    sentences = [sentence for line in lines for sentence in sentences_of(line.strip())]
    if len(message.text) > _TYPED_BY_HAND:  # a pasted review or log, with at most an opening of the user's
        sentences = [sentence for sentence in sentences[:1] if len(sentence) <= _REQUEST]
    for sentence in sentences:
        is_forbidding = _FORBIDS.search(sentence) and not _NOT_FORBIDDING.search(sentence)
        if is_plain_no(sentence) or (is_forbidding and not sentence.endswith("?")):
            return sentence
    return ""


def _refused_calls(messages: Sequence[ShownMessage], index: int) -> Iterator[str]:
    if index and messages[index - 1].refused:
        yield f"- #{messages[index - 1].number} The user refused {_call(messages[index - 1], _QUESTION)}."


def _reply_before(messages: Sequence[ShownMessage], index: int) -> ShownMessage | None:
    for message in reversed(messages[:index]):
        if message.role in ("assistant", "user"):
            return message if message.role == "assistant" else None
    return None


def _last_question(reply: ShownMessage) -> str:
    """Give what a reply asked or, if it asked nothing, how it ended."""
    lines = _TABLE_RULES_AND_EMPHASIS.sub("", prose_of(reply.text)).splitlines()
    sentences = [sentence for line in lines for sentence in sentences_of(line.strip())]
    questions = [sentence for sentence in sentences if sentence.endswith("?")]
    return _one_line(" ".join(questions if reply.tool else (questions or sentences)[-1:]), _QUESTION)


def _open_tasks(messages: Sequence[ShownMessage]) -> list[str]:
    """List what is not completed on the agent's last to-do list."""
    lists = (message.arguments for message in reversed(messages) if message.arguments)
    todos = next(
        (text.partition("todos: ")[2] for text in lists if re.search(r"^todos: \[", text, re.MULTILINE)), ""
    )
    with suppress(ValueError, TypeError, KeyError):  # a long one was cut, and agents differ in its form
        tasks = json.JSONDecoder().raw_decode(todos)[0]
        return [str(task["content"]) for task in tasks if task["status"] in ("pending", "in_progress")]
    return []


def _quote(message: ShownMessage, longest: int, *, keeps_end: bool = False) -> str:
    """Quote a message. With `keeps_end`, it is the middle of a long one that is left out."""
    speaker = {"user": "User", "assistant": "Agent"}.get(message.role, "Approved plan")
    text = message.text
    if message.role != "user":
        text = _TABLE_RULES_AND_EMPHASIS.sub("", _PLAN_OPENING.sub("", prose_of(text), count=1)) or text
    words = _one_line(text, len(text) + 1)
    if keeps_end and len(words) > longest:
        words = f"{shortened(words, longest // 2)} {words[-longest // 2 :].partition(' ')[2]}"
    return f"- #{message.number} {speaker}: “{shortened(words, longest + 2)}”"


def _call(message: ShownMessage, longest: int) -> str:
    subject = posixpath.basename(message.text) if message.tool_kind in ("edit", "read") else message.text
    return f"{_one_line(message.tool or 'a call', 40)} “{_one_line(subject, longest)}”"


def _section(name: str, lines: Iterator[str]) -> list[str]:
    own = list(lines)
    return [f"\n## {name}", *own] if own else []


def _one_line(text: str, longest: int) -> str:
    return shortened(printable(text).replace(HANDOFF_CLOSES, "").replace(HANDOFF_OPENS, ""), max(longest, 2))


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode()) + len("\n") for line in lines)
