"""Lists the nodes of a saved `.ort` model, with the hash of each one's kernel if it has them.

It runs in the guest. The numbers are the positions of the fields in ONNX Runtime's `ort.fbs`.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

from flatbuffers import number_types  # type: ignore[import-untyped]
from flatbuffers.table import Table  # type: ignore[import-untyped]

from kernelgate_engine.models.onnx_file import element_name, wrapped
from kernelgate_engine.models.records import Model, Node, Values

_SESSION_MODEL, _SESSION_STATE = 1, 2
_MODEL_GRAPH = 7
_GRAPH_VALUES, _GRAPH_NODES = 1, 2
_VALUE_NAME, _VALUE_TYPE = 0, 2
_TYPE_KIND, _TYPE_VALUE = 1, 2
_TENSOR, _SEQUENCE, _MAP = 1, 2, 3
_NODE_NAME, _NODE_DOMAIN, _NODE_SINCE, _NODE_INDEX, _NODE_OP = 0, 2, 3, 4, 5
_NODE_INPUTS, _NODE_OUTPUTS, _NODE_ATTRIBUTES = 8, 9, 10
_ATTRIBUTE_NAME, _ATTRIBUTE_GRAPH = 0, 7
_STATE_KERNELS, _STATE_SUBGRAPHS = 0, 1
_KERNEL_NODES, _KERNEL_HASHES = 0, 1
_SUBGRAPH_ID, _SUBGRAPH_STATE = 0, 1


class _Fields:
    """A flatbuffers table, read by the position of a field."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def number(self, field: int, kind: Any = number_types.Int32Flags) -> int:
        return int(self._table.GetSlot(4 + 2 * field, 0, kind))

    def numbers(self, field: int, kind: Any) -> list[int]:
        return [self._table.Get(kind, place) for place in self._items(field, kind.bytewidth)]

    def text(self, field: int) -> str:
        return self._text(self._table.Pos + offset) if (offset := self._offset(field)) else ""

    def texts(self, field: int) -> list[str]:
        return list(map(self._text, self._items(field, 4)))

    def table(self, field: int) -> _Fields | None:
        return self._child(self._table.Pos + offset) if (offset := self._offset(field)) else None

    def tables(self, field: int) -> Iterator[_Fields]:
        return map(self._child, self._items(field, 4))

    def _offset(self, field: int) -> int:
        return int(self._table.Offset(4 + 2 * field))

    def _items(self, field: int, width: int) -> range:
        if not (offset := self._offset(field)):
            return range(0)
        start = self._table.Vector(offset)
        return range(start, start + width * self._table.VectorLen(offset), width)

    def _text(self, place: int) -> str:
        return bytes(self._table.String(place)).decode(errors="replace")

    def _child(self, place: int) -> _Fields:
        return _Fields(Table(self._table.Bytes, self._table.Indirect(place)))


def read_ort(content: bytes) -> Model:
    values = Values()
    try:
        session = _Fields(Table(content, int.from_bytes(content[:4], "little")))
        model = session.table(_SESSION_MODEL)
        if not (graph := model and model.table(_MODEL_GRAPH)):
            return Model(unparsed="it has no graph")
        nodes = tuple(_graph_nodes(graph, session.table(_SESSION_STATE), values, ""))
    except (struct.error, TypeError, RecursionError):
        return Model(unparsed="it is cut short, or is no `.ort` model")
    return Model(nodes, tuple(values.types))


def _graph_nodes(graph: _Fields, state: _Fields | None, values: Values, place: str) -> Iterator[Node]:
    hashes: dict[int, int] = {}
    if state and (kernels := state.table(_STATE_KERNELS)):
        indices = kernels.numbers(_KERNEL_NODES, number_types.Uint32Flags)
        hashes = dict(zip(indices, kernels.numbers(_KERNEL_HASHES, number_types.Uint64Flags), strict=False))
    subgraphs = state.tables(_STATE_SUBGRAPHS) if state else ()
    states = {each.text(_SUBGRAPH_ID): each.table(_SUBGRAPH_STATE) for each in subgraphs}
    for value in graph.tables(_GRAPH_VALUES):
        values.declare(value.text(_VALUE_NAME), _type_string(value.table(_VALUE_TYPE)))
    for node in graph.tables(_GRAPH_NODES):
        index = node.number(_NODE_INDEX)
        name = place + (node.text(_NODE_NAME)[:100] or f"#{index}")
        yield Node(
            name,
            node.text(_NODE_DOMAIN) or "ai.onnx",
            node.text(_NODE_OP),
            node.number(_NODE_SINCE),
            values.numbers(node.texts(_NODE_INPUTS)),
            values.numbers(node.texts(_NODE_OUTPUTS)),
            hash=hashes.get(index),
        )
        for attribute in node.tables(_NODE_ATTRIBUTES):
            if subgraph := attribute.table(_ATTRIBUTE_GRAPH):
                label = attribute.text(_ATTRIBUTE_NAME)
                yield from _graph_nodes(
                    subgraph, states.get(f"{index}_{label}"), values.inner(), f"{name}/{label}/"
                )


def _type_string(info: _Fields | None) -> str:
    if not (info and (value := info.table(_TYPE_VALUE))):
        return ""
    kind = info.number(_TYPE_KIND, number_types.Uint8Flags)
    if kind == _SEQUENCE:
        return wrapped("seq", _type_string(value.table(0)))
    if kind == _MAP:
        return wrapped("map", element_name(value.number(0)), _type_string(value.table(1)))
    return wrapped("tensor", element_name(value.number(0))) if kind == _TENSOR else ""
