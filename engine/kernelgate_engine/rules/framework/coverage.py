"""Which of the nodes that one kernel took are taken by none of a set of others."""

from collections.abc import Iterable
from typing import NamedTuple

from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.rules.framework.matching import allowed_types, bound_parameter, serves_version
from kernelgate_engine.schemas.records import Parameter, Schema

Box = dict[str, frozenset[str]]
"""Every combination of these types, by the old kernel's constraint names."""

# Cutting boxes apart can multiply them. Real operators stay under a hundred.
_MOST_PIECES = 2000


class Loss(NamedTuple):
    whole_version: bool
    """No kernel is left for this version of the operator."""
    types: Box
    """The types that are lost. If empty, each is still taken, but not in every combination."""


def loss(kernel: Kernel, schema: Schema, heirs: Iterable[Kernel], new_schema: Schema) -> Loss | None:
    """`new_schema` is what `schema` has become. An argument that `kernel` left open promises nothing."""
    serving = [heir for heir in heirs if serves_version(heir, schema)]
    if not serving:
        return Loss(True, {})
    taken: Box = {}
    for constraint in kernel.constraints:
        allowed = allowed_types(schema, constraint.name)
        if allowed is None:
            return None  # Its types were never tested, so they say nothing of what ran.
        if legal := allowed.intersection(constraint.types):
            taken[constraint.name] = legal
    boxes = [_as_box(heir, taken, schema, new_schema) for heir in serving]
    if not _uncovered(taken, boxes):
        return None
    # A sibling for other types may have a lost type too, and yet takes none of this kernel's nodes.
    sharing = [box for box in boxes if all(box.values())]
    return Loss(False, _in_none(taken, boxes) or _in_none(taken, sharing))


def _in_none(whole: Box, boxes: list[Box]) -> Box:
    gone = {name: types.difference(*(box[name] for box in boxes)) for name, types in whole.items()}
    return {name: types for name, types in gone.items() if types}


def _as_box(heir: Kernel, taken: Box, schema: Schema, new_schema: Schema) -> Box:
    """Constraints are paired by the argument that they test, since a change may rename them."""
    box = dict(taken)
    for name in taken:
        argument = _same_argument(bound_parameter(schema, name), schema, new_schema)
        for constraint in heir.constraints:
            tested = bound_parameter(new_schema, constraint.name)
            if argument and tested and _share_a_type(argument, tested):
                box[name] = box[name].intersection(constraint.types)
    return box


def _share_a_type(first: Parameter, second: Parameter) -> bool:
    return first == second or (first.type == second.type and "(" not in first.type)


def _same_argument(parameter: Parameter | None, schema: Schema, new_schema: Schema) -> Parameter | None:
    for old, new in ((schema.inputs, new_schema.inputs), (schema.outputs, new_schema.outputs)):
        if parameter and parameter in old:
            in_its_place = new[old.index(parameter) :]
            return next((each for each in new if each.name == parameter.name), next(iter(in_its_place), None))
    return None


def _uncovered(whole: Box, boxes: list[Box]) -> bool:
    pieces = [whole]
    for box in boxes:
        pieces = [rest for piece in pieces for rest in _without(piece, box)][:_MOST_PIECES]
    return bool(pieces)


def _without(piece: Box, box: Box) -> list[Box]:
    if any(types.isdisjoint(box[name]) for name, types in piece.items()):
        return [piece]
    rest, inside = [], dict(piece)
    for name, types in piece.items():
        if outside := types - box[name]:
            rest.append(inside | {name: outside})
        inside[name] = types & box[name]
    return rest
