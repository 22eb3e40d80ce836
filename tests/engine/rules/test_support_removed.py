import pytest

from kernelgate_engine.report.grouping import grouped
from tests.support.registrations import (
    ALL_TYPES,
    Registration,
    check,
    found,
    kernel,
    said,
    sources,
    with_nhwc,
    with_own_schema,
)
from tests.support.runtime_tree import KERNELS

RULE = "support-removed"


ABS = kernel("Abs", 13)
TYPED = [kernel("Neg", 13, typed=each) for each in ("float", "double")]
HARMLESS = {
    "splitting a range": ([kernel("Neg", 6, 13)], [kernel("Neg", 6, 12), kernel("Neg", 13)]),
    "joining ranges": ([kernel("Gemm", 9, 10), kernel("Gemm", 11, 12)], [kernel("Gemm", 9, 12)]),
    "closing an open range": ([kernel("Gemm", 11)], [kernel("Gemm", 11, 11)]),
    "merging typed kernels": (TYPED, [kernel("Neg", 13, T="float double")]),
    "splitting into typed kernels": ([kernel("Neg", 13, T="float double")], TYPED),
    "moving a file": (TYPED, sources(*TYPED, path="onnxruntime/core/providers/cpu/math/neg.cc")),
    "dropping an illegal type": ([kernel("Sqrt", 13, T="float int32_t")], [kernel("Sqrt", 13)]),
    "dropping a kernel with no legal type": ([ABS, kernel("Slice", 13, Tind="float")], [ABS]),
    "dropping a kernel with no schema": ([ABS, kernel("ReduceMin", 14)], [ABS]),
    "repairing a name": (
        [kernel("Resize", 11, 12, T="float double")],
        [kernel("Resize", 11, 12, T1="float")],
    ),
    "naming the input's type": ([kernel("Neg", 13, X="float")], [kernel("Neg", 13)]),
    "constraining one more argument": (
        [kernel("Slice", 13)],
        [kernel("Slice", 13, T="float", Tind="int64_t")],
    ),
}


@pytest.mark.parametrize(("before", "after"), HARMLESS.values(), ids=HARMLESS)
def test_what_no_valid_node_would_notice_passes(before, after):
    assert found(RULE, check(before, after)) == []


def test_a_removed_operator_points_at_the_base():
    report = check([ABS, kernel("Neg", 6, 13)], [ABS])
    assert said(RULE, report) == [
        "error: CPU no longer runs Neg-6 and -13. Such models fall back to another provider, or fail to "
        "load. Keep a kernel for them, unless the loss is meant."
    ]
    assert [(each.line, each.at_base) for each in found(RULE, report)] == [(3, True)]


def test_a_kernel_moved_to_a_new_opset_instead_of_copied():
    assert said(RULE, check([kernel("Size", 13)], [kernel("Size", 19)])) == [
        "error: CPU no longer runs Size-13. Such models fall back to another provider, or fail to load. "
        "Keep a kernel for them, unless the loss is meant."
    ]


def test_a_shortened_range():
    [finding] = found(RULE, check([kernel("Gemm", 7, 12)], [kernel("Gemm", 7, 10)]))
    assert "Gemm-11." in finding.message and not finding.at_base


def test_a_lost_type():
    assert said(RULE, check([kernel("Neg", 13, T="float double int8_t")], [kernel("Neg", 13)])) == [
        "error: CPU no longer runs Neg-13 with double and int8 for `T`. Such models fall back to another "
        "provider, or fail to load. Keep a kernel for them, unless the loss is meant."
    ]


def test_a_lost_typed_kernel_is_not_hidden_by_its_siblings():
    pairs = [("float", "int32_t"), ("float", "int64_t"), ("double", "int32_t"), ("double", "int64_t")]
    kernels = [kernel("Pow", 15, typed=f"{base}_{power}", T=base, T1=power) for base, power in pairs]
    assert said(RULE, check(kernels, kernels[1:])) == [
        "error: CPU no longer runs Pow-15 with float for `T` and int32 for `T1`. "
        "Such models fall back to another "
        "provider, or fail to load. Keep a kernel for them, unless the loss is meant. (Kernel for "
        "`float_int32_t`.)"
    ]


def test_a_type_lost_by_one_typed_kernel_is_not_hidden_by_its_siblings():
    double = kernel("Pow", 15, typed="double", T="double", T1="int32_t int64_t")
    before, after = (
        kernel("Pow", 15, typed="float", T="float", T1=each) for each in ("int32_t int64_t", "int32_t")
    )
    [finding] = found(RULE, check([double, before], [double, after]))
    assert finding.severity == "error" and "Pow-15 with int64 for `T1`." in finding.message


def test_pairings_that_two_lists_only_implied_are_a_warning():
    before = [kernel("Pow", 15, T="float double", T1="float double")]
    after = [kernel("Pow", 15, typed=each, T=each, T1=each) for each in ("float", "double")]
    assert [each.severity for each in found(RULE, check(before, after))] == ["warning"]


