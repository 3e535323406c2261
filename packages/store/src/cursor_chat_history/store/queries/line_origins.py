"""From a blamed line to the very edit that wrote it."""

from collections.abc import Sequence
from itertools import chain, groupby

from sqlmodel import select

from cursor_chat_history.store.answers.links import LineOrigin
from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.file_lines import BlamedLine, LineRange
from cursor_chat_history.store.queries.file_names import FileMatch
from cursor_chat_history.store.queries.link_evidence import Work, edits_in
from cursor_chat_history.store.queries.link_rows import link_row, strongest_first
from cursor_chat_history.store.queries.lookup import find_commit
from cursor_chat_history.store.queries.reading import turn_around
from cursor_chat_history.store.schema.instants import to_ms
from cursor_chat_history.store.schema.tables import Conversation, Link
from cursor_chat_history.store.text.code_lines import essences, is_telling

_UNCOMMITTED_EDITS = 200


def line_origins(transaction: Transaction, match: FileMatch, lines: LineRange) -> list[LineOrigin]:
    """Neighbouring lines with the same origin come as one."""
    writers: dict[int, Work | None] = {}
    candidates: dict[str | None, list[Work]] = {}
    for commit_hash, group in groupby(lines.blamed, key=lambda line: line.commit_hash):
        run = list(group)
        if commit_hash not in candidates:
            candidates[commit_hash] = _candidates(transaction, match, run[0])
        text = "\n".join(line.text for line in run)
        writers |= _writers(run, [edit.seen_against(text) for edit in candidates[commit_hash]])
    asked = [line for line in lines.blamed if lines.start <= line.number <= lines.end]
    origins = []
    for (commit_hash, writer), group in groupby(
        asked, key=lambda line: (line.commit_hash, writers[line.number])
    ):
        numbers = [line.number for line in group]
        origin = LineOrigin(
            start_line=numbers[0],
            end_line=numbers[-1],
            explanation="",
            commit_hash=commit_hash,
            conversation_id=None,
        )
        _explain(transaction, origin, writer)
        origins.append(origin)
    return origins


def _candidates(transaction: Transaction, match: FileMatch, line: BlamedLine) -> list[Work]:
    """The newest first. For a commit, the edits that its links rest on; otherwise the file's latest."""
    if line.commit_hash is None:
        return edits_in(transaction, match.files, None, _UNCOMMITTED_EDITS)
    commit = find_commit(transaction, line.commit_hash)
    links = transaction.exec(select(Link).where(Link.commit_key == commit.key)).all()
    # The conversation may have worked in another clone, or on a name that the file has since lost.
    named = transaction.column(
        """SELECT key FROM files WHERE path IN (?1, (SELECT old_path FROM commit_files WHERE commit_key = ?2
        AND path = ?1))
        AND repository_key IN (SELECT repository_key FROM repository_commits WHERE commit_key = ?2)""",
        (line.path, commit.key),
    )
    edits = [
        edit
        for link in links
        for edit in edits_in(transaction, {*match.files, *named}, link.conversation_key)
        if str(edit.message_number) in link.message_numbers.split()
        or edit.time <= to_ms(commit.committed_at) + 999
    ]
    return sorted(edits, key=lambda edit: (edit.time, edit.message_number or 0), reverse=True)


def _writers(run: Sequence[BlamedLine], edits: list[Work]) -> dict[int, Work | None]:
    """A line that anybody might write goes to the edit of a telling line nearby, if that has it too."""
    bare = {line.number: essences(line.text)[0] for line in run}
    telling = {line.number: _writer(bare[line.number], edits) for line in run if is_telling(line.text)}
    writers = dict(telling)
    for number in bare.keys() - telling.keys():
        near = [telling[n] for n in sorted(telling, key=lambda n: (abs(n - number), n))[:2]]
        # With no telling line beside it, only an edit that was as slight can be meant.
        slight = [edit for edit in edits if not telling and bare[number] and not edit.lines.added.telling]
        writers[number] = next(
            (e for e in (*near, *slight) if e and bare[number] in e.lines.added.unbroken), None
        )
    return writers


def _writer(line: str, edits: list[Work]) -> Work | None:
    exact = (edit for edit in edits if line in edit.lines.added.all)
    rewrapped = (edit for edit in edits if edit.lines.added.holds_rewrapped(line))
    in_part = (edit for edit in edits if edit.lines.changed_words_in(line))
    return next(chain(exact, rewrapped, in_part), None)


def _explain(transaction: Transaction, origin: LineOrigin, writer: Work | None) -> None:
    these = "this line" if origin.start_line == origin.end_line else "these lines"
    if writer:
        origin.conversation_id = writer.conversation_id
        origin.turn = turn_around(transaction, writer.conversation_key, writer.message_number or 0)
        origin.explanation = (
            f"This conversation wrote {these}{'' if origin.commit_hash else ', not committed yet'}."
        )
        return
    if origin.commit_hash is None:
        origin.explanation = f"No conversation wrote {these}, not committed yet."
        return
    origin.explanation = f"No conversation wrote {these}."
    commit = find_commit(transaction, origin.commit_hash)
    links = sorted(transaction.exec(select(Link).where(Link.commit_key == commit.key)), key=strongest_first)
    if link := next((link for link in links if link.evidence != "lines" and not link.uncertain), None):
        conversation_id = transaction.get_one(Conversation, link.conversation_key).conversation_id
        row = link_row(transaction, link, conversation_id, commit.commit_hash)
        numbers = row.evidence.message_numbers
        origin.conversation_id = conversation_id
        origin.turn = turn_around(transaction, link.conversation_key, numbers[-1]) if numbers else None
        origin.explanation = (
            f"No conversation is known to have written {these}, but the commit has a link. {row.explanation}"
        )
