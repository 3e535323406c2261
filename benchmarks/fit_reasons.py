#!/usr/bin/env python3
"""Fit the weights that rank reasons, and score them on repositories that the fit did not see.

Each repository is scored by a fit on the others, with the measures of reasons.py. `--write` then fits on all
of them, and replaces the weights in the source. The end of a name in grades/ tells what its lines are:

apart    conditions and values outside tests. They are only ever scored
fresh    any lines of code, tests and settings too. They are only ever scored
more     such lines, for fitting
leading  the same, but only the 12 passages that earlier weights liked best, and one other, were graded
commits  lines that have only a commit's message
"""

from __future__ import annotations

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from graded_lines import (
    WRITTEN,
    GradedLine,
    kinds_by_digest,
    lines_of_corpus,
    written_lines,
    written_sentences,
)
from reason_network import Array, fit_network
from reasons import SHOWN, digest, shares
from reasons import words as words_in
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from cursor_chat_history.linker.reasons import model
from cursor_chat_history.linker.reasons.quotes import as_text
from cursor_chat_history.linker.reasons.rank import Ranking
from cursor_chat_history.linker.reasons.shortlist import Shortlist
from cursor_chat_history.linker.reasons.signals import Measurer, Signals

FLOORS = model.Floors(reason=0.19, further=0.75)
ONLY_SCORED = ("apart", "fresh")
KINDS = (*ONLY_SCORED, "more", "leading", "commits", WRITTEN)
CLASSES = {"ungraded": 0, "other": 0, "subject": 1, "reason": 2}
FEWEST_USES = 3
FEWEST_CORPORA = 4
"""A word has weights if so many corpora use it so often. Then none is one project's jargon."""
FREEDOM = model.Wording(is_reason=2, is_relevant=2, tells_why=7, narrates=7, describes=7, states_fault=7)
"""How large the words' weights may grow. A grade depends on the line too, so its words are trusted less."""
WEIGHT_OF_WRITTEN = 2


class Example(NamedTuple):
    """One passage on the shortlist of one graded line."""

    corpus: str
    line: int
    text: str
    signals: Signals
    grade: str
    is_before_change: bool | None


class LabelledText(NamedTuple):
    corpus: str
    text: str
    labels: dict[str, bool | None]
    """By the fields of `Wording`."""


def examples_of(number: int, line: GradedLine) -> list[Example]:
    shortlist = Shortlist(line.said, line.subject)
    examples = []
    measurer = Measurer(shortlist)
    for index in shortlist.indexes:
        signals = measurer.measure(index)
        passage = shortlist.sources.passages[index]
        quote = as_text(passage)
        grade = line.grade_of(quote)
        is_before = line.is_before_change(quote) if CLASSES[grade] and "before" in line.grades else None
        examples.append(Example(line.corpus, number, passage.text, signals, grade, is_before))
    return examples


def fit(examples: Sequence[Example]) -> dict[str, Any]:
    """Fit the words, and then the network. Gives the weights as `Model` takes them."""
    texts = [*labelled_texts(examples), *written_texts()]
    vocabulary, words = word_matrix(texts)
    corpora = np.array([text.corpus for text in texts])
    labels = np.array([[text.labels.get(name) for name in model.Wording._fields] for text in texts], float)

    # The network must learn how far the words can be trusted where they were not fitted.
    wording = np.zeros(labels.shape)
    for corpus in sorted({example.corpus for example in examples}):
        unseen = corpora == corpus
        by_word, biases = fit_words(words[~unseen], labels[~unseen])
        wording[unseen] = expit(words[unseen] @ by_word + biases)
    inputs = np.column_stack([wording[: len(examples)], [example.signals for example in examples]])
    hidden, output = fit_network(
        inputs=inputs,
        classes=np.array([CLASSES[example.grade] for example in examples]),
        weights=np.array([WEIGHT_OF_WRITTEN if each.corpus.startswith(WRITTEN) else 1 for each in examples]),
        lines=np.array([example.line for example in examples]),
    )

    marks = np.array([example.is_before_change for example in examples], float)
    before = LogisticRegression(max_iter=300).fit(inputs[~np.isnan(marks)], marks[~np.isnan(marks)])

    by_word, biases = fit_words(words, labels)
    return {
        "floors": FLOORS._asdict(),
        "inputs": [*model.Wording._fields, *Signals._fields],
        "hidden": hidden.round(3).tolist(),
        "output": output.round(3).tolist(),
        "before_change": np.append(before.intercept_, before.coef_).round(3).tolist(),
        "word_biases": biases.round(3).tolist(),
        "words": dict(zip(vocabulary, by_word.round(2).tolist(), strict=True)),
    }


def labelled_texts(examples: Sequence[Example]) -> Iterator[LabelledText]:
    """Give each example's text, with what its grade and its kind say of its words."""
    kinds = kinds_by_digest()
    for example in examples:
        labels = {"states_fault": example.is_before_change}
        if example.grade != "ungraded":
            labels |= {"is_reason": example.grade == "reason", "is_relevant": example.grade != "other"}
        kind = kinds.pop(digest(words_in(example.text)), None)  # so that each passage counts once
        yield LabelledText(example.corpus, example.text, labels | labels_of_kind(kind) if kind else labels)


