"""Preparing given models. No runtime is needed."""

import numpy as np
import onnx
import pytest

from kernelgate_engine.smoke.graph import models
from kernelgate_engine.smoke.graph.bench import new_author
from kernelgate_engine.smoke.graph.guest.bundle import unpack
from kernelgate_engine.smoke.graph.picture import figure
from kernelgate_engine.smoke.graph.records import Outline, Step
from kernelgate_engine.smoke.sandbox import Sandbox
from tests.support.memory_tree import memory_tree
from tests.support.models import onnx_model, unary

WEIGHTS = np.float32([10, 20]).tobytes()


def with_external_data(location):
    model = onnx.load_from_string(onnx_model("(float[2] x) => (float[2] y) { y = Add(x, w) }"))
    weight = model.graph.initializer.add(name="w", dims=[2], data_type=1, data_location=1)
    weight.external_data.add(key="location", value=location)
    return model.SerializeToString()


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    shelf = tmp_path_factory.mktemp("shelf")
    with new_author(Sandbox(isolated=False), [shelf]) as author:
        yield author, shelf


def prepared(workplace, model, others=()):
    return models.from_tree(*workplace, memory_tree({"data/m.onnx": model, **dict(others)}), "data/m.onnx")


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (unary("Relu")[:-9], "truncated"),
        (b"", "truncated"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (with_external_data("../weights"), "outside the model's folder"),
        (with_external_data("/weights"), "outside the model's folder"),
        (with_external_data("..\\weights"), "outside the model's folder"),
        (with_external_data("absent"), "no such file"),
        (onnx_model("(float[1000000,1000000] x) => (float[?,?] y) { y = Relu(x) }"), "too large"),
        (unary("Identity", "bfloat16"), "cannot pass a tensor of bfloat16"),
    ],
    ids=range(9),
)
def test_a_model_that_cannot_be_run_says_why(workplace, model, reason):
    result = prepared(workplace, model, {"weights": WEIGHTS})
    assert not result.bundle
    assert reason in result.refusal


def test_external_data_beside_the_model_is_read(workplace):
    result = prepared(workplace, with_external_data("more/weights"), {"data/more/weights": WEIGHTS})
    feeds, [expected] = unpack(result.bundle).samples[0]
    np.testing.assert_allclose(expected, feeds["x"] + np.float32([10, 20]))


def test_a_link_out_of_the_folder_is_not_followed(workplace, tmp_path):
    (tmp_path / "outside").write_bytes(WEIGHTS)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/weights").symlink_to(tmp_path / "outside")
    (tmp_path / "data/m.onnx").write_bytes(with_external_data("weights"))
    assert "outside the model's folder" in models.from_disk(*workplace, tmp_path / "data/m.onnx").refusal


def test_an_old_softmax_is_expected_to_span_all_later_axes(workplace):
    model = onnx_model("(float[2,3,4] x) => (float[2,3,4] y) { y = Softmax(x) }", opset=11)
    [expected] = unpack(prepared(workplace, model).bundle).samples[0].expected
    np.testing.assert_allclose(expected.sum(axis=(1, 2)), 1, rtol=1e-5)


def test_an_old_batch_norm_is_expected_to_use_only_its_statistics(workplace):
    graph = "(float[4,1] x) => (float[4,1] y) <float[1] s = {4}> { y = BatchNormalization(x, s, s, s, s) }"
    feeds, [expected] = unpack(prepared(workplace, onnx_model(graph, opset=9)).bundle).samples[0]
    np.testing.assert_allclose(expected, (feeds["x"] - 4) / 2 * 4 + 4, atol=1e-4)


def test_random_values_are_not_compared(workplace):
    bundle = unpack(prepared(workplace, unary("RandomNormalLike")).bundle)
    assert (bundle.samples[0].expected, bundle.tolerance.values_matter) == (None, False)


def test_names_cannot_write_mermaid():
    name = 'x"]\nclick n0 "<b>'
    chart = figure("Before", Outline((name,), (Step("Relu", (name,), ("y",)),), ("y",))).mermaid
    assert chart.split("\n  ") == [
        "flowchart TD",
        'i0(["x_]_click n0 __b_"])',
        'n0["Relu"]',
        "i0 --> n0",
        'n0 --> o0(["y"])',
    ]
