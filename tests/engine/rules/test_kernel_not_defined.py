from tests.support.registrations import Registration, found, kernel, lint, said
from tests.support.runtime_tree import TABLE, row

RULE = "kernel-not-defined"


def test_a_row_with_its_definition_passes():
    assert found(RULE, lint([kernel("Abs", 13), Registration("", ("BuildKernelCreateInfo<void>,",))])) == []


def test_a_row_with_no_definition_is_an_error_at_the_row():
    report = lint([kernel("Abs", 13), Registration("", (row("Neg", 13, token="float"),))])
    assert said(RULE, report) == [
        "error: The table lists CPU Neg 13+, which nothing defines, so the provider fails to link. Define "
        "it, or remove the row. (Kernel for `float`.)"
    ]
    assert [(each.path, each.line) for each in found(RULE, report)] == [(TABLE, 5)]


def test_a_row_left_behind_by_a_split_names_what_is_defined():
    split = [kernel("Identity", 14, 18, rows=0, V="float"), kernel("Identity", 19, rows=0, V="float")]
    assert said(RULE, lint([*split, Registration("", (row("Identity", 14),))])) == [
        "error: The table lists CPU Identity 14+, which nothing defines, so the provider fails to link. "
        "`onnxruntime/core/providers/cpu/kernels.cc` defines 14-18 and 19+, which no table lists. Make the "
        "two agree."
    ]


def test_a_definition_that_cannot_be_read_is_not_taken_as_absent():
    unread = Registration("ONNX_CPU_OPERATOR_KERNEL(Neg, 13, Mystery(), Neg);", (row("Neg", 13),))
    report = lint([kernel("Abs", 13), unread])
    assert (report.verdict, report.findings) == ("incomplete", ())
