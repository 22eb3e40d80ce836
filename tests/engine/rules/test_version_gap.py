import pytest

from tests.support.registrations import found, kernel, lint, said

RULE = "version-gap"


@pytest.mark.parametrize(
    "adjacent",
    [
        [kernel("Gemm", 9, 10), kernel("Gemm", 11, 12), kernel("Gemm", 13)],
        [kernel("Gemm", 9, 10, typed="float"), kernel("Gemm", 13, typed="double")],
        [kernel("Gemm", 9, 10, typed="float"), kernel("Gemm", 11, 12), kernel("Gemm", 13, typed="float")],
        [kernel("Gemm", 9, 10), kernel("Gemm", 13, provider="Cuda")],
    ],
    ids=["adjacent", "other types", "an untyped kernel in between", "another provider"],
)
def test_no_gap(adjacent):
    assert found(RULE, lint(adjacent)) == []


def test_a_gap_with_a_schema_in_it_is_an_error():
    assert said(RULE, lint([kernel("Gemm", 9, 10), kernel("Gemm", 13)])) == [
        "error: CPU Gemm 9-10 is followed by 13+, so nodes of Gemm-11 match no kernel there. Register 11-12."
    ]


def test_a_gap_with_no_schema_in_it_is_a_warning():
    assert said(RULE, lint([kernel("Gemm", 11, 11), kernel("Gemm", 13)])) == [
        "warning: CPU Gemm 11 is followed by 13+, which leaves out 12. No node is lost, but the "
        "documentation shows a hole. End the range at 12."
    ]


def test_one_type_can_have_a_gap_alone_although_the_parameter_is_renamed():
    kernels = [kernel("Resize", 10, 10, typed=each) for each in ("float", "uint8_t")]
    kernels += [kernel("Resize", 11, 12, typed="float", T1="float")]
    kernels += [kernel("Resize", 13, 17, typed=each, T1=each) for each in ("float", "uint8_t")]
    assert [(each.type_token, each.severity) for each in found(RULE, lint(kernels))] == [("uint8_t", "error")]
