"""The models of `why`'s answers for a file, its lines and a range of commits.

Their fields are the command's JSON, and their class docstrings go into the tools' schemas.
"""

from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field, SkipValidation
from pydantic.json_schema import SkipJsonSchema

from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.store import CommitRow, ConversationRow, LinkedConversation, Reason, Turn
from cursor_chat_history.store.results import Answer, Fate, optional

LineEvidence: TypeAlias = Literal[
    "wrote",
    "moved",
    "adjusted",
    "changed_file",
    "beside_command",
    "made_commit",
    "linked_by_hand",
    "other_project",
    "none",
]
"""What ties some lines to a conversation. `LineOrigin.set_evidence` has the sentence for each."""

_Subjects: TypeAlias = SkipJsonSchema[SkipValidation[list[Subject]]]
"""What the reasons beside it were sought for, so that `--ask` can put the same questions to a model."""


class RangeConversation(LinkedConversation):
    """A conversation behind a range. Its `link` is the one to the commit that it wrote the most of."""

    files: list[str]
    commits: list[str]
    lines: int
    """How many of the lines that the range adds it wrote. Lines such as `}` are not counted."""
    share: float


class RangeConversations(Answer):
    range: str
    commit: CommitRow | None = optional()
    """The merge that brought the range in, if that is what was asked about."""
    conversations: list[RangeConversation]
    unexplained: list[CommitRow]
    """The commits for which no conversation was found, oldest first."""
    nearby: list[LinkedConversation] = Field(default=[])
    total_commits: int
    total_lines: int


class Removal(NamedTuple):
    """The commit that took some work out."""

    commit_hash: str
    subject: str
    reason: str
    """What its body says of that work, or else how the body opens. Empty if it says nothing of use."""


class Quote(Answer):
    """A reason that may be published, with what a reader needs to place it."""

    reason: Reason
    shared_by: str | None = None
    is_earlier: bool = False
    """It may tell of the code as it was before the commit, so a fault in it must not read as open."""


BodyPart: TypeAlias = str | list[str]
"""A paragraph of a commit's body, or the items of a list."""


class CommitSummary(Answer):
    """One of a branch's main commits, with what is known of why it was made."""

    commit: CommitRow
    body: list[BodyPart] = Field(default=[])
    quote: Quote | None = None
    revised_in: str | None = None
    """The hash of a later main commit that replaced most of it, or that says it drops a part."""
    files: list[str] = Field(default=[])
    """Those that it changed most, if its subject would otherwise be all that the text says."""


class DroppedWork(Answer):
    """Something that was tried on a branch, and is not in its last commit."""

    what: str | None
    """One of its lines, or the subject of a reverted commit. None if it was never committed."""
    path: str | None = None
    """None for a reverted commit."""
    removal: Removal | None = None
    why: Quote | None = None

    @property
    def reason(self) -> str:
        """The words that are given for its going: a conversation's, or else the commit's."""
        if self.why:
            return self.why.reason.text
        return self.removal.reason if self.removal else ""


class BranchSummary(Answer):
    """A range of commits as a pull request tells of it. Everything in it may be published."""

    commits: list[CommitSummary] = Field(default=[])
    """The main ones, oldest first."""
    others: list[CommitRow] = Field(default=[])
    """All the rest but merges, oldest first."""
    dropped: list[DroppedWork]
    subjects: _Subjects = Field(default=[], exclude=True)


class KeywordMatch(Answer):
    keyword: str
    count: int
    excerpts: list[str]


class FileConversation(Answer):
    conversation: ConversationRow
    relevance: Literal["direct", "indirect"]
    edited: bool
    lines_present: int | None = optional()
    """How many of the file's lines it wrote, as the file is now. Lines such as `}` are not counted."""
    turn: Turn | None = optional()
    reasons: list[Reason] | None = optional()
    keyword_matches: list[KeywordMatch] | None = optional()
    subjects: _Subjects = Field(default=[], exclude=True)


class FileCommit(Answer):
    commit: CommitRow
    relevance: Literal["direct", "indirect"]
    conversation_ids: list[str]
    unmerged: bool | None = optional()
    """True if it is not in this checkout's history."""


