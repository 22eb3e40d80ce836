import pytest

from kernelgate_engine.models import reader
from kernelgate_engine.report.grouping import grouped
from tests.support.models import onnx_model, ort_model, unary
from tests.support.recorded_tree import Op, findings, hash_of, hash_table, sources, with_hashes

RULE = "model-unsupported"
ABS, NEG, IF = (
    Op("Abs", 13, "float, double, MLFloat16"),
    Op("Neg", 13, "double"),
    Op("If", 13, "double", constraint="V"),
)
BRANCHES = """(bool c, double[2] x) => (double[2] y) {
    y = If(c) <then_branch = a () => (double[2] t) { t = Neg(x) },
               else_branch = b () => (double[2] t) { t = Abs(x) }>
}"""


def outcomes(base, head):
    return {(each.path, each.op, each.severity) for each in findings(RULE, base, head)}


def test_models_that_lose_a_kernel_are_found_and_no_others():
    models = {
        "float.onnx": unary("Abs"),
        "double.onnx": unary("Abs", "double"),
        "half.onnx": unary("Abs", "float16"),
        "subgraph.onnx": onnx_model(BRANCHES),
        "function.onnx": onnx_model(
            "(double[2] x) => (double[2] y) { y = local.F(x) }",
            imports=', "local" : 1',
            functions='<domain: "local", opset_import: ["" : 14]> F (a) => (b) { b = Abs(a) }',
        ),
        "never_ran.onnx": onnx_model("(double[2] x) => (double[2] y) { a = Abs(x) y = Sin(a) }"),
        "broken.onnx": b"Abs",
    }
    assert outcomes(sources(ABS, NEG, IF) | models, sources(Op("Abs", 13), NEG, IF) | models) == {
        ("double.onnx", "Abs", "error"),
        ("subgraph.onnx", "Abs", "error"),
        ("function.onnx", "Abs", "error"),
        ("half.onnx", "Abs", "warning"),
    }


def test_a_node_that_falls_back_to_the_cpu_is_no_loss():
    models = {"abs.onnx": unary("Abs"), "sin.onnx": unary("Sin")}
    cuda = [Op("Abs", 13, provider="Cuda"), Op("Sin", 7, provider="Cuda")]
    [finding] = findings(RULE, sources(ABS, *cuda) | models, sources(ABS) | models)
    assert (finding.path, finding.provider) == ("sin.onnx", "CUDAExecutionProvider")


@pytest.mark.parametrize(("left", "comments"), [([], 1), ([Op("Abs", 13, provider="Cuda")], 2)])
def test_the_models_of_a_removed_provider_are_one_comment(left, comments):
    models = {"sin.onnx": unary("Sin"), "cos.onnx": unary("Cos")}
    cuda = [Op("Sin", 7, provider="Cuda"), Op("Cos", 7, provider="Cuda")]
    lost = findings(RULE, sources(ABS, *cuda, *left) | models, sources(ABS, *left) | models)
    assert {each.path for each in lost} == set(models)
    assert len(grouped(lost)) == comments


def test_a_removed_provider_loses_no_model_that_another_runs():
    models = {"sin.onnx": unary("Sin"), "cos.onnx": unary("Cos")}
    cuda = [Op("Sin", 7, provider="Cuda"), Op("Cos", 7, provider="Cuda")]
    other = Op("Sin", 7, provider="Dml")
    assert outcomes(sources(ABS, other, *cuda) | models, sources(ABS, other) | models) == {
        ("cos.onnx", "Cos", "error")
    }


def test_an_edit_can_leave_a_model_without_a_kernel():
    tree = sources(ABS, Op("Sin", 7, provider="Cuda"))
    before = dict.fromkeys(("type.onnx", "cuda.onnx", "fine.onnx"), unary("Abs"))
    after = {
        "type.onnx": unary("Abs", "int8"),
        "cuda.onnx": unary("Sin"),
        "fine.onnx": unary("Abs", "double"),
    }
    assert outcomes(tree | before, tree | after | {"new.onnx": unary("Cos")}) == {
        ("type.onnx", "Abs", "error"),
        ("cuda.onnx", "Sin", "warning"),
    }


