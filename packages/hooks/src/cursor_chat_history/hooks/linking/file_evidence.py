"""`files`: the conversation worked on the commit's files in a way that left no lines to compare."""

from collections import defaultdict

from cursor_chat_history.hooks.linking.case import Case, FileCase
from cursor_chat_history.hooks.linking.score import CLOCK_SLACK_MS
from cursor_chat_history.store.queries.link_evidence import Sitting, Work


def workers(case: Case) -> tuple[dict[int, dict[str, list[Work]]], dict[int, set[str]]]:
    """For each conversation: the files that speak for it, and those where its known edits are absent."""
    support: dict[int, dict[str, list[Work]]] = defaultdict(lambda: defaultdict(list))
    absent: dict[int, set[str]] = defaultdict(set)
    for file in case.files:
        # Whatever was done before the file's last commit went into that one, or nowhere.
        committed = max((change.authored_at + CLOCK_SLACK_MS for change in file.earlier), default=0)
        for work in file.work:
            if work.time <= committed or work.time > case.commit.committed_at + CLOCK_SLACK_MS:
                continue
            if _could_be_in(file, work):
                support[work.conversation_key][file.path].append(work)
            elif not _was_amended_in(file, work):
                absent[work.conversation_key].add(file.path)
    for conversation_key, paths in absent.items():
        for path in paths:
            support[conversation_key].pop(path, None)
    return {key: files for key, files in support.items() if files}, absent


def followed_up(case: Case, absent: dict[int, set[str]]) -> Sitting | None:
    """The conversation whose freshly committed work this commit touches up, if it has none left over."""
    paths = {file.path for file in case.files}
    possible = (s for s in case.sittings if not absent[s.conversation_key] and paths.intersection(s.paths))
    return max(possible, key=lambda sitting: (len(sitting.paths), sitting.active_at), default=None)


def _was_amended_in(file: FileCase, work: Work) -> bool:
    return any(change.lines and work.lines.added.telling & change.lines.added.all for change in file.earlier)


def _could_be_in(file: FileCase, work: Work) -> bool:
    if file.lines is None or not work.has_text:
        return work.kind != "delete" or file.deleted
    # An edit of only trivial lines proves nothing by itself, unless those are all that the commit changed.
    sides = (work.lines.added, file.lines.added), (work.lines.removed, file.lines.removed)
    is_small = not any(edit.telling or diff.telling for edit, diff in sides)
    return (is_small or not (work.lines.added.telling or work.lines.removed.telling)) and all(
        all(line in diff.unbroken for line in edit.all) and (is_small or len(diff.all) <= len(edit.all))
        for edit, diff in sides
    )