class LineOrigin(Answer):
    start_line: int
    end_line: int
    explanation: str
    commit_hash: str | None
    conversation_id: str | None
    wrote_as: str | None = optional()
    """The line as the conversation wrote it, if it was changed before the commit."""
    history_cut: bool | None = optional()
    """True if the lines are committed, but a shallow or partial clone cannot tell in which commit."""
    turn: Turn | None = optional()
    reasons: list[Reason] = Field(default=[])
    related: list[Reason] | None = optional()
    """The next best passages. They are on the same subject, and may not tell why."""
    subjects: _Subjects = Field(default=[], exclude=True)
    shared_by: str | None = optional()
    carried_by: list[str] | None = optional()
    """The later commits that only moved, reformatted or restored the lines, newest first."""
    evidence: SkipJsonSchema[LineEvidence] = Field(default="none", exclude=True)
    """The fact that `explanation` puts into words. Logic reads this, and never the sentence."""

    @property
    def is_committed(self) -> bool:
        return bool(self.commit_hash or self.history_cut)

    def set_evidence(self, evidence: LineEvidence) -> None:
        """Record the evidence, and make the explanation from it."""
        these = "this line" if self.start_line == self.end_line else "these lines"
        state = "" if self.is_committed else ", not committed yet"
        earlier_form = f": {self.wrote_as}" if self.wrote_as else " it otherwise."
        since = "before the commit" if self.is_committed else "since"
        changed_file = (
            "This conversation changed the file for this commit, in a way that left no lines to compare."
        )
        # Agents delete their history, and other people have their own. So we never know that there was none.
        none_found = f"No conversation that wrote {these} was found on this machine."
        sentences: dict[LineEvidence, str] = {
            "wrote": f"This conversation wrote {these}{state}.",
            "moved": f"This conversation moved or indented older code here{state}. {none_found}",
            "adjusted": f"This line was changed {since}. This conversation had written{earlier_form}",
            "changed_file": changed_file,
            "beside_command": f"{changed_file} Nothing shows that it changed {these}.",
            "made_commit": f"{none_found} This one made the commit.",
            "linked_by_hand": f"{none_found} This one is linked to the commit by hand.",
            "other_project": "What is known of this is in a conversation of another project.",
            "none": none_found,
        }
        self.evidence = evidence
        self.explanation = sentences[evidence]
        if self.history_cut:
            self.explanation += (
                " The commit is unknown, since the history is cut in this shallow or partial clone."
            )

    def hide_earlier_form(self) -> None:
        """Leave `wrote_as` out. It was never committed, and may have been changed to keep it from others."""
        self.wrote_as = None
        self.set_evidence(self.evidence)


class LineChange(Answer):
    """What one commit did to some lines."""

    commit: CommitRow
    added: list[str]
    removed: list[str]
    explanation: str
    conversation: ConversationRow | None = optional()
    turn: Turn | None = optional()
    reasons: list[Reason] = Field(default=[])
    subjects: _Subjects = Field(default=[], exclude=True)


class Abandoned(Answer):
    """Something that was tried in a file, and is not there now."""

    conversation_id: str
    title: str | None
    time: datetime
    fate: Fate
    code: str
    """One of its lines."""
    tried: Reason | None = optional()
    why: Reason | None = optional()
    """What was said of it when it was taken out or given up."""
    why_in: str | None = optional()
    """The conversation that said so, if it is another."""
    removed_by: str | None = optional()
    """The short hash, the subject and the reason of the commit that took it out."""
    removal: SkipJsonSchema[Removal | None] = Field(default=None, exclude=True)
    """`removed_by` in its parts."""
    subjects: _Subjects = Field(default=[], exclude=True)


class FileContext(Answer):
    file_path: str
    lines: list[LineOrigin] | None = optional()
    abandoned: list[Abandoned] | None = optional()
    conversations: list[FileConversation]
    commits: list[FileCommit]
    total_conversations: int
    history: list[LineChange] | None = optional()
    elsewhere: int | None = optional()
