"""The doctor's look at the store, which must open before the sources can be checked."""

from collections.abc import Iterator
from pathlib import Path

from cursor_chat_history.cli import session
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.hooks.capture import inbox
from cursor_chat_history.hooks.doctor.findings import Finding
from cursor_chat_history.hooks.doctor.sources import check_sources
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.errors import CorruptStoreError, NewerStoreError, StoreError
from cursor_chat_history.store.locations import store_path
from cursor_chat_history.store.queries.listing import totals_of
from cursor_chat_history.store.schema import recovery
from cursor_chat_history.store.text.words import counted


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
    path = Path(store_path())
    try:
        with Store(path).lock("sync"):
            saved = recovery.recover(path)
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
    with session.opened() as sync, terminal.progress() as sync.progress:
        recovery.check_integrity(sync.store)
        # A dry look: the doctor writes nothing into repositories.
        sync.writes_timelines = False
        problems = sync.run(session.current_checkout()).problems
        held = ", ".join(counted(count, table[:-1]) for table, count in totals_of(sync.store).items())
        findings = [Finding("Store", "ok", held, [str(sync.store.path)]), *check_sources(sync.store)]
    remedy = "Make `git log` work there. Git refuses a folder that another user owns."
    return findings + [
        Finding("Git", "broken", problem, remedy=remedy) for problem in problems if problem.startswith("git ")
    ]


def _broken(error: StoreError, remedy: str | None) -> Finding:
    waiting = (
        [f"{counted(len(notes), 'hook event')} kept for the next sync"] if (notes := inbox.notes()) else []
    )
    return Finding("Store", "broken", str(error), waiting, remedy)