def written_texts() -> Iterator[LabelledText]:
    for kind, text in written_sentences():
        yield LabelledText("sentences", text, labels_of_kind(kind))


def labels_of_kind(kind: str) -> dict[str, bool | None]:
    return {
        "tells_why": kind in ("why", "fault"),
        "narrates": kind == "narration",
        "describes": kind == "description",
        "states_fault": kind == "fault",
    }


def word_matrix(texts: Sequence[LabelledText]) -> tuple[list[str], Any]:
    """Choose the words that get weights, and give a row of them for each text."""
    words = {text: model.words_of(text) for text in {each.text for each in texts}}
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for corpus, text in {(each.corpus, each.text) for each in texts}:
        uses[corpus].update(words[text])
    spread = Counter(
        word for counts in uses.values() for word, count in counts.items() if count >= FEWEST_USES
    )
    common = {word for word, count in spread.items() if count >= FEWEST_CORPORA}
    rows = {
        text: dict.fromkeys(common.intersection(own), model.word_scale(own)) for text, own in words.items()
    }
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(rows[each.text] for each in texts)
    return vectorizer.feature_names_, matrix


def fit_words(words: Any, labels: Array) -> tuple[Array, Array]:
    """Fit a logistic regression to each column of labels, where it is not NaN. Gives weights and biases.

    The more unevenly a word is spread over the two classes, the larger its weight may grow. Otherwise the
    likes of "because" would be held back as much as "the" is.
    """
    by_word, biases = [], []
    for column, freedom in zip(labels.T, FREEDOM, strict=True):
        rows, target = words[~np.isnan(column)], column[~np.isnan(column)] == 1
        with_it, without = (np.ravel((rows[side] > 0).sum(axis=0)) + 2 for side in (target, ~target))
        unevenness = np.abs(np.log(with_it / with_it.sum() / (without / without.sum()))) + 0.15
        fitted = LogisticRegression(C=freedom, max_iter=300).fit(rows.multiply(unevenness).tocsr(), target)
        by_word.append(fitted.coef_[0] * unevenness)
        biases.append(fitted.intercept_[0])
    return np.column_stack(by_word), np.array(biases)


def count(line: GradedLine, fitted: model.Model) -> Counter[str]:
    """Count what reasons.py counts, and how well the quotes are marked as from before the change."""
    reasons = Ranking(line.said, line.subject, model=fitted).reasons(SHOWN)
    grades = [line.grade_of(reason.text) for reason in reasons]
    is_explained = bool(line.grades["reason"])
    counts = Counter(
        lines=1,
        explained=is_explained,
        lead=grades[:1] == ["reason"],
        found="reason" in grades,
        quiet=not is_explained and not reasons,
        quotes=len(grades),
        junk=grades.count("other") + grades.count("ungraded"),
    )
    for reason, grade in zip(reasons, grades, strict=True):
        if CLASSES[grade] and "before" in line.grades:
            is_before = line.is_before_change(reason.text)
            counts.update(before=is_before, marked=bool(reason.before_change))
            counts.update(marked_rightly=is_before and bool(reason.before_change))
    return counts


def score_unseen(lines: Sequence[GradedLine], examples: Sequence[Example]) -> None:
    """Print the figures of each kind of line, with each repository scored by a fit on the others."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for corpus in sorted({line.corpus for line in lines}):
        fitted = model.Model(fit([example for example in examples if example.corpus != corpus]))
        for line in lines:
            if line.corpus == corpus:
                kind = next(filter(line.file.endswith, KINDS), "first")
                for group in (kind, corpus) if kind == "apart" else (kind,):
                    totals[group].update(count(line, fitted))
    for group, counts in sorted(totals.items()):
        marks = f"{counts['marked_rightly']} of {counts['marked']} marks right, {counts['before']} due"
        print(f"{group:26} {counts['lines']:5} lines {shares(dict(counts))} {marks}")


def write_weights(weights: dict[str, Any]) -> None:
    words = ",\n".join(
        f"{json.dumps(word)}:{json.dumps(own, separators=(',', ':'))}"
        for word, own in weights["words"].items()
    )
    rest = "".join(
        f"{json.dumps(name)}:{json.dumps(own)},\n" for name, own in weights.items() if name != "words"
    )
    text = f'{{\n{rest}"words":{{\n{words}\n}}}}\n'
    Path(model.__file__).with_name("weights.json").write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path, nargs="+", help="clones with the branch entire/checkpoints/v1")
    parser.add_argument("--program", default="cursor-chat-history-mcp")
    parser.add_argument("--write", action="store_true", help="replace the weights in the source")
    args = parser.parse_args()
    lines = [
        *written_lines(),
        *(line for clone in args.clones for line in lines_of_corpus(clone, args.program)),
    ]
    to_fit = [line for line in lines if not line.file.endswith(ONLY_SCORED)]
    examples = [example for number, line in enumerate(to_fit) for example in examples_of(number, line)]
    score_unseen(lines, examples)
    if args.write:
        write_weights(fit(examples))


if __name__ == "__main__":
    main()
