import onnx
import pytest

from kernelgate_engine.models import reader
from kernelgate_engine.review import judge
from tests.support.models import onnx_model, unary
from tests.support.recorded_tree import Op, findings, reviewed, snapshot, sources

RULE = "invalid-model"
TREE = sources(Op("Abs", 13), Op("Add", 14))
VALID = unary("Abs")
MISSHAPEN = onnx_model("(float[2, 3] a, float[4] b) => (float[2, 3] y) { y = Add(a, b) }")


def with_external_data(location):
    model = onnx.load_model_from_string(onnx_model("(float[1] x) => (float[1] y) { y = Add(x, w) }"))
    tensor = model.graph.initializer.add(
        name="w", data_type=1, dims=[1], data_location=onnx.TensorProto.EXTERNAL
    )
    tensor.external_data.add(key="location", value=location)
    return model.SerializeToString()


@pytest.fixture(scope="module")
def by_path():
    base = {"was_valid.onnx": VALID, "was_invalid.onnx": b"x", "cut.onnx": VALID, "old_name.onnx": b"moved"}
    head = {
        "was_valid.onnx": MISSHAPEN,
        "was_invalid.onnx": MISSHAPEN,
        "cut.onnx": VALID[:-9],
        "new_name.onnx": b"moved",
        "new.onnx": MISSHAPEN,
        "fine.onnx": VALID,
        "huge.onnx": onnx_model(
            "() => (float[1000000, 1000000] y) <int64[2] s = {1000000, 1000000}> { y = ConstantOfShape(s) }"
        ),
        "future.onnx": VALID.replace(b"\x08\x08", b"\x08\x63", 1),
        "pointer.onnx": "version https://git-lfs.github.com/spec/v1\n",
        "a/beside.onnx": with_external_data("data/w.bin"),
        "a/data/w.bin": bytes(4),
        "a/absent.onnx": with_external_data("w.bin"),
        "a/above.onnx": with_external_data("data/../../fine.onnx"),
        "a/absolute.onnx": with_external_data("/fine.onnx"),
    }
    return {finding.path: finding for finding in findings(RULE, TREE | base, TREE | head)}


@pytest.mark.parametrize(
    ("path", "severity", "words"),
    [
        ("was_valid.onnx", "error", "Incompatible dimensions"),
        ("cut.onnx", "error", "cut short"),
        ("was_invalid.onnx", "warning", "Incompatible dimensions"),
        ("new.onnx", "warning", "Incompatible dimensions"),
        ("a/absent.onnx", "warning", "`w.bin` is not in the repository"),
        ("a/above.onnx", "warning", "outside its folder"),
        ("a/absolute.onnx", "warning", "outside its folder"),
        ("future.onnx", "note", "too old for it"),
        ("pointer.onnx", "note", "Git LFS"),
    ],
)
def test_only_a_model_that_was_valid_blocks(by_path, path, severity, words):
    assert by_path[path].severity == severity and words in by_path[path].message


def test_valid_and_moved_models_have_no_finding(by_path):
    assert by_path.keys().isdisjoint(
        {"fine.onnx", "huge.onnx", "a/beside.onnx", "new_name.onnx", "old_name.onnx"}
    )


def test_an_edited_model_that_cannot_be_read_is_no_pass(monkeypatch):
    monkeypatch.setattr(reader, "MAX_MODEL_BYTES", 10)
    assert reviewed(TREE | {"m.onnx": VALID}, TREE | {"m.onnx": MISSHAPEN}).verdict == "incomplete"
    [note] = reviewed(TREE, TREE | {"m.onnx": MISSHAPEN}).findings
    assert note.severity == "note" and "over the limit" in note.message


def test_without_a_sandbox_a_review_parses_nothing_and_says_so(monkeypatch):
    monkeypatch.setattr(reader, "sandbox_problem", lambda: "bubblewrap is not installed")
    [note] = judge(snapshot(TREE | {"m.onnx": VALID}), snapshot(TREE | {"m.onnx": MISSHAPEN})).findings
    assert note.severity == "note" and "bubblewrap is not installed" in note.message


@pytest.mark.full
def test_a_review_parses_models_in_the_sandbox():
    [finding] = judge(snapshot(TREE | {"m.onnx": VALID}), snapshot(TREE | {"m.onnx": MISSHAPEN})).findings
    assert (finding.rule, finding.severity) == (RULE, "error")
