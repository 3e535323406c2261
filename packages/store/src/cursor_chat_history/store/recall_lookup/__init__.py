"""The one look-up that the recall hook makes. It needs only the standard library, and is quick to import."""

from cursor_chat_history.store.recall_lookup.standing import Recalled, recalled_for
from cursor_chat_history.store.text.marks import RECALL_CLOSES, RECALL_OPENS

__all__ = ["RECALL_CLOSES", "RECALL_OPENS", "Recalled", "recalled_for"]
