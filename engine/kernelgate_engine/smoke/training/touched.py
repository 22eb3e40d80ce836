"""The kernels that a change touches, as operators whose gradients can be checked."""

import re
from collections.abc import Iterator, Sequence

from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.smoke.records import Check
from kernelgate_engine.smoke.training.probing import Side

MAX_OPERATORS = 100
GRADIENT = re.compile(r"(\w+?)Grad(_\w+)?")


def on_cpu(kernels: Sequence[Kernel]) -> list[Kernel]:
    return [kernel for kernel in kernels if kernel.provider == "CPUExecutionProvider"]


def forward_operators(kernels: Sequence[Kernel]) -> list[str]:
    """`ReluGrad` and `SoftmaxGrad_13` are reached through `Relu` and `Softmax`."""
    gradients = (GRADIENT.fullmatch(kernel.op) for kernel in kernels)
    return sorted({gradient[1] for gradient in gradients if gradient})[:MAX_OPERATORS]


def unreached(kernels: Sequence[Kernel], head: Side) -> Iterator[Check]:
    ran = {op for outcome in head.outcomes.values() for op in outcome.operators}
    for op in sorted({kernel.op for kernel in kernels if GRADIENT.fullmatch(kernel.op)} - ran):
        yield Check(
            "gradients", op, "skipped", "The change touches this kernel, and no generated graph uses it."
        )
