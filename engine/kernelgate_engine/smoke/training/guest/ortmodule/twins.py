"""One torch model twice: as it is, and inside ORTModule."""

import copy
import os
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.ortmodule.package import ortmodule
from kernelgate_engine.smoke.training.guest.problems import MIXED
from kernelgate_engine.smoke.training.guest.reference import Arrays


class Mixed(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        for name, value in MIXED.weights.items():
            self.register_parameter(name, torch.nn.Parameter(torch.tensor(value), name in MIXED.trainable))
        self.calls = [0]

    def hidden(self, x: Any, ids: Any, mask: Any) -> Any:
        self.calls[0] += 1
        embedded = torch.nn.functional.embedding(ids, self.table)
        return torch.tanh(torch.where(mask, x, torch.zeros_like(x)) @ self.inner.t() + embedded)

    def scores(self, hidden: Any) -> Any:
        return (hidden @ self.outer.t() + self.bias) * self.gain

    def forward(self, x: Any, ids: Any, mask: Any) -> Any:
        return self.scores(self.hidden(x, ids, mask))


def twins(plain: Any, skip_check: str | None = None) -> tuple[Any, Any]:
    """`skip_check` is the value of ORTMODULE_SKIPCHECK_POLICY, which is read as the module is made."""
    with mock.patch.dict(os.environ, {"ORTMODULE_SKIPCHECK_POLICY": skip_check} if skip_check else {}):
        return plain, ortmodule.ORTModule(copy.deepcopy(plain))


def inputs(step: int = 0) -> list[Any]:
    return [torch.tensor(array) for array in MIXED.batch(step).inputs.values()]


def loss_of(model: Any, step: int = 0) -> Any:
    return torch.nn.functional.mse_loss(model(*inputs(step)), torch.tensor(MIXED.batch(step).target))


def train(model: Any, optimiser: Any, steps: int, start: int = 0) -> list[float]:
    losses = []
    for step in range(start, start + steps):
        optimiser.zero_grad()
        loss = loss_of(model, step)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


def weights_of(model: Any) -> Arrays:
    return {name: value.numpy().copy() for name, value in model.state_dict().items()}


def agree(when: str, pair: tuple[Any, Any], run: Callable[[Any], dict[str, Any]]) -> None:
    """The tensors that `run` returns, and the parameters' gradients, are the same for both."""
    results = []
    for model in pair:
        model.zero_grad()
        named = run(model)
        named |= {f"the gradient of `{n}`": p.grad for n, p in model.named_parameters() if p.grad is not None}
        results.append({what: value.detach().numpy() for what, value in named.items() if value is not None})
    expected, actual = results
    for what, value in expected.items():
        expect.close(f"{when}, {what}", actual.get(what), value)
    for what in actual.keys() - expected.keys():
        expect.true(not actual[what].any(), f"{when}, {what} exists only in ORTModule")


def backward(loss: Any) -> dict[str, Any]:
    loss.backward()
    return {"the loss": loss}
