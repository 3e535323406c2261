"""Saving an observation for each turn that has finished, and titling conversations by their main work.

An observation is one line on what a turn did in one folder, with the files that it did it to.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from cursor_chat_history.linker.file_kinds import weight_of
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.observations.backlog import (
    IN_MID_TURN,
    OBSERVING,
    ObservationState,
    is_idle,
    observation_states,
)
from cursor_chat_history.linker.observations.changes import cancel_out
from cursor_chat_history.linker.observations.english import is_about_tests
from cursor_chat_history.linker.observations.screening import screen_titles_of
from cursor_chat_history.linker.observations.titles import (
    names_only_definitions,
    names_only_files,
    title_naming_files,
    title_of,
    title_of_commit,
    type_of,
)
from cursor_chat_history.linker.observations.turns import (
    CommittedWork,
    NewWork,
    WorkTurn,
    new_turns,
    parts_of,
    read_new_work,
    without_scratch,
)
from cursor_chat_history.linker.results import Progress
from cursor_chat_history.store import Store
from cursor_chat_history.store.change_log import (
    OBSERVATION,
    Advance,
    Change,
    pending_changes,
    position_of,
    rule_version,
)
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.message_ids import message_id
from cursor_chat_history.store.read.commits import split_message
from cursor_chat_history.store.sqlite import Database, Sql, read
from cursor_chat_history.store.write.change_log import log_changes, save_advance, save_rule_version
from cursor_chat_history.store.write.observations import OBSERVED_FILES, detach_edits
from cursor_chat_history.store.write.transaction import Values, WriteTransaction, write

_BATCH = 200

_TITLE_RULES_VERSION = 8
"""Raise it when the choice of a title changes. What no timeline can have shown is then titled again."""

_WEIGHT_OF_COMMITTED_LINE = 150
"""In characters. It is far more than a line has, since a commit's subject sums work up better."""

_SIZE = "coalesce(sum(length(added) + length(removed)), 0)"
"""That of edits, in characters."""


class _NewObservation(NamedTuple):
    """An observation that has yet to be saved."""

    time: int
    type: str
    title: str
    last_number: int
    """That of its last message. 0 when only hooks have told of the turn."""
    files: Mapping[int, bool]
    """Says of each file's key whether it was modified or only read."""
    edit_keys: Sequence[int]


class _Observed(NamedTuple):
    """A conversation's new observations, and how far they reach."""

    conversation_key: int
    observations: Sequence[_NewObservation]
    until: int
    highest_number: int


class _ObservedWork(NamedTuple):
    """An observation, as a candidate for its conversation's title."""

    conversation_key: int
    title: str
    size: int
    """That of its edits, in characters. 0 if it was undone."""
    file_names: list[str]


class _OwnCommit(NamedTuple):
    """A commit that a conversation wrote most of."""

    conversation_key: int
    message: str
    matched_lines: int


def observe(store: Store, listener: SyncListener, progress: Progress) -> int:
    """Observe the conversations that have changed, and return how many observations were saved."""
    if rule_version(store, "titles") < _TITLE_RULES_VERSION:
        _drop_unpublished(store)
        _title_by_main_work(store, None)
    changes = pending_changes(store, OBSERVING)
    seen: set[int] = set()
    saved = 0
    for start in range(0, len(changes), _BATCH):
        batch = changes[start : start + _BATCH]
        changed = {change.key for change in batch} - seen
        seen |= changed
        results, later = _observe_all(store, listener, _wanted_conversations(store, changed))
        saved += sum(len(observed.observations) for observed in results)
        _save_observations(store, results, Advance(OBSERVING, batch[-1].position, later))
        _title_by_main_work(store, changed)
        progress("Summing up turns", start + len(batch), len(changes))
    return saved


def observe_now(store: Store, listener: SyncListener, conversation_keys: Sequence[int]) -> None:
    """Observe these conversations and screen their titles, whether or not a sync would."""
    for start in range(0, len(conversation_keys), _BATCH):
        results, later = _observe_all(store, listener, conversation_keys[start : start + _BATCH])
        _save_observations(store, results, Advance(OBSERVING, position_of(store, OBSERVING), later))
    screen_titles_of(store, conversation_keys)


def conversations_in(store: Database, repository_key: int) -> list[int]:
    """List the keys of the conversations that had to do with any of a repository's files."""
    with read(store) as transaction:
        return transaction.column(
            int,
            """SELECT DISTINCT conversation_key
            FROM files
            CROSS JOIN conversation_files ON file_key = files.key
            WHERE repository_key = :repository""",
            repository=repository_key,
        )


