from collections.abc import Sequence

import mxnet

from kernelgate_engine.smoke.training.guest.gluon import learning, optimisers, saving
from kernelgate_engine.smoke.training.guest.probe import Probe
from kernelgate_engine.smoke.training.guest.sources import source_probes


def probes(_operators: Sequence[str], sources: Sequence[str]) -> list[Probe]:
    return [
        *learning.LEARNING,
        *optimisers.PROBES,
        *learning.GRADIENTS,
        *learning.LOSSES,
        *saving.CHECKPOINTS,
        *saving.RESUMING,
        *saving.EXPORTING,
        *source_probes(mxnet, sources),
    ]
