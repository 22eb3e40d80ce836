import pytest

from tests.support.registrations import POLICY, Registration, found, kernel, lint, said, sources

RULE = "kernel-not-registered"


FLOAT = kernel("Abs", 13, typed="float")


def test_a_listed_kernel_passes():
    assert found(RULE, lint([FLOAT])) == []


def test_an_unlisted_kernel_is_a_warning():
    assert said(RULE, lint([FLOAT, kernel("Abs", 13, typed="BFloat16", rows=0)])) == [
        "warning: CPU Abs 13+ is defined, but in no registration table, so it never runs. Add its row and "
        "its `class` declaration near `onnxruntime/core/providers/cpu/cpu_execution_provider.cc:4`, or "
        "remove the definition. (Kernel for `BFloat16`.)"
    ]


@pytest.mark.parametrize("shape", [{}, {"until": 12}, {"typed": "double"}, {"until": 12, "typed": "double"}])
def test_the_row_that_is_shown_registers_the_kernel(shape):
    unlisted = kernel("Neg", 6, rows=0, **shape)
    [finding] = found(RULE, lint([FLOAT, unlisted]))
    mended = lint([FLOAT, Registration(unlisted.definition, (finding.snippet,))])
    assert found(RULE, mended) == found("kernel-not-defined", mended) == []


@pytest.mark.parametrize("comment", ["// {}", "/* {} */"])
def test_a_row_that_is_commented_out_is_only_a_note(comment):
    neg = kernel("Neg", 13)
    [finding] = found(RULE, lint([FLOAT, Registration(neg.definition, (comment.format(*neg.rows),))]))
    assert finding.severity == "note"


def test_raising_the_rule_to_an_error_leaves_a_commented_row_a_note():
    neg = kernel("Neg", 13)
    files = sources(FLOAT, Registration(neg.definition, (f"// {neg.rows[0]}",)), kernel("Sin", 7, rows=0))
    report = lint(files | {POLICY: f"rules:\n  {RULE}: error\n"})
    assert {each.op: each.severity for each in found(RULE, report)} == {"Sin": "error", "Neg": "note"}
