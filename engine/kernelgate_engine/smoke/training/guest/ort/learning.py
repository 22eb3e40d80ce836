"""The loss falls, and it and the weights follow the same steps taken in NumPy."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from kernelgate_engine.smoke.training.guest import expect, reference
from kernelgate_engine.smoke.training.guest.ort.losses import KINDS
from kernelgate_engine.smoke.training.guest.ort.package import api, artifacts, onnxblock
from kernelgate_engine.smoke.training.guest.ort.trainer import MEAN_SQUARED_ERROR, RATE, Trainer
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.problems import BATCHES, FAINT, LINEAR, MIXED, Problem
from kernelgate_engine.smoke.training.guest.reference import Adam, Arrays, Descent

PROBES = Probes("learning")
STEPS = 30
RATES = [RATE] * STEPS


def _agrees(bench: Bench, trainer: Trainer, expected: tuple[Sequence[float], Arrays]) -> None:
    expect.follows("NumPy's", bench.losses, expected[0])
    expect.falls(bench.losses, BATCHES)
    expect.all_close("after training, {}", trainer.weights, expected[1])


@PROBES.each({"AdamW on float, integer and boolean inputs": MIXED, "AdamW on tiny gradients": FAINT})
def adamw(bench: Bench, problem: Problem) -> None:
    trainer = Trainer.of(problem)
    bench.losses = trainer.train(STEPS)
    _agrees(bench, trainer, problem.trained(MEAN_SQUARED_ERROR, Adam(), RATES))


PROBES.first_is_essential()


@PROBES.add("a long run")
def long_run(bench: Bench) -> None:
    """For faults that come once in many steps."""
    trainer, rate, steps = Trainer.of(LINEAR), 0.002, 130
    trainer.optimizer.set_learning_rate(rate)
    bench.losses = trainer.train(steps)
    _agrees(bench, trainer, LINEAR.trained(MEAN_SQUARED_ERROR, Adam(), [rate] * steps))


@PROBES.add("SGD with CrossEntropyLoss")
def descent(bench: Bench) -> None:
    loss, kind = artifacts.LossType.CrossEntropyLoss, KINDS["CrossEntropyLoss"]
    trainer = Trainer.of(LINEAR, kind.answer, loss=loss, optimizer=artifacts.OptimType.SGD)
    bench.losses = trainer.train(STEPS)
    _agrees(bench, trainer, LINEAR.trained(reference.mean_of(kind.terms), Descent(), RATES, kind.answer))


@PROBES.each(
    {
        "AdamW(betas, eps)": {"betas": (0.7, 0.9), "eps": 0.05},
        "AdamW(weight_decay)": {"weight_decay": 0.3},
        "AdamW(bias_correction=False)": {"bias_correction": False},
    }
)
def adamw_options(bench: Bench, options: dict[str, Any]) -> None:
    trainer = Trainer.of(LINEAR, optimizer=onnxblock.optim.AdamW(**options))
    bench.losses = trainer.train(STEPS)
    _agrees(bench, trainer, LINEAR.trained(MEAN_SQUARED_ERROR, Adam(**options), RATES))


@PROBES.each({"AdamW with ClipGradNorm": ("AdamW", Adam), "SGD with ClipGradNorm": ("SGD", Descent)})
def clipping(bench: Bench, case: tuple[str, Callable[[], reference.Optimiser]]) -> None:
    name, optimiser = case
    max_norm = 1.25
    block = getattr(onnxblock.optim, name)(clip_grad=onnxblock.optim.ClipGradNorm(max_norm))
    trainer = Trainer.of(LINEAR, optimizer=block)
    bench.losses = trainer.train(STEPS)
    _agrees(bench, trainer, LINEAR.trained(MEAN_SQUARED_ERROR, optimiser(), RATES, max_norm=max_norm))


@PROBES.add("a learning rate set at each step")
def own_rates(bench: Bench) -> None:
    trainer = Trainer.of(LINEAR)
    rates = [[0.1, 0.0, 3e-7, 0.0123456, 1.5][step % 5] / (1 + step // 5) ** 2 for step in range(STEPS)]
    for step, rate in enumerate(rates):
        trainer.optimizer.set_learning_rate(rate)
        expect.close("the learning rate", trainer.optimizer.get_learning_rate(), rate, 1e-6)
        bench.losses.append(trainer.step(step))
    _agrees(bench, trainer, LINEAR.trained(MEAN_SQUARED_ERROR, Adam(), rates))


@PROBES.add("LinearLRScheduler")
def scheduled(bench: Bench) -> None:
    trainer = Trainer.of(LINEAR)
    warmup, total, peak = 6, STEPS - 2, 0.1
    scheduler = api.LinearLRScheduler(trainer.optimizer, warmup, total, peak)
    actual = []
    for step in range(STEPS):
        scheduler.step()
        actual.append(trainer.optimizer.get_learning_rate())
        bench.losses.append(trainer.step(step))
    # ONNX Runtime's binding takes the two counts the other way round from its Python. Either order is
    # accepted here, and a change of order shows against the base's curve.
    if math.isclose(actual[1], peak / total, rel_tol=1e-3):
        warmup, total = total, warmup
    falling = [max(0, total - step) / max(1, total - warmup) for step in range(warmup, STEPS)]
    rates = [peak * share for share in (*(step / warmup for step in range(warmup)), *falling)]
    expect.close("the learning rate", actual, rates)
    _agrees(bench, trainer, LINEAR.trained(MEAN_SQUARED_ERROR, Adam(), rates))
