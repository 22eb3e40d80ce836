"""SkipCheck saves time and changes no number. A check that is not skipped still does its work."""

from functools import cache, partial
from typing import Any

import torch

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.ortmodule.package import WrongDevice
from kernelgate_engine.smoke.training.guest.ortmodule.twins import (
    Mixed,
    agree,
    backward,
    inputs,
    loss_of,
    train,
    twins,
    weights_of,
)
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import BATCHES

PROBES = Probes("skipcheck")
STEPS = 18
DISABLED = "SKIP_CHECK_DISABLED"
FLAGS = ("SKIP_CHECK_DEVICE", "SKIP_CHECK_BUILD_GRADIENT", "SKIP_CHECK_EXECUTION_AGENT")
POLICIES = {"the default policy": None} | {policy: policy for policy in (*FLAGS, "|".join(FLAGS), DISABLED)}


def _trained(model: Any) -> list[float]:
    return train(model, torch.optim.SGD(model.parameters(), lr=0.1), STEPS)


@cache
def _losses_with_every_check() -> list[float]:
    return _trained(twins(Mixed(), DISABLED)[1])


def _evaluated(model: Any) -> dict[str, Any]:
    with torch.no_grad():
        return {f"the loss of batch {step}": loss_of(model, step) for step in range(BATCHES)}


@PROBES.each(POLICIES)
def same_losses(bench: Bench, policy: str | None) -> None:
    plain, wrapped = pair = twins(Mixed(), policy)
    bench.losses = _trained(wrapped)
    expect.true(wrapped.module.calls[0] < STEPS, "torch runs the model at each step, not ONNX Runtime")
    expect.follows("plain torch's", bench.losses, _trained(plain))
    expect.follows(f"that of {DISABLED}", bench.losses, _losses_with_every_check(), 0.0)
    expect.falls(bench.losses, BATCHES)
    expect.all_close("after training, {}", weights_of(wrapped), weights_of(plain))
    agree("in evaluation", (plain.eval(), wrapped.eval()), _evaluated)
    agree("back in training", pair, lambda model: backward(loss_of(model.train())))


PROBES.first_is_essential()


@PROBES.each(
    {
        f"{policy} sees that gradients are wanted of other tensors": policy
        for policy in (DISABLED, "SKIP_CHECK_DEVICE", "|".join((DISABLED, *FLAGS)))
    }
)
def rebuilds(_: Bench, policy: str) -> None:
    def with_input_gradient(model: Any) -> dict[str, Any]:
        x, *others = inputs()
        return backward(model(x.requires_grad_(), *others).square().sum()) | {"the gradient of `x`": x.grad}

    pair = twins(Mixed(), policy)
    agree("at first", pair, lambda model: backward(loss_of(model)))
    agree("once an input wants a gradient", pair, with_input_gradient)
    for model in pair:
        model.gain.requires_grad_(True)
        model.outer.requires_grad_(False)
    agree("once other parameters are frozen", pair, with_input_gradient)


class Scaled(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.scale = torch.nn.Parameter(torch.tensor([0.5, 2.0]))
        self.offset = 1.0

    def forward(self, x: Any, doubled: bool = False) -> Any:
        return x * self.scale * (2 if doubled else 1) + self.offset


@PROBES.each({f"{DISABLED} sees a changed model in {mode}": mode for mode in ("training", "evaluation")})
def exports_again(_: Bench, mode: str) -> None:
    pair = twins(Scaled().train(mode == "training"), DISABLED)
    x = torch.tensor([[1.0, -3.0]])
    agree("at first", pair, lambda model: {"the output": model(x, False)})
    agree("with another flag", pair, lambda model: {"the output": model(x, True)})
    agree("with another rank", pair, lambda model: {"the output": model(x[None], True)})
    for model in pair:
        model.offset = 5.0
    agree("with another attribute", pair, lambda model: {"the output": model(x[None], True)})


@PROBES.each(
    {f"{policy} sees an input on another device": policy for policy in (DISABLED, "|".join(FLAGS[1:]))}
)
def checks_devices(_: Bench, policy: str) -> None:
    for mode in ("training", "evaluation"):
        wrapped = twins(Scaled().train(mode == "training"), policy)[1]
        x = torch.tensor([[1.0, -3.0]])
        wrapped(x)
        # A tensor without data is the only other device that a machine without a GPU has.
        expect.refused(f"in {mode}, the input", partial(wrapped, x.to("meta")), WrongDevice)
