"""Changes that apply to any pattern, each of which a pass must notice before it rewrites."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kernelgate_engine.smoke.graph.generate.draft import Body, Draft, Node

Twisted = Iterator[tuple[str, Draft]]

BINARY_OPS = ("Add", "Sub", "Mul", "Div", "Sum", "MatMul")
BROADCASTING_OPS = ("Add", "Sub", "Mul", "Div", "Sum", "Pow", "Where")
# Their constants have a range that the specification or the tolerance depends on.
QUANTISING_OPS = ("QuantizeLinear", "DequantizeLinear")
CONDITION = "condition"


def twists(draft: Draft) -> Twisted:
    draft = replace(draft, expectation=None)
    for twist in (_observed_intermediates, _unsettled_constants, _near_misses, _surroundings):
        yield from twist(draft)


def _observed_intermediates(draft: Draft) -> Twisted:
    for position, node in enumerate(draft.nodes):
        name, place = node.outputs[0], _place(draft, position)
        if name in draft.results or not name:
            continue
        yield f"{place} is also an output", replace(draft, outputs=(*draft.outputs, name))
        yield f"{place} has a second consumer", replace(draft, consumed=(*draft.consumed, name))
        read = Body((Node("Identity", (name,), ("read",)),), ("read",))
        reader = Node("If", (CONDITION,), ("seen",), {"then_branch": read, "else_branch": read})
        watched = replace(draft, nodes=(*draft.nodes, reader), outputs=(*draft.outputs, "seen"))
        yield f"{place} is read in a subgraph", _with_condition(watched)


def _unsettled_constants(draft: Draft) -> Twisted:
    for place, node, name in _uses_of_constants(draft):
        value = draft.constants[name]
        others = {other: kept for other, kept in draft.constants.items() if other != name}
        fed = draft.inputs | {name: value}
        if node.op not in QUANTISING_OPS:
            yield f"{place} is given at run time", replace(draft, inputs=fed, constants=others)
        if value.dtype.kind == "f" and node.op not in QUANTISING_OPS:
            default = others | {name: np.asarray(value * 2 + 1, value.dtype)}
            yield f"{place} is a default", replace(draft, inputs=fed, constants=default)
            fed = draft.inputs | {name: default[name]}
            yield f"{place} is overridden", replace(draft, inputs=fed)
        if value.dtype.kind != "V":
            yield f"{place} is also an output", replace(draft, outputs=(*draft.outputs, name))


def _near_misses(draft: Draft) -> Twisted:
    for position, node in enumerate(draft.nodes):
        if node.op in BINARY_OPS and len(set(node.inputs)) == 2:
            swapped = draft.with_node(position, replace(node, inputs=node.inputs[::-1]))
            yield f"{_place(draft, position)} has its operands swapped", swapped
    rank = max((value.ndim for value in draft.inputs.values()), default=0)
    for place, node, name in _uses_of_constants(draft):
        value = draft.constants[name]
        if node.op in BROADCASTING_OPS:
            raised = value.reshape((1,) * (rank + 1 - value.ndim) + value.shape)
            yield f"{place} raises the rank", replace(draft, constants=draft.constants | {name: raised})
            if value.size == 1:
                other = np.asarray(value + 1, value.dtype)
                yield f"{place} has another value", replace(draft, constants=draft.constants | {name: other})


def _surroundings(draft: Draft) -> Twisted:
    nodes = [Node("Constant", (), (name,), {"value": value}) for name, value in draft.constants.items()]
    if nodes:
        yield "constants are nodes", replace(draft, nodes=(*nodes, *draft.nodes), constants={})
    if any(isinstance(value, Body) for node in draft.nodes for value in node.attributes.values()):
        return
    copy, results = _renamed(draft, {})
    yield "twice on one input", replace(draft, nodes=draft.nodes + copy, consumed=draft.consumed + results)
    yield "inside a function", replace(draft, in_function=True)
    branch = Body(copy, results)
    choice = Node("If", (CONDITION,), draft.results, {"then_branch": branch, "else_branch": branch})
    yield "inside a subgraph", _with_condition(replace(draft, nodes=(choice,)))
    if not draft.inputs:
        return
    first, value = next(iter(draft.inputs.items()))
    copy, results = _renamed(draft, {first: "second"})
    both = draft.inputs | {"second": np.flip(value).copy()}
    shared = replace(draft, nodes=draft.nodes + copy, inputs=both, consumed=draft.consumed + results)
    yield "twice with shared constants", shared
    reshape = Node("Reshape", (first, "shape"), ("second",))
    unranked = draft.inputs | {"shape": np.array(value.shape, np.int64)}
    yield (
        "rank is unknown",
        replace(shared, nodes=(reshape, *copy), inputs=unranked, consumed=results, dimensions="unnamed"),
    )
    yield (
        "input is computed",
        replace(draft, nodes=(Node("Neg", (first,), ("second",)), *copy), consumed=results),
    )
    if value.ndim > 1:
        emptied = {
            name: v[:0] if v.shape[:1] == value.shape[:1] and v.ndim == value.ndim else v
            for name, v in draft.inputs.items()
        }
        yield "input is empty", replace(draft, inputs=emptied)
    if value.dtype.kind == "f":
        yield "input is constant", replace(draft, inputs={}, constants=draft.constants | draft.inputs)


def _renamed(draft: Draft, inputs: dict[str, str]) -> tuple[tuple[Node, ...], tuple[str, ...]]:
    names = inputs | {name: f"{name}b" for node in draft.nodes for name in node.outputs if name}

    def renamed(values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names.get(value, value) for value in values)

    nodes = tuple(replace(n, inputs=renamed(n.inputs), outputs=renamed(n.outputs)) for n in draft.nodes)
    return nodes, renamed(draft.results)


def _with_condition(draft: Draft) -> Draft:
    return replace(draft, inputs=draft.inputs | {CONDITION: np.array(True)})


def _uses_of_constants(draft: Draft) -> Iterator[tuple[str, Node, str]]:
    unseen = set(draft.constants)
    for position, node in enumerate(draft.nodes):
        for index, name in enumerate(node.inputs):
            if name in unseen:
                unseen.remove(name)
                yield f"input {index} of {_place(draft, position)}", node, name


def _place(draft: Draft, position: int) -> str:
    op = draft.nodes[position].op
    alike = [index for index, node in enumerate(draft.nodes) if node.op == op]
    return f"{op} {alike.index(position) + 1}" if len(alike) > 1 else op
