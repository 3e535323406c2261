"""The plan of an agent that writes it to a file, and then asks to go ahead."""

from cursor_chat_history.readers.transcripts.tool_calls import Attempt, Call


class Drafts:
    """The Markdown files that a conversation wrote, as its edits so far have left them."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def note(self, call: Call) -> None:
        """Apply the edits of a call that has finished."""
        if call.message.failed:
            return
        for edit in call.attempt.edits:
            if not edit.path.endswith(".md"):
                continue
            text = self._texts.pop(edit.path, "")
            before = "\n".join(edit.before)
            if edit.action == "create":
                self._texts[edit.path] = "\n".join(edit.added)
            elif before and before in text:  # or else we no longer know what the file says
                self._texts[edit.path] = text.replace(before, "\n".join(edit.after), 1)

    def plan(self, part_of_path: str, fallback: str = "") -> Attempt:
        """The plan in the file that was written last of those with such a path."""
        texts = (text for path, text in reversed(self._texts.items()) if part_of_path in path)
        return Attempt("plan", next(texts, fallback))
