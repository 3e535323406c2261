"""The person's words in a prompt that Codex's app, its extension or its `/review` put together."""

import re

# The app and the extension put sections of context first, and what was typed under a heading.
_OLDER_REQUEST_HEADING = "## My request for Codex:"
_REQUEST_HEADING = "\n## My request:"
_OPENS_WITH_CONTEXT = re.compile(r"\s*+(?:<|##? [^\n]*:\r?\n)")

_SECTION = re.compile(r"^# ([A-Z][^\n]*):$", re.MULTILINE)
_COMMENT_SECTIONS = ("Diff comments", "Browser comments")
_COMMENT_HEADING = re.compile(r"^## (?:Comment|User Comment|Requested annotation) \d+$", re.MULTILINE)
_COMMENT_LABEL = re.compile(r"^Comment:\s", re.MULTILINE)

_REVIEW_GUIDELINES = "## Code review guidelines:"
_REVIEW_REQUEST = re.compile(
    r"Review the (?:current code changes \(staged"
    r"|code changes (?:against the base branch|introduced by commit))"
    r".* prioritized(?:, actionable)? findings\.",
    re.DOTALL,
)


def split_prompt(text: str) -> tuple[str, str]:
    """Split a prompt into the context that Codex put first, if any, and the request."""
    if _OLDER_REQUEST_HEADING in text:
        context, _, request = text.rpartition(_OLDER_REQUEST_HEADING)
    elif _OPENS_WITH_CONTEXT.match(text):
        context, _, request = text.rpartition(_REQUEST_HEADING)
    else:
        return "", text.strip()
    return context, request.strip()


def former_reading(text: str) -> str:
    """Give what was kept of a prompt before its comments and the newer heading were read."""
    return text.rpartition(_OLDER_REQUEST_HEADING)[2].strip()


def comments_in(context: str) -> list[str]:
    """List what the user wrote beside the lines of a diff or on a page, without the code or the page."""
    _, *pieces = _SECTION.split(context.replace("\r\n", "\n"))
    comments: list[str] = []
    for title, section in zip(pieces[::2], pieces[1::2], strict=True):
        if title in _COMMENT_SECTIONS:
            comments += map(_comment_text, _COMMENT_HEADING.split(section))
    return [comment for comment in comments if comment]


def is_review_request(context: str, request: str) -> bool:
    """Whether it is the fixed text of `/review`. Instructions that the user gave to a review are not."""
    if context.lstrip().startswith(_REVIEW_GUIDELINES):
        return request.startswith(("Please review ", "Review the "))
    return request.startswith(_REVIEW_GUIDELINES) or bool(_REVIEW_REQUEST.fullmatch(request))


def _comment_text(entry: str) -> str:
    fields, *text = _COMMENT_LABEL.split(entry, maxsplit=1)
    if "\nPull request" in fields:  # a reviewer wrote it there
        return ""
    return "".join(text).strip()
