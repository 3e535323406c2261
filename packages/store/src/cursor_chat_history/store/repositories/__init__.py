"""Repositories, where they are, and which one each file belongs to."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.repositories.finding import (
        FormerPlace,
        KnownHistory,
        Repository,
        all_repositories,
        checkouts_of,
        find_repository,
        followed_repositories,
        former_places,
        known_history,
        places_used_by,
    )
    from cursor_chat_history.store.repositories.moves import relocate, set_aside
    from cursor_chat_history.store.repositories.placing import Placement, place_files
    from cursor_chat_history.store.repositories.recording import (
        add_former_places,
        add_repository,
        follow_repository,
        follow_worked_repositories,
        note_birthmark,
        note_tips,
        place_again,
    )
    from cursor_chat_history.store.repositories.unplaced import (
        files_under,
        is_folder_of_checkout,
        never_committed_files,
        unplaced_commit_folders,
        unplaced_files,
        workspaces_in_no_repository,
    )
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "FormerPlace",
    "KnownHistory",
    "Placement",
    "Repository",
    "add_former_places",
    "add_repository",
    "all_repositories",
    "checkouts_of",
    "files_under",
    "find_repository",
    "follow_repository",
    "follow_worked_repositories",
    "followed_repositories",
    "former_places",
    "is_folder_of_checkout",
    "known_history",
    "never_committed_files",
    "note_birthmark",
    "note_tips",
    "place_again",
    "place_files",
    "places_used_by",
    "relocate",
    "set_aside",
    "unplaced_commit_folders",
    "unplaced_files",
    "workspaces_in_no_repository",
]