def _drop_unpublished(store: Database) -> None:
    """Delete the observations that can be made again, and log their conversations as needing that.

    Those that a timeline may have must stay, since `forget` finds its rows by them. So must those that only
    hooks told of, whose words were not kept.
    """
    with write(store) as transaction:
        keys = transaction.column(
            int,
            f"""SELECT conversation_key FROM observations
            EXCEPT SELECT conversation_key FROM observations WHERE message_id IS NULL
            EXCEPT SELECT conversation_key
                FROM {OBSERVED_FILES}
                JOIN publishing_settings ON publishing_settings.repository_key = files.repository_key""",
        )
        query = "SELECT key FROM observations WHERE conversation_key IN :keys"
        observations = transaction.column(int, query, keys=keys)
        detach_edits(transaction, observations)
        transaction.delete_among("observations", "key", observations)
        unobserved = {key: {"observed_until": None, "observed_count": 0, "work_title": None} for key in keys}
        transaction.change_all("conversations", unobserved)
        log_changes(transaction, (Change(IN_MID_TURN, key) for key in keys))


def _wanted_conversations(store: Database, conversation_keys: Collection[int]) -> list[int]:
    """Pick the conversations whose turns are worth summing up.

    Only timelines have a use for it, and conversations with no title whose commits do not tell of most of
    their work. A last reply that a hook reported is not kept, so its turn cannot wait.
    """
    committed = _committed_work(store, conversation_keys)
    with read(store) as transaction:
        edited = transaction.mapping(
            int,
            int,
            f"SELECT conversation_key, {_SIZE} FROM edits WHERE conversation_key IN :keys GROUP BY 1",
            keys=list(committed),
        )
        return transaction.column(
            int,
            """SELECT key
            FROM conversations
            WHERE key IN :keys
            AND ((title IS NULL AND key NOT IN :named) OR closing_words NOT NULL OR EXISTS (
                SELECT 1
                FROM publishing_settings
                CROSS JOIN conversation_files ON conversation_key = conversations.key
                CROSS JOIN files ON files.key = file_key
                WHERE +files.repository_key = publishing_settings.repository_key))""",
            keys=conversation_keys,
            named=[key for key, size in edited.items() if sum(committed[key].values()) * 2 >= size],
        )


def _observe_all(
    store: Store, listener: SyncListener, keys: Sequence[int]
) -> tuple[list[_Observed], list[Change]]:
    """Observe these conversations. Also gives the changes that bring back those which are in mid-turn."""
    results = []
    later = []
    for conversation in observation_states(store, keys):
        idle = is_idle(conversation)
        work = _without_timelines(read_new_work(store, conversation), listener)
        observed = _observe_conversation(conversation, work, idle=idle)
        if observed:
            results.append(observed)
        if not idle:
            later.append(Change(IN_MID_TURN, conversation.key))
    return results, later


def _without_timelines(work: NewWork, listener: SyncListener) -> NewWork:
    """Leave out the reading and editing of timelines' files, which a timeline does not tell of."""
    is_timeline = listener.may_hold_timeline
    for step in work.steps:
        step.edits = [edit for edit in step.edits if edit.is_observed or not is_timeline(edit.file.location)]
        step.touches = [(file, kind) for file, kind in step.touches if not is_timeline(file.location)]
    return work._replace(
        hooked_edits=[edit for edit in work.hooked_edits if not is_timeline(edit.file.location)]
    )


def _observe_conversation(conversation: ObservationState, work: NewWork, *, idle: bool) -> _Observed | None:
    # The next turn's first edits can be in the inbox together with the end of this one.
    ended = [edit for edit in work.hooked_edits if idle or edit.time <= conversation.turn_ended_at]
    turns = new_turns(conversation, work.steps, ended, work.earlier_prompts)
    is_only_hooked = ended and not work.steps
    if not idle and not is_only_hooked and turns[-1].ended_at > conversation.turn_ended_at:
        turns.pop()
    if not turns:
        return None
    private_from = work.first_private_number
    for turn in turns:
        # We do not know the words that were private, and the agent may repeat them from then on.
        turn.may_be_quoted = private_from is None or 0 < turn.last_number < private_from
    return _Observed(
        conversation.key,
        [
            observation
            for turn in turns
            for observation in _observations_of(turn, work.commits, conversation.title)
        ],
        until=turns[-1].ended_at,
        highest_number=max(conversation.observed_count, *(turn.last_number for turn in turns)),
    )


def _observations_of(
    turn: WorkTurn, commits: list[CommittedWork], conversation_title: str | None
) -> Iterator[_NewObservation]:
    if turn.was_told_by_hooks and not turn.edits:
        return
    for part in parts_of(turn, commits):
        lasting = without_scratch(part)
        is_void = bool(part.edits) and (not lasting.edits or cancel_out(lasting.edits))
        title = title_naming_files(part) if is_void else title_of(lasting, conversation_title)
        if part.modified and not part.edits and title == title_naming_files(part):
            continue  # a command touched these files, and nothing says that it changed them, or how
        # Edits that came to nothing are observed, so as not to be taken for new, but they modified no file.
        files = {file.key: False for file in part.read} | {file.key: not is_void for file in part.modified}
        edit_keys = [edit.key for edit in part.edits]
        yield _NewObservation(part.ended_at, type_of(part, title), title, part.last_number, files, edit_keys)


