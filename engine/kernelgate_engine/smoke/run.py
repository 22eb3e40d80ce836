"""Runs a suite on the runtime that fits, and says what it could not test."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from kernelgate_config.errors import Incomplete
from kernelgate_engine.report.wording import counted, provider_name
from kernelgate_engine.smoke.change import PROVIDERS_THAT_RUN, Change
from kernelgate_engine.smoke.choice import chosen_runtimes
from kernelgate_engine.smoke.environments import Runtime
from kernelgate_engine.smoke.guest import Guest, GuestFailure
from kernelgate_engine.smoke.records import Check, SmokeReport
from kernelgate_engine.smoke.sandbox import Sandbox
from kernelgate_engine.smoke.suite import Progress, Suite, Trial

# How Python fails when it calls into C++ that the wheel under it does not have.
MISSING_BINDING = re.compile(
    r"ImportError: cannot import name \S+ from '[\w.]*(capi|pybind)"
    r"|AttributeError: (module |type object )?'[\w.]*(capi|pybind)"
    r"|incompatible (function|constructor) arguments"
)


def run_suite(
    suite: Suite,
    sandbox: Sandbox,
    *,
    spec: str | None = None,
    change: Change | None = None,
    head_wheel: Path | None = None,
    base_wheel: Path | None = None,
    models: Sequence[Path] = (),
    only: Sequence[str] = (),
    progress: Progress = lambda done, total: None,
) -> SmokeReport:
    """The wheels are what CI built. What could not be run is an `error` among the checks."""
    if change and change.edited_workflows and (head_wheel or (change.policy.smoke.artifact and not spec)):
        detail = "The change edits how CI builds the artifact, so the artifact says nothing about its code."
        return SmokeReport(
            suite.name, checks=(Check("artifact", change.edited_workflows[0], "error", detail),)
        )
    with contextlib.ExitStack() as stack:
        try:
            sandbox.require()
            head, base = stack.enter_context(chosen_runtimes(suite, change, spec, head_wheel, base_wheel))
        except Incomplete as error:
            subject = spec or (head_wheel.name if head_wheel else "the runtime")
            return SmokeReport(
                suite.name, checks=(Check("runtime", subject, "error", f"Cannot test: {error}"),)
            )
        trial = Trial(suite, sandbox, head, base, change, progress, models, only)
        checks = tuple(_with_unrun_code(trial, list(_checks(trial))))
        return SmokeReport(suite.name, head.info, base.info if base else None, checks, tuple(_notes(trial)))


def _checks(trial: Trial) -> Iterator[Check]:
    subject = f"{trial.head.info.package} {trial.head.info.version}"
    try:
        if trial.suite.checks_import:
            yield from trial.suite.run(trial)
        elif problem := _import_problem(trial, trial.head):
            yield _import_check(trial, subject, problem)
        elif trial.base and trial.base != trial.head and (problem := _import_problem(trial, trial.base)):
            yield _untestable_base(trial.base, subject, problem)
        else:
            yield from trial.suite.run(trial)
    except Incomplete as error:
        yield Check("runtime", subject, "error", f"Cannot test: {error}")


def _import_problem(trial: Trial, runtime: Runtime) -> str | None:
    with Guest(trial.sandbox, runtime.interpreter, runtime.dialect) as guest:
        try:
            guest.start()
        except GuestFailure as failure:
            return str(failure)
    return None


def _import_check(trial: Trial, subject: str, problem: str) -> Check:
    if trial.head.info.origin == "release":
        return Check(
            "import", subject, "error", f"Cannot test: {trial.head.info} does not import here: {problem}"
        )
    if trial.base and (base_problem := _import_problem(trial, trial.base)):
        return _untestable_base(trial.base, subject, base_problem)
    return Check("import", subject, "fail", f"The runtime does not import: {problem}", trial.command())


def _untestable_base(base: Runtime, subject: str, problem: str) -> Check:
    return Check(
        "import", subject, "error", f"Cannot test: the base ({base.info}) does not import: {problem}"
    )


def _with_unrun_code(trial: Trial, checks: list[Check]) -> Iterator[Check]:
    unrun = trial.suite.native(trial.change) if trial.change and not trial.head.info.is_built else []
    for check in checks:
        if unrun and check.status == "fail" and MISSING_BINDING.search(check.detail):
            detail = f"{check.detail} This may only need the change's C++."
            yield msgspec.structs.replace(check, status="error", detail=detail)
        else:
            yield check
    if unrun and trial.change:
        yield unrun_code(trial.change, unrun)
    elif trial.change:
        providers = {kernel.provider for kernel in trial.change.touched_kernels}
        for provider in sorted(providers.difference(PROVIDERS_THAT_RUN)):
            detail = "The change touches kernels of this provider, and the sandbox runs only the CPU's."
            yield Check("native-code", provider_name(provider), "error", detail)


def unrun_code(change: Change, unrun: Sequence[str]) -> Check:
    artifact = change.policy.smoke.artifact
    advice = (
        f"No wheel from the artifact `{artifact}` was at hand for this head."
        if artifact
        else "To test it, have CI upload its wheel, and name that artifact as `smoke.artifact` in the policy."
    )
    detail = (
        f"The change's C++ was not run: a release wheel does not hold it. {advice} "
        "Locally, give a wheel that you built to `--runtime`."
    )
    others = f" and {counted(len(unrun) - 1, 'other file')}" if len(unrun) > 1 else ""
    return Check("native-code", unrun[0] + others, "error", detail)


def _notes(trial: Trial) -> Iterator[str]:
    if trial.base and trial.base.info.origin == "release" and trial.head.info.origin != "release":
        yield "There is no build of the merge base, so the nearest release stands in for it."
    if not trial.sandbox.isolated:
        yield "This ran without the sandbox."
