import pytest

from tests.support.registrations import ALL_TYPES, found, kernel, lint, said

RULE = "type-not-in-schema"


@pytest.mark.parametrize(
    "legal",
    [
        kernel("Sqrt", 13, T="float double"),
        kernel("Sqrt", 13, T=ALL_TYPES),
        kernel("Relu", 6, 14, T="int8_t"),
    ],
    ids=["all allowed", "a blanket list", "allowed by a later schema of the range"],
)
def test_legal_types_pass(legal):
    assert found(RULE, lint([legal])) == []


def test_a_constraint_with_no_legal_type_is_an_error():
    assert said(RULE, lint([kernel("Slice", 13, T="float", Tind="float")])) == [
        "error: CPU Slice 13+ can match no valid node: it binds `Tind` to float, and in Slice-13 `Tind` is "
        "int32 or int64. Constrain the right parameter, or remove the kernel."
    ]


def test_a_parameter_that_changed_its_meaning_is_an_error_for_each_typed_kernel():
    report = lint(
        [kernel("QuantizeLinear", 23, typed=each, T1="float", T2=each) for each in ("int8_t", "uint8_t")]
    )
    assert said(RULE, report) == [
        "error: CPU QuantizeLinear 23+ can match no valid node: it binds `T2` to this type, and in "
        "QuantizeLinear-23 `T2` is bfloat16, float, float16 or int32. Constrain the right parameter, or "
        "remove the kernel. (Kernels for `int8_t` and `uint8_t`.)"
    ]


def test_some_illegal_types_are_a_warning():
    assert said(RULE, lint([kernel("Sqrt", 13, T="float int32_t")])) == [
        "warning: CPU Sqrt 13+ lists int32 for `T`, which no valid node of Sqrt-13 has. Drop what the "
        "schema does not allow from this range."
    ]


def test_a_range_that_runs_past_a_change_of_meaning_is_a_warning():
    assert said(RULE, lint([kernel("QuantizeLinear", 21, 23, T2="int8_t")])) == [
        "warning: CPU QuantizeLinear 21-23 takes no node of QuantizeLinear-23, where `T2` is bfloat16, "
        "float, float16 or int32. Split the range where `T2` changes."
    ]


def test_a_kernel_can_still_take_nodes_that_lack_an_optional_argument():
    [finding] = found(RULE, lint([kernel("MaxPool", 22, T="float", I="int32_t")]))
    assert finding.severity == "warning"


def test_an_argument_with_a_fixed_type_allows_only_that():
    [finding] = found(RULE, lint([kernel("Reshape", 21, 22, T="float", shape="int32_t")]))
    assert finding.severity == "error"
