"""Training the ranker's network, which has one hidden layer and three classes: other, subject and reason.

Its loss is the usual one for classes, plus one for each line: that a reason should come first among its
passages. No library's small network has the second.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

REASON = 2
NETWORKS = 3
UNITS = 16
STEPS = 900
LINES_A_STEP = 128
LEARNING_RATE = 0.02
DECAY = 0.001
WEIGHT_OF_COMING_FIRST = 1


def fit_network(inputs: Array, classes: Array, weights: Array, lines: Array) -> tuple[Array, Array]:
    """Train a few networks, and join them into one that gives their mean.

    Gives the rows of the hidden layer and of the output. Each row begins with its bias.
    """
    mean = inputs.mean(axis=0)
    spread = inputs.std(axis=0) + 0.05
    scaled = _with_bias((inputs - mean) / spread)
    rows_of_lines = np.split(np.arange(len(lines)), np.flatnonzero(np.diff(lines)) + 1)
    trained = [_train(scaled, classes, weights, rows_of_lines, seed) for seed in range(NETWORKS)]

    hidden = np.vstack([first for first, _ in trained])
    hidden[:, 1:] /= spread
    hidden[:, 0] -= hidden[:, 1:] @ mean
    bias = sum(second[:, :1] for _, second in trained)
    return hidden, np.hstack([bias, *(second[:, 1:] for _, second in trained)]) / NETWORKS


def _train(
    inputs: Array, classes: Array, weights: Array, rows_of_lines: list[Array], seed: int
) -> list[Array]:
    """Train one network with Adam, on a few whole lines at each step."""
    random = np.random.default_rng(seed)
    layers = [random.normal(0, 0.1, shape) for shape in ((UNITS, inputs.shape[1]), (3, UNITS + 1))]
    means = [np.zeros_like(layer) for layer in layers]
    squares = [np.zeros_like(layer) for layer in layers]
    for step in range(1, STEPS + 1):
        batch = [rows_of_lines[line] for line in random.choice(len(rows_of_lines), LINES_A_STEP)]
        rows = np.concatenate(batch)
        line_of_row = np.repeat(np.arange(len(batch)), [len(own) for own in batch])
        gradients = _gradients(layers, inputs[rows], classes[rows], weights[rows], line_of_row)
        rate = LEARNING_RATE * (1 - step / STEPS)
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            gradient[:, 1:] += DECAY * layer[:, 1:]
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return layers


def _gradients(
    layers: list[Array], inputs: Array, classes: Array, weights: Array, lines: Array
) -> list[Array]:
    first, second = layers
    hidden = _with_bias(np.maximum(inputs @ first.T, 0))
    chances = np.exp(hidden @ second.T)
    chances /= chances.sum(axis=1, keepdims=True)
    errors = (chances - np.eye(3)[classes]) * weights[:, None]

    # The reasons of a line should have all of its passages' odds of being one.
    not_reason = 1 - chances[:, REASON] + 1e-6
    odds = chances[:, REASON] / not_reason
    own_odds = odds * (classes == REASON)
    of_reasons = np.bincount(lines, own_odds)[lines]
    excess = odds / np.bincount(lines, odds)[lines] - own_odds / (of_reasons + 1e-9)
    excess *= WEIGHT_OF_COMING_FIRST * (of_reasons > 0)
    errors[:, REASON] += excess
    errors[:, :REASON] -= (excess / not_reason)[:, None] * chances[:, :REASON]

    errors /= len(inputs)
    hidden_errors = (errors @ second[:, 1:]) * (hidden[:, 1:] > 0)
    return [hidden_errors.T @ inputs, errors.T @ hidden]


def _with_bias(rows: Array) -> Array:
    return np.column_stack([np.ones(len(rows)), rows])
