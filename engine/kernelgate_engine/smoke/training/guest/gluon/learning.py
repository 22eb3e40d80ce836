"""A Gluon model's gradients, losses and steps agree with NumPy's, hybridised or not."""

from collections.abc import Callable
from typing import Any

import mxnet
import numpy as np
from mxnet import autograd, gluon

from kernelgate_engine.smoke.training.guest import expect, problems, reference
from kernelgate_engine.smoke.training.guest.gluon.models import RATE, Learner
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import BATCHES, LINEAR, MIXED, Problem
from kernelgate_engine.smoke.training.guest.reference import Adam, Descent, Loss, Optimiser, mean_of

LEARNING = Probes("learning")
GRADIENTS = Probes("gradients")
LOSSES = Probes("loss")
STEPS = 30
MODES = {"imperative": False, "hybridised": True}
L2_LOSS = mean_of(lambda scores, target: reference.squared_errors(scores, target) / 2)
ADAM_EPSILON = 1e-8


def _agrees(bench: Bench, learner: Learner, optimiser: Optimiser, rates: list[float]) -> None:
    losses, weights = learner.problem.trained(L2_LOSS, optimiser, rates)
    expect.follows("NumPy's", bench.losses, losses)
    expect.falls(bench.losses, BATCHES)
    expect.all_close("after training, {}", learner.weights, weights)


@LEARNING.each({f"Adam, {mode}": hybridised for mode, hybridised in MODES.items()})
def adam(bench: Bench, hybridised: bool) -> None:
    learner = Learner(MIXED, hybridised)
    bench.losses = learner.train(STEPS)
    _agrees(bench, learner, Adam(eps=ADAM_EPSILON), [RATE] * STEPS)


LEARNING.first_is_essential()


@LEARNING.each(
    {
        "Adam(beta1, beta2, epsilon)": (
            {"beta1": 0.7, "beta2": 0.9, "epsilon": 0.05},
            lambda: Adam((0.7, 0.9), 0.05),
        ),
        "SGD": ({"optimiser": "sgd"}, Descent),
        "SGD(momentum, wd)": ({"optimiser": "sgd", "momentum": 0.8, "wd": 0.1}, lambda: Descent(0.8, 0.1)),
    }
)
def optimisers(bench: Bench, case: tuple[dict[str, Any], Callable[[], Optimiser]]) -> None:
    learner = Learner(LINEAR, **case[0])
    bench.losses = learner.train(STEPS)
    _agrees(bench, learner, case[1](), [RATE] * STEPS)


@LEARNING.add("a learning rate set at each step")
def own_rates(bench: Bench) -> None:
    learner = Learner(LINEAR, optimiser="sgd")
    rates = [0.4 / (1 + step) for step in range(STEPS)]
    for step, rate in enumerate(rates):
        learner.trainer.set_learning_rate(rate)
        expect.close("the learning rate", learner.trainer.learning_rate, rate)
        bench.losses += learner.train(1, start=step)
    _agrees(bench, learner, Descent(), rates)


@LEARNING.add("FactorScheduler")
def scheduled(bench: Bench) -> None:
    learner = Learner(LINEAR, optimiser="sgd", lr_scheduler=mxnet.lr_scheduler.FactorScheduler(10, 0.5))
    bench.losses = learner.train(STEPS)
    _agrees(bench, learner, Descent(), [RATE / 2 ** (step // 10) for step in range(STEPS)])


@GRADIENTS.each(
    {
        f"{model}, {mode}": (problem, hybridised)
        for model, problem in problems.MODELS.items()
        for mode, hybridised in MODES.items()
    }
)
def agree_with_finite_differences(_: Bench, case: tuple[Problem, bool]) -> None:
    learner = Learner(*case)
    learner.backward(1)
    learner.backward(0)
    expect.all_close("the gradient of {}", learner.gradients, learner.problem.gradients(L2_LOSS))


@GRADIENTS.add("add up until they are reset, where that is asked for")
def accumulate(_: Bench) -> None:
    learner = Learner(LINEAR)
    learner.net.collect_params().setattr("grad_req", "add")
    first, second = (LINEAR.gradients(L2_LOSS, step=step) for step in range(2))
    learner.backward(0)
    learner.backward(1)
    both = {name: first[name] + second[name] for name in first}
    expect.all_close("after two batches, the gradient of {}", learner.gradients, both)
    learner.net.collect_params().zero_grad()
    learner.backward(1)
    expect.all_close("after `zero_grad`, the gradient of {}", learner.gradients, second)


@GRADIENTS.add("dropout is on only while training is recorded")
def modes(_: Bench) -> None:
    dropout, ones = gluon.nn.Dropout(0.5), mxnet.nd.ones(256)
    expect.close("outside `record`, the output", dropout(ones).asnumpy(), np.ones(256))
    with autograd.record():
        expect.equal("in `record`, the set of outputs", set(dropout(ones).asnumpy().tolist()), {0.0, 2.0})
        with autograd.pause():
            expect.true(not autograd.is_recording(), "`pause` goes on recording")
            expect.close("in `pause`, the output", dropout(ones).asnumpy(), np.ones(256))
    expect.true(not autograd.is_recording() and not autograd.is_training(), "`record` outlasts its block")


def _huber(scores: reference.Array, target: reference.Array) -> reference.Array:
    errors = reference.absolute_errors(scores, target)
    return np.where(errors > 1, errors - 0.5, errors**2 / 2)


@LOSSES.each(
    {
        "L2Loss": ("L2Loss", L2_LOSS, "values"),
        "L1Loss": ("L1Loss", mean_of(reference.absolute_errors), "values"),
        "HuberLoss": ("HuberLoss", mean_of(_huber), "values"),
        "SoftmaxCELoss": ("SoftmaxCELoss", mean_of(reference.cross_entropies), "labels"),
        "SigmoidBCELoss": ("SigmoidBCELoss", mean_of(reference.binary_cross_entropies), "bits"),
    }
)
def losses(_: Bench, case: tuple[str, Loss, str]) -> None:
    name, expected, answer = case
    learner = Learner(LINEAR, loss=getattr(gluon.loss, name)(), answer=answer)
    expect.close("the loss", learner.backward(), expected(LINEAR.scores(), LINEAR.batch(0).answer(answer)))
    expect.all_close("the gradient of {}", learner.gradients, LINEAR.gradients(expected, answer))
