import pytest

from tests.support.registrations import (
    SCHEMAS,
    found,
    kernel,
    lint,
    said,
    sources,
    with_nhwc,
    with_own_schema,
)

RULE = "unknown-schema"


@pytest.mark.parametrize(
    "known",
    [kernel("ReduceMin", 13, 17), kernel("ReduceMin", 1, 17), kernel("Relu", 14), kernel("Erf", 1, 12)],
    ids=["one version", "several versions", "open", "starting before the first"],
)
def test_a_range_that_holds_a_schema_passes(known):
    assert found(RULE, lint([known])) == []


def test_a_version_at_which_the_operator_did_not_change():
    assert said(RULE, lint([kernel("ReduceMin", 14)])) == [
        "error: No node can match CPU ReduceMin 14+: a node has the version of its schema, and `ReduceMin` "
        "has only 1, 11, 12, 13, 18 and 20. Nodes of opset 14 go to the kernel whose range holds 13."
    ]
    assert len(found(RULE, lint([kernel("ReduceMin", 14, 17)]))) == 1


def test_a_misspelt_name():
    assert said(RULE, lint([kernel("IsNan", 9, T1="float")])) == [
        "error: No node can match CPU IsNan 9+: `ai.onnx` has no operator `IsNan`. Did you mean `IsNaN`?"
    ]


def test_another_domain():
    assert said(RULE, lint([kernel("Relu", 14, domain="kMLDomain")])) == [
        "error: No node can match CPU ai.onnx.ml.Relu 14+: `Relu` is in `ai.onnx`, not in `ai.onnx.ml`. "
        "Correct the domain, or add a schema."
    ]


def test_a_range_that_ends_before_it_starts():
    assert said(RULE, lint([kernel("Relu", 13, 12)])) == [
        "error: CPU Relu 13-12 ends before it starts. Correct the range."
    ]


def test_a_schema_newer_than_the_trees_onnx_does_not_exist():
    assert said(RULE, lint(sources(kernel("Gelu", 20), kernel("Size", 19), onnx="1.13.0"))) == [
        "error: No node can match CPU Gelu 20+: `Gelu` comes with opset 20, which this tree's ONNX lacks. "
        "Update it first.",
        "error: No node can match CPU Size 19+: a node has the version of its schema, and `Size` has only 1"
        " and 13. This tree's ONNX ends at opset 18, so update it first, or correct the range.",
    ]


def test_a_provider_may_be_ahead_of_the_cpu_when_the_pin_names_no_release():
    files = sources(
        kernel("Relu", 14), kernel("Gelu", 20, provider="Cuda"), kernel("Abs", 20, provider="Cuda")
    )
    files["cmake/deps.txt"] = "onnx;https://example.invalid/onnx/archive/5a5f8a5935.zip;0\n"
    assert [each.op for each in found(RULE, lint(files))] == ["Abs"]


def test_the_trees_own_schemas_count_and_those_made_at_run_time_are_not_judged():
    kernels = kernel("Conv", 11, 21, domain="kNhwc"), kernel("QLinearSoftmax", 1, domain="kFused")
    assert found(RULE, lint(with_nhwc(*kernels))) == []


def test_an_nhwc_kernel_needs_a_copy_of_its_schema_but_not_of_every_version():
    report = lint(with_nhwc(kernel("Conv", 22, domain="kNhwc"), kernel("LRN", 13, domain="kNhwc")))
    assert {each.op: each.severity for each in found(RULE, report)} == {"LRN": "error", "Conv": "warning"}


def test_an_onnx_newer_than_the_installed_one_is_no_answer():
    report = lint(sources(kernel("Relu", 99), onnx="9.0.0"))
    assert (report.verdict, report.findings) == ("incomplete", ())


def test_a_schema_must_be_registered_wherever_its_kernel_is():
    flag = "defined(USE_BLUR)"
    assert found(RULE, lint(with_own_schema(kernel("Blur", 1, domain="kOwn")))) == []
    assert found(RULE, lint(with_own_schema(kernel("Blur", 1, domain="kOwn", when=flag), when=flag))) == []
    report = lint(with_own_schema(kernel("Blur", 1, domain="kOwn"), when=flag))
    assert said(RULE, report) == [
        "error: No node can match CPU com.example.Blur 1+: com.example.Blur-1 is defined, but never "
        "registered. List it in its opset's `ForEachSchema`, under no flag that the kernel lacks."
    ]
    assert [(each.path, each.line) for each in found(RULE, report)] == [(SCHEMAS, 3)]
