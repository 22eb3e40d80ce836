"""Which nodes of a model have no kernel in one provider."""

from pathlib import Path

import msgspec

from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_engine.models.lookup import Lookup, Status, Support
from kernelgate_engine.models.reader import read_own_file
from kernelgate_engine.models.records import Node
from kernelgate_engine.report.records import Verdict
from kernelgate_engine.report.wording import provider_name
from kernelgate_engine.snapshot import Snapshot

# ONNX's functions call one another, but never this deep.
_MOST_EXPANSIONS = 4


class Gap(msgspec.Struct, frozen=True):
    domain: str
    op: str
    opset: int
    status: Status
    reason: str
    nodes: list[str]
    from_function: bool
    """The nodes are not the model's own, but come from the functions that the runtime expands."""


class Coverage(msgspec.Struct, frozen=True):
    verdict: Verdict
    provider: str
    nodes: int
    covered: int
    assumed: int
    """Of the covered nodes, those with a type that is not known."""
    gaps: list[Gap]


def coverage(file: Path, snapshot: Snapshot, provider: str) -> Coverage:
    ops = {kernel.op for kernel in snapshot.manifest.kernels if kernel.provider == provider}
    if ops and all(op.startswith("Memcpy") for op in ops):
        raise Incomplete(
            f"{provider_name(provider)} registers kernels only for copying. It compiles graphs, and chooses "
            "its nodes at run time, so the source does not tell"
        )
    model = read_own_file(file)
    if model.unparsed:
        raise KernelgateError(f"cannot read {file}: {model.unparsed}")
    lookup = Lookup(snapshot)
    own = list(lookup.each_node(model, provider))
    gaps = found = _gaps(own, from_function=False)
    expanded: set[tuple[str, str]] = set()
    for _ in range(_MOST_EXPANSIONS):
        if not (more := {(gap.domain, gap.op) for gap in found if gap.status == "function"} - expanded):
            break
        expanded |= more
        found = _gaps(list(lookup.each_node(read_own_file(file, expanded), provider)), from_function=True)
    known = {(gap.domain, gap.op, gap.reason) for gap in gaps}
    gaps = gaps + [gap for gap in found if (gap.domain, gap.op, gap.reason) not in known]
    statuses = {gap.status for gap in gaps}
    return Coverage(
        "fail" if "none" in statuses else "incomplete" if "unknown" in statuses else "pass",
        provider,
        len(own),
        sum(support.status == "kernel" for _, support in own),
        sum(support.assumed for _, support in own),
        gaps,
    )


def _gaps(nodes: list[tuple[Node, Support]], from_function: bool) -> list[Gap]:
    names: dict[tuple[str, str, int, Status, str], list[str]] = {}
    for node, support in nodes:
        if support.status != "kernel":
            names.setdefault((node.domain, node.op, node.opset, support.status, support.reason), []).append(
                node.name
            )
    return [Gap(*key, found, from_function) for key, found in names.items()]