@pytest.fixture(scope="module")
def saved():
    models = {
        "now.ort": ort_model("If", 13, hash_of(IF), inner=("Neg", 13, hash_of(NEG))),
        "older.ort": ort_model("Neg", 13, 1 << 40),
    }
    return with_hashes(sources(NEG, IF) | hash_table((1 << 40, hash_of(NEG))) | models)


def test_saved_hashes_are_followed_through_the_table(saved):
    wider = NEG._replace(types="double, float")
    head = saved | sources(wider, IF)
    assert outcomes(saved, head) == {("now.ort", "Neg", "error"), ("older.ort", "Neg", "error")}
    mended = head | hash_table((1 << 40, hash_of(wider)), (hash_of(NEG), hash_of(wider)))
    assert outcomes(saved, mended) == set()


def test_unchanged_models_are_read_only_when_something_was_lost(monkeypatch):
    monkeypatch.setattr(reader, "MAX_MODEL_BYTES", 10)
    models = {"m.onnx": unary("Abs")}
    split = [Op("Abs", 13, each, until=13, token=each) for each in ("float", "double", "MLFloat16")]
    assert findings(RULE, sources(ABS) | models, sources(*split, NEG) | models) == []
    [note] = findings(RULE, sources(ABS) | models, sources(NEG) | models)
    assert note.severity == "note" and "`m.onnx`" in note.message


def test_a_model_that_loses_a_training_operator_is_a_warning():
    models = {"sin.onnx": unary("Sin")}
    training = Op("Sin", 7, folder="orttraining/orttraining/training_ops")
    assert outcomes(sources(ABS, training) | models, sources(ABS) | models) == {
        ("sin.onnx", "Sin", "warning")
    }


def test_many_models_that_lose_a_kernel_are_one_comment():
    models = {f"{name}.onnx": unary("Sin") for name in "abcdefg"}
    lost = findings(RULE, sources(ABS, Op("Sin", 7)) | models, sources(ABS) | models)
    assert {each.path for each in lost} == set(models)
    [group] = grouped(lost)
    assert group.messages == [
        "Models that had a kernel for each node now have none for these operators. They no longer load. The "
        "models are `a.onnx`, `b.onnx`, `c.onnx`, `d.onnx`, `e.onnx` and 2 more.",
        "CPU: Sin.",
    ]


def test_a_model_that_has_the_operator_only_in_another_name_is_not_parsed(monkeypatch):
    monkeypatch.setattr(reader, "SECONDS_FOR_ALL", -1)
    models = {"sinh.onnx": unary("Sinh", "float16"), "sin.onnx": unary("Sin", "bfloat16")}
    [note] = findings(RULE, sources(ABS, Op("Sin", 7)) | models, sources(ABS) | models)
    assert note.message.startswith("Not checked: `sin.onnx` (")


def test_no_model_is_read_where_the_cpu_takes_every_node_that_is_lost(monkeypatch):
    monkeypatch.setattr(reader, "MAX_MODEL_BYTES", 10)
    models = {"m.onnx": unary("Abs")}
    cuda = Op("Abs", 13, "float, double", provider="Cuda")
    assert findings(RULE, sources(ABS, cuda) | models, sources(ABS) | models) == []


def test_the_cpu_may_refuse_a_type_that_the_lost_kernel_left_open():
    only_int64 = '.TypeConstraint("Tind", BuildKernelDefConstraints<int64_t>())'
    cpu, cuda = Op("Gather", 13, calls=only_int64), Op("Gather", 13, provider="Cuda")
    models = {
        f"{index}.onnx": onnx_model(f"(float[2] x, {index}[2] i) => (float[2] y) {{ y = Gather(x, i) }}")
        for index in ("int32", "int64")
    }
    assert outcomes(sources(cpu, cuda) | models, sources(cpu) | models) == {("int32.onnx", "Gather", "error")}
