import json

import pytest

from kernelgate_config.errors import Incomplete
from kernelgate_engine.expected.hashes import FOLDER
from kernelgate_engine.expected.table import PATH
from kernelgate_engine.expected.table_build import BUILD_SCRIPT, DIRECTML, GENERATOR, OPTIONS
from kernelgate_engine.expected.update import regenerated
from tests.support.recorded_tree import (
    HASHES,
    Op,
    hash_of,
    snapshot,
    sources,
    updated,
    with_hashes,
    with_lock,
)
from tests.support.runtime_tree import FRAMEWORK

ABS, RELU = Op("Abs", 13), Op("Relu", 14, "float, double")
CPU_LOCK, CUDA_LOCK = (f".kernelgate/{name}ExecutionProvider.lock" for name in ("CPU", "CUDA"))
POLICY = ".github/kernelgate.yml"


def test_the_lock_has_one_sorted_line_for_each_kernel():
    old, gated = Op("Abs", 6, until=12), Op("Neg", 13, condition="defined(OFF)")
    files = with_lock(sources(RELU, gated, old, ABS))
    header, _, *lines = files[CPU_LOCK].decode().splitlines()
    assert header == "# kernelgate lock, format 1"
    assert lines == [
        f"Abs ai.onnx 13+ T=float {hash_of(ABS)}",
        f"Abs ai.onnx 6-12 T=float {hash_of(old)}",
        f"Neg ai.onnx 13+ T=float {hash_of(gated)} inactive",
        f"Relu ai.onnx 14+ T=double|float {hash_of(RELU)}",
    ]
    assert regenerated(snapshot(files)) == {}


def test_a_providers_lock_file_comes_and_goes_with_it():
    both = updated(with_lock(sources(ABS)) | sources(ABS, RELU._replace(provider="Cuda")))
    cpu_only = {path: content for path, content in both.items() if "/cuda/" not in path}
    assert regenerated(snapshot(cpu_only)) == {CUDA_LOCK: None}


def test_names_from_the_source_cannot_leave_their_file_or_line():
    constants = "include/onnxruntime/core/graph/constants.h"
    renamed = FRAMEWORK[constants].replace("CUDAExecutionProvider", "../../x")
    files = with_lock(sources(ABS._replace(provider="Cuda", constraint="a b\\n#")) | {constants: renamed})
    assert files[".kernelgate/..%2F..%2Fx.lock"].splitlines()[2].startswith(b"Abs ai.onnx 13+ a%20b")
    assert regenerated(snapshot(files)) == {}


def test_init_keeps_a_policy():
    assert POLICY in with_lock(sources(ABS))
    assert POLICY not in with_lock(sources(ABS) | {".github/kernelgate.yaml": "{}"})


def test_a_new_entry_goes_to_the_file_of_the_option_that_enables_it():
    files = with_hashes(
        sources(
            ABS,
            Op("Scaler", 1, domain="kMLDomain"),
            Op("Optional", 15, condition="!defined(DISABLE_OPTIONAL_TYPE)"),
            Op("Affine", 1, folder="onnxruntime/contrib_ops"),
            Op("SinGrad", 9, folder="orttraining/orttraining/training_ops"),
        )
    )
    assert {
        path.removeprefix(FOLDER): json.loads(files[path])[0][0].split()[0]
        for path in files
        if FOLDER in path
    } == {
        "onnx.cpu.json": "Abs",
        "onnx.ml.cpu.json": "Scaler",
        "onnx.optional_type_ops.cpu.json": "Optional",
        "contrib.cpu.json": "Affine",
        "training_ops.cpu.json": "SinGrad",
    }


def test_a_file_for_another_build_keeps_its_inactive_kernels():
    arm = RELU._replace(condition="defined(MLAS_TARGET_ARM_ANY)")
    entry = json.dumps([["Relu ai.onnx CPUExecutionProvider", hash_of(arm)]])
    assert regenerated(snapshot(with_hashes(sources(ABS, arm)) | {f"{FOLDER}arm_ops.cpu.json": entry})) == {}
    assert b"Relu" not in updated(sources(ABS, arm) | {HASHES: entry})[HASHES]


def test_nothing_is_written_if_a_row_could_be_dropped():
    unread_cuda = sources(ABS, ABS._replace(provider="Cuda"), Op("Relu", 14, "NoSuchType", provider="Cuda"))
    assert b"Abs" in with_hashes(unread_cuda)[HASHES]
    for expected_file in (CPU_LOCK, PATH):
        with pytest.raises(Incomplete, match=r"cuda/kernels\.cc:2"):
            updated(unread_cuda | {expected_file: ""})


