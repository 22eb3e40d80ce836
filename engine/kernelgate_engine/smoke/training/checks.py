"""Turns what the probes found on the head and on the base into checks."""

import contextlib
import glob
from collections.abc import Iterator, Sequence

import msgspec

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.smoke.environments import find_recipe
from kernelgate_engine.smoke.overlay import installed_path
from kernelgate_engine.smoke.records import Check, Status, against_base
from kernelgate_engine.smoke.sandbox import Limits
from kernelgate_engine.smoke.suite import Trial
from kernelgate_engine.smoke.training import curves, ortmodule, touched
from kernelgate_engine.smoke.training.probing import Family, Outcome, Planned, Side, probe_both

LIMITS = Limits(seconds=40)
# torch maps gigabytes of CUDA libraries that it never reads here.
TORCH_LIMITS = Limits(memory=16 << 30, seconds=120)
# Two builds may round differently. One build, under two versions of its Python, has far less reason to.
SAME_BUILD_TOLERANCE = 1e-5
OTHER_BUILD_TOLERANCE = 2e-4
STATUSES: dict[str, Status] = {
    "right": "pass",
    "wrong": "fail",
    "raised": "fail",
    "inapplicable": "skipped",
    "untested": "error",
}


def training_checks(trial: Trial) -> list[Check]:
    is_mxnet = trial.head.dialect == "mxnet"
    kernels = [] if is_mxnet else touched.gradient_kernels(trial)
    family = Family("gluon" if is_mxnet else "ort", touched.forward_operators(kernels), _sources(trial))
    head, base = probe_both(trial, family, LIMITS, trial.head, trial.base)
    if problem := _start_problem(trial, "import", head, base):
        return [problem]
    checks, unimported = list(_compared(trial, head, base)), head.unimported
    if not is_mxnet and (trial.selected_keys("skipcheck") or trial.selected_keys("ortmodule")):
        more, unimported = _ortmodule_checks(trial, unimported)
        checks += more
    if not checks:
        raise KernelgateError(f"no training check matches {' or '.join(trial.only)}")
    if trial.only:
        return checks
    reason = "No check imports this file, so it was only compiled."
    unrun = [Check("python-code", source, "skipped", reason) for source in unimported]
    return [*checks, *touched.unreached(kernels, head), *unrun]


def _sources(trial: Trial) -> list[str]:
    if trial.change is None:
        return []
    places = trial.suite.python[trial.head.dialect]
    kept = (path for path in trial.change.paths if path in trial.change.head)
    return [place for path in kept if (place := installed_path(path, places))]


def _ortmodule_checks(trial: Trial, sources: Sequence[str]) -> tuple[list[Check], Sequence[str]]:
    """The checks, and those of `sources` that they did not import either."""
    environment = find_recipe(ortmodule.RECIPE)
    if environment is None:
        detail = "ORTModule's environment is not installed. `kernelgate admin runtimes install` installs it."
        return [Check("skipcheck", "ORTModule", "skipped", detail)], sources
    with contextlib.ExitStack() as stack:
        runtime = stack.enter_context(ortmodule.with_torch(trial.head, environment))
        old = trial.base if trial.base != trial.head else None
        old_runtime = stack.enter_context(ortmodule.with_torch(old, environment)) if old else None
        head, base = probe_both(
            trial, Family("ortmodule", sources=sources), TORCH_LIMITS, runtime, old_runtime
        )
    problem = _start_problem(trial, "skipcheck", head, base)
    return [problem] if problem else list(_compared(trial, head, base)), head.unimported


def _start_problem(trial: Trial, name: str, head: Side, base: Side | None) -> Check | None:
    """The one check that stands for all, if a side does not run at all."""
    info = trial.head.info
    subject = f"{info.package} {info.version}"
    if base and trial.base and base.unfit:
        return Check(
            name, subject, "error", f"Cannot test: the base ({trial.base.info}) does not run: {base.unfit}"
        )
    if not head.import_problem:
        return None
    release_package = trial.suite.packages[trial.head.dialect]
    if "training" in release_package and "training" not in info.package:
        detail = f"Cannot test: {info} is not a training build, as `{release_package}` is."
        return Check(name, subject, "error", detail)
    if info.origin == "release":
        return Check(
            name, subject, "error", f"Cannot test: {info} does not import here: {head.import_problem}"
        )
    return Check(name, subject, "fail", f"It does not import: {head.import_problem}", trial.command())


def _compared(trial: Trial, head: Side, base: Side | None) -> Iterator[Check]:
    for probe, outcome in head.outcomes.items():
        old = base.outcomes.get(probe) if base else None
        if trial.base == trial.head:
            old = outcome
        check = _with_curves(trial, probe, outcome, old)
        yield against_base(check, _check(probe, old) if old else None)


def _check(probe: Planned, outcome: Outcome) -> Check:
    return Check(probe.name, probe.subject, STATUSES[outcome.result], outcome.detail)


def _with_curves(trial: Trial, probe: Planned, head: Outcome, base: Outcome | None) -> Check:
    check = _check(probe, head)
    old = base.losses if base else []
    tolerance = OTHER_BUILD_TOLERANCE if trial.head.info.is_built else SAME_BUILD_TOLERANCE
    parting = curves.parting_step(old, head.losses, tolerance)
    if parting and base and head.result == base.result == "right":
        values = f"{head.losses[parting - 1]}, not {old[parting - 1]}"
        check = Check(
            probe.name, probe.subject, "fail", f"the loss parts from the base's at step {parting}: {values}"
        )
    if check.status == "fail":
        check = msgspec.structs.replace(check, repeat=trial.command("--only", glob.escape(probe.case)))
    if head.losses and (probe.essential or check.status == "fail"):
        check = msgspec.structs.replace(check, figures=(curves.figure(old, head.losses, parting),))
    return check
