"""The changes to today's tree that cost the most, and the memory that a review takes."""

from benchmarks.speed.commands import cold, empty_cache, warm
from benchmarks.speed.subjects import Edit
from benchmarks.speed.timing import CLOSE_RUNS, FEW_RUNS, RUNS, in_turn_with_unit, peak_megabytes

_KERNEL_HEADER = "include/onnxruntime/core/framework/op_kernel.h"
_PROVIDERS = "onnxruntime/core/providers"
_CUDA_LOSS = Edit(f"{_PROVIDERS}/cuda/tensor/gather.cc", b"DataTypeImpl::GetTensorType<int32_t>(),", b"")
_CPU_LOSS = Edit(f"{_PROVIDERS}/cpu/tensor/gather.cc", b"TypeList<int32_t, int64_t>", b"TypeList<int64_t>")
_CPU_TABLE = Edit(f"{_PROVIDERS}/cpu/cpu_execution_provider.cc")
_DIRECTML_TABLE = Edit(f"{_PROVIDERS}/dml/DmlExecutionProvider/src/Operators/OperatorRegistration.cpp")


def hard_cases(today):
    def timing(work, edits, cache=lambda: None):
        return in_turn_with_unit(today.name, work, (warm(today, today.files(e), cache()) for e in edits))

    yield timing("`check`, the CPU's table", [_CPU_TABLE] * RUNS)
    yield timing("`check`, DirectML's table", [_DIRECTML_TABLE] * RUNS)
    yield timing("`check`, CUDA's Gather loses a type", [_CUDA_LOSS] * RUNS)
    yield timing(
        "`check`, the CPU's Gather loses a type, no model cached",
        [_CPU_LOSS] * RUNS,
        lambda: empty_cache(today),
    )
    warm(today, today.files(_CPU_LOSS))
    yield timing("`check`, the CPU's Gather loses a type, models cached", [_CPU_LOSS] * RUNS)
    # No two are alike, so each is read afresh.
    for added, line in (("a macro", b"#define A%d\n"), ("an `#include`", b'#include "new%d.h"\n')):
        edits = [
            Edit(_KERNEL_HEADER, b"#pragma once\n", b"#pragma once\n" + line % n) for n in range(CLOSE_RUNS)
        ]
        yield timing(f"`check`, {added} added to every kernel's header", edits)

    of_cpu = (cold(today, "manifest", "--rev", "v1.12.1", "--provider", "CPU") for _ in range(RUNS))
    yield in_turn_with_unit(today.name, "`manifest` of v1.12.1's CPU provider, empty cache", of_cpu)
    check = ("check", "--repo", today.scratch.folder, *today.change(today.files(today.fault)))
    peak = max(peak_megabytes(empty_cache(today), *check) for _ in range(FEW_RUNS))
    yield f"peak memory of `check` with an empty cache: {peak:.0f} MB (at most 300, aim 200)"
