"""Runs one family of probes on the head and the base, side by side."""

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Literal

import msgspec
from packaging.version import Version

from kernelgate_engine.smoke.environments import Runtime
from kernelgate_engine.smoke.guest import Guest, GuestFailure
from kernelgate_engine.smoke.sandbox import Limits
from kernelgate_engine.smoke.suite import Progress, Trial

RUNNER = "kernelgate_engine.smoke.training.guest.runner"
# A hang in code that every probe uses would otherwise be waited for hundreds of times.
MAX_SECONDS_LOST = 90
# Building a gradient graph always logs these, so as last words they say nothing of a crash.
INFO_LOG = "[I:onnxruntime"


class Family(msgspec.Struct, frozen=True):
    """The probes of one API."""

    name: Literal["ort", "gluon", "ortmodule"]
    operators: Sequence[str] = ()
    """Those whose gradient kernels the change touches."""
    sources: Sequence[str] = ()
    """The changed Python, by its place in the package."""


class Planned(msgspec.Struct, frozen=True):
    name: str
    subject: str
    essential: bool = False
    inherits: bool = False
    fixed_after: str = ""

    @property
    def case(self) -> str:
        return f"{self.name}/{self.subject}"


class Outcome(msgspec.Struct, frozen=True):
    result: Literal["right", "wrong", "raised", "inapplicable", "untested"]
    detail: str = ""
    losses: list[float | None] = []
    """None is a loss that is not finite."""
    operators: list[str] = []
    saved: dict[str, str] = {}


@dataclass
class Side:
    """What the probes found on the head, or on the base."""

    import_problem: str = ""
    outcomes: dict[Planned, Outcome] = field(default_factory=dict)
    unimported: Sequence[str] = ()
    """The changed Python that no probe reached."""

    @property
    def unfit(self) -> str:
        """Why nothing can be learnt from this side, if so."""
        raised = (o.detail for probe, o in self.outcomes.items() if probe.essential and o.result == "raised")
        return self.import_problem or next(raised, "")

    @property
    def saved(self) -> dict[str, str]:
        return {name: text for outcome in self.outcomes.values() for name, text in outcome.saved.items()}


def probe_both(
    trial: Trial, family: Family, limits: Limits, head: Runtime, base: Runtime | None
) -> tuple[Side, Side | None]:
    def probed(
        runtime: Runtime, inherited: Callable[[], Mapping[str, str]] | None, progress: Progress
    ) -> Side:
        with Guest(trial.sandbox, runtime.interpreter, RUNNER, limits) as guest:
            return _Prober(trial, family, guest).run(inherited, progress)

    if base is None or base == head:
        return probed(head, None, trial.progress), None
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(probed, base, None, lambda done, total: None)
        return probed(head, lambda: pending.result().saved, trial.progress), pending.result()


@dataclass
class _Prober:
    trial: Trial
    family: Family
    guest: Guest
    seconds_lost: float = 0.0

    def run(self, inherited: Callable[[], Mapping[str, str]] | None, progress: Progress) -> Side:
        """`inherited` gives the files that the base saved. Without a base, a side opens its own."""
        try:
            planned = self.guest.call("plan", returns=list[Planned], **msgspec.structs.asdict(self.family))
        except GuestFailure as failure:
            return Side(failure.message)
        side = Side()
        chosen = sorted(filter(self._is_wanted, planned), key=lambda probe: probe.inherits)
        for done, probe in enumerate(chosen):
            progress(done, len(chosen))
            files = (inherited() if inherited else side.saved) if probe.inherits else {}
            side.outcomes[probe] = self._outcome(probe, files)
        progress(len(chosen), len(chosen))
        with contextlib.suppress(GuestFailure):
            side.unimported = self.guest.call("unimported", returns=list[str], sources=self.family.sources)
        return side

    def _is_wanted(self, probe: Planned) -> bool:
        info = self.trial.head.info
        if (
            probe.fixed_after
            and info.origin != "overlay"
            and _release(info.version) <= _release(probe.fixed_after)
        ):
            return False
        if probe.inherits and self.trial.base is None:
            return False
        return self.trial.selects(probe.name, probe.subject)

    def _outcome(self, probe: Planned, inherited: Mapping[str, str]) -> Outcome:
        if self.seconds_lost > MAX_SECONDS_LOST:
            return Outcome("untested", f"Not run: crashes and hangs had taken over {MAX_SECONDS_LOST} s.")
        started = time.monotonic()
        arguments = msgspec.structs.asdict(self.family) | {"case": probe.case, "inherited": inherited}
        try:
            return self.guest.call("run", returns=Outcome, **arguments)
        except GuestFailure as failure:
            self.seconds_lost += time.monotonic() - started
            is_chatter = failure.kind == "crash" and INFO_LOG in failure.message
            return Outcome("raised", failure.message.partition(":")[0] if is_chatter else failure.message)


def _release(version: str) -> tuple[int, ...]:
    return Version(version).release
