"""Going on from a session's last prompt: what to remember of the part before it, and when that is enough.

`point_at_last_prompt` checks that nothing before the prompt reaches past it. `follows_cleanly` checks, at
the next reading, that nothing after the prompt reaches back. If either fails, the whole session is read.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime

import msgspec

from cursor_chat_history.readers.agents.claude_code.backups import edited_paths, tracked_changes
from cursor_chat_history.readers.agents.claude_code.conversation import Conversation
from cursor_chat_history.readers.agents.claude_code.scanning import Prompt, Scan
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.growing_file import Prefix
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.resume_points import checksum
from cursor_chat_history.store import Message


class Point(msgspec.Struct, array_like=True, frozen=True):
    """What is known of a session before one of its prompts. Names, paths, ids and titles are checksums."""

    began: datetime
    """The time of the first message."""
    before_prompt: Prefix = msgspec.field(default_factory=Prefix)
    main_file: Prefix = msgspec.field(default_factory=Prefix)
    """All of the file as it was read, which it must still begin with."""
    workspace_offset: int = 0
    snapshot_offset: int | None = None
    message_count: int = 0
    skipped: dict[str, int] = {}
    subagents: frozenset[int] = frozenset()
    subagent_files: int = 0
    """The sizes and times of those subagents' files, which must not change."""
    has_subagent_messages: bool = False
    has_delegated: bool = False
    has_later_subagents: bool = False
    unedited_paths: frozenset[int] = frozenset()
    """Files of which only a backup tells. An edit would take that away from an earlier message."""
    titles: dict[str, int] = {}
    awaited_records: frozenset[int] = frozenset()
    """Records that summaries name and that have not come. One that came could change the title."""


def files_checksum(files: Mapping[str, Sequence[SourceFile]], subagents: Collection[int]) -> int:
    """One checksum for the files of these subagents, out of all the session's subagents' `files`."""
    chosen = [name for name in sorted(files) if checksum(name) in subagents]
    return checksum("\n".join(f"{name} {fingerprint(files[name])}" for name in chosen))


def point_at_last_prompt(scan: Scan, start: Point, files: Mapping[str, Sequence[SourceFile]]) -> Point | None:
    """The point at the last prompt of a scan that began at `start`, or None if none would be safe."""
    prompt = scan.last_prompt
    if prompt is None or not scan.ends_with_whole_record or not scan.subagents_stand_alone:
        return None
    conversation = scan.conversation
    messages = conversation.transcript.messages
    index = next(index for index, message in enumerate(messages) if message is prompt.message)
    before = messages[:index]
    later_subagents = {message.subagent for message in messages[index:] if message.subagent}
    earlier_subagents = prompt.subagents | {message.subagent for message in before if message.subagent}
    if later_subagents & earlier_subagents or not _starts_afresh(prompt, before):
        return None
    earlier_subagents |= (conversation.subagent_names() | files.keys()) - later_subagents

    # A later subagent's edits do not count, since its file may go while the point stays good.
    edited = edited_paths([*before, *conversation.threads.own])
    changes = tracked_changes(prompt.backups, conversation.transcript.workspace, start.began)
    unedited = [change for change in changes if change.time >= start.began and change.path not in edited]
    if not all(_is_earlier(change.time, prompt.message.time) for change in unedited):
        return None

    skipped = sum((scan.skipped_by_subagent[name] for name in earlier_subagents), Counter(prompt.skipped))
    subagents = start.subagents | _checksums(earlier_subagents)
    leaves = {record.leaf_uuid for record in conversation.titles.summaries if record.leaf_uuid}
    return Point(
        began=start.began.astimezone(UTC),
        before_prompt=prompt.before,
        main_file=scan.main_file,
        workspace_offset=scan.workspace_offset,
        snapshot_offset=prompt.snapshot_offset,
        message_count=start.message_count + index,
        skipped=skipped,
        subagents=subagents,
        subagent_files=files_checksum(files, subagents),
        has_subagent_messages=start.has_subagent_messages or any(message.subagent for message in before),
        has_delegated=start.has_delegated or any(message.tool_kind == "delegate" for message in before),
        has_later_subagents=bool(later_subagents),
        unedited_paths=start.unedited_paths | _checksums([change.path for change in unedited]),
        titles=start.titles | _title_checksums(conversation),
        awaited_records=start.awaited_records | _checksums(leaves - conversation.record_ids),
    )


def follows_cleanly(scan: Scan, point: Point) -> bool:
    """Whether what was read from `point` on is what a whole reading would end with, after the same start."""
    conversation = scan.conversation
    return (
        not conversation.threads.has_result_without_call
        and _descends_from_prompt(conversation)
        and _is_all_after_prompt(conversation)
        and _has_own_subagents(scan, point)
        and _has_same_title(conversation, point)
        and _backups_add_nothing(scan, point)
    )


def _starts_afresh(prompt: Prompt, before: Sequence[Message]) -> bool:
    """Whether a prompt names its own folder and parent, and is later than all that is before it."""
    record = prompt.record
    if not record.uuid or record.parent_uuid is msgspec.UNSET or absolute_path(record.cwd) is None:
        return False
    if prompt.message.time is None:
        return False
    return all(_is_earlier(message.time, prompt.message.time) for message in before)


def _descends_from_prompt(conversation: Conversation) -> bool:
    """Whether only the first record has its parent elsewhere. Any other may be a rewind past the point."""
    parents = list(conversation.tree.parents.values())
    return all(parent in conversation.record_ids for parent in parents[1:])


def _is_all_after_prompt(conversation: Conversation) -> bool:
    """Whether no message is older than the prompt. One that is may belong before it, or repeat one there."""
    start = conversation.threads.own[0].time
    messages = conversation.transcript.messages
    return all(message.time and not _is_earlier(message.time, start) for message in messages)


def _has_own_subagents(scan: Scan, point: Point) -> bool:
    """Whether the subagents are all new, and change nothing before the point."""
    conversation = scan.conversation
    if not scan.subagents_stand_alone or point.subagents & _checksums(conversation.subagent_names()):
        return False
    if point.has_delegated and not point.has_subagent_messages:
        # Earlier calls take files from their subagents' reports only while no subagent has any message.
        return any(conversation.threads.subagents.values()) == point.has_later_subagents
    return True


def _has_same_title(conversation: Conversation, point: Point) -> bool:
    """Whether the title is sure not to have changed. The store checks a new one against every prompt."""
    if conversation.titles.summaries or point.awaited_records & _checksums(conversation.record_ids):
        return False
    return _title_checksums(conversation).items() <= point.titles.items()


def _backups_add_nothing(scan: Scan, point: Point) -> bool:
    """Whether each new backup is of an edit that was read here, and no edit explains an earlier backup."""
    transcript = scan.conversation.transcript
    edited = edited_paths(transcript.messages)
    if point.unedited_paths & _checksums(edited):
        return False
    for change in tracked_changes(scan.new_backups(), transcript.workspace, point.began):
        if change.path not in edited or _is_earlier(change.time, transcript.messages[0].time):
            return False
    return True


def _is_earlier(time: datetime | None, other: datetime | None) -> bool:
    return time is not None and other is not None and time < other


def _title_checksums(conversation: Conversation) -> dict[str, int]:
    return {kind: checksum(title) for kind, title in conversation.titles.latest.items()}


def _checksums(texts: Collection[str]) -> frozenset[int]:
    return frozenset(map(checksum, texts))