def test_line_ends_and_bom_are_kept():
    def as_on_windows(files):
        kept = (HASHES, CPU_LOCK, PATH)
        return files | {path: b"\xef\xbb\xbf" + files[path].replace(b"\n", b"\r\n") for path in kept}

    before = with_lock(with_hashes(sources(ABS) | {PATH: ""}))
    assert updated(as_on_windows(before) | sources(ABS, RELU)) == as_on_windows(
        updated(before | sources(ABS, RELU))
    )


def test_the_table_is_made_as_the_trees_scripts_make_it():
    scripts = {
        GENERATOR: 'out.write("# Kernels\\n" "\\n")\nout.write("## Execution Providers\\n\\n")\n',
        BUILD_SCRIPT: 'run(["gen_opkernel_doc.py", "--providers", "CPU"])',
        OPTIONS: 'option(onnxruntime_USE_CUDA_NHWC_OPS "NHWC" OFF)',
    }
    ops = [Op("ReduceSum", 13, each, token=each) for each in ("float", "double")]
    ops += [Op("ReduceSum", 1, until=10), Op("ReduceSum", 11, until=11), RELU._replace(provider="Cuda")]
    ops += [ABS._replace(condition="defined(ENABLE_CUDA_NHWC_OPS)")]
    assert updated(sources(*ops) | scripts)[PATH].decode().splitlines() == [
        *("# Kernels", "", "## Execution Providers", ""),
        *("- [CPUExecutionProvider](#cpuexecutionprovider)", "", "---------------", ""),
        *('<a name="cpuexecutionprovider"/>', "", "## Operators implemented by CPUExecutionProvider", ""),
        "| Op Name | Parameters | OpSet Version | Types Supported |",
        "|---------|------------|---------------|-----------------|",
        "|**Operator Domain:** *ai.onnx*||||",
        "|ReduceSum|*in* data:**T**<br> *in* axes:**tensor(int64)**<br> *out* reduced:**T**<br><br>or<br><br>"
        "*in* data:**T**<br> *out* reduced:**T**|13+|**T** = tensor(double), tensor(float)|",
        "|||11|**T** = tensor(float)|",
        "|||[1, 10]|**T** = tensor(float)|",
        *("| |", "| |"),
    ]


def test_parameters_that_cannot_be_told_are_kept():
    files = updated(sources(ABS) | {PATH: ""})
    files |= {PATH: files[PATH].replace(b"X:", b"Z:"), "cmake/deps.txt": "onnx;v99.0.0.zip;0"}
    assert regenerated(snapshot(files)) == {}


def test_a_table_whose_rule_is_off_is_left_alone():
    assert regenerated(snapshot(sources(ABS) | {PATH: "", POLICY: "rules: {kernel-doc-outdated: off}"})) == {}


def test_the_table_has_grid_sample_as_the_pinned_onnx_had_it():
    for release, parameters in (("1.12", b"grid:**T1**<br> *out* Y:**T2**"), ("1.13", b"grid:**T2**")):
        files = sources(Op("GridSample", 16, constraint="T1")) | {
            "cmake/deps.txt": f"onnx;v{release}.0.zip;0"
        }
        assert parameters in updated(files | {PATH: ""})[PATH]


def test_the_table_lacks_what_the_pinned_directml_is_too_old_for():
    files = sources(ABS, RELU._replace(condition="DML_TARGET_VERSION >= 0x6300")) | {PATH: ""}
    for release, has_relu in (("1.13.1", False), ("1.15.4", True)):
        pinned = files | {DIRECTML: f"set(DML_PACKAGE_DIR packages/Microsoft.AI.DirectML.{release})"}
        assert (b"|Relu|" in updated(pinned)[PATH]) == has_relu


def in_conflict(ours, theirs):
    return b"<<<<<<< HEAD\n%b\n=======\n%b\n>>>>>>> topic\n" % (ours, theirs)


def test_a_conflict_in_a_file_for_another_build_loses_neither_sides_kernels():
    arm = [op._replace(condition="defined(MLAS_TARGET_ARM_ANY)") for op in (Op("Neg", 13), RELU)]
    entries = [[f"{op.name} ai.onnx CPUExecutionProvider", hash_of(op)] for op in arm]
    path, sides = f"{FOLDER}arm_ops.cpu.json", (json.dumps([entry]).encode() for entry in entries)
    files = with_hashes(sources(ABS, *arm)) | {path: in_conflict(*sides)}
    assert json.loads(updated(files)[path]) == entries


def test_a_conflict_in_the_table_keeps_what_only_its_second_side_tells():
    merged = updated(sources(ABS, RELU._replace(provider="Cuda")) | {PATH: ""})
    conflict = in_conflict(updated(sources(ABS) | {PATH: ""})[PATH], merged[PATH])
    assert updated(merged | {PATH: conflict, "cmake/deps.txt": "onnx;v99.0.0.zip;0"})[PATH] == merged[PATH]
