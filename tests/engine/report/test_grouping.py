from kernelgate_engine.manifest.records import Place
from kernelgate_engine.report.grouping import grouped
from kernelgate_engine.report.records import Cause
from tests.support.findings import finding


def test_typed_kernels_behind_one_line_are_one_group():
    [group] = grouped([finding(type_token=token) for token in ("float", "double")])
    assert group.messages == ["Something is wrong with `T`. (Kernels for `float` and `double`.)"]


def test_one_message_on_several_lines_is_one_group():
    [group] = grouped([finding(line=line) for line in (30, 7, 12)])
    assert (group.line, group.other_lines) == (7, [12, 30])


def test_other_rules_and_files_stay_apart_with_errors_first():
    groups = grouped([finding(path="a.cc", severity="warning"), finding(), finding(rule="type-mismatch")])
    assert [(group.severity, group.rule) for group in groups] == [
        ("error", "type-mismatch"),
        ("error", "version-gap"),
        ("warning", "version-gap"),
    ]


def test_findings_that_disagree_on_a_line_suggest_nothing():
    assert grouped([finding(suggestion="a"), finding(suggestion="a")])[0].suggestion == "a"
    assert grouped([finding(suggestion="a"), finding(suggestion="b")])[0].suggestion is None


def test_findings_with_one_cause_are_one_summary_at_the_cause():
    cause = Cause(Place("cmake/deps.txt", 3), "ONNX moved.")
    others = {"path": "js/abs.cc", "provider": "JsExecutionProvider", "op": "Abs"}
    [group] = grouped([finding(cause=cause), finding(cause=cause, op="Pad"), finding(cause=cause, **others)])
    assert (group.path, group.line, group.other_lines) == ("cmake/deps.txt", 3, [])
    assert group.messages == ["ONNX moved.", "CUDA: Pad and Resize.", "Js: Abs."]
