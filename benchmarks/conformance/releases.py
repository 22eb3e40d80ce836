"""Asks a released wheel what it has registered, and compares that with what was read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.conformance.outcome import Outcome
from kernelgate_engine.smoke.environments import install
from kernelgate_engine.smoke.guest import Guest
from kernelgate_engine.smoke.sandbox import Sandbox


def ask(requirement: str, function: str) -> Any:
    """`function` is one of guest/registries.py."""
    interpreter = install(requirement).interpreter.with_layer(Path(__file__).resolve().parent / "guest")
    with Guest(Sandbox(), interpreter, "registries") as guest:
        return guest.call(function)


def compared(subject: str, reported: Mapping[Any, object], read: Mapping[Any, object]) -> Outcome:
    faults = [f"missing {key}" for key in reported if key not in read]
    faults += [
        f"{key} is {read[key]}, and the wheel has {value}"
        for key, value in reported.items()
        if read.get(key, value) != value
    ]
    matched = len(reported) - len(faults)
    faults += [f"extra {key}" for key in read if key not in reported]
    return Outcome(subject, matched, len(reported), tuple(faults))
