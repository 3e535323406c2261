"""Finding what the user turned down in a conversation: an edit, a proposal, or work that was then taken back.

Most refusals are about the order of work, or only ask a question. So the user's words must both oppose
something and be tied to the code.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.quotes import sentences_of
from cursor_chat_history.linker.recall.blocks import is_code, written_by
from cursor_chat_history.linker.why.readable_quotes import tells_why
from cursor_chat_history.store.checksums import line_without_layout
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id, message_range
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.read.edits import FileAction, edits_of_conversation
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.words import prose_of

Kind: TypeAlias = Literal["edit", "proposal", "work"]

_LONGEST_MESSAGE = 1000
"""A longer one is a task or a pasted review, and no answer to the agent."""
_LONGEST_WORDS = 300
_LONGEST_LINE = 100
_LONGEST_PROPOSAL = 160
_MOST_LINES = 8
_MESSAGES_TO_FOLLOW = 40
_REPLIES_TO_FOLLOW = 2
_FEWEST_TERMS = 3
_FEWEST_SHARED_TERMS = 2

_TAKES_BACK = lazy_regex(
    r"\b(?:revert|undo|roll (?:\w+ )?back|(?:put|bring|change) (?:it|that|this|them)(?: part)? back)\b",
    re.IGNORECASE,
)
_TURNS_DOWN = lazy_regex(
    r"""^\W*(?:(?:hm+|oh|ugh|wait|ok|but|please|actually)\W+)*
        (?:(?:no|nope|nah)(?=[,.!:]|\ (?:don|do\ not|let|remove|[-–—]))
            (?![^.,]*,?[^.,]*(?:is|'s|are|looks)\ (?:fine|good|ok)\b)
        | (?:don.?t|do\ not|never|let.?s\ not)\ (?!forget|worry|mind|know))
    | \bI\ (?:don.?t|do\ not)\ (?:\w+\ )?(?:want|like|think\ (?:this|that|it)\ is\ (?:good|ideal|right))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_PREFERS_ANOTHER = lazy_regex(
    r"""\b(?:instead|rather|prefer|avoid|must(?:n.?t)?|never|should(?:n.?t|\ not|\ be)|no\ need
    |(?:we|you)\ (?:don.?t|do\ not)|can.?t\ we|I\ want|because)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_WHAT_IS_OPPOSED = lazy_regex(
    r"""(?:\b(?:not|never|no|avoid|instead\ of|rather\ than)|n.t(?!\ (?:I|we|you|it|there)\b))
    \ (?:want\ |use\ |like\ )?([^,.;:!?]+)""",
    re.IGNORECASE | re.VERBOSE,
)
"""A question such as "can't we" names what is wanted, and opposes nothing."""
_PUTS_OFF = lazy_regex(
    r"""\b(?:(?:this|a|another|separate|new)\ (?:\w+\ )?(?:branch|PR)|for\ now|yet|later
    |(?:don.?t|not)\ (?:commit|push|run|amend|stash))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_RELENTS = lazy_regex(
    r"""\b(?:after\ all|never\ ?mind|on\ second\ thought|changed\ my\ mind|fair\ (?:enough|point)
    |you(?:.re|\ are|\ were)\ right|I\ was\ wrong|your\ (?:way|first|original))""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMES_A_PLACE = lazy_regex(
    r"""\b(?:put|move|belongs?|lives?|here|there|elsewhere|where
    |(?:in|into|to|inside)\ (?:\S+\ ){0,2}(?:file|module|class|function|folder|package|\S+[./]\w+))\b""",
    re.IGNORECASE | re.VERBOSE,
)


class Refusal(NamedTuple):
    """Something that the user turned down in one file."""

    kind: Kind
    message_number: int
    time: int
    words: str
    """The user's, as they typed them."""
    path: str
    written: Sequence[str] = ()
    """The lines that the agent wrote in answer. There may be none."""
    dropped: Sequence[str] = ()
    """The agent's own lines that it took out again."""
    refused: str = ""
    """The sentence or the line that was turned down, if the user's words single one out."""


class _Reply(NamedTuple):
    """A message of the user's, and the one that it answers."""

    number: int
    time: int
    text: str
    after_role: str
    after_kind: str | None
    after_failure: bool
    after_paths: str
    """The files of the edit that it answers, if it answers one."""


def refusals_in(store: Database, conversation_key: int, repository_key: int) -> Iterator[Refusal]:
    """List what the user turned down in the files of one repository."""
    replies = _replies(store, conversation_key)
    edits: list[FileAction] | None = None
    for index, reply in enumerate(replies):
        words = _opposing_words(reply)
        if not words:
            continue
        if edits is None:
            edits = edits_of_conversation(store, conversation_key)[::-1]
            edits = [edit for edit in edits if edit.repository_key == repository_key]
        earlier = [edit for edit in edits if 0 < (edit.message_number or 0) < reply.number]
        later = [edit for edit in edits if (edit.message_number or 0) > reply.number]
        next_replies = replies[index + 1 : index + 1 + _REPLIES_TO_FOLLOW]
        answering = _edits_in_answer(later, reply, next_replies)
        if reply.after_kind == "edit" and reply.after_failure:
            path = _path_of(store, repository_key, reply.after_paths)
            refusal = _refused_edit(reply, words, path, answering) if path else None
        else:
            refusal = _work_taken_back(reply, words, earlier, answering)
            refusal = refusal or _declined_proposal(reply, words, earlier, answering, replies[:index])
        if not refusal or _has_relented(refusal, next_replies, answering, later):
            continue
        if _is_about_a_place(refusal, later):
            refusal = refusal._replace(refused="")
        elif refusal.kind != "work":
            said = _said_before(store, conversation_key, reply)
            refusal = refusal._replace(refused=_proposal_in(said, words))
        yield refusal


def is_plain_no(words: str) -> bool:
    """Tell by the user's words alone whether they turn something down."""
    return any(_TURNS_DOWN.search(part) or _TAKES_BACK.search(part) for part in sentences_of(words))


def _opposing_words(reply: _Reply) -> str:
    """Give the user's first sentence that opposes something, with as many around it as fit."""
    if reply.text.startswith(">"):  # pasted, and not their own
        return ""
    sentences = sentences_of(" ".join(reply.text.partition("```")[0].split()))
    has_stopped_a_call = reply.after_failure and reply.after_kind in ("edit", "plan")
    for index, sentence in enumerate(sentences):
        if is_plain_no(sentence) or (has_stopped_a_call and _PREFERS_ANOTHER.search(sentence)):
            start = 0 if len(" ".join(sentences[: index + 2])) <= _LONGEST_WORDS else index
            runs = (" ".join(sentences[start:end]) for end in range(len(sentences), index, -1))
            words = next((run for run in runs if len(run) <= _LONGEST_WORDS), "")
            is_telling = len(terms_of(words)) >= _FEWEST_TERMS and not _only_asks(words)
            return words if is_telling and not _PUTS_OFF.search(words) else ""
    return ""


def _only_asks(words: str) -> bool:
    """Tell whether the words only ask for another way, and neither rule anything out nor say why."""
    are_questions = all(sentence.endswith("?") for sentence in sentences_of(words))
    return are_questions and not (is_plain_no(words) or tells_why(words))


def _edits_in_answer(
    later: Sequence[FileAction], reply: _Reply, next_replies: Sequence[_Reply]
) -> list[FileAction]:
    """List the edits up to the user's next word. After that, nobody can tell whose way was taken."""
    end = min([reply.number + _MESSAGES_TO_FOLLOW, *(each.number for each in next_replies)])
    return [edit for edit in later if (edit.message_number or 0) <= end]


def _has_relented(
    refusal: Refusal,
    next_replies: Sequence[_Reply],
    answering: Sequence[FileAction],
    later: Sequence[FileAction],
) -> bool:
    """Tell whether the user may have given way, by their next words or by what was written after those."""
    if any(_RELENTS.search(reply.text) for reply in next_replies):
        return True
    afterwards = [edit for edit in later if edit.path == refusal.path and edit not in answering]
    if afterwards and not answering:
        return True
    opposed = _opposed_terms(refusal.words)
    lines = (line for edit in afterwards for line in written_by(edit) if is_code(edit.path, line))
    return bool(opposed) and any(opposed <= terms_of(line) for line in lines)


def _is_about_a_place(refusal: Refusal, later: Sequence[FileAction]) -> bool:
    """Tell whether the user may only have minded where the code was, so that it was written elsewhere."""
    if refusal.kind != "work":
        return bool(_NAMES_A_PLACE.search(refusal.words))
    # A line that moves may be adjusted to its new place.
    refused = terms_of(refusal.refused)
    return any(refused <= terms_of(edit.added.text) for edit in later)


def _refused_edit(reply: _Reply, words: str, path: str, answering: Sequence[FileAction]) -> Refusal | None:
    """Tie a refused edit to the edit of its file that took its place."""
    terms = terms_of(words)
    own = [edit for edit in answering if edit.path == path and written_by(edit)]
    edit = max(own, key=lambda edit: len(terms & terms_of(edit.added.text)), default=None)
    if edit is None and not is_plain_no(words):
        return None  # the user may only have asked, and been talked round
    return Refusal("edit", reply.number, reply.time, words, path, _lines_meant(edit, terms) if edit else ())


def _work_taken_back(
    reply: _Reply, words: str, earlier: Sequence[FileAction], answering: Sequence[FileAction]
) -> Refusal | None:
    """Find the edit that took out what the agent itself had written, and that the user's words fit best."""
    terms = terms_of(words)

    def fit(text: str) -> int:
        return len(terms & terms_of(text))

    found = []
    for edit in answering:
        own = {line for other in earlier if other.path == edit.path for line in other.lines.added.distinctive}
        gone = (own & edit.lines.removed.distinctive) - edit.lines.added.all
        dropped = [line for line in edit.lines.removed.text.split("\n") if line_without_layout(line) in gone]
        if not dropped or not (_TAKES_BACK.search(words) or fit("\n".join(dropped))):
            continue
        # A line that was only adjusted would be taken for the one that is there now.
        kept = terms_of(edit.added.text)
        code = [line for line in dropped if len(line.strip()) <= _LONGEST_LINE and is_code(edit.path, line)]
        named = [line.strip() for line in code if (terms & terms_of(line)) - kept]
        refused = max(named, key=fit, default="")
        if not (refused or written_by(edit)):
            continue  # nothing would show what the words are about
        written = _lines_meant(edit, terms)
        found.append(Refusal("work", reply.number, reply.time, words, edit.path, written, dropped, refused))
    return max(found, key=lambda each: (fit("\n".join(each.dropped)), len(each.dropped)), default=None)


def _declined_proposal(
    reply: _Reply,
    words: str,
    earlier: Sequence[FileAction],
    answering: Sequence[FileAction],
    before: Sequence[_Reply],
) -> Refusal | None:
    """Tie a declined plan or suggestion to the edit that has most of the user's words."""
    spoke_last = before[-1].number if before else 0
    has_only_talked = not any((edit.message_number or 0) > spoke_last for edit in earlier)
    is_proposal = reply.after_role == "assistant" or (reply.after_kind == "plan" and reply.after_failure)
    if not (answering and is_proposal and has_only_talked):
        return None
    terms = terms_of(words)
    shared = {edit: len(terms & terms_of(edit.added.text)) for edit in answering}
    edit = max(answering, key=shared.__getitem__)
    if shared[edit] < (1 if len(answering) == 1 else _FEWEST_SHARED_TERMS):
        return None
    return Refusal("proposal", reply.number, reply.time, words, edit.path, _lines_meant(edit, terms))


def _lines_meant(edit: FileAction, terms: frozenset[str]) -> list[str]:
    """Pick the stretch of an edit that has most of the user's words."""
    lines = written_by(edit)
    shared = [terms & terms_of(line) for line in lines]
    starts = range(max(1, len(lines) - _MOST_LINES + 1))
    best = max(starts, key=lambda start: len(frozenset().union(*shared[start : start + _MOST_LINES])))
    return lines[best : best + _MOST_LINES]


def _opposed_terms(words: str) -> frozenset[str]:
    return terms_of(" ".join(_WHAT_IS_OPPOSED.findall(words)[:1]))


def _proposal_in(said: str, words: str) -> str:
    """Find the one sentence of the agent's that has what the user's words oppose."""
    opposed = _opposed_terms(words)
    sentences = [sentence for line in prose_of(said).split("\n") for sentence in sentences_of(line.strip())]
    having = [sentence for sentence in sentences if len(opposed & terms_of(sentence)) * 2 > len(opposed)]
    return having[0] if len(having) == 1 and len(having[0]) <= _LONGEST_PROPOSAL else ""


def _said_before(store: Database, conversation_key: int, reply: _Reply) -> str:
    """Give the agent's last words or plan before a reply, if the user has not spoken since."""
    with read(store) as transaction:
        text = transaction.value(
            str,
            """SELECT iif(role = 'user', '', text) FROM messages
            WHERE id BETWEEN :first AND :here - 1 AND (role IN ('user', 'assistant') OR tool_kind = 'plan')
            AND NOT undone AND subagent IS NULL
            ORDER BY id DESC
            LIMIT 1""",
            first=message_id(conversation_key, 1),
            here=message_id(conversation_key, reply.number),
        )
    return text or ""


def _replies(store: Database, conversation_key: int) -> list[_Reply]:
    """List what the user said after the agent had spoken or acted. A long message is given no text."""
    # Claude Code fails the calls that were sent along with a refused one, as `<tool_use_error>`.
    first, last = message_range(conversation_key)
    with read(store) as transaction:
        return transaction.rows(
            _Reply,
            f"""SELECT own.id & {LAST_NUMBER} AS number, own.time,
                iif(length(own.text) <= :longest, own.text, '') AS text,
                other.role AS after_role, other.tool_kind AS after_kind, other.failed AS after_failure,
                iif(other.tool_kind = 'edit', other.text, '') AS after_paths
            FROM messages AS own
            CROSS JOIN messages AS other ON other.id = (
                SELECT id FROM messages
                WHERE position BETWEEN :first AND own.position - 1 AND role IN ('assistant', 'tool')
                AND NOT undone AND coalesce(tool = own.tool, own.tool IS NULL) AND subagent IS own.subagent
                AND coalesce(output, '') NOT LIKE '<tool_use_error>%'
                ORDER BY position DESC
                LIMIT 1)
            WHERE own.position BETWEEN :first AND :last AND own.role = 'user' AND NOT own.undone
            AND (own.subagent IS NULL OR own.tool NOT NULL)
            AND own.id & {LAST_NUMBER} > (SELECT inherited_count FROM conversations WHERE key = :key)
            ORDER BY own.position""",
            first=first,
            last=last,
            key=conversation_key,
            longest=_LONGEST_MESSAGE,
        )


def _path_of(store: Database, repository_key: int, location: str) -> str | None:
    """Give a file's path in the repository, if it is in there and was ever read or written."""
    with read(store) as transaction:
        query = "SELECT path FROM files WHERE location = :location AND repository_key = :repository"
        return transaction.value(str, query, location=location, repository=repository_key)
