"""Small models: ONNX ones from their text form, and `.ort` ones with saved hashes."""

import flatbuffers
import onnx.parser


def onnx_model(graph, opset=14, imports="", functions=""):
    header = f'<ir_version: 8, opset_import: ["" : {opset}{imports}]>'
    return onnx.parser.parse_model(f"{header}\nmodel {graph}\n{functions}").SerializeToString()


def unary(op, element="float", opset=14):
    return onnx_model(f"({element}[2] x) => ({element}[2] y) {{ y = {op}(x) }}", opset)


def ort_model(op, since, saved_hash, inner=None):
    """One node. `inner` is the same three for a node in its `body` subgraph."""
    builder = flatbuffers.Builder()

    def table(size, offsets, numbers=None):
        builder.StartObject(size)
        for field, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(field, offset, 0)
        for field, number in (numbers or {}).items():
            builder.PrependInt32Slot(field, number, 0)
        return builder.EndObject()

    def single(value, prepend=builder.PrependUOffsetTRelative, width=4):
        builder.StartVector(width, 1, width)
        prepend(value)
        return builder.EndVector()

    def graph_and_state(op, since, saved_hash, inner=None):
        indices, hashes = single(3, builder.PrependUint32), single(saved_hash, builder.PrependUint64, 8)
        node, state = {5: builder.CreateString(op)}, {0: table(2, {0: indices, 1: hashes})}
        if inner:
            subgraph, substate = graph_and_state(*inner)
            node[10] = single(table(8, {0: builder.CreateString("body"), 7: subgraph}))
            state[1] = single(table(2, {0: builder.CreateString("3_body"), 1: substate}))
        return table(3, {2: single(table(11, node, {3: since, 4: 3}))}), table(2, state)

    graph, state = graph_and_state(op, since, saved_hash, inner)
    builder.Finish(table(3, {1: table(8, {7: graph}), 2: state}), b"ORTM")
    return bytes(builder.Output())
