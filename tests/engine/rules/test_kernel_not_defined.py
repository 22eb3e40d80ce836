import pytest

from tests.support.registrations import Registration, found, kernel, lint, said, sources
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
        "Define it, or make the row agree with the definition at "
        "`onnxruntime/core/providers/cpu/kernels.cc:2`, which has the range 14-18."
    ]


def test_a_definition_that_cannot_be_read_is_not_taken_as_absent():
    unread = Registration("ONNX_CPU_OPERATOR_KERNEL(Neg, 13, Mystery(), Neg);", (row("Neg", 13),))
    report = lint([kernel("Abs", 13), unread])
    assert (report.verdict, report.findings) == ("incomplete", ())


@pytest.mark.parametrize(
    ("slip", "defined", "listed"),
    [
        ({"provider": "Cuda"}, "the provider CUDA", "the provider CPU"),
        ({"typed": "float"}, "the type `float`", "no type"),
        ({"until": 13}, "the range 13", "the range 13+"),
    ],
)
def test_a_row_and_a_definition_that_nearly_agree_point_at_each_other(slip, defined, listed):
    report = lint([Registration(kernel("Neg", 13, **slip).definition, (row("Neg", 13),))])
    [undefined], [unlisted] = found(RULE, report), found("kernel-not-registered", report)
    assert undefined.message.endswith(f"kernels.cc:2`, which has {defined}.")
    assert unlisted.message.endswith(f"The row at `{TABLE}:4` has {listed}. Make the two agree.")
    assert not unlisted.snippet


@pytest.mark.parametrize("when", ["defined(NEG_FLAG)", "!defined(NEG_FLAG)"])
def test_a_definition_behind_a_flag_that_its_row_lacks(when):
    guarded = kernel("Neg", 13, when=when)
    assert found(RULE, lint([guarded])) == []
    assert said(RULE, lint([Registration(guarded.definition, (row("Neg", 13),))])) == [
        "warning: The definition of CPU Neg 13+ depends on `NEG_FLAG`, and its row does not, so a build that "
        "leaves the definition out fails to link. Put the row and its `class` declaration under the same "
        "`#if`."
    ]


def test_a_definition_in_each_arm_needs_no_flag_on_its_row():
    wide, narrow = (kernel("Neg", 13, T=types).definition for types in ("float double", "float"))
    arms = f"#ifdef WIDE\n{wide}\n#else\n{narrow}\n#endif"
    assert found(RULE, lint([Registration(arms, (row("Neg", 13),))])) == []


def test_a_contrib_table_needs_no_flag_for_contrib_operators():
    guarded = kernel("Neg", 13, when="!defined(DISABLE_CONTRIB_OPS)")
    files = sources(Registration(guarded.definition, (row("Neg", 13),)))
    assert len(found(RULE, lint(files))) == 1
    files["onnxruntime/contrib_ops/cpu/cpu_contrib_kernels.cc"] = files.pop(TABLE)
    assert found(RULE, lint(files)) == []
