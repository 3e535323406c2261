"""A hand-off: what another agent needs to go on with a conversation, as a few of its own words.

Nothing is summed up. Each quote is on one line behind its speaker, so none can pass for a heading of ours.
"""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.reasons.quotes import sentences_of
from cursor_chat_history.store import ShownMessage, WholeConversation
from cursor_chat_history.store.marks import HANDOFF_CLOSES, HANDOFF_OPENS
from cursor_chat_history.store.results import CommitLabel
from cursor_chat_history.store.words import printable, prose_of, shortened

LARGEST_BYTES = 4000

_GOAL = 400
_REQUEST = 260
_QUESTION = 120
_LAST_REQUEST = 450
_LAST_REPLY = 700
_MOST_FILES = 6
_MOST_COMMITS = 3
_MOST_TASKS = 4
_MOST_CAVEATS = 2
_SHORT_ANSWER = 45
"""A message no longer than this makes sense only beside what it answers."""
_BRIEF_REPLY = 250
_TYPED_BY_HAND = 400
_FEWEST_WORDS = 3
_CLOSING_SENTENCES = 4

_NO_REPLY = "No response requested."
"""What Claude Code records as the reply to an interruption."""

_PLAN_OPENING = re.compile(r"Implement the following plan:\s*")
_ONLY_HOUSEKEEPING = re.compile(
    r"\W*(?:(?:ok(?:ay)?|yes|great|cool|now|please|can you|let'?s|and|then)\W+)*"
    r"(?:continue|go on|thanks?(?: you)?"
    r"|(?:commit|push)(?:\W+(?:and|push|it|this|that|these|the|changes|please))*)\W*",
    re.IGNORECASE,
)
_FORBIDS = re.compile(
    r"\W*(?:(?:ok(?:ay)?|no|but|and|also|please|just|so|actually)\W+)*"
    r"(?:(?:we |i |you )?(?:don.?t|do not)"
    r"(?! (?:forget|worry|think|know|understand|see|get|follow|remember|mind|have))"
    r"|(?:(?:can|could) (?:you|we) |let.?s )?(?:undo|revert|get rid of)"
    r"|never(?! ?mind)|no need|let.?s not|(?:we|you) (?:shouldn.?t|should not|must not))\b",
    re.IGNORECASE,
)
_CHOOSES = re.compile(
    r"\b(?:let.?s|instead|rather|prefer|i.?d like|i want|i think|keep|only|don.?t|do not|later|for now|enough"
    r"|skip|revert|undo|drop|remove|leave|worth|better|unnecessary|no need)\b",
    re.IGNORECASE,
)
_LEAVES_OPEN = re.compile(
    r"\b(?:unaddressed|unresolved|deferred|out of scope|left (?:as is|for|alone|open)"
    r"|still (?:open|fails?|failing)"
    r"|(?:does|did)(?:n.?t| not) (?:fix|address)|not (?:yet )?(?:pushed|committed|implemented|addressed))\b",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"\b(?:continue|go on|go ahead|carry on|try again)\W*$", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?] ")
