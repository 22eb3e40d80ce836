"""The learning-rate schedules of `optim` and the loss scaler of `amp`, which are plain Python."""

import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.ort.package import training
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.reference import Array

PROBES = Probes("schedule")
PEAK, TOTAL, WARMUP = 0.5, 20, 4

# Each decay maps the part of the run after the warm-up, from 0 to 1, to a part of the peak rate.
_DECAYS: dict[str, tuple[dict[str, float], Callable[[Array], Array]]] = {
    "ConstantWarmupLRScheduler": ({}, np.ones_like),
    "LinearWarmupLRScheduler": ({}, lambda done: (1 - done).clip(0)),
    "CosineWarmupLRScheduler": ({}, lambda done: np.cos(np.pi * done / 2) ** 2),
    "CosineWarmupLRScheduler(cycles)": ({"cycles": 1.5}, lambda done: np.cos(np.pi * done * 1.5) ** 2),
    "PolyWarmupLRScheduler": ({}, lambda done: (1 - done).clip(0)),
    "PolyWarmupLRScheduler(lr_end, power)": (
        {"lr_end": PEAK / 10, "power": 2.0},
        lambda done: 0.1 + 0.9 * (1 - done).clip(0) ** 2,
    ),
}


@PROBES.each({subject: subject for subject in _DECAYS})
def rates(_: Bench, subject: str) -> None:
    options, decay = _DECAYS[subject]
    schedulers = importlib.import_module("onnxruntime.training.optim.lr_scheduler")
    config = importlib.import_module("onnxruntime.training.optim.config").SGDConfig(lr=PEAK)
    scheduler = getattr(schedulers, subject.partition("(")[0])(TOTAL, warmup=WARMUP / TOTAL, **options)
    steps = np.arange(TOTAL + 3)
    actual = [
        scheduler.get_lr(SimpleNamespace(optimization_step=int(step), optimizer_config=config))[0]
        for step in steps
    ]
    expected = np.where(steps < WARMUP, steps / WARMUP, decay((steps - WARMUP) / (TOTAL - WARMUP)))
    expect.close("the learning rate", actual, PEAK * expected)


@PROBES.add("DynamicLossScaler")
def loss_scale(_: Bench) -> None:
    def scales(scaler: Any, steps: str) -> list[float]:
        """`+` is a step with finite gradients, and `!` an overflow."""
        return [scaler.update(SimpleNamespace(all_finite=step == "+")) for step in steps]

    limits = {"loss_scale": 8.0, "up_scale_window": 2, "min_loss_scale": 2.0, "max_loss_scale": 32.0}
    scaler = training.amp.DynamicLossScaler(**limits)
    expected = [8, 16, 16, 32, 32, 32, 32, 16, 16, 8, 4, 2, 2, 2]
    expect.close("the loss scale", scales(scaler, "+++++++!+!!!!+"), expected)
    scaler.reset()
    expect.close("after `reset`, the loss scale", scales(scaler, "++"), [8, 16])
    usual = scales(training.amp.DynamicLossScaler(), "+" * 2000 * 9 + "!" * 25)
    expect.close("by default, the loss scale", np.log2(usual)[[1998, 1999, -26, -1]], [16, 17, 24, 0])
    fixed = training.amp.DynamicLossScaler(automatic_update=False, **limits)
    expect.close("without updates, the loss scale", scales(fixed, "++!"), [8, 8, 8])
