"""The fusions that MXNet's oneDNN backend must make."""

import contextlib
import itertools
from collections.abc import Iterator

import msgspec

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.report.wording import listed, quoted
from kernelgate_engine.smoke.graph.bench import GUESTS
from kernelgate_engine.smoke.graph.picture import figure
from kernelgate_engine.smoke.graph.records import Outline
from kernelgate_engine.smoke.guest import Guest, GuestFailure
from kernelgate_engine.smoke.records import Check, against_base
from kernelgate_engine.smoke.suite import Trial

NAME = "fusion-through-copy"
PRODUCERS = ("FullyConnected", "Convolution")
COPIES = ("nothing", "identity", "_copy", "Dropout", "identity on a later output")
ACTIVATIONS = ("relu", "sigmoid")


class _Fused(msgspec.Struct, frozen=True):
    before: Outline
    after: Outline
    difference: str | None


def mxnet_checks(trial: Trial) -> Iterator[Check]:
    if trial.models:
        raise KernelgateError(
            "ONNX models need ONNX Runtime; on MXNet, run the built-in suite, with no model"
        )
    if trial.change and not trial.runs_changed_code:
        return
    graphs = {
        "-".join(graph).replace(" ", "-"): graph
        for graph in itertools.product(PRODUCERS, COPIES, ACTIVATIONS)
    }
    graphs = {key: graph for key, graph in graphs.items() if trial.selects(NAME, key)}
    with contextlib.ExitStack() as stack:
        head, *base = (
            stack.enter_context(Guest(trial.sandbox, runtime.interpreter, f"{GUESTS}.mxnet_runner"))
            for runtime in filter(None, (trial.head, trial.base))
        )
        for done, (key, graph) in enumerate(graphs.items(), 1):
            check = _check(head, *graph)
            if check.status == "fail":
                check = msgspec.structs.replace(check, repeat=trial.command("--only", f"{NAME}/{key}"))
                check = against_base(check, _check(base[0], *graph) if base else None)
            trial.progress(done, len(graphs))
            yield check


def _check(guest: Guest, producer: str, copy: str, activation: str) -> Check:
    subject = ", ".join(part for part in (producer, copy, activation) if part != "nothing")
    try:
        fused = guest.call("fused", returns=_Fused, producer=producer, copy=copy, activation=activation)
    except GuestFailure as failure:
        return Check(NAME, subject, "fail", f"Optimising for oneDNN or running the result failed: {failure}")
    ops = [step.op for step in fused.after.steps]
    if fused.difference:
        detail = f"Optimised for oneDNN, {fused.difference}."
    elif "Activation" in ops or producer in ops:
        detail = f"A fusion is missing: optimised for oneDNN, the graph still has {listed(quoted(ops))}."
    else:
        return Check(NAME, subject, "pass")
    return Check(
        NAME, subject, "fail", detail, figures=(figure("Before", fused.before), figure("After", fused.after))
    )
