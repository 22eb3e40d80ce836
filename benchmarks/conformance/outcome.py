"""What a conformance check reports, and where it finds the real trees."""

import os
from pathlib import Path

import msgspec

from kernelgate_config.errors import KernelgateError


class Outcome(msgspec.Struct, frozen=True):
    subject: str
    matched: int
    total: int
    faults: tuple[str, ...] = ()
    """Differences from the answer key that nothing explains. Any of them fails the run."""
    remarks: tuple[str, ...] = ()


def clone(variable: str) -> Path:
    if folder := os.environ.get(variable):
        return Path(folder)
    raise KernelgateError(f"set {variable} to the folder of a clone with its whole history")
