#!/usr/bin/env python3
"""Fit the weights that rank reasons, and score them on repositories that the fit did not see.

Each repository is scored by a fit on the others, with the measures of reasons.py. `--write` then fits on all
of them, and replaces the weights in the source. Lines in the files named *-fresh.json are only ever scored.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from graded_lines import WRITTEN, GradedLine, kinds_by_digest, lines_of_corpus, written_lines
from reason_network import Array, fit_network
from reasons import SHOWN, digest, shares
from reasons import words as words_in
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from cursor_chat_history.linker.reasons import model
from cursor_chat_history.linker.reasons.quotes import as_text
from cursor_chat_history.linker.reasons.rank import Ranking
from cursor_chat_history.linker.reasons.shortlist import Shortlist
from cursor_chat_history.linker.reasons.signals import Signals, signals_of

FLOORS = model.Floors(reason=0.21, relevant=0.57)
CLASSES = {"ungraded": 0, "other": 0, "subject": 1, "reason": 2}
FEWEST_USES = 3
FEWEST_CORPORA = 4
"""A word has weights if so many corpora use it so often. Then none is one project's jargon."""
FREEDOM = model.Wording(is_reason=1, is_relevant=1, tells_why=4, narrates=4, describes=4, states_fault=4)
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


def examples_of(number: int, line: GradedLine) -> list[Example]:
    shortlist = Shortlist(line.said, line.subject)
    examples = []
    for index, signals in zip(shortlist.indexes, signals_of(shortlist), strict=True):
        passage = shortlist.sources.passages[index]
        quote = as_text(passage)
        grade = line.grade_of(quote)
        is_before = line.is_before_change(quote) if CLASSES[grade] and "before" in line.grades else None
        examples.append(Example(line.corpus, number, passage.text, signals, grade, is_before))
    return examples


def fit(examples: Sequence[Example]) -> dict[str, Any]:
    """Fit the words, and then the network. Gives the weights as `Model` takes them."""
    vocabulary, words = word_matrix(examples)
    corpora = np.array([example.corpus for example in examples])
    targets = word_targets(examples)

    # The network must learn how far the words can be trusted where they were not fitted.
    wording = np.zeros((len(examples), len(targets)))
    for corpus in sorted(set(corpora)):
        unseen = corpora == corpus
        for column, target in enumerate(targets):
            fitted = regression(words, np.where(unseen, np.nan, target), FREEDOM[column])
            wording[unseen, column] = fitted.predict_proba(words[unseen])[:, 1]
    hidden, output = fit_network(
        inputs=np.column_stack([wording, [example.signals for example in examples]]),
        classes=np.array([CLASSES[example.grade] for example in examples]),
        weights=np.where(np.char.startswith(corpora, WRITTEN), WEIGHT_OF_WRITTEN, 1),
        lines=np.array([example.line for example in examples]),
    )

    fits = [regression(words, target, freedom) for target, freedom in zip(targets, FREEDOM, strict=True)]
    by_word = np.column_stack([fitted.coef_[0] for fitted in fits]).round(2).tolist()
    return {
        "floors": FLOORS._asdict(),
        "inputs": [*model.Wording._fields, *Signals._fields],
        "hidden": hidden.round(3).tolist(),
        "output": output.round(3).tolist(),
        "word_biases": [round(float(fitted.intercept_[0]), 3) for fitted in fits],
        "words": dict(zip(vocabulary, by_word, strict=True)),
    }


def word_targets(examples: Sequence[Example]) -> Array:
    """Give a row for each field of `Wording`, with NaN where an example has no label for it."""
    kinds = kinds_by_digest()
    rows = []
    for example in examples:
        kind = kinds.pop(digest(words_in(example.text)), None)  # so that each passage counts once
        is_graded = example.grade != "ungraded"
        targets = {
            "is_reason": example.grade == "reason" if is_graded else None,
            "is_relevant": example.grade != "other" if is_graded else None,
            "tells_why": kind in ("why", "fault") if kind else None,
            "narrates": kind == "narration" if kind else None,
            "describes": kind == "description" if kind else None,
            "states_fault": kind == "fault" if kind else example.is_before_change,
        }
        rows.append([targets[name] for name in model.Wording._fields])
    return np.array(rows, dtype=float).T


def word_matrix(examples: Sequence[Example]) -> tuple[list[str], Any]:
    """Choose the words that get weights, and give each example's."""
    words = {text: model.words_of(text) for text in {example.text for example in examples}}
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for corpus, text in {(example.corpus, example.text) for example in examples}:
        uses[corpus].update(words[text])
    spread = Counter(
        word for counts in uses.values() for word, count in counts.items() if count >= FEWEST_USES
    )
    common = {word for word, count in spread.items() if count >= FEWEST_CORPORA}
    rows = {
        text: dict.fromkeys(common.intersection(own), model.word_scale(own)) for text, own in words.items()
    }
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(rows[example.text] for example in examples)
    return vectorizer.feature_names_, matrix


def regression(words: Any, target: Array, freedom: float) -> Any:
    """Fit the words to those examples that have a label."""
    labelled = ~np.isnan(target)
    return LogisticRegression(C=freedom, max_iter=300).fit(words[labelled], target[labelled])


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
                kind = next(filter(line.file.endswith, ("more", "fresh", "commits", WRITTEN)), "first")
                for group in (kind, corpus) if kind == "fresh" else (kind,):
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
    to_fit = [line for line in lines if not line.file.endswith("fresh")]
    examples = [example for number, line in enumerate(to_fit) for example in examples_of(number, line)]
    score_unseen(lines, examples)
    if args.write:
        write_weights(fit(examples))


if __name__ == "__main__":
    main()