def _save_observations(store: Database, batch: Sequence[_Observed], advance: Advance) -> None:
    reached = {
        observed.conversation_key: {
            "observed_until": observed.until,
            "observed_count": observed.highest_number,
            "closing_words": None,
        }
        for observed in batch
    }
    with write(store) as transaction:
        _insert_observations(transaction, batch)
        transaction.change_all("conversations", reached)
        save_advance(transaction, advance)


def _insert_observations(transaction: WriteTransaction, batch: Sequence[_Observed]) -> None:
    # The keys are given out here, so that each table takes one statement.
    key = transaction.count("SELECT max(key) FROM observations")
    rows: dict[int, Values] = {}
    files: list[Values] = []
    edits: dict[int, Values] = {}
    for observed in batch:
        for observation in observed.observations:
            key += 1
            rows[key] = _observation_row(key, observed.conversation_key, observation)
            for file_key, modified in observation.files.items():
                files.append({"observation_key": key, "file_key": file_key, "modified": modified})
            for edit_key in observation.edit_keys:
                edits[edit_key] = {"observation_key": key}
    transaction.add_all("observations", list(rows.values()))
    transaction.add_all("observation_files", files)
    transaction.change_all("edits", edits)
    log_changes(transaction, (Change(OBSERVATION, key) for key in rows))


def _observation_row(key: int, conversation_key: int, observation: _NewObservation) -> Values:
    number = observation.last_number
    return {
        "key": key,
        "conversation_key": conversation_key,
        "time": observation.time,
        "local_time": from_ms(observation.time).astimezone().isoformat(" ", "minutes")[:16],
        "type": observation.type,
        "title": observation.title,
        "message_id": message_id(conversation_key, number) if number else None,
    }


def _title_by_main_work(store: Store, conversation_keys: Collection[int] | None) -> None:
    """Give conversations with no title of their own that of the work which changed the most.

    A first prompt often has little to do with it. With no keys, this is done for every conversation.
    """
    sizes: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for work in _observed_work(store, conversation_keys):
        own = sizes[work.conversation_key]
        only_names = names_only_files(work.title, work.file_names) or names_only_definitions(work.title)
        if work.size and not only_names:  # else the first prompt says more
            own[work.title] += round(work.size * max(map(weight_of, work.file_names)))
    for key, committed in _committed_work(store, conversation_keys).items():
        sizes[key].update(committed)
    titles = {key: _main_work(own) for key, own in sizes.items()}
    _save_work_titles(store, titles, _TITLE_RULES_VERSION)


def _main_work(sizes: Mapping[str, int]) -> str | None:
    """Pick the title with the most work behind it. Tests are long, and seldom what a conversation was for."""
    return max(sizes, key=lambda title: sizes[title] / (5 if is_about_tests(title) else 1), default=None)


def _observed_work(store: Database, conversation_keys: Collection[int] | None) -> list[_ObservedWork]:
    """List the observations of those of these conversations, or of all, that have no title of their own."""
    with read(store) as transaction:
        return transaction.rows(
            _ObservedWork,
            f"""SELECT conversation_key, observations.title,
                (SELECT {_SIZE}
                    FROM edits
                    LEFT JOIN messages ON messages.id = edits.message_id
                    WHERE observation_key = observations.key AND undone IS NOT 1) AS size,
                (SELECT json_group_array(name)
                    FROM observation_files
                    CROSS JOIN files ON files.key = file_key
                    WHERE observation_key = observations.key) AS file_names
            FROM conversations
            CROSS JOIN observations ON conversation_key = conversations.key
            WHERE :is_untitled
            ORDER BY observations.key""",
            is_untitled=_is_untitled(conversation_keys),
        )


def _committed_work(store: Database, conversation_keys: Collection[int] | None) -> dict[int, dict[str, int]]:
    """Give the titles, with their weights, of the commits that each of those conversations wrote most of."""
    with read(store) as transaction:
        commits = transaction.rows(
            _OwnCommit,
            """SELECT conversation_key, message, matched_lines
            FROM conversations
            CROSS JOIN links ON conversation_key = conversations.key
            CROSS JOIN commits ON commits.key = commit_key
            WHERE :is_untitled AND matched_lines * 2 > total_lines
            ORDER BY committed_at, commit_hash""",
            is_untitled=_is_untitled(conversation_keys),
        )
    weights: dict[int, dict[str, int]] = defaultdict(dict)
    for commit in commits:
        if title := title_of_commit(split_message(commit.message).subject):
            weights[commit.conversation_key][title] = commit.matched_lines * _WEIGHT_OF_COMMITTED_LINE
    return weights


def _is_untitled(conversation_keys: Collection[int] | None) -> Sql:
    if conversation_keys is None:
        return Sql("conversations.title IS NULL")
    return Sql("conversations.title IS NULL AND conversations.key IN :keys", keys=conversation_keys)


def _save_work_titles(store: Database, titles: Mapping[int, str | None], rules_version: int) -> None:
    with write(store) as transaction:
        transaction.change_all("conversations", {key: {"work_title": title} for key, title in titles.items()})
        save_rule_version(transaction, "titles", rules_version)
