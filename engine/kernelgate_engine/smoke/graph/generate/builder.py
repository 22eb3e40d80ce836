"""What a pattern writes its graph with. A pattern is run once for each combination of its choices."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
import onnx

from kernelgate_engine.smoke.graph.generate.draft import Array, Body, Dimensions, Draft, Node
from kernelgate_engine.smoke.graph.records import Expectation

T = TypeVar("T")
Kind = Literal["each", "vary", "setting", "type"]
Shape = Sequence[int]
Operand = str | float | Sequence[int] | Array | None
"""A value's name, a scalar of the graph's type, a list of int64, a constant, or an input that is left out."""

DIMENSIONS: tuple[Dimensions, ...] = ("static", "symbolic", "unnamed")
# Seeding a generator is far quicker than making one.
_RANDOM = np.random.RandomState()


class Choice(NamedTuple):
    kind: Kind
    values: Sequence[Any]


class Builder:
    """`g.Relu(x)` adds a node. An attribute given as a tuple is a choice, in which None leaves it out."""

    def __init__(self, picks: Mapping[str, int], opsets: Sequence[int], types: Sequence[str]) -> None:
        self.choices: dict[str, Choice] = {}
        self.expectation: Expectation | None = None
        self.has_reference = True
        self.dimensions = DIMENSIONS
        self._picks = picks
        _RANDOM.seed(0)
        self._nodes: list[Node] = []
        self._inputs: dict[str, Array] = {}
        self._constants: dict[str, Array] = {}
        self._count = 0
        self.opset = self._choose("setting", "opset", opsets)
        self.type = self._choose("type", "type", types)

    def each(self, name: str, *values: T) -> T:
        """A choice that is crossed with every other."""
        return self._choose("each", name, values)

    def vary(self, name: str, *values: T) -> T:
        """A choice whose first value fits the rewrite. The others depart from it, one or two at a time."""
        return self._choose("vary", name, values)

    def flag(self, name: str) -> bool:
        return self.vary(name, False, True)

    def random(self, shape: Shape, dtype: str = "", spread: float = 1) -> Array:
        kind = np.dtype(dtype or self.type)
        values = np.asarray(_RANDOM.standard_normal(tuple(shape)) * spread)
        if kind.kind in "iu":
            values = np.sign(values) * np.ceil(np.abs(values) * 3)
            values = np.abs(values) if kind.kind == "u" else values
        return np.asarray(values > 0 if kind.kind == "b" else values).astype(kind)

    def input(self, shape: Shape, dtype: str = "", spread: float = 1) -> str:
        return self.given(self.random(shape, dtype, spread))

    def given(self, value: Array) -> str:
        name = self._name("x")
        self._inputs[name] = value
        return name

    def weight(self, shape: Shape, spread: float = 1) -> str:
        return self.constant(self.random(shape, spread=spread))

    def positive(self, shape: Shape) -> str:
        return self.constant(np.asarray(np.abs(self.random(shape)) + 0.5, self.type))

    def full(self, shape: Shape, value: float) -> str:
        return self.constant(np.full(shape, value).astype(self.type))

    def constant(self, value: Operand) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        if isinstance(value, int | float):
            return self.full([], value)
        name = self._name("c")
        self._constants[name] = value if isinstance(value, np.ndarray) else np.array(value, np.int64)
        return name

    def node(self, op: str, *operands: Operand, **attributes: Any) -> str:
        return self.several(op, 1, *operands, **attributes)[0]

    def several(
        self, op: str, count: int, *operands: Operand, omitted: int = -1, **attributes: Any
    ) -> list[str]:
        """What is an attribute in some opsets and an input in others, such as `axes`, is given by name."""
        chosen = {k: self.vary(k, *v) if isinstance(v, tuple) else v for k, v in attributes.items()}
        chosen = {name: value for name, value in chosen.items() if value is not None}
        inputs = [self.constant(operand) for operand in operands]
        for formal in _formal_inputs(op, self.opset)[len(inputs) :]:
            inputs.append(self.constant(chosen.pop(formal, None)))
        while inputs and not inputs[-1]:
            inputs.pop()
        outputs = ["" if index == omitted else self._name("t") for index in range(count)]
        self._nodes.append(Node(op, tuple(inputs), tuple(outputs), chosen))
        return outputs

    def __getattr__(self, op: str) -> Callable[..., str]:
        return functools.partial(self.node, op)

    def cast(self, value: str, dtype: str) -> str:
        return self.Cast(value, to=onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def body(self, write: Callable[..., Sequence[str]], *examples: Array) -> Body:
        """A subgraph of the nodes that `write` adds. It is given an input like each example."""
        outer, self._nodes = self._nodes, []
        inputs = {self._name("x"): example for example in examples}
        outputs = tuple(write(*inputs))
        inner, self._nodes = self._nodes, outer
        return Body(tuple(inner), outputs, inputs)

    def draft(self, results: Sequence[str]) -> Draft:
        is_last = self._choose("setting", "ends_graph", (False, True))
        return Draft(
            self.opset,
            tuple(self._nodes),
            self._inputs,
            self._constants,
            () if is_last else tuple(results),
            tuple(results) if is_last else (),
            self._choose("setting", "dimensions", self.dimensions),
            self.expectation,
            self.has_reference,
        )

    def _choose(self, kind: Kind, name: str, values: Sequence[T]) -> T:
        self.choices.setdefault(name, Choice(kind, values))
        return values[min(self._picks.get(name, 0), len(values) - 1)]

    def _name(self, prefix: str) -> str:
        self._count += 1
        return f"{prefix}{self._count}"


@functools.cache
def _formal_inputs(op: str, opset: int) -> list[str]:
    return (
        [formal.name for formal in onnx.defs.get_schema(op, opset).inputs] if onnx.defs.has(op, opset) else []
    )
