"""One line on what each turn did, and where those lines are published."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.observations.folders import (
        PUBLISHING,
        Activity,
        FileInCheckout,
        Folder,
        Need,
        PublishingSettings,
        activity_in,
        modified_paths,
        neighbours_of,
        observation_edits,
        observed_files,
        observed_paths,
        publishing_settings,
        retired_digests,
        stale_folders,
        touched_since_observed,
    )
    from cursor_chat_history.store.observations.new_work import (
        CommittedWork,
        NewWork,
        ObservedSoFar,
        Step,
        TurnEdit,
        TurnFile,
        observed_so_far,
        read_new_work,
    )
    from cursor_chat_history.store.observations.observation import (
        NewObservation,
        Observed,
        observation_digest,
    )
    from cursor_chat_history.store.observations.publishing import (
        mark_fresh,
        mark_stale,
        save_publishing_settings,
    )
    from cursor_chat_history.store.observations.recording import save_observations
    from cursor_chat_history.store.observations.wanted import conversations_in, wanted_conversations
    from cursor_chat_history.store.observations.work_titles import (
        ObservedWork,
        committed_work,
        observed_work,
        save_work_titles,
    )
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "PUBLISHING",
    "Activity",
    "CommittedWork",
    "FileInCheckout",
    "Folder",
    "Need",
    "NewObservation",
    "NewWork",
    "Observed",
    "ObservedSoFar",
    "ObservedWork",
    "PublishingSettings",
    "Step",
    "TurnEdit",
    "TurnFile",
    "activity_in",
    "committed_work",
    "conversations_in",
    "mark_fresh",
    "mark_stale",
    "modified_paths",
    "neighbours_of",
    "observation_digest",
    "observation_edits",
    "observed_files",
    "observed_paths",
    "observed_so_far",
    "observed_work",
    "publishing_settings",
    "read_new_work",
    "retired_digests",
    "save_observations",
    "save_publishing_settings",
    "save_work_titles",
    "stale_folders",
    "touched_since_observed",
    "wanted_conversations",
]