def test_a_kernel_may_move_to_the_nhwc_domain_but_an_old_twin_replaces_nothing():
    plain, nhwc = kernel("Conv", 11, 21), kernel("Conv", 11, 21, domain="kNhwc")
    assert found(RULE, check(with_nhwc(plain), with_nhwc(nhwc))) == []
    assert len(found(RULE, check(with_nhwc(plain, nhwc), with_nhwc(nhwc)))) == 1


def test_a_removed_row_points_at_the_definition_that_is_left():
    [finding] = found(RULE, check([ABS, kernel("Neg", 13)], [ABS, kernel("Neg", 13, rows=0)]))
    assert (finding.severity, finding.path, finding.line, finding.at_base) == ("error", KERNELS, 3, False)


def test_an_invalid_name_is_still_a_baseline_for_the_operator():
    assert len(found(RULE, check([ABS, kernel("Resize", 11, 12)], [ABS]))) == 1


def test_putting_a_kernel_behind_a_flag_is_a_warning():
    assert said(RULE, check([ABS], [kernel("Abs", 13, when="defined(USE_ABS)")])) == [
        "warning: CPU now runs Abs-13 only in builds with `defined(USE_ABS)`."
    ]


def test_if_zero_is_a_removal():
    report = check([ABS, kernel("Neg", 13)], [ABS, kernel("Neg", 13, when="0")])
    assert [each.severity for each in found(RULE, report)] == ["error"]


def test_losing_an_inactive_or_a_training_kernel_is_a_warning():
    inactive = check([ABS, kernel("Neg", 13, when="defined(USE_NEG)")], [ABS])
    training = "orttraining/orttraining/training_ops/cpu/math.cc"
    trained = check(sources(ABS, kernel("Neg", 13), path=training), sources(ABS, path=training))
    assert [each.severity for report in (inactive, trained) for each in found(RULE, report)] == [
        "warning"
    ] * 2


def test_a_removed_provider_is_one_summary():
    report = check([ABS, *(kernel(op, 13, provider="Cuda") for op in ("Abs", "Neg"))], [ABS])
    assert len(grouped(report.findings)) == 1
    assert said(RULE, report) == [
        "error: CUDA has no kernel left, so models that ran there fall back or fail to load.",
        "error: CUDA: Abs and Neg.",
    ]


def test_a_kernel_that_can_no_longer_be_read_is_not_called_removed():
    unread = Registration("ONNX_CPU_OPERATOR_KERNEL(Abs, 13, Mystery(), Abs);", ABS.rows)
    report = check([ABS], [unread])
    assert (report.verdict, report.findings) == ("incomplete", ())


UNARY = ("Abs", "Ceil", "Exp", "Floor", "Log", "Neg", "Reciprocal", "Sigmoid", "Sqrt")


def test_one_loss_in_many_operators_is_one_summary_and_another_loss_stands_apart():
    before = [*(kernel(op, 13, T="float double") for op in UNARY), kernel("Tanh", 13)]
    report = check(before, [kernel(op, 13) for op in UNARY])
    assert len(found(RULE, report)) == len(before)
    assert [each.partition(". Such")[0] for each in said(RULE, report)] == [
        "error: CPU no longer runs these operators with double",
        "error: CPU: Abs, Ceil, Exp, Floor, Log, Neg, Reciprocal, Sigmoid and Sqrt.",
        "error: CPU no longer runs Tanh-13",
    ]


def test_removing_most_of_a_provider_is_one_summary():
    report = check([kernel("Tanh", 13), *(kernel(op, 13) for op in UNARY)], [kernel("Tanh", 13)])
    [group] = grouped(report.findings)
    assert sorted(each.op for each in group.findings) == list(UNARY)


def test_a_type_that_the_runtimes_own_schema_drops_is_lost():
    blur = kernel("Blur", 1, domain="kOwn", T="float double")
    assert said(RULE, check(with_own_schema(blur), with_own_schema(blur, types="float"))) == [
        "error: com.example.Blur-1 no longer allows double, which CPU ran, so such models fail to load. Keep "
        "the type in the schema, unless the loss is meant."
    ]


@pytest.mark.parametrize("types", ["float", ALL_TYPES])
def test_a_schema_may_drop_a_type_that_no_kernel_names(types):
    blur = kernel("Blur", 1, domain="kOwn", T=types)
    assert found(RULE, check(with_own_schema(blur), with_own_schema(blur, types="float"))) == []


@pytest.mark.parametrize(
    ("what_is_left", "rule"),
    [
        (lambda each: Registration("", each.rows), "kernel-not-defined"),
        (lambda each: Registration(each.definition, ()), "kernel-not-registered"),
    ],
)
def test_what_a_large_removal_leaves_behind_is_one_summary_too(what_is_left, rule):
    kept, removed = kernel("Tanh", 13), [kernel(op, 13) for op in UNARY]
    groups = grouped(check([kept, *removed], [kept, *map(what_is_left, removed)]).findings)
    assert {group.rule: len(group.findings) for group in groups} == dict.fromkeys((RULE, rule), len(UNARY))
    assert [group.snippet for group in groups] == ["", ""]
