"""A Gluon model's gradients, losses and steps agree with NumPy's, hybridised or not."""

import mxnet
import numpy as np
from mxnet import autograd, gluon

from kernelgate_engine.smoke.training.guest import expect, problems, reference
from kernelgate_engine.smoke.training.guest.gluon.models import RATE, Learner, tensor
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import BATCHES, LINEAR, MIXED, Problem
from kernelgate_engine.smoke.training.guest.reference import Adam, Loss, Optimiser, mean_of

LEARNING = Probes("learning")
GRADIENTS = Probes("gradients")
LOSSES = Probes("loss")
STEPS = 30
MODES = {"imperative": False, "hybridised": True}
L2_LOSS = mean_of(lambda scores, target: reference.squared_errors(scores, target) / 2)
ADAM_EPSILON = 1e-8


def agrees(bench: Bench, learner: Learner, optimiser: Optimiser, rates: list[float]) -> None:
    losses, weights = learner.problem.trained(L2_LOSS, optimiser, rates)
    expect.follows("NumPy's", bench.losses, losses)
    expect.falls(bench.losses, BATCHES)
    expect.all_close("after training, {}", learner.weights, weights)


@LEARNING.each({f"Adam, {mode}": hybridised for mode, hybridised in MODES.items()})
def adam(bench: Bench, hybridised: bool) -> None:
    learner = Learner(MIXED, hybridised)
    bench.losses = learner.train(STEPS)
    agrees(bench, learner, Adam(eps=ADAM_EPSILON), [RATE] * STEPS)


LEARNING.first_is_essential()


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


@GRADIENTS.each(
    {f"batch normalisation learns its statistics only in training, {m}": on for m, on in MODES.items()}
)
def batch_normalisation(_: Bench, hybridised: bool) -> None:
    rows = LINEAR.batch(0).inputs["x"]
    layer = gluon.nn.BatchNorm()
    layer.initialize()
    layer.hybridize(hybridised)
    with autograd.record():
        output = layer(tensor(rows))
    output.backward()
    expect.close(
        "in training, the output", output.asnumpy(), (rows - rows.mean(0)) / np.sqrt(rows.var(0) + 1e-5)
    )
    layer.save_parameters("parameters")
    loaded = gluon.nn.BatchNorm()
    loaded.load_parameters("parameters")
    expected = (rows - 0.1 * rows.mean(0)) / np.sqrt(0.9 + 0.1 * rows.var(0) + 1e-5)
    expect.close("after loading, the output in evaluation", loaded(tensor(rows)).asnumpy(), expected)


@LEARNING.add("DataLoader gives each row once")
def loader(_: Bench) -> None:
    rows = np.arange(7, dtype=np.float32)
    dataset = gluon.data.ArrayDataset(rows, -rows)
    batches = [[part.asnumpy().tolist() for part in batch] for batch in gluon.data.DataLoader(dataset, 4)]
    expect.equal("the list of batches", batches, [[[0, 1, 2, 3], [0, -1, -2, -3]], [[4, 5, 6], [-4, -5, -6]]])
    shuffled = np.concatenate([x.asnumpy() for x, _ in gluon.data.DataLoader(dataset, 2, shuffle=True)])
    expect.close("shuffled and sorted, the list of rows", np.sort(shuffled), rows)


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
