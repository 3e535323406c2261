"""Turn recall on for a corpus, and count the files that a new conversation would get a note for.

With --fit, fit the weights of recall/worth.py instead. That needs scikit-learn.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import time
from binascii import crc32
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from link_corpus import build, git
from mcp_client import scratch_env

from cursor_chat_history.hooks.recall.hook import note_for_anyone
from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.recall.answers import FileAnswers
from cursor_chat_history.linker.recall.settings import recall_settings
from cursor_chat_history.linker.recall.worth import LEAST_WORTH, Measures
from cursor_chat_history.store import Store

LINES_READ = range(1, 2001)
LINES_AROUND = 4
MOST_LINES = 30
GRADES = Path(__file__).parent / "grades" / "recall.txt"


def show(file: Path, note: str) -> None:
    print(f"\n{note}")
    lines = file.read_text(errors="replace").split("\n")
    for first, last in re.findall(r"^- L(\d+)-?(\d*)", note, re.MULTILINE):
        near = lines[max(0, int(first) - 1 - LINES_AROUND) : int(last or first) + LINES_AROUND]
        print(*(f"    {line[:120]}" for line in near[:MOST_LINES]), sep="\n")


@contextmanager
def synced(clone: Path, program: str) -> Iterator[Path]:
    """Lay a corpus out under a scratch home, which becomes this process's too, and give its checkout."""
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build(clone, Path(scratch).resolve())
        environment = scratch_env(corpus.home)
        os.environ.clear()
        os.environ.update(environment)
        subprocess.run([program, "sync"], cwd=corpus.repo, check=True, capture_output=True)
        yield corpus.repo


def enable(repo: Path, program: str) -> None:
    subprocess.run([program, "recall", "enable"], cwd=repo, check=True, capture_output=True)


def tracked_paths(repo: Path) -> list[str]:
    return [name for name in git(repo, "ls-files", "-z").split("\0") if name]


def count_notes(repo: Path, args: argparse.Namespace) -> None:
    began = time.monotonic()
    enable(repo, args.program)
    seconds = time.monotonic() - began
    files = [repo / name for name in tracked_paths(repo)]
    notes = {file: note for file in files if (note := note_for_anyone(str(file), LINES_READ))}
    figures = {
        "seconds to enable": round(seconds, 1),
        "files": len(files),
        "files with a note": len(notes),
        "median bytes": median([len(note.encode()) for note in notes.values()] or [0]),
    }
    print(json.dumps(figures))
    for file in random.Random(args.seed).sample(list(notes), min(args.sample, len(notes))):
        show(file, notes[file])


def measured_quotes(repo: Path) -> dict[str, Measures]:
    """Measure every quote that recall weighs, by a checksum of its file, its passage and its first line."""
    store = Store.open()
    (settings,) = recall_settings(store)
    rule = Disclosure(store, Checkout(settings.top, settings.git_dir))
    measured: dict[str, Measures] = {}
    for path in tracked_paths(repo):
        file = FileAnswers(store, settings, rule, path, outdated=(), merged=())
        for answer in file.prepare():
            for reason, block, measures in file.candidates(answer.author):
                name = f"{path} {reason.passage_id} {block.lines[0].strip()}"
                measured.setdefault(f"{crc32(name.encode()):08x}", measures)
    store.close()
    return measured


def fit(corpora: dict[Path, dict[str, Measures]]) -> None:
    """Print the weights that suit the grades, and how well those of the others do on each corpus."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

    _, *rows = GRADES.read_text().splitlines()
    grades = dict(map(str.split, rows))
    graded = [(clone, name) for clone in corpora for name in sorted(grades.keys() & corpora[clone].keys())]
    measures = [corpora[clone][name] for clone, name in graded]
    helps = [grades[name] == "helps" for _, name in graded]
    model = LogisticRegression(C=10, max_iter=1000, tol=1e-8).fit(measures, helps)
    print(f"{len(graded)} of {len(grades)} graded quotes were found")
    print(f"_BIAS = {model.intercept_[0]:.2f}")
    print(f"_WEIGHTS = {Measures(*model.coef_[0].round(2).tolist())}")
    if len(corpora) == 1:
        return
    groups = [str(clone) for clone, _ in graded]
    chances = cross_val_predict(
        model, measures, helps, groups=groups, cv=LeaveOneGroupOut(), method="predict_proba"
    )[:, 1]
    for clone in map(str, corpora):
        own = [index for index, group in enumerate(groups) if group == clone]
        area = roc_auc_score([helps[index] for index in own], chances[own])
        told = [helps[index] for index in own if chances[index] >= LEAST_WORTH]
        print(f"{clone}, left out: AUC {area:.2f}, and {sum(told)} of the {len(told)} above the floor help")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+", help="clones with the branch entire/checkpoints/v1")
    parser.add_argument("--program", default="cursor-chat-history-mcp")
    parser.add_argument("--sample", type=int, default=0, help="print so many notes, with their lines")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    measured: dict[Path, dict[str, Measures]] = {}
    for clone in args.clones:
        with synced(clone, args.program) as repo:
            if args.fit:
                enable(repo, args.program)
                measured[clone] = measured_quotes(repo)
            else:
                count_notes(repo, args)
    if args.fit:
        fit(measured)


if __name__ == "__main__":
    main()
