"""The guests that one thread works with, and how it judges a case against the base."""

import contextlib
import glob
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import msgspec

from kernelgate_engine.cache import Cache, digest
from kernelgate_engine.report.wording import counted
from kernelgate_engine.smoke.graph import models
from kernelgate_engine.smoke.graph.bench import Bench, new_author
from kernelgate_engine.smoke.graph.records import FUSION, MODEL, NODE_TEST, Case, Expectation, Prepared
from kernelgate_engine.smoke.guest import Guest
from kernelgate_engine.smoke.records import Check, against_base
from kernelgate_engine.smoke.suite import Trial

# Or a runtime that crashes on everything would be restarted for hours.
MAX_SETBACKS = 40


@dataclass(frozen=True)
class Station:
    trial: Trial
    author: Guest
    generator: Guest
    """An author that is never shown an untrusted model, so that what it makes may be cached."""
    shelf: Path
    head: Bench
    base: Bench | None

    def generated(self, pattern: str) -> list[Check]:
        keys = self.trial.selected_keys(pattern)
        generate = partial(
            self.generator.call, "generated_cases", returns=list[Case], pattern=pattern, keys=keys
        )
        cases = Cache.default().remember(
            "graph-cases", (_suite_version(), pattern, keys), list[Case], generate
        )
        return list(self._each(cases))

    def node_tests(self, ops: list[str]) -> list[Check]:
        cases = self.author.call("node_tests", returns=list[Case], ops=ops)
        return list(self._each([case for case in cases if self.trial.selects(NODE_TEST, case.key)]))

    def given_model(self, file: Path) -> list[Check]:
        case = _case(MODEL, str(file), models.from_disk(self.author, self.shelf, file))
        # The base is another runtime only where the change was built, or laid over a release.
        check = self._compared(case, case if self.trial.base != self.trial.head else None)
        return [msgspec.structs.replace(check, repeat=self.trial.command(str(file)))]

    def repository_model(self, path: str, expectation: Expectation | None = None) -> list[Check]:
        change, name = self.trial.change, FUSION if expectation else MODEL
        assert change
        case = _case(name, path, models.from_tree(self.author, self.shelf, change.head, path), expectation)
        is_built = self.trial.head.info.is_built
        if path in change.base:
            old = _case(name, path, models.from_tree(self.author, self.shelf, change.base, path), expectation)
            check = self._compared(case, old)
        else:
            check = self._compared(case, case if is_built else None)
        if check.status == "fail" and not is_built and (change.native_paths or path not in change.base):
            reason = (
                "it may need the change's C++"
                if change.native_paths
                else "it is new, and may need a later runtime"
            )
            detail = f"{check.detail} On a release wheel this does not block: {reason}."
            check = msgspec.structs.replace(check, status="error", detail=detail)
        return [check]

    def _each(self, cases: list[Case]) -> Iterator[Check]:
        self.head.setbacks = 0
        for done, case in enumerate(cases):
            if self.head.setbacks >= MAX_SETBACKS:
                detail = "They were not run, since too many before them crashed or hung."
                yield Check(case.name, counted(len(cases) - done, "more case"), "error", detail)
                return
            yield self._compared(case, case)

    def _compared(self, case: Case, at_base: Case | None) -> Check:
        check = _checked(self.head, case, explain=True)
        if check.status == "pass":
            return check
        check = msgspec.structs.replace(check, repeat=self.trial.command("--only", glob.escape(case.id)))
        if self.base is None or at_base is None:
            return check
        base = _checked(self.base, at_base, explain=False)
        if base.status == "pass" and check.status != "fail":
            return msgspec.structs.replace(
                check, status="fail", detail=f"{check.detail} It passes on the base."
            )
        return against_base(check, base)


@contextlib.contextmanager
def station(trial: Trial) -> Iterator[Station]:
    with contextlib.ExitStack() as stack:
        shelf = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kernelgate-models-"))).resolve()
        author = stack.enter_context(new_author(trial.sandbox, [shelf]))
        generator = stack.enter_context(new_author(trial.sandbox))
        head = stack.enter_context(Bench(trial.sandbox, trial.head, author))
        base = stack.enter_context(Bench(trial.sandbox, trial.base, author)) if trial.base else None
        yield Station(trial, author, generator, shelf, head, base)


@cache
def _suite_version() -> str:
    sources = [file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py"))]
    return digest(sources, version("onnx"), version("numpy"))


def _case(name: str, path: str, model: Prepared, expectation: Expectation | None = None) -> Case:
    subject = f"{path} ({', '.join(model.ops)})" if model.ops else path
    return Case(name, path, subject, model.bundle, model.refusal, expectation)


def _checked(bench: Bench, case: Case, explain: bool) -> Check:
    if not case.bundle:
        return Check(case.name, case.subject, "error", f"The model cannot be run: {case.no_reference}.")
    return bench.check(case, explain)
