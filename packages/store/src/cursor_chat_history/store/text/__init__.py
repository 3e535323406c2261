"""Words, paths, lines of code and secrets."""

from cursor_chat_history.store.lazy_names import load_name

TYPE_CHECKING = False  # hooks cannot wait for `typing`, and type checkers go by the name
if TYPE_CHECKING:
    from cursor_chat_history.store.text.code_blocks import CodeBlock, prose_and_blocks, prose_of
    from cursor_chat_history.store.text.code_lines import (
        PART_LENGTH,
        Lines,
        Side,
        as_source,
        is_distinctive,
    )
    from cursor_chat_history.store.text.folders import after_moves, as_folder, is_within
    from cursor_chat_history.store.text.hidden_lines import StoredLines
    from cursor_chat_history.store.text.layout import checksum_of, without_layout
    from cursor_chat_history.store.text.marks import MARK, PRIVATE_MARK, RECALL_CLOSES, RECALL_OPENS, has_mark
    from cursor_chat_history.store.text.printed_files import files_printed
    from cursor_chat_history.store.text.redaction import redact, redact_command, redact_output
    from cursor_chat_history.store.text.secrets.private_passages import TAG_ENDINGS, has_private_passage
    from cursor_chat_history.store.text.shared_quotes import as_published, concern_in
    from cursor_chat_history.store.text.shared_titles import is_fit_to_share
    from cursor_chat_history.store.text.words import (
        LEFT_OUT,
        STOP_WORDS,
        counted,
        printable,
        shortened,
        split_names,
        storable,
        without_middle,
    )
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "LEFT_OUT",
    "MARK",
    "PART_LENGTH",
    "PRIVATE_MARK",
    "RECALL_CLOSES",
    "RECALL_OPENS",
    "STOP_WORDS",
    "TAG_ENDINGS",
    "CodeBlock",
    "Lines",
    "Side",
    "StoredLines",
    "after_moves",
    "as_folder",
    "as_published",
    "as_source",
    "checksum_of",
    "concern_in",
    "counted",
    "files_printed",
    "has_mark",
    "has_private_passage",
    "is_distinctive",
    "is_fit_to_share",
    "is_within",
    "printable",
    "prose_and_blocks",
    "prose_of",
    "redact",
    "redact_command",
    "redact_output",
    "shortened",
    "split_names",
    "storable",
    "without_layout",
    "without_middle",
]
