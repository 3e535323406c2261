"""Reading what a conversation has done since it was last observed, and cutting that into turns.

Times are epoch milliseconds.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cursor_chat_history.linker.observations.backlog import ObservationState
from cursor_chat_history.linker.observations.guards import PROMPT_CHARACTERS
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_range, number_of
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, read

# Beside a repository's own files, an agent's plans and scratch files are not work.
_IS_IN_PROJECT = (
    "(files.path NOT NULL OR (SELECT repository_key FROM conversations WHERE key = :key) IS NULL)"
)
_CLOCK_SLACK_MS = 60_000
_EARLIER_PROMPTS = 20
_REMOVAL = re.compile(r"\b(?:rm|del|Remove-Item) [^\n;&|]*")
_BEGINS_TURN = "(role IN ('user', 'notice') AND tool IS NULL AND subagent IS NULL)"


class TurnFile(NamedTuple):
    """A file that a turn read or changed."""

    key: int
    location: str
    repository_key: int | None
    path: str | None = None
    """Within its repository. One file can have several locations, such as in a shell and in an editor."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.location)

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path or self.location)


class TurnEdit(NamedTuple):
    """An edit that a turn made."""

    key: int
    file: TurnFile
    action: str
    added: str
    removed: str
    time: int
    is_observed: bool
    number: int = 0
    """That of its message. 0 when only a hook told of it."""
    commit_subject: str = ""
    """That of the next commit that the turn made."""
    is_scratch: bool = False
    """The turn made its file and then deleted it."""


@dataclass(slots=True)
class Step:
    """A message with what it did."""

    number: int
    role: str
    """`user` for whatever begins a turn."""
    time: int
    text: str
    delegates: bool
    """It hands a subagent the task in `text`."""
    undone: bool
    failed: bool
    """It is a call that went wrong, or that the user refused."""
    edits: list[TurnEdit] = field(default_factory=list)
    touches: list[tuple[TurnFile, str]] = field(default_factory=list)
    """Each with its kind, which is `removed` for a command that deleted the file."""
    commit_subjects: list[str] = field(default_factory=list)


class CommittedLines(NamedTuple):
    """The lines of a commit that one message wrote in one file."""

    commit_key: int
    path: str
    message_number: int
    line_count: int


class CommittedWork(NamedTuple):
    """A commit that the conversation is linked to."""

    message: str
    is_mostly_its_own: bool
    authored_at: int
    lines: list[CommittedLines]


class NewWork(NamedTuple):
    """What a conversation has done since it was last observed."""

    steps: list[Step]
    """In order, from the prompt of the first turn that may hold something new."""
    hooked_edits: list[TurnEdit]
    """New edits that only a hook has told of."""
    commits: list[CommittedWork]
    """Oldest first."""
    first_private_number: int | None
    """That of the first prompt that had a `<private>` passage."""
    earlier_prompts: list[str]
    """The last ones before `steps`, oldest first."""


@dataclass(slots=True)
class WorkTurn:
    """A prompt, and all that the agent said and did until the next one."""

    prompt: str = ""
    started_at: int = 0
    ended_at: int = 0
    last_number: int = 0
    undone: bool = False
    opens_conversation: bool = False
    may_be_quoted: bool = True
    """Otherwise its title names only files."""
    earlier_prompts: list[str] = field(default_factory=list)
    """The last ones before its own, oldest first."""
    was_told_by_hooks: bool = False
    """Some of its edits have an observation already."""
    replies: list[str] = field(default_factory=list)
    closing_words: str = ""
    """The reply that came after the last tool call."""
    delegated_tasks: list[str] = field(default_factory=list)
    commit_subjects: list[str] = field(default_factory=list)
    """Those of the commits that are mostly its work."""
    edits: list[TurnEdit] = field(default_factory=list)
    changed_by_commands: list[TurnFile] = field(default_factory=list)
    read: list[TurnFile] = field(default_factory=list)
    edits_elsewhere: list[TurnEdit] = field(default_factory=list)
    """Once it is split by folder, those of the other folders."""
    files_elsewhere: list[TurnFile] = field(default_factory=list)

    @property
    def modified(self) -> list[TurnFile]:
        return list(dict.fromkeys([*(edit.file for edit in self.edits), *self.changed_by_commands]))


class _MessageRow(NamedTuple):
    id: int
    role: str
    time: int
    text: str
    delegates: bool
    undone: bool
    failed: bool


