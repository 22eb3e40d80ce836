"""The gradient kernels that a change touches, and the operators that reach them."""

import re
from collections.abc import Iterator, Sequence

from kernelgate_engine.smoke.change import PROVIDERS_THAT_RUN
from kernelgate_engine.smoke.records import Check
from kernelgate_engine.smoke.suite import Trial
from kernelgate_engine.smoke.training.probing import Side

MAX_OPERATORS = 100
GRADIENT = re.compile(r"(\w+?)Grad(_\w+)?")


def gradient_kernels(trial: Trial) -> list[str]:
    """Only a wheel that was built from the change holds them."""
    if trial.change is None or not trial.head.info.is_built:
        return []
    on_cpu = (kernel for kernel in trial.change.touched_kernels if kernel.provider in PROVIDERS_THAT_RUN)
    return sorted({kernel.op for kernel in on_cpu if GRADIENT.fullmatch(kernel.op)})


def forward_operators(kernels: Sequence[str]) -> list[str]:
    """`ReluGrad` and `SoftmaxGrad_13` are reached through `Relu` and `Softmax`."""
    return sorted({GRADIENT.sub(r"\1", kernel) for kernel in kernels})[:MAX_OPERATORS]


def unreached(kernels: Sequence[str], head: Side) -> Iterator[Check]:
    ran = {op for outcome in head.outcomes.values() for op in outcome.operators}
    reason = "The change touches this kernel, and no generated graph uses it."
    return (Check("gradients", kernel, "skipped", reason) for kernel in kernels if kernel not in ran)
