"""ORTModule stands in for the torch module that it wraps."""

from typing import Any

import torch

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.ortmodule.package import optim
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
from kernelgate_engine.smoke.training.guest.problems import ROWS

PROBES = Probes("ortmodule")


class Structured(Mixed):
    def forward(self, batch: Any, shift: Any = None, factor: float = 1.0) -> Any:
        hidden = self.hidden(batch["x"], *batch["rest"])
        scores = self.scores(hidden) * factor + shift
        return {"scores": scores, "more": (hidden * 2, scores.argmax(dim=1))}


@PROBES.add("nested and keyword inputs, and outputs that are unused or have no gradient")
def structures(_: Bench) -> None:
    def run(model: Any, step: int, used: str) -> dict[str, Any]:
        x, *rest = inputs(step)
        shift = torch.arange(3.0, requires_grad=True)
        outputs = model({"x": x.requires_grad_(), "rest": rest}, factor=2.0 + step, shift=shift)
        named = {"scores": outputs["scores"], "hidden": outputs["more"][0], "best": outputs["more"][1]}
        if model.training:
            torch.stack([named[name].square().sum() for name in used.split()]).sum().backward()
        return named | {"the gradient of `x`": x.grad, "the gradient of `shift`": shift.grad}

    plain, wrapped = pair = twins(Structured())
    agree("with both outputs used", pair, lambda model: run(model, 0, "scores hidden"))
    agree("with the first output used", pair, lambda model: run(model, 1, "scores"))
    agree("with the second output used", pair, lambda model: run(model, 2, "hidden"))
    agree("in evaluation", (plain.eval(), wrapped.eval()), lambda model: run(model, 0, ""))


@PROBES.add("other batch sizes, strided tensors and accumulated gradients")
def batches(_: Bench) -> None:
    def run(model: Any) -> dict[str, Any]:
        first = model(*inputs(0))
        second = model(*(tensor[::2] for tensor in inputs(1)))
        first.sum().backward()
        (second.t() * torch.arange(ROWS / 2)).sum().backward()
        return {"the first output": first, "the second output": second}

    agree("after two batches", twins(Mixed()), run)


class Cube(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, x: Any, factor: float) -> Any:
        context.save_for_backward(x)
        context.factor = factor
        return factor * x**3

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        return gradient * 3 * context.factor * context.saved_tensors[0] ** 2, None


class Classifier(torch.nn.Module):  # type: ignore[misc]
    """Of operators for which ORTModule has its own export or gradient."""

    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.convolution = torch.nn.Conv2d(1, 2, 2)
        self.normalisation = torch.nn.LayerNorm(8)
        self.dropout = torch.nn.Dropout(0.5)
        self.last = torch.nn.Linear(8, 3)

    def forward(self, images: Any, labels: Any) -> Any:
        maps = torch.nn.functional.max_pool2d(self.convolution(images), 2).flatten(1)
        scores = Cube.apply(self.last(torch.nn.functional.gelu(self.normalisation(maps))), 0.5)
        return torch.nn.functional.cross_entropy(scores, labels, ignore_index=1), self.dropout(maps)


@PROBES.add("convolution, pooling, normalisation, dropout, cross entropy and an autograd function")
def layers(_: Bench) -> None:
    plain, wrapped = pair = twins(Classifier())
    batch = torch.randn(6, 1, 5, 5), torch.arange(6) % 3
    agree("in training", pair, lambda model: backward(model(*batch)[0]))
    expect.true((wrapped(*batch)[1] == 0).any(), "dropout is off in training")
    evaluating = plain.eval(), wrapped.eval()
    agree(
        "in evaluation",
        evaluating,
        lambda model: dict(zip(("the loss", "dropout's output"), model(*batch), strict=True)),
    )


@PROBES.add("state_dict and load_state_dict")
def state(_: Bench) -> None:
    plain, wrapped = pair = twins(Mixed())
    expect.equal("the list of keys", list(wrapped.state_dict()), list(plain.state_dict()))
    agree("at first", pair, lambda model: backward(loss_of(model)))
    halved = {name: value / 2 for name, value in plain.state_dict().items()}
    for model in pair:
        model.load_state_dict(halved)
    agree("after `load_state_dict`", pair, lambda model: backward(loss_of(model)))


def fused_adam(mode: str, twin: Any) -> None:
    @PROBES.add(f"FusedAdam on a CPU, {mode}", fixed_after="1.19.2")
    def follows_torch(bench: Bench) -> None:
        options = {"lr": 0.05, "betas": (0.8, 0.95), "eps": 0.01, "weight_decay": 0.2}
        model, plain = Mixed(), Mixed()
        fused = optim.FusedAdam(model.parameters(), adam_w_mode=optim.AdamWMode[mode], **options)
        bench.losses = train(model, fused, 6)
        resumed = optim.FusedAdam(model.parameters(), adam_w_mode=optim.AdamWMode[mode], **options)
        resumed.load_state_dict(fused.state_dict())
        bench.losses += train(model, resumed, 6, start=6)
        expect.follows("torch's", bench.losses, train(plain, twin(plain.parameters(), **options), 12))
        expect.all_close("after training, {}", weights_of(model), weights_of(plain))


fused_adam("ADAM_L2_REGULARIZATION", torch.optim.Adam)
fused_adam("ADAMW_TORCH", torch.optim.AdamW)
