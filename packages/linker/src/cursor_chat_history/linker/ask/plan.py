"""Planning which model is asked what, so that the cost can be told first, and then asking."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from shutil import which
from typing import NamedTuple

from cursor_chat_history.linker.ask.choosers import OFFERED, Chooser
from cursor_chat_history.linker.ask.code import SafeCode
from cursor_chat_history.linker.ask.process import AskError, Runner
from cursor_chat_history.linker.ask.prompt import Prompt, Question
from cursor_chat_history.linker.ask.reply import choices_in
from cursor_chat_history.linker.ask.saving import save_choice
from cursor_chat_history.linker.git.checkouts import checkout_of
from cursor_chat_history.linker.reasons.choices import is_answered
from cursor_chat_history.linker.reasons.explain import candidates
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.results import Progress
from cursor_chat_history.linker.stored_repositories import find_repository
from cursor_chat_history.linker.why.results import BranchSummary, FileContext, RangeConversations
from cursor_chat_history.store import CommitConversations, Store
from cursor_chat_history.store.sqlite import read
from cursor_chat_history.store.words import counted

PASSAGES_A_QUESTION = 20
_QUESTIONS_A_CALL = 8
_CHARACTERS_A_CALL = 40_000
_CHARACTERS_A_TOKEN = 4


class Cost(NamedTuple):
    """What one model is to be sent."""

    label: str
    questions: int
    calls: int
    tokens: int
    """An estimate for our prompts alone. An agent adds its own instructions to each."""


class Outcome(NamedTuple):
    """How many questions were answered, and a sentence for each cause that left some unanswered."""

    answered: int
    problems: list[str]


@dataclass
class AskPlan:
    """The calls that would answer some questions. Nothing is sent until `carry_out`."""

    store: Store
    top: str
    """The main folder of the repository."""
    prompts: dict[Chooser, list[Prompt]] = field(default_factory=dict)
    answered_before: int = 0
    unasked: Counter[str] = field(default_factory=Counter)
    """How many questions have nobody to go to, by the cause."""

    def costs(self) -> list[Cost]:
        return [
            Cost(
                chooser.label,
                questions=_questions_in(prompts),
                calls=len(prompts),
                tokens=sum(len(prompt.text()) for prompt in prompts) // _CHARACTERS_A_TOKEN,
            )
            for chooser, prompts in self.prompts.items()
        ]

    def carry_out(self, timeout_seconds: int, progress: Progress) -> Outcome:
        """Make the calls, and store each one's choices at once. A model that fails is not called again."""
        runner = Runner(self.store.path.parent, timeout_seconds)
        answered = 0
        problems = []
        for chooser, prompts in self.prompts.items():
            total = _questions_in(prompts)
            left = total
            cause = "gave no answer to some questions"
            try:
                for done, prompt in enumerate(prompts):
                    if len(prompts) > 1:
                        progress(f"Asking {chooser.label}", done, len(prompts))
                    left -= self._ask(chooser, prompt, runner)
            except AskError as error:
                cause = str(error).rstrip(".")
            answered += total - left
            if left:
                problems.append(
                    f"{chooser.label} {cause}. The usual answer stands for {counted(left, 'question')}."
                )
        return Outcome(answered, problems)

    def _ask(self, chooser: Chooser, prompt: Prompt, runner: Runner) -> int:
        """Make one call. Returns how many questions it answered."""
        choices = choices_in(chooser.answer(prompt.text(), runner), prompt)
        for question, chosen in zip(prompt.questions, choices, strict=True):
            if chosen is not None:
                save_choice(self.store, self.top, question.subject, chosen)
        return len(choices) - choices.count(None)


def plan_asking(
    store: Store, subjects: Iterable[Subject], folder: str, named: Chooser | None, *, again: bool = False
) -> AskPlan:
    """Plan to ask the `named` model, or else each conversation's own agent."""
    checkout = checkout_of(folder)
    repository = find_repository(store, checkout.git_dir) if checkout else None
    plan = AskPlan(store, repository.top if repository else folder)
    code = SafeCode(checkout.top if checkout else folder)
    questions: dict[Chooser, list[Question]] = defaultdict(list)
    # The commit's message is always on offer, so that one choice serves both `why` and sharing.
    for subject in dict.fromkeys(subject._replace(quotes_commit=True) for subject in subjects):
        if not again and is_answered(store, subject):
            plan.answered_before += 1
            continue
        passages = candidates(store, subject, PASSAGES_A_QUESTION)
        if not passages:
            continue
        try:
            chooser = named or _own_agent(store, subject)
        except AskError as error:
            plan.unasked[str(error)] += 1
        else:
            questions[chooser].append(Question.of(subject, passages, code))
    plan.prompts = {chooser: list(_in_batches(own)) for chooser, own in questions.items()}
    return plan


def subjects_in(
    answer: FileContext | CommitConversations | RangeConversations | BranchSummary,
) -> list[Subject]:
    """List what an answer of `why` sought its reasons for."""
    if isinstance(answer, BranchSummary):
        return answer.subjects
    if not isinstance(answer, FileContext):
        return [subject for item in answer.conversations for subject in item.subjects]
    groups = [origin.subjects for origin in answer.lines or ()]
    groups += [change.subjects for change in answer.history or ()]
    groups += [item.subjects for item in answer.conversations]
    groups += [attempt.subjects for attempt in answer.abandoned or ()]
    return [subject for group in groups for subject in group]


def _own_agent(store: Store, subject: Subject) -> Chooser:
    """Give the agent that held the conversation, and so has seen its words already."""
    with read(store) as transaction:
        query = "SELECT agent FROM conversations WHERE key = :key"
        name = transaction.value(str, query, key=subject.conversation_key)
    if name is None:
        raise AskError("only a commit's message is known, so there is no conversation's agent to ask")
    if name not in OFFERED:
        raise AskError(f"the conversation was held in {name}, which we cannot run with its tools off")
    agent = OFFERED[name]
    if not which(agent.program):
        raise AskError(
            f"the conversation was held in {agent.label}, and `{agent.program}` is not on the PATH"
        )
    return agent


def _in_batches(questions: Sequence[Question]) -> Iterator[Prompt]:
    batch: list[Question] = []
    for question in questions:
        size = sum(each.size for each in (*batch, question))
        if batch and (len(batch) == _QUESTIONS_A_CALL or size > _CHARACTERS_A_CALL):
            yield Prompt(batch)
            batch = []
        batch.append(question)
    yield Prompt(batch)


def _questions_in(prompts: Iterable[Prompt]) -> int:
    return sum(len(prompt.questions) for prompt in prompts)