class _EditRow(NamedTuple):
    message_id: int | None
    key: int
    file_key: int
    location: str
    repository_key: int | None
    path: str | None
    action: str
    added: str
    removed: str
    time: int
    is_observed: bool


class _TouchRow(NamedTuple):
    message_id: int
    kind: str
    command: str
    file_key: int
    location: str
    repository_key: int | None
    path: str | None


class _SubjectRow(NamedTuple):
    message_id: int
    subject: str


class _LinkRow(NamedTuple):
    commit_key: int
    message: str
    is_mostly_its_own: bool
    authored_at: int


def read_new_work(store: Database, conversation: ObservationState) -> NewWork:
    key = conversation.key
    with read(store) as transaction:
        steps = _read_steps(transaction, conversation)
        if steps:
            _add_actions(transaction, key, steps)
        hooked = _read_edits(transaction, key, Sql("message_id IS NULL AND observation_key IS NULL"))
        return NewWork(
            steps=list(steps.values()),
            hooked_edits=sorted(map(_turn_edit, hooked), key=lambda edit: edit.time),
            commits=_committed_work(transaction, key),
            first_private_number=_first_private_number(transaction, key),
            earlier_prompts=_prompts_before(transaction, key, min(steps, default=None)),
        )


def new_turns(
    conversation: ObservationState,
    steps: list[Step],
    hooked: list[TurnEdit],
    earlier_prompts: Sequence[str] = (),
) -> list[WorkTurn]:
    """Cut the steps into turns, and give each the edits that only hooks told of.

    A turn that goes on after it was observed, say once a permission is given, yields only the rest.
    """
    turns = list(_split_into_turns(conversation, steps))
    if not turns:
        turns = [WorkTurn(opens_conversation=not conversation.observed_until)]
    prompts = list(earlier_prompts)
    for turn in turns:
        turn.earlier_prompts = prompts
        prompts = [*prompts, turn.prompt][-_EARLIER_PROMPTS:]
    for edit in hooked:
        turn = next((turn for turn in reversed(turns) if turn.started_at <= edit.time), turns[0])
        turn.edits.append(edit)
        turn.ended_at = max(turn.ended_at, edit.time)
    if conversation.closing_words and conversation.turn_ended_at >= turns[-1].ended_at:
        turns[-1].closing_words = conversation.closing_words
    return turns


def parts_of(turn: WorkTurn, commits: list[CommittedWork]) -> Iterator[WorkTurn]:
    """Split a turn by the folders that it changed. One that only read is split by repository."""
    for part in _by_repository(turn):
        if not part.modified:
            yield part
        for folder in dict.fromkeys(file.folder for file in part.modified):
            yield _with_commits(_in_folder(part, folder), folder, commits)


def without_scratch(turn: WorkTurn) -> WorkTurn:
    """Leave out the files that a turn made only to try something."""
    edits = [edit for edit in turn.edits if not edit.is_scratch]
    scratch = {edit.file for edit in turn.edits if edit.is_scratch}
    touched = [file for file in turn.changed_by_commands if file not in scratch]
    return replace(turn, edits=edits, changed_by_commands=touched)


def _in_folder(turn: WorkTurn, folder: str) -> WorkTurn:
    elsewhere = [edit for edit in turn.edits if edit.file.folder != folder]
    # Beside edits, what a command touched in other folders is mostly a formatter's or a build's work.
    is_edited = len(elsewhere) < len(turn.edits)
    changed = list(dict.fromkeys(edit.file for edit in elsewhere)) if is_edited else turn.modified
    return replace(
        turn,
        edits=[edit for edit in turn.edits if edit.file.folder == folder],
        changed_by_commands=[file for file in turn.changed_by_commands if file.folder == folder],
        read=[file for file in turn.read if file.folder == folder],
        edits_elsewhere=elsewhere,
        files_elsewhere=[file for file in changed if file.folder != folder],
    )


def _with_commits(part: WorkTurn, folder: str, commits: list[CommittedWork]) -> WorkTurn:
    """Give a folder's part of a turn the commits that took its edits.

    A subject tells of this turn only if the turn wrote most of the commit, and of what it has in the folder.
    """
    numbers = {edit.number for edit in part.edits}
    numbers_in_turn = numbers | {edit.number for edit in part.edits_elsewhere}
    subjects = dict.fromkeys(edit.commit_subject for edit in part.edits)
    for commit in commits:
        here = [lines for lines in commit.lines if posixpath.dirname(lines.path) == folder]
        if not any(lines.message_number in numbers for lines in here):
            continue
        subject = commit.message.partition("\n")[0]
        # A commit from before the turn was amended by it, and its subject tells of the earlier work.
        is_amended = commit.authored_at < part.started_at - _CLOCK_SLACK_MS
        if is_amended or not _wrote_most(numbers, here) or not _wrote_most(numbers_in_turn, commit.lines):
            subjects.pop(subject, None)
        elif commit.is_mostly_its_own:
            subjects[subject] = None
    return replace(part, commit_subjects=list(filter(None, subjects)))


