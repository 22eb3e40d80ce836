import pytest

from kernelgate_engine.report.grouping import grouped
from tests.support.registrations import check, found, kernel, lint, said, sources

RULE = "stale-version-range"


@pytest.mark.parametrize(
    "current",
    [
        [kernel("Gemm", 11, 12), kernel("Gemm", 13)],
        [kernel("Gemm", 11, 12)],
        [kernel("Upsample", 9)],
        [kernel("Gemm", 11, provider="Dml"), kernel("Gemm", 13, provider="Dml")],
        sources(kernel("Size", 13), onnx="1.13.0"),
    ],
    ids=["closed and continued", "closed", "then deprecated", "DirectML", "the newest of the tree's ONNX"],
)
def test_current_ranges_pass(current):
    assert found(RULE, lint(current)) == []


def test_a_newer_schema_leaves_an_open_range_behind():
    assert said(RULE, lint([kernel("Gemm", 11)])) == [
        "warning: CPU Gemm 11+ takes only version 11, so nodes of Gemm-13 match no kernel there. Close it "
        "at 12, and register 13."
    ]


def test_a_later_kernel_supersedes_an_open_range():
    assert said(RULE, lint([kernel("GatherND", 12), kernel("GatherND", 13)])) == [
        "warning: CPU GatherND 12+ is still open, although 13+ supersedes it. Close it at 12."
    ]


def test_adding_the_successor_of_a_stale_range_without_closing_it_is_new():
    [finding] = found(RULE, check([kernel("Gemm", 11)], [kernel("Gemm", 11), kernel("Gemm", 13)]))
    assert finding.since == 11


def test_one_type_can_be_left_behind_alone():
    kernels = [kernel("Gemm", 11, 12, typed="float"), kernel("Gemm", 13, typed="float")]
    [finding] = found(RULE, lint([*kernels, kernel("Gemm", 11, typed="double")]))
    assert finding.type_token == "double" and "match no kernel" in finding.message


def test_directml_needs_a_row_for_each_schema():
    assert said(RULE, lint([kernel("Gemm", since, provider="Dml") for since in (9, 13)])) == [
        "warning: Dml Gemm 9+ takes only version 9, so nodes of Gemm-11 match no kernel there. Add a row "
        "for 11."
    ]


def test_a_new_onnx_gets_one_summary_at_its_pin():
    kernels = kernel("Size", 13), kernel("Equal", 13), kernel("Size", 13, provider="Cuda")
    report = check(sources(*kernels, onnx="1.13.0"), sources(*kernels, onnx="1.14.0"))
    assert report.verdict == "pass" and len(report.findings) == 3
    assert [(group.path, group.line) for group in grouped(report.findings)] == [("cmake/deps.txt", 2)]
    assert said(RULE, report) == [
        "warning: This version of ONNX has newer schemas than these open ranges take, so their nodes in "
        "models of the new opset match no kernel there. Close each range, and register the new version.",
        "warning: CPU: Equal and Size.",
        "warning: CUDA: Size.",
    ]


def test_the_first_kernel_of_an_opset_does_not_answer_for_the_others():
    pin = {"cmake/deps.txt": "onnx;https://example.invalid/onnx/archive/5a5f8a5935.zip;0\n"}
    before = sources(kernel("Size", 13), kernel("Equal", 13)) | pin
    after = sources(kernel("Size", 13, 18), kernel("Size", 19), kernel("Equal", 13)) | pin
    assert check(before, after).findings == ()
