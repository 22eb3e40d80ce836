"""Runs cases on one runtime, and says what went wrong: at which level, by how much, through which pass."""

import bisect
import contextlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from kernelgate_engine.smoke.environments import Runtime
from kernelgate_engine.smoke.graph.passes import KNOWN_PASSES
from kernelgate_engine.smoke.graph.picture import figure
from kernelgate_engine.smoke.graph.records import (
    FUSION,
    LEVELS,
    MODEL,
    Case,
    Expectation,
    Level,
    Outline,
    Problem,
)
from kernelgate_engine.smoke.guest import Guest, GuestFailure, own_interpreter
from kernelgate_engine.smoke.records import Check, Figure, Status
from kernelgate_engine.smoke.sandbox import Limits, Sandbox

GUESTS = "kernelgate_engine.smoke.graph.guest"
MAX_MODEL_BYTES = 256 << 20
AUTHOR_LIMITS = Limits(seconds=180, output=4 * MAX_MODEL_BYTES)
RUNNER_LIMITS = Limits(output=2 * MAX_MODEL_BYTES)


def new_author(sandbox: Sandbox, readable: Sequence[Path] = ()) -> Guest:
    return Guest(sandbox, own_interpreter(), f"{GUESTS}.author", AUTHOR_LIMITS, readable)


class Bench:
    def __init__(
        self, sandbox: Sandbox, runtime: Runtime, author: Guest, limits: Limits = RUNNER_LIMITS
    ) -> None:
        self._runner = Guest(sandbox, runtime.interpreter, f"{GUESTS}.runner", limits)
        self._author = author
        self._seconds = limits.seconds
        self._last_blamed = ""
        self.setbacks = 0
        """Grows with each case that crashes or hangs, by about the seconds that it costs."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.__exit__()

    def check(self, case: Case, explain: bool = True) -> Check:
        """`explain` finds the pass at fault, and draws the graphs."""
        problem = self._first_problem(case)
        if problem is None:
            return self._fusion_check(case, case.expectation) if case.expectation else _passed(case)
        status, detail = _judged(case, problem)
        if status != "fail" or not explain:
            return Check(case.name, case.subject, status, detail)
        if problem.level != "disabled":
            culprit = self._culprit(case, problem)
            detail += (
                f" The pass at fault is `{culprit}`."
                if culprit
                else " No pass that can be switched off is at fault."
            )
        after = None if problem.is_fatal else self._optimised(case, problem.level)
        return Check(
            case.name, case.subject, status, detail, figures=self._figures(case, problem.level, after)
        )

    def _first_problem(self, case: Case) -> Problem | None:
        problem = self._attempt(case, LEVELS[1:])
        if problem is None or not problem.is_fatal:
            return problem
        self.setbacks += int(self._seconds) if problem.kind == "hang" else 1
        # A process that died cannot say how far it got.
        attempts = (self._attempt(case, levels) for levels in (LEVELS[:0], LEVELS[1:2], LEVELS[2:3]))
        return next(filter(None, attempts), problem)

    def _attempt(self, case: Case, levels: Sequence[Level], without: Sequence[str] = ()) -> Problem | None:
        answer: Any = Problem | None
        try:
            problem: Problem | None = self._runner.call(
                "first_problem", returns=answer, bundle=case.bundle, levels=levels, without=without
            )
        except GuestFailure as failure:
            return Problem(
                levels[-1] if levels else "disabled",
                "hang" if failure.kind == "hang" else "crash",
                failure.message,
            )
        return problem

    def _culprit(self, case: Case, problem: Problem) -> str:
        def is_mended(without: Sequence[str]) -> bool:
            return self._attempt(case, [problem.level], without) is None

        # Neighbouring cases mostly share their fault. That saves a search, in which a crash costs a process.
        if self._last_blamed and is_mended([self._last_blamed]):
            earlier = list(itertools.takewhile(self._last_blamed.__ne__, KNOWN_PASSES))
            if problem.is_fatal or not is_mended(earlier):
                return self._last_blamed
        passes = list(KNOWN_PASSES)
        if not problem.is_fatal and not is_mended(passes):
            with contextlib.suppress(GuestFailure):
                passes += self._runner.call("logged_passes", returns=list[str], bundle=case.bundle)
        first = bisect.bisect_left(range(len(passes)), True, key=lambda last: is_mended(passes[: last + 1]))
        self._last_blamed = passes[first] if first < len(passes) else ""
        return self._last_blamed

    def _fusion_check(self, case: Case, expectation: Expectation) -> Check:
        after = self._optimised(case, expectation.level)
        if after is None:
            return Check(case.name, case.subject, "error", "The runtime did not save the optimised graph.")
        if unmet := expectation.unmet_by([step.op for step in after.steps]):
            detail = f"A fusion is missing: at level `{expectation.level}` the optimised graph {unmet}."
            return Check(
                case.name, case.subject, "fail", detail, figures=self._figures(case, expectation.level, after)
            )
        return _passed(case)

    def _optimised(self, case: Case, level: Level) -> Outline | None:
        try:
            model = self._runner.call("optimised_model", returns=str, bundle=case.bundle, level=level)
            return self._author.call("outline", returns=Outline, model=model)
        except GuestFailure:
            return None

    def _figures(self, case: Case, level: Level, after: Outline | None) -> tuple[Figure, ...]:
        before = figure("Before", self._author.call("outline_of_bundle", returns=Outline, bundle=case.bundle))
        return (before, figure(f"After, at level {level}", after)) if after else (before,)


def _passed(case: Case) -> Check:
    detail = (
        f"The levels agree. `onnx.reference` was not compared: {case.no_reference}"
        if case.no_reference
        else ""
    )
    return Check(case.name, case.subject, "pass", detail)


def _judged(case: Case, problem: Problem) -> tuple[Status, str]:
    message = problem.message.rstrip(".")
    what = (
        f"the runtime raises an error: {message}"
        if problem.kind not in ("difference", "crash", "hang")
        else message
    )
    if problem.level != "disabled":
        witness = (
            "The unoptimised run and `onnx.reference` agree."
            if problem.confirmed
            else "The unoptimised run works."
        )
        return "fail", f"At level `{problem.level}`, {what}. {witness}"
    untested: Status = "error" if case.name in (MODEL, FUSION) else "skipped"
    if problem.kind == "difference":
        return (
            "fail",
            f"At level `disabled`, with optimisation off, the result differs from the reference: {what}.",
        )
    if problem.kind == "memory":
        return "error", f"It needs more memory than the limit of {RUNNER_LIMITS.memory >> 30} GiB: {message}."
    if problem.kind == "unsupported":
        return untested, f"This runtime does not support it: {message}."
    if problem.kind == "refusal" and untested == "error":
        return untested, f"The unoptimised runtime refuses each set of seeded inputs: {message}."
    if problem.kind in ("exception", "refusal") and case.no_reference:
        return (
            untested,
            f"The unoptimised runtime refuses it, and no reference shows that it is valid: {message}.",
        )
    return "fail", f"At level `disabled`, with optimisation off, {what}."
