import pytest

from tests.support.registrations import found, kernel, lint, said

RULE = "type-mismatch"


@pytest.mark.parametrize(
    "agreeing",
    [
        kernel("Erf", 13, typed="double"),
        kernel("Erf", 13, typed="float", T="float double"),
        kernel("Slice", 13, typed="int64_t", T="float", Tind="int64_t"),
        kernel("Pow", 15, typed="float_int32_t", T="float", T1="int32_t"),
        kernel("Erf", 13, typed="fast", T="float"),
    ],
    ids=["the same", "among several", "in a second constraint", "two types", "a token that is no type"],
)
def test_agreeing_types_pass(agreeing):
    assert found(RULE, lint([agreeing])) == []


def test_a_type_left_from_a_copy_is_an_error():
    assert said(RULE, lint([kernel("Erf", 13, typed="double", T="float")])) == [
        "error: CPU Erf 13+ is registered for double, but binds `T` to float. The registry goes by the "
        "constraint, so it takes no double node. Make the two agree. (Kernel for `double`.)"
    ]


def test_each_of_two_types_must_be_constrained():
    [finding] = found(RULE, lint([kernel("Pow", 15, typed="float_int32_t", T="float", T1="int64_t")]))
    assert "binds `T1` to int64" in finding.message


def test_a_constraint_that_holds_the_type_by_chance_hides_nothing():
    right = [kernel("TopK", 11, typed=each, T=each, I="int64_t") for each in ("float", "double")]
    wrong = kernel("TopK", 11, typed="int64_t", T="int32_t", I="int64_t")
    assert [each.type_token for each in found(RULE, lint([*right, wrong]))] == ["int64_t"]


@pytest.mark.parametrize(("second", "findings"), [("float", 0), ("double", 1)])
def test_a_second_constraint_follows_the_type_or_stays_in_float(second, findings):
    right = [kernel("Pow", 15, typed=each, T=each, T1=each) for each in ("float", "double")]
    half = kernel("Pow", 15, typed="MLFloat16", T="MLFloat16", T1=second)
    assert len(found(RULE, lint([*right, half]))) == findings


@pytest.mark.parametrize("right", [(), ("int8_t",)], ids=["every kernel", "all but one"])
def test_one_type_written_for_many_kernels_is_not_hidden_by_a_list(right):
    every = "float double int32_t int8_t"
    casts = [
        kernel("Cast", 13, typed=each, T1=each if each in right else "float", T2=every)
        for each in every.split()
    ]
    findings = found(RULE, lint(casts))
    assert {each.type_token for each in findings} == {"double", "int32_t", "int8_t"} - set(right)
    assert all("binds `T1` to float" in each.message for each in findings)


def test_siblings_that_have_each_others_types_are_both_wrong():
    pairs = [("float", "double"), ("double", "float")]
    casts = [kernel("Cast", 13, typed=named, T1=bound, T2="float double") for named, bound in pairs]
    assert len(found(RULE, lint(casts))) == 2


def test_a_kernel_with_no_sibling_may_have_its_type_in_a_list():
    assert found(RULE, lint([kernel("TopK", 11, typed="float", T="float double", I="int64_t")])) == []


def power(since, until=None, swapped=False):
    base, exponent = ("int32_t", "float") if swapped else ("float", "int32_t")
    return kernel("Pow", since, until, typed="float_int32_t", T=base, T1=exponent)


def test_two_types_that_other_ranges_have_the_other_way_round():
    assert said(RULE, lint([power(13, 14), power(15, swapped=True)])) == [
        "error: CPU Pow 15+ binds `T` to int32 and `T1` to float, and the 13-14 kernel for the same types "
        "has them the other way round. The registry goes by the constraints, so nodes run code that was "
        "compiled for other types. Make the two agree. (Kernel for `float_int32_t`.)"
    ]


def test_only_the_odd_one_of_three_ranges_is_swapped():
    findings = found(RULE, lint([power(12, 12, swapped=True), power(13, 14), power(15)]))
    assert [each.since for each in findings] == [12]


def test_a_token_may_name_its_types_in_any_order_and_a_schema_may_rename_its_parameters():
    older = kernel("QuantizeLinear", 21, 22, typed="int8_t_float", T1="float", T2="int8_t")
    newer = kernel("QuantizeLinear", 23, typed="int8_t_float", T1="float", T2="float", T3="int8_t")
    assert found(RULE, lint([older, newer])) == []
