"""Small models with seeded synthetic data. Each runtime builds its own version of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_engine.smoke.training.guest.reference import (
    Array,
    Arrays,
    Loss,
    Optimiser,
    clipped,
    finite_differences,
)

ROWS = 8
BATCHES = 3
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Batch:
    inputs: Arrays
    target: Array
    """What a model with other weights gives, so that there is something to learn."""

    def answer(self, kind: str) -> Array:
        """The target as a loss wants it."""
        if kind == "labels":
            return self.target.argmax(axis=1).astype(np.int64)
        return (self.target > 0).astype(np.float32) if kind == "bits" else self.target


@dataclass(frozen=True, eq=False)
class Problem:
    shapes: Mapping[str, Shape]
    draw_inputs: Callable[[np.random.Generator], Arrays]
    forward: Callable[[Arrays], Array]
    """From weights and inputs together, to scores."""
    frozen: tuple[str, ...] = ()

    @property
    def trainable(self) -> list[str]:
        return [name for name in self.shapes if name not in self.frozen]

    @cached_property
    def weights(self) -> Arrays:
        return self._draw_weights(np.random.default_rng(1))

    @cached_property
    def batches(self) -> list[Batch]:
        random = np.random.default_rng(2)
        teacher = self._draw_weights(random)
        drawn = [self.draw_inputs(random) for _ in range(BATCHES)]
        return [Batch(inputs, self.forward(teacher | inputs).astype(np.float32)) for inputs in drawn]

    def batch(self, step: int) -> Batch:
        return self.batches[step % BATCHES]

    def scores(self, step: int = 0, weights: Arrays | None = None) -> Array:
        return self.forward(widened(weights or self.weights) | self.batch(step).inputs)

    def gradients(
        self, loss: Loss, answer: str = "values", step: int = 0, weights: Arrays | None = None
    ) -> Arrays:
        inputs, target = self.batch(step).inputs, self.batch(step).answer(answer)
        start = widened(weights or self.weights)
        return finite_differences(lambda at: loss(self.forward(at | inputs), target), start, self.trainable)

    def trained(
        self,
        loss: Loss,
        optimiser: Optimiser,
        rates: Sequence[float],
        answer: str = "values",
        max_norm: float | None = None,
        weights: Arrays | None = None,
    ) -> tuple[list[float], Arrays]:
        """The loss before each step, and the weights after the last."""
        weights, losses = widened(weights or self.weights), []
        for step, rate in enumerate(rates):
            losses.append(loss(self.scores(step, weights), self.batch(step).answer(answer)))
            gradients = self.gradients(loss, answer, step, weights)
            for name, gradient in (clipped(gradients, max_norm) if max_norm else gradients).items():
                weights[name] = optimiser.updated(name, weights[name], gradient, rate, step + 1)
        return losses, weights

    def _draw_weights(self, random: np.random.Generator) -> Arrays:
        return {name: 0.7 * _normal(random, *shape) for name, shape in self.shapes.items()}


def widened(weights: Arrays) -> Arrays:
    return {name: value.astype(np.float64) for name, value in weights.items()}


def _normal(random: np.random.Generator, *shape: int) -> Array:
    return random.standard_normal(shape).astype(np.float32)


def _convolution(values: Arrays) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(values["x"], (2, 2), axis=(2, 3))
    maps = np.einsum("nchwij,ocij->nohw", windows, values["weight"]) + values["bias"][:, None, None]
    return maps.reshape(len(maps), -1)


def _normalisation(values: Arrays) -> Array:
    rows = values["x"] @ values["weight"].T
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.sqrt(rows.var(axis=1, keepdims=True) + 1e-5) * values["gamma"] + values["beta"]


def hidden_layer(values: Arrays) -> Array:
    return np.tanh((values["x"] * values["mask"]) @ values["inner"].T + values["table"][values["ids"]])


LINEAR = Problem(
    {"weight": (3, 4), "bias": (3,)},
    lambda random: {"x": _normal(random, ROWS, 4)},
    lambda values: values["x"] @ values["weight"].T + values["bias"],
)
FAINT = Problem(LINEAR.shapes, LINEAR.draw_inputs, lambda values: LINEAR.forward(values) / 1024)
"""Its gradients are as small as an optimiser's epsilon, which shows nowhere else."""
CONVOLUTION = Problem(
    {"weight": (2, 2, 2, 2), "bias": (2,)},
    lambda random: {"x": _normal(random, ROWS, 2, 3, 4)},
    _convolution,
)
EMBEDDING = Problem(
    {"table": (5, 3)},
    lambda random: {"ids": random.integers(0, 5, ROWS, dtype=np.int64)},
    lambda values: values["table"][values["ids"]],
)
NORMALISATION = Problem({"weight": (3, 4), "gamma": (3,), "beta": (3,)}, LINEAR.draw_inputs, _normalisation)
MIXED = Problem(
    {"inner": (2, 4), "table": (5, 2), "outer": (3, 2), "bias": (3,), "gain": (3,)},
    lambda random: {
        **LINEAR.draw_inputs(random),
        **EMBEDDING.draw_inputs(random),
        "mask": random.random((ROWS, 4)) < 0.75,
    },
    lambda values: (hidden_layer(values) @ values["outer"].T + values["bias"]) * values["gain"],
    frozen=("gain",),
)
"""Float, integer and boolean inputs, and a frozen parameter."""

MODELS = {
    "a linear model": LINEAR,
    "a convolution": CONVOLUTION,
    "an embedding": EMBEDDING,
    "layer normalisation": NORMALISATION,
    "float, integer and boolean inputs": MIXED,
}
