"""The doctor's look at the store, which must open before the sources can be checked."""

import os
from collections.abc import Iterator

from cursor_chat_history.cli import session
from cursor_chat_history.cli.health.sources import check_sources
from cursor_chat_history.cli.views import terminal, upkeep
from cursor_chat_history.hooks.doctor import Finding
from cursor_chat_history.linker import History
from cursor_chat_history.store import CorruptStoreError, HistoryError, NewerStoreError, StoreError
from cursor_chat_history.store.inbox import waiting_notes
from cursor_chat_history.store.text import counted


def check_store(recover: bool) -> Iterator[Finding]:
    try:
        yield from _check()
    except CorruptStoreError as error:
        if not recover:
            yield _broken(error, None)
            return
        yield from _recover()
    except NewerStoreError as error:
        yield _broken(error, None)
    except StoreError as error:
        yield _broken(
            error, "Check the folder's permissions and free space, and close programs that hold the file."
        )


def _recover() -> Iterator[Finding]:
    try:
        with session.opened() as history:
            saved = history.recover()
    except StoreError as error:
        yield Finding("Recovery", "broken", str(error))
        return
    details = [f"the damaged file is kept as {saved.damaged_file}"]
    summary = f"saved {counted(saved.conversations, 'conversation')} and {counted(saved.links, 'link')}"
    loss = "What the agents still have is read again. Whatever they have deleted is only in the damaged file."
    if not saved.conversations:
        yield Finding(
            "Recovery", "broken", "nothing could be saved, so the store starts empty", details, loss
        )
    elif not saved.is_whole:
        yield Finding("Recovery", "warning", f"{summary}, but some could not be read", details, loss)
    else:
        yield Finding("Recovery", "ok", summary, details)
    yield from check_store(recover=False)


def _check() -> list[Finding]:
    with session.opened() as history, terminal.progress() as progress:
        history.check_integrity()
        # A dry look: the doctor writes nothing into repositories.
        problems = history.sync(os.getcwd(), progress, writes_timelines=False).problems
        store = Finding("Store", "ok", upkeep.totals(history.totals()), [str(history.store.path)])
        findings = [store, *check_sources(history), _check_meanings(history)]
    remedy = "Make `git log` work there. Git refuses a folder that another user owns."
    return findings + [
        Finding("Git", "broken", problem, remedy=remedy) for problem in problems if problem.startswith("git ")
    ]


def _check_meanings(history: History) -> Finding:
    state = history.meanings.state()
    if state is None:
        return Finding("Search by meaning", "absent", "off", remedy="`meaning enable` turns it on.")
    try:
        history.meanings.likenesses("")
    except (HistoryError, OSError) as error:
        return Finding(
            "Search by meaning", "broken", str(error), remedy="Run `meaning enable` or `meaning disable`."
        )
    summary = f"{counted(state.indexed_messages, 'message')} indexed"
    if state.waiting_conversations:
        summary += f", and {counted(state.waiting_conversations, 'conversation')} left for the next `sync`"
    return Finding("Search by meaning", "ok", summary, [state.model_folder])


def _broken(error: StoreError, remedy: str | None) -> Finding:
    notes = waiting_notes()
    waiting = [f"{counted(len(notes), 'hook event')} kept for the next sync"] if notes else []
    return Finding("Store", "broken", str(error), waiting, remedy)
