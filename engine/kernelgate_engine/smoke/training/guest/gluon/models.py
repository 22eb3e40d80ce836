"""The problems as Gluon blocks, and a training loop."""

from typing import Any

import mxnet
import numpy as np
from mxnet import autograd, gluon

from kernelgate_engine.smoke.training.guest import problems
from kernelgate_engine.smoke.training.guest.problems import ROWS, Problem
from kernelgate_engine.smoke.training.guest.reference import Array, Arrays

RATE = 0.05


def tensor(array: Array) -> Any:
    return mxnet.nd.array(array, dtype=np.float32 if array.dtype == bool else array.dtype)


class Mixed(gluon.HybridBlock):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        with self.name_scope():
            self.inner = gluon.nn.Dense(2, use_bias=False, in_units=4)
            self.table = gluon.nn.Embedding(5, 2)
            self.outer = gluon.nn.Dense(3, in_units=2)
            self.gain = self.params.get("gain", shape=(3,), grad_req="null")

    def hybrid_forward(self, ops: Any, x: Any, ids: Any, mask: Any, gain: Any) -> Any:
        hidden = ops.tanh(self.inner(x * mask) + self.table(ids))
        return ops.broadcast_mul(self.outer(hidden), ops.expand_dims(gain, 0))


def _sequence(*layers: Any) -> Any:
    block = gluon.nn.HybridSequential()
    block.add(*layers)
    return block


def _built(problem: Problem) -> tuple[Any, list[Any]]:
    """The block, and its parameters in the order of the problem's."""
    nn = gluon.nn
    if problem is problems.MIXED:
        net = Mixed()
        return net, [net.inner.weight, net.table.weight, net.outer.weight, net.outer.bias, net.gain]
    if problem is problems.CONVOLUTION:
        net = _sequence(nn.Conv2D(2, 2, in_channels=2), nn.Flatten())
    elif problem is problems.EMBEDDING:
        net = _sequence(nn.Embedding(5, 3))
    elif problem is problems.NORMALISATION:
        net = _sequence(nn.Dense(3, use_bias=False, in_units=4), nn.LayerNorm(in_channels=3))
    else:
        net = _sequence(nn.Dense(3, in_units=4))
    return net, list(net.collect_params().values())


class Learner:
    def __init__(
        self,
        problem: Problem,
        hybridised: bool = False,
        optimiser: str = "adam",
        loss: Any = None,
        answer: str = "values",
        **options: Any,
    ) -> None:
        self.problem, self.answer = problem, answer
        self.net, parameters = _built(problem)
        self.parameters = dict(zip(problem.shapes, parameters, strict=True))
        self.net.initialize()
        for name, parameter in self.parameters.items():
            parameter.set_data(tensor(problem.weights[name]))
        self.loss = gluon.loss.L2Loss() if loss is None else loss
        if hybridised:
            self.net.hybridize()
            self.loss.hybridize()
        self.trainer = gluon.Trainer(self.net.collect_params(), optimiser, {"learning_rate": RATE} | options)

    @property
    def weights(self) -> Arrays:
        return {name: parameter.data().asnumpy() for name, parameter in self.parameters.items()}

    @property
    def gradients(self) -> Arrays:
        """Of the mean loss. Gluon holds those of the sum over the batch."""
        return {name: self.parameters[name].grad().asnumpy() / ROWS for name in self.problem.trainable}

    def inputs(self, step: int = 0) -> list[Any]:
        return [tensor(array) for array in self.problem.batch(step).inputs.values()]

    def backward(self, step: int = 0) -> float:
        answer = self.problem.batch(step).answer(self.answer).astype(np.float32)
        with autograd.record():
            losses = self.loss(self.net(*self.inputs(step)), tensor(answer))
        losses.backward()
        return float(losses.asnumpy().mean())

    def train(self, steps: int, start: int = 0) -> list[float]:
        losses = []
        for step in range(start, start + steps):
            losses.append(self.backward(step))
            self.trainer.step(ROWS)
        return losses
