"""The tables as they are today. A change here needs a new step in `upkeep/steps`; a test compares the two.

Times are epoch milliseconds.
"""

from cursor_chat_history.store.database.tables import (
    bookkeeping,
    commits,
    conversations,
    meanings,
    observations,
    recall,
    sharing,
)

__all__ = ["bookkeeping", "commits", "conversations", "meanings", "observations", "recall", "sharing"]