_TABLE_RULES_AND_HEADINGS = re.compile(r"^[-|: ]{3,}$|^#+ ", re.MULTILINE)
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
    messages = [message for index, message in enumerate(messages) if not _is_sent_again(messages, index)]
    requests = [index for index, message in enumerate(messages) if _is_request(message)]
    last = requests[-1] if requests else 0
    lengths = [len(messages[index].text) for index in requests]
    says_little = len(requests) > 2 and lengths[0] <= _SHORT_ANSWER < lengths[1]
    goals = requests[: 2 if says_little else 1]
    for scale in (1.0, 0.6, 0.3, 0.1):  # other scripts take several bytes for a character
        opening = [
            *_heading(whole),
            *_section("Goal at the start", (_quote(messages[index], int(_GOAL * scale)) for index in goals)),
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
    is_handed_over = message.text.startswith(HANDOFF_OPENS) or bool(_PLAN_OPENING.match(message.text))
    return message.role == "user" or (message.role == "notice" and is_handed_over)


def _is_sent_again(messages: Sequence[ShownMessage], index: int) -> bool:
    """Tell whether a prompt was mistyped or half sent: the next follows at once, with most of its words."""
    following = (each for each in messages[index + 1 : index + 4] if each.role not in ("notice", "thinking"))
    after = next(following, None)
    if messages[index].role != "user" or after is None or after.role != "user":
        return False
    words = set(messages[index].text.split())
    return len(words & set(after.text.split())) >= 0.7 * len(words)


def _heading(whole: WholeConversation) -> list[str]:
    about = whole.conversation
    day = f"{about.updated_at.astimezone():%Y-%m-%d}"
    return [
        f"{HANDOFF_OPENS} from {_one_line(about.conversation_id, 80)}, which ended on {day}",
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
        yield f"- {len(commits)} commits are linked to it, of which the last:"
    for commit in reversed(commits[:most]):
        yield f"- Commit, now {commit.commit_hash[:7]}: {_one_line(commit.subject, 72)}"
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
        yield _quote(before, int((_LAST_REPLY // 2 if is_brief else _QUESTION * 2) * scale))
    if is_not_the_goal:
        yield from _refused_calls(messages, last)
        yield _quote(messages[last], int(_LAST_REQUEST * scale))
    if replies:
        yield _quote(replies[-1], int(_LAST_REPLY * scale))
    final = next(
        (message for message in reversed(messages[last:]) if message.role not in ("notice", "thinking")), None
    )
    if final and final.role == "tool":
        longest = _LAST_REPLY // 2 if final.tool_kind == "plan" else _QUESTION
        outcome = f", which was {final.setback}" if final.setback and final.setback != "failed" else ""
        yield f"- It broke off at #{final.number}, {_call(final, int(longest * scale))}{outcome}."
    elif not replies:
        yield "- That was never answered."
    yield from _caveats([*([before] if before else []), *replies[:-1]], scale)
    for task in _open_tasks(messages)[: max(1, int(_MOST_TASKS * scale))]:
        yield f"- Still open on its to-do list: “{_one_line(task, 90)}”"


def _caveats(messages: Sequence[ShownMessage], scale: float) -> list[str]:
    """Quote the sentences that leave something undone. Older ones than these were mostly seen to."""
    found = [
        f"- Earlier, #{message.number} Agent: “{_one_line(sentence, int(_QUESTION * 1.5 * scale))}”"
        for message in messages
        if message.role == "assistant" and _LEAVES_OPEN.search(message.text)
        for sentence in _sentences_in(message)
        if _LEAVES_OPEN.search(sentence) and len(sentence.split()) > _FEWEST_WORDS
    ]
    return found[-_MOST_CAVEATS:]


def _sentences_in(message: ShownMessage) -> list[str]:
    lines = _TABLE_RULES_AND_HEADINGS.sub("", prose_of(message.text)).splitlines()
    return [sentence for line in lines for sentence in sentences_of(line.strip()) if sentence]


def _verdict_after(messages: Sequence[ShownMessage], index: int) -> str:
    """Give the opening of the agent's last reply to a prompt."""
    turn = takewhile(lambda message: not _is_request(message), messages[index + 1 :])
    replies = [message for message in turn if message.role == "assistant"]
    return _one_line(" ".join(_sentences_in(replies[-1])[:2]), _QUESTION) if replies else ""


def _entries(messages: Sequence[ShownMessage], start: int, last: int) -> Iterator[_Entry]:
    """Give what the user said in between. A refusal weighs most, then a choice, and an "OK" least."""
    last_said = {message.text: index for index, message in enumerate(messages) if _is_request(message)}
    for index in range(start, last):
        message = messages[index]
        if not _is_request(message) or _ONLY_HOUSEKEEPING.fullmatch(message.text):
            continue
        if last_said[message.text] != index and not _is_short_answer(message):
            continue
        calls = list(_refused_calls(messages, index))
        forbidding = _forbidding_words(message)
        words = _quote(message, _REQUEST)
        if forbidding and forbidding not in words:
            sentence = _without_middle(_one_line(forbidding, _REQUEST * 2), _REQUEST)
            words = f"- #{message.number} User: “… {sentence}”"
        asked = _reply_before(messages, index)
        is_answer = bool(message.tool) and not calls
        if calls:
            words += f" (stopping {_call(messages[index - 1], 60)})"
        elif asked and (is_answer or _is_short_answer(message)):
            words += f" (to “{_last_question(asked)}”)"
        is_typed = len(message.text) <= _TYPED_BY_HAND
        is_choice = is_typed and bool(_CHOOSES.search(message.text))
        # A doubt such as "is it worth it?" is settled by its answer.
        verdict = _verdict_after(messages, index) if is_choice and "?" in message.text else ""
        words += f" (Agent: “{verdict}”)" if verdict else ""
        stops_a_change = bool(calls) and messages[index - 1].tool_kind in ("edit", "plan")
        # A change is also stopped by mistake, or to ask something first.
        is_meant = "?" not in message.text and not _GOES_ON.search(message.text)
        if forbidding or (stops_a_change and is_meant):
            yield _Entry("Refused or ruled out", message.number, words, 3)
        else:
            says_something = is_typed and len(message.text.split()) > _FEWEST_WORDS
            weight = 2 if is_answer or calls or is_choice else int(says_something)
            yield _Entry("Asked and decided along the way", message.number, words, weight)


def _fitting(entries: list[_Entry], room: int) -> Iterator[str]:
    """Give as many as fit: the weightiest, and of equal ones the latest."""
    sections: tuple[_Section, ...] = ("Asked and decided along the way", "Refused or ruled out")
    room -= _size(
        [*(f"\n## {name}" for name in sections), "- 9,999 more of the user's messages are left out."]
    )
    chosen: list[_Entry] = []
    for entry in sorted(entries, key=lambda entry: (-entry.weight, -entry.number)):
        if _size([each.line for each in (*chosen, entry)]) <= room:
            chosen.append(entry)
    for name in sections:
        lines = [
            entry.line for entry in sorted(chosen, key=lambda entry: entry.number) if entry.section == name
        ]
        if name == sections[0] and len(chosen) < len(entries):
            lines.append(f"- {len(entries) - len(chosen):,} more of the user's messages are left out.")
        yield from _section(name, lines)


def _is_short_answer(message: ShownMessage) -> bool:
    return len(message.text) <= _SHORT_ANSWER and not message.text.startswith("/")


def _forbidding_words(message: ShownMessage) -> str:
    """Give the first sentence of the user's own that turns something down."""
    if message.role != "user":
        return ""
    for sentence in _sentences_in(message):
        is_only_asking = sentence.endswith("?") and not sentence.lower().startswith(("can ", "could "))
        if _FORBIDS.match(sentence) and len(sentence) <= _REQUEST * 2 and not is_only_asking:
            return sentence
    return ""


def _refused_calls(messages: Sequence[ShownMessage], index: int) -> Iterator[str]:
    if index and messages[index - 1].refused:
        yield f"- #{messages[index - 1].number} The user refused {_call(messages[index - 1], _QUESTION)}."


def _reply_before(messages: Sequence[ShownMessage], index: int) -> ShownMessage | None:
    for message in reversed(messages[:index]):
        if message.role in ("assistant", "user"):
            return message if message.role == "assistant" and message.text != _NO_REPLY else None
    return None


def _last_question(reply: ShownMessage) -> str:
    """Give what a reply asked or, if it asked nothing, how it ended."""
    sentences = [sentence for sentence in _sentences_in(reply) if " " in sentence]
    if not reply.tool:  # a question further up is the agent's own way to explain
        sentences = sentences[-_CLOSING_SENTENCES:]
    questions = [sentence for sentence in sentences if sentence.endswith("?")]
    if reply.tool or not sentences:
        return _one_line(" ".join(questions), _QUESTION)
    closing = (questions or sentences)[-1]
    index = sentences.index(closing)
    if index and len(closing) <= _SHORT_ANSWER:  # "Shall I?" needs the proposal before it
        closing = f"{sentences[index - 1]} {closing}"
    return _without_middle(_one_line(closing, len(closing) + 1), _QUESTION * 3 // 2)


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


def _quote(message: ShownMessage, longest: int) -> str:
    if message.role == "notice" and message.text.startswith(HANDOFF_OPENS):
        return f"- #{message.number} It began with a hand-off {_one_line(message.text, longest).strip()}."
    speaker = {"user": "User", "assistant": "Agent"}.get(message.role, "Approved plan")
    text = message.text
    if message.role != "user":
        text = _TABLE_RULES_AND_HEADINGS.sub("", _PLAN_OPENING.sub("", prose_of(text), count=1)) or text
    return f"- #{message.number} {speaker}: “{_without_middle(_one_line(text, len(text) + 1), longest)}”"


def _without_middle(words: str, longest: int) -> str:
    """Keep a long text's start and its end, where a pasted log's question and a reply's open points are.

    Sentences stay whole where they can, since half of one may say the opposite.
    """
    if len(words) <= longest:
        return words
    ends = [found.end() for found in _SENTENCE_END.finditer(words)]
    start = max((end for end in ends if longest // 6 <= end <= longest * 2 // 3), default=0)
    opening = f"{words[:start]}…" if start else shortened(words, longest // 2)
    earliest = len(words) - (longest - len(opening))
    resumes = next((end for end in ends if earliest <= end < len(words)), words.find(" ", earliest) + 1)
    return f"{opening} {words[resumes or earliest :]}"


def _call(message: ShownMessage, longest: int) -> str:
    subject = posixpath.basename(message.text) if message.tool_kind in ("edit", "read") else message.text
    return f"{_one_line(message.tool or 'a call', 40)} “{_one_line(subject, longest)}”"


def _section(name: str, lines: Iterable[str]) -> list[str]:
    own = list(lines)
    return [f"\n## {name}", *own] if own else []


def _one_line(text: str, longest: int) -> str:
    """Put a text on one line, without the marks by which a reader finds the ends of a hand-off's parts."""
    words = printable(text).replace(HANDOFF_CLOSES, "").replace(HANDOFF_OPENS, "")
    return shortened(re.sub("[“”]", '"', words), max(longest, 2))


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode()) + len("\n") for line in lines)
