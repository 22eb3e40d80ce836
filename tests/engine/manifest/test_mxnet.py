import pytest

from kernelgate_engine.cache import Cache
from tests.support.mxnet_tree import CC, CU, PASSES, compute, described, mxnet_snapshot, on_gpu, passes

HEADER = "src/operator/wrappers.h"
WRAPPERS = """
#define SPARSE_ALIAS(name$) .add_alias("_sparse_" #name$)
#define MXNET_OPERATOR_REGISTER_MAP(name$, xpu$) \\
  NNVM_REGISTER_OP(name$).set_num_inputs(1) \\
  SPARSE_ALIAS(name$) \\
  .set_attr<mxnet::FCompute>("FCompute<" #xpu$ ">", Map<xpu$>)
#define MXNET_OPERATOR_REGISTER_PAIR(name) \\
  NNVM_REGISTER_OP(name).set_num_inputs(2); \\
  NNVM_REGISTER_OP(_backward_##name).set_attr<TIsBackward>("TIsBackward", true);
"""


def manifest(files, **flags):
    return mxnet_snapshot(files, **flags).manifest


def wrapped(code):
    return manifest({HEADER: WRAPPERS, CC: f'#include "./wrappers.h"\n{code}'})


def served(kernels):
    return {(each.provider, each.op): [t for c in each.constraints for t in c.types] for each in kernels}


def test_the_files_of_one_operator_are_joined_by_backend():
    found = manifest({CC: described("blur", compute("cpu", "FComputeEx")), CU: "\n" + on_gpu("blur")})
    assert served(found.kernels) == {
        ("cpu", "blur"): ["FCompute", "FComputeEx"],
        ("gpu", "blur"): ["FCompute"],
    }
    assert [(each.domain, each.path, each.line) for each in found.kernels] == [
        ("mxnet", CC, 1),
        ("mxnet", CU, 2),
    ]
    assert not found.undefined + found.unread + found.inactive


def test_an_alias_has_the_backends_of_its_operator_and_a_line_of_its_own():
    kernels = manifest({CC: described("blur", '.add_alias("Blur")'), CU: on_gpu("blur")}).kernels
    aliases = [(each.provider, each.op, each.alias_of, each.line) for each in kernels if each.alias_of]
    assert aliases == [("cpu", "Blur", "blur", 4), ("gpu", "Blur", "blur", 4)]


def test_a_chain_runs_through_wrappers_and_on_after_them():
    kernels = wrapped('MXNET_OPERATOR_REGISTER_MAP(cube, cpu)\n// Also;\n.add_alias("third");').kernels
    assert [(each.op, each.path, each.line) for each in kernels] == [
        ("_sparse_cube", CC, 2),
        ("cube", CC, 2),
        ("third", CC, 4),
    ]


def test_a_wrapper_may_hold_whole_statements():
    found = wrapped("MXNET_OPERATOR_REGISTER_PAIR(a)\nMXNET_OPERATOR_REGISTER_PAIR(b)\n")
    assert served(found.kernels) == {("cpu", op): [] for op in ("a", "b", "_backward_a", "_backward_b")}


@pytest.mark.parametrize(("flag", "last"), [(True, "fast"), (False, "slow")])
def test_a_chain_may_end_in_either_arm_of_a_condition(flag, last):
    code = 'NNVM_REGISTER_OP(a)\n#if TURBO\n.add_alias("fast");\n#else\n.add_alias("slow");\n#endif\n'
    assert [each.op for each in manifest({CC: code}, TURBO=flag).kernels] == ["a", last]


@pytest.mark.parametrize("flag", [True, False])
def test_a_chain_may_start_in_either_arm_of_a_condition(flag):
    code = '#if TURBO\nNNVM_REGISTER_OP(a)\n#else\nNNVM_REGISTER_OP(a).describe("")\n#endif\n.add_alias("b");'
    assert [each.op for each in manifest({CC: code}, TURBO=flag).kernels] == ["a", "b"]


def test_an_operator_behind_an_unknown_flag_is_inactive_on_its_backend():
    files = {CC: described("blur"), CU: f"#if MXNET_USE_TURBO\n{on_gpu('blur')}#endif\n"}
    assert [(each.provider, each.condition) for each in manifest(files).inactive] == [
        ("gpu", "MXNET_USE_TURBO")
    ]
    assert not manifest(files, MXNET_USE_TURBO=True).inactive


