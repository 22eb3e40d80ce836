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