def _wrote_most(message_numbers: set[int], committed: list[CommittedLines]) -> bool:
    own = sum(lines.line_count for lines in committed if lines.message_number in message_numbers)
    return own * 2 > sum(lines.line_count for lines in committed)


def _by_repository(turn: WorkTurn) -> list[WorkTurn]:
    """Split a turn by the repositories that it changed, or else read. Words about two belong in neither."""
    keys = dict.fromkeys(file.repository_key for file in turn.modified or turn.read)
    return [
        replace(
            turn,
            may_be_quoted=turn.may_be_quoted and len(keys) == 1,
            edits=[edit for edit in turn.edits if edit.file.repository_key == key],
            changed_by_commands=[file for file in turn.changed_by_commands if file.repository_key == key],
            read=[file for file in turn.read if file.repository_key == key],
        )
        for key in keys
    ]


def _read_steps(transaction: ReadTransaction, conversation: ObservationState) -> dict[int, Step]:
    first, last = message_range(conversation.key)
    last_observed, _ = message_range(conversation.key, max(1, conversation.observed_count))
    turn_start = transaction.value(
        int,
        f"""SELECT position
        FROM messages
        WHERE {_BEGINS_TURN} AND position BETWEEN :first AND (
            SELECT min(+position) FROM messages WHERE id BETWEEN :last_observed AND :last)
        ORDER BY position DESC
        LIMIT 1""",
        first=first,
        last_observed=last_observed,
        last=last,
    )
    messages = transaction.each(
        _MessageRow,
        f"""SELECT id,
            CASE WHEN {_BEGINS_TURN} THEN 'user' WHEN tool IS NULL AND subagent IS NULL THEN role
                ELSE 'tool' END AS role,
            time,
            iif(role IN ('user', 'notice', 'assistant') OR tool_kind = 'delegate', text, '') AS text,
            tool_kind IS 'delegate' AS delegates, undone, failed
        FROM messages
        WHERE position BETWEEN :start AND :last AND id & {LAST_NUMBER} > :inherited
        ORDER BY position""",
        start=turn_start or first,
        last=last,
        inherited=conversation.inherited_count,
    )
    return {
        row.id: Step(number_of(row.id), row.role, row.time, row.text, row.delegates, row.undone, row.failed)
        for row in messages
    }


def _add_actions(transaction: ReadTransaction, key: int, steps: dict[int, Step]) -> None:
    is_within = Sql("message_id BETWEEN :first AND :last", first=min(steps), last=max(steps))
    for edit in _read_edits(transaction, key, is_within):
        if edit.message_id in steps:
            steps[edit.message_id].edits.append(_turn_edit(edit))
    touches = transaction.each(
        _TouchRow,
        f"""SELECT message_id, kind, iif(kind = 'shell', text, '') AS command, file_key, location,
            repository_key, path
        FROM touches
        CROSS JOIN messages ON messages.id = message_id
        CROSS JOIN files ON files.key = file_key
        WHERE :is_within AND {_IS_IN_PROJECT}""",
        is_within=is_within,
        key=key,
    )
    for touch in touches:
        if touch.message_id in steps:
            file = TurnFile(touch.file_key, touch.location, touch.repository_key, touch.path)
            is_removed = any(file.name in removal for removal in _REMOVAL.findall(touch.command))
            steps[touch.message_id].touches.append((file, "removed" if is_removed else touch.kind))
    claims = transaction.each(
        _SubjectRow,
        # A subject that comes again is that of an amended commit, and tells of earlier work.
        """SELECT message_id, subject
        FROM (
            SELECT min(message_id) AS message_id, subject FROM commit_claims
            WHERE conversation_key = :key AND subject NOT NULL
            GROUP BY subject)
        WHERE :is_within""",
        is_within=is_within,
        key=key,
    )
    for claim in claims:
        if claim.message_id in steps:
            steps[claim.message_id].commit_subjects.append(claim.subject)


