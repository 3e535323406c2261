"""Finding in a conversation what a commit's body would have said: the problem, and what was done about it.

The ranker seeks why some lines are so. These are known by their place instead: a plan's opening section,
the request, and the report with which the agent ends a turn.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from cursor_chat_history.linker.reasons.passages import Passage, passages_of, terms_of
from cursor_chat_history.linker.reasons.quotes import as_text, sentences_of
from cursor_chat_history.linker.reasons.turns import SpokenMessage
from cursor_chat_history.linker.why.branch_commits import NAME, Work
from cursor_chat_history.linker.why.readable_quotes import is_prose, is_statement, leans_back, standing_alone
from cursor_chat_history.store import Reason

_LONGEST = 400
_LONGEST_PROBLEM = 700
_SHARED_TERMS = 2
_WORDS_OF_A_WISH = 10
_WISHES = re.compile(r"^I(?:.m trying|.d like| want| need| noticed?)\b")
_STATES_THE_PROBLEM = re.compile(
    r"\W*(?:the )?(?:context|problem(?: statement)?|background|motivation|goal|overview|summary)\W*$", re.I
)
_IS_NO_CHANGE = re.compile(
    r"\b(?:next|remaining|future|not|notes?|recommend\w*|options?|usage|verif\w+|tests?|testing|to do)\b",
    re.I,
)
"""A section with such a heading or lead-in does not list what was done."""
_SAYS_I = re.compile(r"^I(?:.ve| have)?(?: also| just)? (?=[a-z]+ed\b|made\b|wrote\b|built\b)")
_TELLS_OF_A_CHANGE = re.compile(
    r"""^(?:Add|Chang|Clarifi|Convert|Creat|Delet|Disabl|Document|Dropp|Enabl|Expos|Extend|Extract|Fix
        |Generat|Implement|Improv|Increas|Introduc|Lower|Migrat|Modifi|Mov|Rais|Reduc|Refactor|Remov|Renam
        |Replac|Simplifi|Switch|Updat|Upgrad|Bump|Wir)ed[ ]
    | ^(?:Made|Wrote|Rewrote|Built|Split)[ ]
    | ^(?:[A-Z]\w*|`[^`]+`)[ ][^,:—]*?(?<!right[ ])(?<!for[ ])\bnow[ ][a-z]""",
    re.VERBOSE,
)
_IS_OF_NO_USE = re.compile(
    r"""\b(?:tests?|lint\w*|committed|pushed|staged|here|above|below|both|everything|earlier|again|too|back|you
    | helpers?|imports?|comments?|constants?|unused|duplicat\w+|(?-i:Test[A-Z]\w*)
    | the[ ](?:bug|issues?|problem|fix|plan|changes?)|all[ ](?:\w+[ ])?(?:issues|changes|fixes))\b
    | \#\d|[✅✓❌]|^\w+[ ]—""",
    re.IGNORECASE | re.VERBOSE,
)
"""Words about the session, or about details that the diff shows better."""
_NUMBER = re.compile(r"(?<![\w:.-])\d+(?:\.\d+)*(?=[a-z]{1,2}\b|\.?$)|\b\d+(?:\.\d+)+")
_NEEDS_ITS_LIST = re.compile(r"\bnow\b|\b(?:to|with|by|for|in|following|\w+s)$")
_DOCUMENTS = re.compile(r"\bdocumentation\b|\.md\b")
_RESTRUCTURES = re.compile(r"\b(?:mov|renam|refactor|extract|simplif|consolidat|clean)", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`([^`]*)`")


def planned_problem(said: Sequence[SpokenMessage], work: Work) -> Reason | None:
    """Quote how the last plan opens its account of the problem, if it is about a commit's work."""
    plans = [message for message in said if message.is_plan or message.role == "notice"]
    passages = [passage for passage in passages_of(plans) if passage.speaker == "plan"]
    for passage in passages:
        is_text = not (passage.is_heading or passage.is_listed)
        if passage.message == passages[-1].message and is_text and _STATES_THE_PROBLEM.match(passage.heading):
            reason = _quote_of(passage)
            shared = terms_of(standing_alone(reason.text)) & work.topic
            return reason if len(shared) >= _SHARED_TERMS and len(reason.text) <= _LONGEST_PROBLEM else None
    return None


def opening_request(said: Sequence[SpokenMessage], edit_number: int, work: Work) -> Reason | None:
    """Quote how the prompt before an edit opens, if that is about a commit's work."""
    prompts = [
        message
        for message in said
        if message.role == "user" and message.number < edit_number and not (message.subagent or message.tool)
    ]
    for passage in passages_of(prompts[-1:])[:1]:
        if terms_of(wish_in(passage.text)) & work.topic:
            return _quote_of(passage)
    return None


def wish_in(text: str) -> str:
    """Give the opening sentences of a request, if they were written out in full. They may be none."""
    sentences = takewhile(lambda one: is_statement(_WISHES.sub("", one)), sentences_of(text))
    wish = _opening_of(" ".join(sentences))
    is_whole = wish.endswith(".") and len(wish.split()) >= _WORDS_OF_A_WISH
    return wish if is_whole and is_prose(wish, "user") and not leans_back(wish) else ""


def closing_report(said: Sequence[SpokenMessage], edit_number: int, work: Work) -> list[Reason]:
    """Quote where the agent tells what it changed, from its last reply after an edit.

    A reply that says nothing of the commit's topic, or opens by moving its code, is about a side matter.
    """
    replies = [
        message
        for message in said
        if message.role == "assistant" and message.number > edit_number and not message.subagent
    ]
    lead_in = ""
    reasons: list[Reason] = []
    for passage in passages_of(replies[-1:]):
        if not passage.is_listed:
            lead_in = passage.text if passage.text.endswith(":") and not change_in(passage.text) else ""
        if not (passage.is_heading or _IS_NO_CHANGE.search(f"{passage.heading} {lead_in}")):
            reason = _quote_of(passage)
            change = change_in(reason.text)
            if not reasons and _only_restructures(change, work):
                return []
            if change and not _is_beside_the_work(change, work):
                reasons.append(reason)
    terms = terms_of(" ".join(change_in(reason.text) for reason in reasons))
    is_on_topic = len(terms & work.topic) >= min(_SHARED_TERMS, (len(work.topic) + 1) // 2)
    return reasons if is_on_topic else []


def change_in(text: str) -> str:
    """Give the sentences of a report that tell of a change and can be read alone. They may be none."""
    sentences = [_without_i(sentence) for sentence in sentences_of(text)]
    for start, sentence in enumerate(sentences):
        # What leads in to a list is often a whole sentence by itself.
        opening = sentence.removesuffix(":")
        if _TELLS_OF_A_CHANGE.match(opening) and _is_for_a_reviewer(opening) and not leans_back(opening):
            if opening != sentence and _NEEDS_ITS_LIST.search(opening):
                return ""
            following = takewhile(_is_for_a_reviewer, sentences[start + 1 :])
            return _opening_of(" ".join([opening, *following]))
    return ""


def is_borne_out(text: str, work: Work) -> bool:
    """Tell whether a report is of this commit, whose subject or lines must have its names and values."""
    names = NAME.findall(" ".join(_CODE_SPAN.findall(text)))
    if not all(name.removeprefix("--") in work.text for name in (*names, *_NUMBER.findall(text))):
        return False
    return not terms_of(text).isdisjoint(work.topic | work.terms)


def _is_beside_the_work(change: str, work: Work) -> bool:
    """Tell whether a change only documents a commit's code, or moves that code about."""
    if work.has_code and _DOCUMENTS.search(change):
        return True
    return _only_restructures(change, work)


def _only_restructures(change: str, work: Work) -> bool:
    return bool(_RESTRUCTURES.match(change)) and not _RESTRUCTURES.search(work.subject)


def _is_for_a_reviewer(sentence: str) -> bool:
    # In a report, "your" means whoever uses the program.
    return is_statement(sentence.replace(" your ", " the ")) and not _IS_OF_NO_USE.search(sentence)


def _without_i(sentence: str) -> str:
    """Cut "I've added" down to "Added", as the items of a report are put."""
    rest = _SAYS_I.sub("", sentence)
    return sentence if rest == sentence else rest[0].upper() + rest[1:]


def _opening_of(text: str) -> str:
    sentences = sentences_of(text)
    while len(" ".join(sentences)) > _LONGEST:
        sentences.pop()
    return " ".join(sentences)


def _quote_of(passage: Passage) -> Reason:
    text = as_text(passage)
    return Reason(text=text, speaker=passage.speaker, message_number=passage.message.number, passage=text)
