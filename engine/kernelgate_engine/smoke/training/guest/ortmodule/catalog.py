from collections.abc import Sequence

from kernelgate_engine.smoke.training.guest.ortmodule import behaviour, skip_check
from kernelgate_engine.smoke.training.guest.probe import Probe


def probes(_operators: Sequence[str], _sources: Sequence[str]) -> list[Probe]:
    return [*skip_check.PROBES, *behaviour.PROBES]
