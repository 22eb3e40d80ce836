"""The CPU kernels and the schemas against what ONNX Runtime's wheels report, at their commits."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from benchmarks.conformance.outcome import Outcome, clone
from benchmarks.conformance.releases import ask, compared
from kernelgate_config.policy import Policy
from kernelgate_engine.cache import Cache
from kernelgate_engine.expected.hashes import CPU
from kernelgate_engine.manifest.records import ONNX_DOMAIN
from kernelgate_engine.schemas.records import OPTIONS, type_string
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository

RELEASES = {"1.20.0": "c4fb724e81", "1.23.0": "be835efc56"}
# Of the wheels for Linux on x86-64.
FLAGS = {"ENABLE_TRAINING_OPS": False, "USE_DML": False}
OPEN_END = (1 << 31) - 1


def run() -> Iterator[Outcome]:
    with Repository(clone("ORT_REPO")) as repository:
        for version, commit in RELEASES.items():
            snapshot = Snapshot(repository.tree(commit), Policy(flags={**FLAGS}), Cache.default())
            yield _kernels(version, snapshot)
            yield from _schemas(version, snapshot)


def _kernels(version: str, snapshot: Snapshot) -> Outcome:
    reported = Counter(
        (domain or ONNX_DOMAIN, op, since, until, _constraints(types.items()))
        for provider, domain, op, since, until, types in ask(f"onnxruntime=={version}", "onnxruntime_kernels")
        if provider == CPU
    )
    read = Counter(
        (k.domain, k.op, k.since, k.until or OPEN_END, _constraints((c.name, c.types) for c in k.constraints))
        for k in snapshot.manifest.kernels
        if k.provider == CPU
    )
    return compared(f"{version} CPU kernels", reported, read)


def _schemas(version: str, snapshot: Snapshot) -> Iterator[Outcome]:
    catalog = snapshot.schemas
    reported: dict[bool, dict[Any, object]] = {True: {}, False: {}}
    for file, domain, op, since, *sides, types, deprecated in ask(
        f"onnxruntime=={version}", "onnxruntime_schemas"
    ):
        is_own = "/onnxruntime/core/" in file or not (domain or ONNX_DOMAIN).startswith(ONNX_DOMAIN)
        parameters = [[(name, type_string(kind), OPTIONS[how]) for name, kind, how in side] for side in sides]
        reported[is_own][domain or ONNX_DOMAIN, op, since] = (
            parameters,
            _constraints(types.items()),
            deprecated,
        )
    read: dict[bool, dict[Any, object]] = {True: {}, False: {}}
    for domain in catalog.domains:
        for schema in (each for op in catalog.operators(domain) for each in catalog.versions(domain, op)):
            # The wheels leave out ONNX's preview domains.
            if schema.active and not domain.startswith("ai.onnx.preview"):
                read[schema.place is not None][domain, schema.op, schema.since] = (
                    [[(p.name, p.type, p.option) for p in side] for side in (schema.inputs, schema.outputs)],
                    _constraints((each.name, each.types) for each in schema.type_parameters),
                    schema.deprecated,
                )
    yield compared(f"{version} schemas of ONNX Runtime", reported[True], read[True])
    yield compared(f"{version} schemas of ONNX", reported[False], read[False])


def _constraints(named: Iterable[tuple[str, Iterable[str]]]) -> tuple[tuple[str, ...], ...]:
    return tuple(sorted((name, *sorted(set(map(type_string, types)))) for name, types in named))
