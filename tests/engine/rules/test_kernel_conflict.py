import pytest

from tests.support.registrations import check, found, kernel, lint, said, sources
from tests.support.runtime_tree import KERNELS, TABLE

RULE = "kernel-conflict"


@pytest.mark.parametrize(
    "apart",
    [
        [kernel("Tile", 6, 12), kernel("Tile", 13)],
        [kernel("Tile", 6), kernel("Tile", 13)],
        [kernel("Tile", 13, typed="float"), kernel("Tile", 13, typed="double")],
        [kernel("Slice", 13, typed=each, T="float", Tind=each) for each in ("int32_t", "int64_t")],
        [kernel("Tile", 13), kernel("Tile", 13, provider="Cuda")],
        [kernel("Tile", 13, when="defined(FAST)"), kernel("Tile", 13, when="!defined(FAST)")],
    ],
    ids=["ranges", "open ranges", "types", "one constraint of two", "providers", "arms of an #if"],
)
def test_kernels_that_are_apart_pass(apart):
    assert found(RULE, lint(apart)) == []


def test_a_kernel_of_the_plugin_build_replaces_the_ordinary_one():
    files = sources(kernel("Tile", 13, provider="Cuda"))
    assert found(RULE, lint(files | {"onnxruntime/core/providers/cuda/plugin/tile.cc": files[KERNELS]})) == []


def test_a_range_includes_its_end():
    assert said(RULE, lint([kernel("Tile", 6, 13), kernel("Tile", 13)])) == [
        "error: CPU Tile 6-13 and the 13+ kernel at `onnxruntime/core/providers/cpu/kernels.cc:3` both take"
        " opset 13 for the same types. The registry refuses the second, so the provider fails to start. End"
        " the earlier range at 12."
    ]


def test_one_shared_type_is_a_conflict():
    assert said(RULE, lint([kernel("Tile", 13, T="float double"), kernel("Tile", 13, typed="float")])) == [
        "error: CPU Tile 13+ and the 13+ kernel at `onnxruntime/core/providers/cpu/kernels.cc:2` both take "
        "opset 13 for the same types. The registry refuses the second, so the provider fails to start. "
        "Remove one, or narrow its types. (Kernel for `float`.)"
    ]


def test_a_repeated_row_is_an_error_even_where_the_registry_overlooks_it():
    report = lint([kernel("Tile", 13, rows=2, calls=".InputMemoryType(OrtMemTypeCPUInput, 1)")])
    assert said(RULE, report) == [
        "error: CPU Tile 13+ is already listed at "
        "`onnxruntime/core/providers/cpu/cpu_execution_provider.cc:4`. The registry may accept both, and "
        "then their order decides which one runs. Remove one row."
    ]
    assert [(each.path, each.line) for each in found(RULE, report)] == [(TABLE, 5)]


def test_a_kernel_behind_a_flag_conflicts_with_one_that_is_always_built():
    kernels = [kernel("Tile", 13), kernel("Tile", 13, typed="float", when="defined(FAST)")]
    assert len(found(RULE, lint(kernels))) == 1


@pytest.mark.parametrize("new", [0, 1])
def test_a_change_is_shown_the_kernel_that_it_brings(new):
    kernels = [kernel("Tile", 6, 13), kernel("Tile", 13)]
    [finding] = found(RULE, check([kernels[1 - new]], kernels))
    assert finding.line == 2 + new


def test_a_plugin_kernel_that_collects_itself_is_no_second_row():
    plugin = """#include "core/framework/op_kernel.h"
        #define COLLECTED(op, since) ONNX_CPU_OPERATOR_KERNEL(op, since, KernelDefBuilder(), op) \\
            static bool added = Add(&BuildKernelCreateInfo<ONNX_OPERATOR_KERNEL_CLASS_NAME( \\
                kCpuExecutionProvider, kOnnxDomain, since, op)>);
        COLLECTED(Tile, 13)
        """
    report = lint(sources(kernel("Tile", 13)) | {"onnxruntime/core/providers/cuda/plugin/tile.cc": plugin})
    assert found(RULE, report) == []
