"""Which graph checks a trial runs, shared out among the processor's cores."""

import collections
import concurrent.futures
import os
from collections.abc import Callable, Iterator
from functools import partial

from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_engine.report.wording import listed
from kernelgate_engine.smoke.change import PROVIDERS_THAT_RUN, Change
from kernelgate_engine.smoke.graph.mxnet import mxnet_checks
from kernelgate_engine.smoke.graph.records import FUSION, MODEL, NODE_TEST, Expectation
from kernelgate_engine.smoke.graph.station import Station, station
from kernelgate_engine.smoke.guest import GuestFailure
from kernelgate_engine.smoke.records import Check
from kernelgate_engine.smoke.suite import Suite, Trial

Task = Callable[[Station], list[Check]]

MAX_STATIONS = 4
MAX_CHANGED_MODELS = 200
SESSION_MODULES = ("onnxruntime_inference_collection.py", "onnxruntime_validation.py")


def concerns(change: Change) -> bool:
    """Whether the graph checks have anything to say about a change."""
    return change.policy.smoke.graph and bool(change.native_paths or needs_release(change))


def needs_release(change: Change) -> bool:
    """Whether there is anything to run where no wheel was built from the change."""
    return bool(_changed_models(change) or SUITE.changed_python(change))


def _run(trial: Trial) -> Iterator[Check]:
    try:
        checks = list(mxnet_checks(trial) if trial.head.dialect == "mxnet" else _onnxruntime_checks(trial))
    except GuestFailure as failure:
        raise Incomplete(f"the cases could not be prepared: {failure}") from None
    if trial.only and not checks:
        raise KernelgateError(f"no case matches --only {listed(trial.only, last='or')}")
    yield from checks
    if trial.change:
        yield from _left_untested(trial.change)


def _onnxruntime_checks(trial: Trial) -> Iterator[Check]:
    with station(trial) as first:
        # A tree is read from one thread only.
        own, shared = list(_model_tasks(trial)), list(_runtime_tasks(trial, first))
        total = len(own) + len(shared)
        waiting = collections.deque(enumerate(shared, len(own)))
        results: dict[int, list[Check]] = {}

        def work(at: Station, tasks: collections.deque[tuple[int, Task]]) -> None:
            while item := _next(tasks):
                results[item[0]] = item[1](at)
                trial.progress(len(results), total)

        def assist() -> None:
            with station(trial) as another:
                work(another, waiting)

        trial.progress(0, total)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            others = [
                pool.submit(assist) for _ in range(min(os.cpu_count() or 1, MAX_STATIONS, len(shared)) - 1)
            ]
            try:
                work(first, collections.deque(enumerate(own)))
                work(first, waiting)
            finally:
                waiting.clear()
        for other in others:
            other.result()
    return (check for _, checks in sorted(results.items()) for check in checks)


def _next(tasks: collections.deque[tuple[int, Task]]) -> tuple[int, Task] | None:
    try:
        return tasks.popleft()
    except IndexError:
        return None


def _model_tasks(trial: Trial) -> Iterator[Task]:
    yield from (partial(Station.given_model, file=file) for file in trial.models)
    if trial.models or trial.change is None:
        return
    changed = _changed_models(trial.change)
    for path in changed[:MAX_CHANGED_MODELS]:
        if trial.selects(MODEL, path):
            yield partial(Station.repository_model, path=path)
    for fusion in trial.change.policy.smoke.fusions:
        if trial.selects(FUSION, fusion.model) and (trial.runs_changed_code or fusion.model in changed):
            expectation = Expectation(fusion.expect, fusion.absent, fusion.level)
            yield partial(Station.repository_model, path=fusion.model, expectation=expectation)


def _runtime_tasks(trial: Trial, at: Station) -> Iterator[Task]:
    if trial.models or (trial.change and not trial.runs_changed_code):
        return
    if trial.change and trial.head.info.is_built and trial.selected_keys(NODE_TEST):
        kernels = trial.change.touched_kernels
        if ops := sorted({kernel.op for kernel in kernels if kernel.provider in PROVIDERS_THAT_RUN}):
            yield partial(Station.node_tests, ops=ops)
    for pattern in filter(trial.selected_keys, at.author.call("patterns", returns=list[str])):
        yield partial(Station.generated, pattern=pattern)


def _left_untested(change: Change) -> Iterator[Check]:
    if rest := _changed_models(change)[MAX_CHANGED_MODELS:]:
        yield Check(
            MODEL, listed(rest, 3), "error", f"Only the first {MAX_CHANGED_MODELS} changed models were run."
        )


def _changed_models(change: Change) -> list[str]:
    if change.profile.dialect == "mxnet":
        return []
    return [path for path in change.paths if path.endswith(".onnx") and path in change.head]


SUITE = Suite(
    "graph",
    _run,
    packages={"onnxruntime": "onnxruntime", "mxnet": "mxnet"},
    python={
        "onnxruntime": {
            "onnxruntime/__init__.py": "onnxruntime/__init__.py",
            **{f"onnxruntime/python/{name}": f"onnxruntime/capi/{name}" for name in SESSION_MODULES},
        },
        "mxnet": {"python/mxnet/": "mxnet/"},
    },
)
