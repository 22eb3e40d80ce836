"""MXNet's optimisers and their options, against the same steps in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import mxnet
import numpy as np

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.gluon.learning import ADAM_EPSILON, agrees
from kernelgate_engine.smoke.training.guest.gluon.models import RATE, Learner
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import LINEAR, ROWS
from kernelgate_engine.smoke.training.guest.reference import Adam, Array, Arrays, Descent, Optimiser

PROBES = Probes("learning")
STEPS = 12


@dataclass
class Nesterov(Descent):
    def updated(self, name: str, weight: Array, gradient: Array, rate: float, step: int) -> Array:
        super().updated(name, weight, gradient, rate, step)
        return weight + self.momentum * self.velocity[name] - rate * gradient


@dataclass
class Scaling:
    """Divides by the root of past squares: their sum for AdaGrad, and their running mean for RMSProp."""

    keep: float
    take: float
    epsilon: float
    squares: Arrays = field(default_factory=dict)

    def updated(self, name: str, weight: Array, gradient: Array, rate: float, step: int) -> Array:
        self.squares[name] = self.keep * self.squares.get(name, 0.0) + self.take * gradient**2
        return weight - rate * gradient / np.sqrt(self.squares[name] + self.epsilon)


@dataclass
class Adjusted:
    """Clips each gradient, then adds the weight's penalty. The bias has a factor on its rate and penalty."""

    inner: Optimiser
    limit: float = np.inf
    penalty: float = 0.0
    bias_factor: float = 1.0

    def updated(self, name: str, weight: Array, gradient: Array, rate: float, step: int) -> Array:
        factor = self.bias_factor if name == "bias" else 1.0
        adjusted = gradient.clip(-self.limit, self.limit) + factor * self.penalty * weight
        return self.inner.updated(name, weight, adjusted, factor * rate, step)


_CASES: dict[str, tuple[str, dict[str, Any], Callable[[], Optimiser]]] = {
    "Adam(beta1, beta2, epsilon)": (
        "adam",
        {"beta1": 0.7, "beta2": 0.9, "epsilon": 0.05},
        lambda: Adam((0.7, 0.9), 0.05),
    ),
    "Adam(wd)": ("adam", {"wd": 0.1}, lambda: Adjusted(Adam(eps=ADAM_EPSILON), penalty=0.1)),
    "Adam(clip_gradient)": ("adam", {"clip_gradient": 0.1}, lambda: Adjusted(Adam(eps=ADAM_EPSILON), 0.1)),
    "SGD": ("sgd", {}, Descent),
    "SGD(momentum, wd)": ("sgd", {"momentum": 0.8, "wd": 0.1}, lambda: Adjusted(Descent(0.8), penalty=0.1)),
    "SGD(clip_gradient)": ("sgd", {"clip_gradient": 0.1}, lambda: Adjusted(Descent(), 0.1)),
    "NAG(momentum)": ("nag", {"momentum": 0.8}, lambda: Nesterov(0.8)),
    "AdaGrad": ("adagrad", {}, lambda: Scaling(1.0, 1.0, 1e-7)),
    "RMSProp": ("rmsprop", {}, lambda: Scaling(0.9, 0.1, 1e-8)),
}


@PROBES.each(_CASES)
def follows_numpy(bench: Bench, case: tuple[str, dict[str, Any], Callable[[], Optimiser]]) -> None:
    name, options, expected = case
    learner = Learner(LINEAR, optimiser=name, **options)
    bench.losses = learner.train(STEPS)
    agrees(bench, learner, expected(), [RATE] * STEPS)


@PROBES.add("a parameter's own factors on the rate and the penalty")
def factors(bench: Bench) -> None:
    learner = Learner(LINEAR, optimiser="sgd", wd=0.1)
    learner.parameters["bias"].lr_mult = learner.parameters["bias"].wd_mult = 3.0
    bench.losses = learner.train(STEPS)
    agrees(bench, learner, Adjusted(Descent(), penalty=0.1, bias_factor=3.0), [RATE] * STEPS)


@PROBES.add("allreduce_grads and update in place of step")
def in_two_calls(bench: Bench) -> None:
    learner = Learner(LINEAR, optimiser="sgd")
    for step in range(STEPS):
        bench.losses.append(learner.backward(step))
        learner.trainer.allreduce_grads()
        learner.trainer.update(ROWS)
    agrees(bench, learner, Descent(), [RATE] * STEPS)
    expect.refused("a step with stale gradients", lambda: learner.trainer.step(ROWS), UserWarning)


@PROBES.add("a learning rate set at each step")
def own_rates(bench: Bench) -> None:
    learner = Learner(LINEAR, optimiser="sgd")
    rates = [0.4 / (1 + step) for step in range(STEPS)]
    for step, rate in enumerate(rates):
        learner.trainer.set_learning_rate(rate)
        expect.close("the learning rate", learner.trainer.learning_rate, rate)
        bench.losses += learner.train(1, start=step)
    agrees(bench, learner, Descent(), rates)


# The first update is number 1.
_SCHEDULES: dict[str, tuple[dict[str, Any], Callable[[Array], Array]]] = {
    "FactorScheduler": ({"step": 4, "factor": 0.5}, lambda update: 0.5 ** ((update - 1) // 4)),
    "MultiFactorScheduler": (
        {"step": [3, 8], "factor": 0.5},
        lambda update: 0.5 ** np.searchsorted([3, 8], update),
    ),
    "PolyScheduler": ({"max_update": STEPS}, lambda update: (1 - update / STEPS) ** 2),
    "CosineScheduler": (
        {"max_update": STEPS, "warmup_steps": 5},
        lambda update: np.where(update < 5, update / 5, np.cos(np.pi / 2 * (update - 5) / (STEPS - 5)) ** 2),
    ),
}


@PROBES.each({name: name for name in _SCHEDULES})
def scheduled(bench: Bench, name: str) -> None:
    options, shares = _SCHEDULES[name]
    scheduler = getattr(mxnet.lr_scheduler, name)(base_lr=RATE, **options)
    learner = Learner(LINEAR, optimiser="sgd", lr_scheduler=scheduler)
    bench.losses = learner.train(STEPS)
    agrees(bench, learner, Descent(), list(RATE * shares(np.arange(1, STEPS + 1))))
