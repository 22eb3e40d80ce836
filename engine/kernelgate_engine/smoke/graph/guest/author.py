"""Prepares cases and reads optimised models. It has kernelgate's packages, and no code of the change."""

import base64
import functools
import gc
import hashlib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

import msgspec
import onnx

from kernelgate_engine.smoke.graph.generate.draft import Body, Node, to_model
from kernelgate_engine.smoke.graph.generate.pattern import Variant, all_patterns
from kernelgate_engine.smoke.graph.guest.bundle import unpack
from kernelgate_engine.smoke.graph.guest.given_models import external_files, model_case
from kernelgate_engine.smoke.graph.guest.node_tests import node_tests
from kernelgate_engine.smoke.graph.guest.reference import with_reference, without_reference
from kernelgate_engine.smoke.graph.guest.reference_faults import distrust
from kernelgate_engine.smoke.graph.records import Case, Outline, Step

__all__ = [
    "external_files",
    "generated_cases",
    "model_case",
    "node_tests",
    "outline",
    "outline_of_bundle",
    "patterns",
]

MAX_ATTRIBUTES_SHOWN = 120

_patterns = functools.cache(all_patterns)
# Or the collector would walk all of onnx again and again, while thousands of small graphs are made.
gc.set_threshold(50_000)


def patterns() -> list[str]:
    return list(_patterns())


def generated_cases(pattern: str, keys: list[str]) -> Any:
    """The cases whose key matches one of the glob patterns."""
    variants = [v for v in _patterns()[pattern].variants() if any(fnmatchcase(_key(v), key) for key in keys)]
    return msgspec.to_builtins(list(filter(None, (_case(pattern, variant) for variant in variants))))


def outline(model: str) -> Any:
    return _outline(base64.b64decode(model))


def outline_of_bundle(bundle: str) -> Any:
    return _outline(unpack(bundle).model)


def _key(variant: Variant) -> str:
    return hashlib.sha256(variant.label.encode()).hexdigest()[:8]


def _case(pattern: str, variant: Variant) -> Case | None:
    draft = variant.draft
    model = to_model(draft)
    if model is None:
        return None
    if refusal := distrust(model) if draft.has_reference else "it cannot judge this graph":
        bundle = without_reference(model, [draft.inputs])
    else:
        bundle, refusal = with_reference(model, [draft.inputs])
        # Inference cannot see every invalid combination, such as an index out of range.
        if refusal:
            return None
    ops = ", ".join(dict.fromkeys(_operators(draft.nodes)))
    subject = f"{ops} ({variant.label})" if variant.label else ops
    return Case(pattern, _key(variant), subject, bundle, refusal, draft.expectation)


def _operators(nodes: tuple[Node, ...]) -> Iterator[str]:
    for node in nodes:
        yield node.op.rpartition(".")[2]
        for value in node.attributes.values():
            if isinstance(value, Body):
                yield from _operators(value.nodes)


def _outline(model: bytes) -> Any:
    graph = onnx.load_from_string(model).graph
    steps = (Step(n.op_type, tuple(n.input), tuple(n.output), _attributes(n)) for n in graph.node)
    inputs, outputs = (tuple(value.name for value in values) for values in (graph.input, graph.output))
    return msgspec.to_builtins(Outline(inputs, tuple(steps), outputs))


def _attributes(node: onnx.NodeProto) -> str:
    kinds = onnx.AttributeProto
    plain = (a for a in node.attribute if a.type in (kinds.INT, kinds.INTS, kinds.FLOAT, kinds.STRING))
    words = (f"{a.name}={_worded(onnx.helper.get_attribute_value(a))}" for a in plain)
    return " ".join(words)[:MAX_ATTRIBUTES_SHOWN]


def _worded(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return f"{value:g}" if isinstance(value, float) else str(value).replace(" ", "")