def test_a_plugin_is_built_on_request(tmp_path):
    files = {CC: described("blur"), "plugin/lens/lens.cc": described("lens")}
    [lens] = manifest(files, cache=Cache(tmp_path)).inactive
    assert (lens.op, lens.condition) == ("lens", "defined(USE_PLUGIN_LENS)")
    assert not manifest(files, cache=Cache(tmp_path), USE_PLUGIN_LENS=True).inactive


def test_what_is_not_compiled_registers_nothing():
    dead = f"/* {described('a')} */\n#if 0\n{described('b')}#endif\n// NNVM_REGISTER_OP(c);\n"
    found = manifest({CC: dead + described("d")})
    assert [each.op for each in found.kernels + found.inactive] == ["d"]


def test_a_legacy_property_brings_its_gradient_and_both_backends():
    code = "MXNET_REGISTER_OP_PROPERTY(Crop, CropProp);\nMXNET_REGISTER_NDARRAY_FUN(_fill).set_body(F);"
    expected = {
        (where, op): ["OperatorProperty"] for where in ("cpu", "gpu") for op in ("Crop", "_backward_Crop")
    }
    assert served(manifest({CC: code}).kernels) == expected | {("cpu", "_fill"): ["FNDArrayFunction"]}


def test_an_operator_with_a_parser_supersedes_a_property():
    code = "MXNET_REGISTER_OP_PROPERTY(Crop, CropProp);\n" + described("Crop", ".set_attr_parser(Parse)")
    assert served(manifest({CC: code}).kernels) == {("cpu", "Crop"): ["FCompute"]}


def test_a_file_may_reopen_an_operator_by_an_alias_that_it_has_added():
    found = manifest({CC: described("blur", '.add_alias("Blur")') + on_gpu("Blur")})
    assert ("gpu", "blur") in served(found.kernels)
    assert not found.undefined


def test_passes_know_their_order_within_a_backend():
    files = {
        "src/operator/subgraph/subgraph_property.h": "#define MXNET_REGISTER_SUBGRAPH_PROPERTY(a, b) a\n",
        PASSES: '#include "subgraph_property.h"\n'
        + passes("X", "Fuse", "op::Fold", "Fuse")
        + passes("Y", "Fold"),
    }
    kernels = manifest(files).kernels
    assert [(each.op, each.type_token, [c.types for c in each.constraints]) for each in kernels] == [
        ("X/Fold", "", [("Fuse",)]),
        ("X/Fuse", "", []),
        ("X/Fuse", "2", [("Fold",)]),
        ("Y/Fold", "", []),
    ]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("MXNET_OPERATOR_REGISTER_MISSING(a);", "`MXNET_OPERATOR_REGISTER_MISSING` is not defined"),
        ("NNVM_REGISTER_OP(a) MISSING_LINK(a);", "is not a call or a known macro"),
        ("NNVM_REGISTER_OP(a).add_alias(Name());", "`Name()` is not a string"),
        ("NNVM_REGISTER_OP(1 + 1);", "is not a name"),
        ("NNVM_REGISTER_OP(NAME(a));", "is not a name"),
        ("NNVM_REGISTER_OP(a).describe(", "never closed"),
    ],
)
def test_what_cannot_be_read_is_said(code, reason):
    [unread] = manifest({CC: code}).unread
    assert (unread.path, unread.line) == (CC, 1)
    assert reason in unread.reason


def test_a_file_saved_on_windows_reads_the_same():
    files = {HEADER: WRAPPERS, CC: '#include "wrappers.h"\nMXNET_OPERATOR_REGISTER_MAP(cube, cpu);\n'}
    saved = {path: "\ufeff" + text.replace("\n", "\r\n").rstrip() for path, text in files.items()}
    assert manifest(saved) == manifest(files)
    assert manifest(files).kernels


def test_a_changed_wrapper_is_not_hidden_by_the_cache(tmp_path):
    files = {HEADER: WRAPPERS, CC: '#include "wrappers.h"\nMXNET_OPERATOR_REGISTER_MAP(cube, cpu);\n'}
    manifest(files, cache=Cache(tmp_path))
    files[HEADER] = WRAPPERS.replace("_sparse_", "_thin_")
    assert [each.op for each in manifest(files, cache=Cache(tmp_path)).kernels] == ["_thin_cube", "cube"]


def test_only_the_operators_that_a_change_alters_may_differ():
    files = {CC: described("blur", compute("cpu")) + described("crop", compute("cpu"))}
    before, after = (mxnet_snapshot(each).registrations for each in (files, files | {CU: on_gpu("blur")}))
    assert after.may_differ_from(before) == {"blur"}