def _read_edits(transaction: ReadTransaction, key: int, condition: Sql) -> list[_EditRow]:
    return transaction.rows(
        _EditRow,
        f"""SELECT message_id, edits.key, file_key, location, repository_key, path, action, added, removed,
            time, observation_key NOT NULL AS is_observed
        FROM edits INDEXED BY edits_by_conversation
        CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :key AND :condition AND {_IS_IN_PROJECT}""",
        key=key,
        condition=condition,
    )


def _turn_edit(row: _EditRow) -> TurnEdit:
    file = TurnFile(row.file_key, row.location, row.repository_key, row.path)
    number = number_of(row.message_id or 0)
    return TurnEdit(row.key, file, row.action, row.added, row.removed, row.time, row.is_observed, number)


def _first_private_number(transaction: ReadTransaction, key: int) -> int | None:
    first, last = message_range(key)
    query = f"SELECT min(id) & {LAST_NUMBER} FROM messages WHERE id BETWEEN :first AND :last AND saw_private"
    return transaction.value(int, query, first=first, last=last)


def _prompts_before(transaction: ReadTransaction, key: int, before_id: int | None) -> list[str]:
    first, last = message_range(key)
    newest_first = transaction.column(
        str,
        f"""SELECT substr(text, 1, {PROMPT_CHARACTERS})
        FROM messages
        WHERE id BETWEEN :first AND :last AND {_BEGINS_TURN}
        ORDER BY id DESC
        LIMIT {_EARLIER_PROMPTS}""",
        first=first,
        last=before_id - 1 if before_id else last,
    )
    return newest_first[::-1]


def _committed_work(transaction: ReadTransaction, key: int) -> list[CommittedWork]:
    links = transaction.rows(
        _LinkRow,
        """SELECT commit_key, message, matched_lines * 2 > total_lines AS is_mostly_its_own, authored_at
        FROM links
        CROSS JOIN commits ON commits.key = commit_key
        WHERE conversation_key = :key AND matched_lines
        ORDER BY committed_at, commit_hash""",
        key=key,
    )
    commits = {
        link.commit_key: CommittedWork(link.message, link.is_mostly_its_own, link.authored_at, [])
        for link in links
    }
    for lines in transaction.each(
        CommittedLines,
        """SELECT commit_key, path, message_number, json_array_length(checksums) AS line_count
        FROM links
        CROSS JOIN link_lines ON link_key = links.key
        WHERE conversation_key = :key AND matched_lines""",
        key=key,
    ):
        commits[lines.commit_key].lines.append(lines)
    return list(commits.values())


def _split_into_turns(conversation: ObservationState, steps: list[Step]) -> Iterator[WorkTurn]:
    turn = None
    for step in steps:
        if turn is None or step.role == "user" or step.undone != turn.undone:
            if turn:
                yield turn
            prompt = step.text if step.role == "user" else ""
            turn = WorkTurn(prompt, step.time, undone=step.undone, opens_conversation=step.number == 1)
        turn.ended_at = max(turn.ended_at, step.time)
        turn.last_number = max(turn.last_number, step.number)
        is_new = step.number > conversation.observed_count
        if is_new:
            _add_words(turn, step)
        _add_edits(turn, step, is_new)
    if turn:
        yield turn


def _add_words(turn: WorkTurn, step: Step) -> None:
    if step.role == "assistant":
        turn.replies.append(step.text)
        turn.closing_words = step.text
    if step.delegates:
        turn.delegated_tasks.append(step.text)
    for subject in step.commit_subjects:
        turn.edits = [edit._replace(commit_subject=edit.commit_subject or subject) for edit in turn.edits]
    for file, kind in step.touches:
        if kind == "read":
            turn.read.append(file)
        elif kind in ("shell", "removed", "reported") and not step.failed:
            turn.changed_by_commands.append(file)


def _add_edits(turn: WorkTurn, step: Step, is_new: bool) -> None:
    """Add a step's unobserved edits. A call that we have seen before may have got its edit only since."""
    for edit in step.edits:
        if edit.is_observed:
            turn.was_told_by_hooks |= is_new
        else:
            turn.edits.append(edit)
            turn.closing_words = ""
    removed = {file for file, kind in step.touches if kind == "removed" and not step.failed}
    if removed:
        scratch = removed & {edit.file for edit in turn.edits if edit.action == "create"}
        turn.edits = [edit._replace(is_scratch=True) if edit.file in scratch else edit for edit in turn.edits]
