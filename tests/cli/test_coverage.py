import json

import pytest
from click.testing import CliRunner

from kernelgate_cli.main import main
from tests.support.clone import Clone
from tests.support.models import onnx_model, unary
from tests.support.recorded_tree import Op, sources

KERNELS = (
    Op("Abs", 13),
    Op("Neg", 6, until=12),
    Op("Sign", 13, condition="defined(USE_SIGN)"),
    Op("Mul", 14),
    Op("HardSigmoid", 6),
    Op("Mul", 14, provider="Cuda"),
    Op("MemcpyToHost", 1, provider="Dml"),
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    clone = Clone(tmp_path_factory.mktemp("runtime"))
    clone.commit(sources(*KERNELS))
    file = tmp_path_factory.mktemp("models") / "model.onnx"

    def run(content, *arguments):
        file.write_bytes(content)
        command = ["coverage", str(file), "--repo", str(clone.folder), "--rev", "main", *arguments]
        return CliRunner().invoke(main, command, catch_exceptions=False)

    return run


def test_each_node_without_a_kernel_is_named_with_the_reason(run):
    graph = """(float[2] x, double[2] d, float16[2] h) => (float[2] y) {
        y = Abs(x) a = Abs(d) b = Neg(x) c = Sign(x) e = Sin(x) f = Abs(h) g = vendor.Mine(x) i = Abs(g)
    }"""
    result = run(onnx_model(graph, imports=', "vendor" : 1'), "--format", "json")
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["nodes"], answer["covered"], answer["assumed"]) == (1, 8, 2, 1)
    assert [(*gap["nodes"], gap["status"], gap["reason"]) for gap in answer["gaps"]] == [
        ("#1", "none", "`T` is `double`, and CPU takes only `float`"),
        ("#2", "none", "it is Neg-13, which none of CPU's kernels (6-12) matches"),
        ("#3", "none", "its kernel is built only with `defined(USE_SIGN)`"),
        ("#4", "none", "CPU has no kernel for this operator"),
        ("#5", "cast", "`T` is `float16`, and CPU takes only `float`"),
        ("#6", "none", "this tree has no schema of vendor.Mine at opset 1"),
    ]


def test_a_function_is_covered_if_its_own_nodes_are(run):
    on_cpu, on_cuda = (
        run(unary("HardSwish"), "--provider", name) for name in ("cpu", "CUDAExecutionProvider")
    )
    assert on_cpu.exit_code == 0 and "expanded into other operators" in on_cpu.stdout
    assert on_cuda.exit_code == 1 and "HardSigmoid, opset 14: no kernel" in on_cuda.stdout


def test_an_opset_beyond_the_trees_onnx_is_the_reason(run):
    assert "this tree's ONNX ends at 18" in run(unary("Abs", opset=21)).stdout


def test_wrong_use_is_told_plainly(run):
    cut, unknown = run(unary("Abs")[:-9]), run(unary("Abs"), "--provider", "TPU")
    assert cut.exit_code == 2 and "cut short" in cut.stderr
    assert unknown.exit_code == 2 and "it has CPU, CUDA" in unknown.stderr


def test_a_provider_that_compiles_graphs_cannot_be_told(run):
    result = run(unary("Abs"), "--provider", "dml")
    assert result.exit_code == 3 and "compiles graphs" in result.stderr
