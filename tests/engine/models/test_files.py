import onnx
import pytest

from kernelgate_engine.models.onnx_file import read_onnx
from kernelgate_engine.models.ort_file import read_ort
from tests.support.models import onnx_model, ort_model, unary


def read(content, expand=()):
    return read_onnx(content, True, list(expand))


def typed(model):
    return [(node.op, *(model.types[each] for each in node.inputs if each >= 0)) for node in model.nodes]


def test_nodes_of_subgraphs_and_functions_have_their_types():
    model = read(
        onnx_model(
            """(bool c, double[2] x) => (double[2] y) {
                y = If(c) <then_branch = a () => (double[2] t) { t = Abs(x) },
                           else_branch = b () => (double[2] t) { t = local.Twice(x) }>
            }""",
            imports=', "local" : 1',
            functions='<domain: "local", opset_import: ["" : 14]> Twice (a) => (b) { b = Add(a, a) }',
        )
    )
    double = "tensor(double)"
    assert (model.fault, typed(model)) == (
        "",
        [("If", "tensor(bool)"), ("Abs", double), ("Add", double, double)],
    )
    assert model.nodes[1].name == "#0/then_branch/#0"


def test_a_function_that_cannot_be_inlined_still_gives_its_nodes():
    content = onnx_model(
        "(float[2] x) => (float[2] y) { y = local.F(x) }",
        imports=', "local" : 1',
        functions='<domain: "local", opset_import: ["" : 6]> F (a) => (b) { b = Abs(a) }',
    )
    assert [(node.op, node.opset) for node in read(content).nodes] == [("Abs", 6)]


def test_constants_and_left_out_inputs_need_no_kernel():
    graph = "(float[2] x) => (float[2] y) { top = Constant<value = float {6}>() y = Clip(x, , top) }"
    [node] = read(onnx_model(graph)).nodes
    assert (node.op, node.inputs[1]) == ("Clip", -1)


def test_an_operator_that_onnx_defines_by_others_can_be_expanded():
    [node] = read(unary("HardSwish")).nodes
    assert node.has_function and not read(unary("Abs")).nodes[0].has_function
    assert [each.op for each in read(unary("HardSwish"), [("ai.onnx", "HardSwish")]).nodes] == [
        "HardSigmoid",
        "Mul",
    ]


def test_shape_inference_is_part_of_the_check():
    model = read(onnx_model("(float[2, 3] a, float[4] b) => (float[2, 3] y) { y = Add(a, b) }"))
    assert "Incompatible dimensions" in model.fault and typed(model)[0][0] == "Add"


def test_external_data_is_named_and_never_opened():
    proto = onnx.load_model_from_string(
        onnx_model("(float[4] x) => (float[2, 2] y) <int64[2] shape = {2, 2}> { y = Reshape(x, shape) }")
    )
    [tensor] = proto.graph.initializer
    tensor.ClearField("int64_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="absent.bin")
    model = read(proto.SerializeToString())
    assert (model.external_files, model.fault) == (("absent.bin",), "")


@pytest.mark.parametrize("content", [b"", b"hello", unary("Abs")[:-9]])
def test_what_is_no_model_is_unparsed(content):
    assert read(content).unparsed


def test_an_opset_beyond_the_package_is_marked():
    assert read(unary("Abs", opset=999)).too_new and not read(unary("Abs")).too_new


def test_an_ort_file_gives_the_hashes_of_subgraphs_too():
    model = read_ort(ort_model("Scan", 9, 2**64 - 8, inner=("Abs", 6, 16)))
    assert [(node.op, node.opset, node.hash) for node in model.nodes] == [
        ("Scan", 9, 2**64 - 8),
        ("Abs", 6, 16),
    ]


def test_no_part_of_an_ort_file_raises():
    content = ort_model("Scan", 9, 8, inner=("Abs", 6, 16))
    assert all(read_ort(content[:size]).unparsed for size in range(8, len(content) - 8))
