"""Finds a node's kernel as the runtime's registry does, or says why there is none."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import msgspec

from kernelgate_engine.expected.hashes import CPU, keeps_hashes
from kernelgate_engine.expected.saved_hashes import SavedHashes
from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.models.records import ABSENT, Model, Node
from kernelgate_engine.report.wording import listed, op_name, opsets, provider_name, quoted, short_type
from kernelgate_engine.rules.framework.matching import allowed_types, serves_version
from kernelgate_engine.schemas.records import Schema
from kernelgate_engine.snapshot import Snapshot

Status = Literal["kernel", "cast", "function", "none", "unknown"]
"""`cast` and `function` have no kernel, but the runtime works round that. `unknown` is could not tell."""

Binding = dict[str, str]
"""A node's known types, by type parameter and by the name of the argument."""

# The runtime moves layout-sensitive nodes here, for the providers that ask for it.
_NHWC_DOMAIN = "com.ms.internal.nhwc"


class Support(msgspec.Struct, frozen=True):
    status: Status
    reason: str = ""
    assumed: bool = False
    """A type that the kernel constrains is not known, and was taken to fit."""


class Lookup:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._known: dict[object, Support] = {}

    def each_node(self, model: Model, provider: str) -> Iterator[tuple[Node, Support]]:
        types = list(model.types)
        for node in model.nodes:
            schema = self._snapshot.schemas.at(node.domain, node.op, node.opset)
            binding = _bind(node, schema, types) if schema else {}
            key = provider, node.domain, node.op, node.opset, node.hash, node.has_function, *binding.items()
            if key not in self._known:
                self._known[key] = self._support(node, schema, binding, provider)
            yield node, self._known[key]

    def _support(self, node: Node, schema: Schema | None, binding: Binding, provider: str) -> Support:
        if node.hash is not None and self._saved_hashes:
            support = self._by_hash(self._saved_hashes, node.hash, provider)
        elif doubt := self._snapshot.schemas.doubt(node.domain, node.op, node.opset):
            return Support("unknown", doubt.reason)
        elif refusal := self._refusal(node, schema):
            return Support("none", refusal)
        else:
            assert schema
            support = self._by_types(node, schema, binding, provider)
        if support.status != "kernel" and self._snapshot.may_hide(provider, node.op):
            return Support("unknown", "a registration that may be its kernel could not be read")
        return support

    @cached_property
    def _saved_hashes(self) -> SavedHashes | None:
        return SavedHashes(self._snapshot) if keeps_hashes(self._snapshot.tree) else None

    @staticmethod
    def _by_hash(hashes: SavedHashes, saved: int, provider: str) -> Support:
        kernel = hashes.kernel_for(saved)
        if kernel is None:
            return Support("none", f"its saved hash `{saved}` leads to no kernel")
        if kernel.provider != provider:
            return Support("none", f"it was saved with a kernel of {provider_name(kernel.provider)}")
        return Support("kernel")

    def _refusal(self, node: Node, schema: Schema | None) -> str:
        """Why the runtime turns the node away before it looks for a kernel."""
        pin = self._snapshot.schemas.pin
        newest = pin.opsets.get(node.domain, node.opset)
        if node.opset > newest and not pin.inferred:
            return f"the model imports opset {node.opset}, and this tree's ONNX ends at {newest}"
        if schema is None:
            return f"this tree has no schema of {op_name(node.domain, node.op)} at opset {node.opset}"
        return f"ONNX has deprecated {node.op} since opset {schema.since}" if schema.deprecated else ""

    def _by_types(self, node: Node, schema: Schema, binding: Binding, provider: str) -> Support:
        operator = self._snapshot.operator(node.op)
        built, unbuilt = (
            [
                each
                for each in kernels
                if each.provider == provider and each.domain in (node.domain, _NHWC_DOMAIN)
            ]
            for kernels in (operator.kernels, operator.inactive)
        )
        if kernel := _first_match(built, schema, binding):
            names = (each.name for each in kernel.constraints)
            return Support("kernel", assumed=any(binding.get(name) == "" for name in names))
        if kernel := _first_match(unbuilt, schema, binding):
            reason = f"its kernel is built only with `{kernel.condition}`"
        else:
            reason = _why_not(built, schema, binding, provider)
        as_float = {name: each.replace("tensor(float16)", "tensor(float)") for name, each in binding.items()}
        if provider == CPU and _first_match(built, schema, as_float):
            return Support("cast", reason)
        return Support("function" if node.has_function else "none", reason)


def _bind(node: Node, schema: Schema, types: list[str]) -> Binding:
    """Also fills in the types of its outputs, which ONNX cannot infer for the runtime's own operators."""
    binding: Binding = {}
    for parameters, numbers in ((schema.inputs, node.inputs), (schema.outputs, node.outputs)):
        for parameter, number in zip(parameters, numbers, strict=False):
            if number == ABSENT:
                continue
            if not types[number] and parameter.option != "variadic":
                only, *others = allowed_types(schema, parameter.type) or ("",)
                types[number] = binding.get(parameter.type) or ("" if others else only)
            for name in (parameter.type, parameter.name):
                binding[name] = binding.get(name) or types[number]
    return binding


def _first_match(kernels: list[Kernel], schema: Schema, binding: Binding) -> Kernel | None:
    return next(
        (each for each in kernels if serves_version(each, schema) and not _misfits(each, binding)), None
    )


def _misfits(kernel: Kernel, binding: Binding) -> list[str]:
    return [
        each.name
        for each in kernel.constraints
        if binding.get(each.name) and binding[each.name] not in each.types
    ]


def _why_not(kernels: list[Kernel], schema: Schema, binding: Binding, provider: str) -> str:
    name = provider_name(provider)
    if not kernels:
        return f"{name} has no kernel for this operator"
    serving = [kernel for kernel in kernels if serves_version(kernel, schema)]
    if not serving:
        ranges = dict.fromkeys(
            opsets(each.since, each.until) for each in sorted(kernels, key=lambda k: k.since)
        )
        return f"it is {schema.op}-{schema.since}, which none of {name}'s kernels ({listed(ranges)}) matches"
    misfits = [set(_misfits(kernel, binding)) for kernel in serving]
    if not (in_all := set.intersection(*misfits)):
        combination = (f"`{each}` = `{short_type(binding[each])}`" for each in sorted(set.union(*misfits)))
        return f"no kernel of {name} takes {listed(combination)} together"
    constraint = min(in_all)
    taken = {
        t for kernel in serving for each in kernel.constraints if each.name == constraint for t in each.types
    }
    offered = listed(quoted(sorted(map(short_type, taken))))
    return f"`{constraint}` is `{short_type(binding[constraint])}`, and {name} takes only {offered}"
