"""Training in NumPy alone, in float64, with gradients from finite differences."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

Array = Any
Arrays = dict[str, Array]
Loss = Callable[[Array, Array], float]


def squared_errors(scores: Array, target: Array) -> Array:
    return (scores - target) ** 2


def absolute_errors(scores: Array, target: Array) -> Array:
    return np.abs(scores - target)


def cross_entropies(scores: Array, labels: Array) -> Array:
    return np.log(np.exp(scores).sum(axis=1)) - scores[np.arange(len(labels)), labels]


def binary_cross_entropies(scores: Array, bits: Array, positive_weight: Array = 1.0) -> Array:
    return positive_weight * bits * np.logaddexp(0, -scores) + (1 - bits) * np.logaddexp(0, scores)


def mean_of(terms: Callable[[Array, Array], Array]) -> Loss:
    return lambda scores, target: float(terms(scores, target).mean())


def sum_of(terms: Callable[[Array, Array], Array]) -> Loss:
    return lambda scores, target: float(terms(scores, target).sum())


def finite_differences(
    loss: Callable[[Arrays], float], at: Mapping[str, Array], names: Iterable[str], step: float = 1e-6
) -> Arrays:
    point = {name: value.copy() for name, value in at.items()}
    gradients = {name: np.zeros(point[name].shape) for name in names}
    for name, gradient in gradients.items():
        values = point[name].reshape(-1)
        for index, middle in enumerate(values.tolist()):
            values[index] = middle + step
            above = loss(point)
            values[index] = middle - step
            gradient.flat[index] = (above - loss(point)) / (2 * step)
            values[index] = middle
    return gradients


def clipped(gradients: Arrays, max_norm: float) -> Arrays:
    norm = np.sqrt(sum((gradient**2).sum() for gradient in gradients.values()))
    return {name: gradient * min(1.0, max_norm / (norm + 1e-6)) for name, gradient in gradients.items()}


class Optimiser(Protocol):
    def updated(self, name: str, weight: Array, gradient: Array, rate: float, step: int) -> Array: ...


@dataclass
class Descent:
    momentum: float = 0.0
    velocity: Arrays = field(default_factory=dict)

    def updated(self, name: str, weight: Array, gradient: Array, rate: float, step: int) -> Array:
        self.velocity[name] = self.momentum * self.velocity.get(name, 0.0) - rate * gradient
        return weight + self.velocity[name]


@dataclass
class Adam:
    """Corrects the bias in the rate and decays after the update, as ONNX Runtime and MXNet do."""

    betas: tuple[float, float] = (0.9, 0.999)
    eps: float = 1e-6
    weight_decay: float = 0.0
    bias_correction: bool = True
    means: Arrays = field(default_factory=dict)
    squares: Arrays = field(default_factory=dict)

    def updated(self, name: str, weight: Array, gradient: Array, rate: float, step: int) -> Array:
        first, second = self.betas
        mean = self.means[name] = first * self.means.get(name, 0.0) + (1 - first) * gradient
        square = self.squares[name] = second * self.squares.get(name, 0.0) + (1 - second) * gradient**2
        correction = np.sqrt(1 - second**step) / (1 - first**step) if self.bias_correction else 1.0
        moved = weight - rate * correction * mean / (np.sqrt(square) + self.eps)
        return moved * (1 - rate * self.weight_decay)
