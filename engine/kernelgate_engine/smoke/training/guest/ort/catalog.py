from collections.abc import Sequence

import onnxruntime

from kernelgate_engine.smoke.training.guest.ort import (
    blocks,
    building,
    checkpoints,
    generation,
    gradients,
    learning,
    losses,
    module,
    schedules,
)
from kernelgate_engine.smoke.training.guest.ort.operators import operator_probes
from kernelgate_engine.smoke.training.guest.probe import Probe
from kernelgate_engine.smoke.training.guest.sources import source_probes


def probes(operators: Sequence[str], sources: Sequence[str]) -> list[Probe]:
    return [
        *learning.PROBES,
        *gradients.PROBES,
        *operator_probes(operators),
        *losses.PROBES,
        *checkpoints.PROBES,
        *checkpoints.RESUMING,
        *module.EXPORTING,
        *module.PROBES,
        *generation.PROBES,
        *blocks.PROBES,
        *building.PROBES,
        *schedules.PROBES,
        *source_probes(onnxruntime, sources),
    ]
