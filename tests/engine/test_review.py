import pytest

from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_engine.cache import Cache
from kernelgate_engine.review import review
from kernelgate_engine.source.repository import Repository
from tests.support.clone import Clone
from tests.support.registrations import POLICY, Registration, check, kernel, lint, sources
from tests.support.runtime_tree import FRAMEWORK, KERNELS, row

ABS = kernel("Abs", 13)
FAULTY = kernel("Resize", 19)
UNREAD = Registration("ONNX_CPU_OPERATOR_KERNEL(Neg, 13, Mystery(), Neg);", (row("Neg", 13),))
OTHER_FILE = "onnxruntime/core/providers/cpu/other.cc"


def rules(findings):
    return [each.rule for each in findings]


def test_a_change_answers_only_for_its_own_findings():
    report = check([FAULTY], [ABS, FAULTY])
    assert (report.verdict, report.findings) == ("pass", ())
    assert [(each.kind, each.kernel.op) for each in report.changes] == [("added", "Abs")]


def test_a_moved_fault_is_neither_new_nor_a_change():
    assert check([FAULTY], sources(FAULTY, path=OTHER_FILE)).is_empty


def test_a_new_fault_fails_and_a_mended_one_is_fixed():
    assert rules(check([ABS], [ABS, FAULTY]).findings) == ["invalid-type-constraint"]
    report = check([FAULTY], [kernel("Resize", 19, T1="float")])
    assert (report.verdict, rules(report.fixed)) == ("pass", ["invalid-type-constraint"])


def test_a_second_fault_of_a_kernel_is_new_and_is_shown_first():
    [finding] = check([FAULTY], [kernel("Resize", 19, T="float", U="float")]).findings
    assert finding.message.index("`U`") < finding.message.index("`T`")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([kernel("Resize", 11, 17)], [kernel("Resize", 11, 12), kernel("Resize", 13, 17)]),
        ([kernel("Resize", 19, typed="float")], [kernel("Resize", 19, T="float double")]),
    ],
    ids=["a split range", "a typed kernel made untyped"],
)
def test_a_rewritten_kernel_keeps_its_old_fault(before, after):
    report = check(before, after)
    assert (report.findings, report.fixed) == ((), ())


@pytest.mark.parametrize(
    "copy", [kernel("Resize", 19, typed="float"), kernel("Resize", 18, 18, typed="double")]
)
def test_a_fault_copied_to_another_opset_or_type_is_new(copy):
    old = kernel("Resize", 18, 18, typed="float")
    assert rules(check([old], [old, copy]).findings) == ["invalid-type-constraint"]


def test_an_old_unread_place_matters_only_to_a_change_that_touches_it():
    files = sources(ABS, UNREAD)
    assert lint(files).verdict == "incomplete"
    assert check(files, files | {OTHER_FILE: "int x;"}).verdict == "pass"
    assert check(files, files | {KERNELS: files[KERNELS] + "int x;"}).verdict == "incomplete"


def test_a_kernel_that_became_unread_is_not_called_removed():
    report = check([ABS, kernel("Neg", 13)], [UNREAD])
    assert [(each.kind, each.kernel.op) for each in report.changes] == [("removed", "Abs")]
    assert [each.op for each in report.unread] == ["Neg"]


@pytest.mark.parametrize(("level", "severities"), [("warning", ["warning"]), ("off", [])])
def test_policy_sets_a_rules_level(level, severities):
    policy = {POLICY: f"rules:\n  invalid-type-constraint: {level}\n"}
    report = check(sources(ABS) | policy, sources(ABS, FAULTY) | policy)
    assert (report.verdict, [each.severity for each in report.findings]) == ("pass", severities)


def test_a_change_cannot_switch_a_rule_off_for_itself():
    report = check([ABS], sources(ABS, FAULTY) | {POLICY: "rules:\n  invalid-type-constraint: off\n"})
    assert report.verdict == "fail" and "judged by the base's" in report.notes[0]


@pytest.mark.parametrize("policy", ["rules: [", "rules:\n  version-gaps: off\n"])
def test_a_change_that_breaks_the_policy_does_not_pass(policy):
    report = check([ABS], sources(ABS) | {POLICY: policy})
    assert (report.verdict, [each.path for each in report.unread]) == ("incomplete", [POLICY])


def test_a_misspelt_rule_in_the_policy_is_an_error():
    with pytest.raises(KernelgateError, match="did you mean `version-gap`"):
        lint(sources(ABS) | {POLICY: "rules:\n  version-gaps: off\n"})


def reviewed(tmp_path, ours, theirs):
    """Two branches from one commit."""
    clone = Clone(tmp_path)
    clone.commit(FRAMEWORK | sources(*SPACED))
    clone.git("branch", "topic")
    clone.commit(theirs)
    clone.git("switch", "--quiet", "topic")
    clone.commit(ours)
    with Repository(tmp_path) as repository:
        return review(repository, "main", "topic", Cache.default())


SPACED = [kernel(op, 13) for op in ("Abs", "Ceil", "Floor")]


def test_two_changes_that_are_each_fine_fail_together(tmp_path):
    ours = sources(kernel("Tile", 13, typed="float"), *SPACED)
    report = reviewed(tmp_path, ours, sources(*SPACED, kernel("Tile", 13)))
    assert [(each.rule, each.after_merge) for each in report.findings] == [("kernel-conflict", True)]


def test_what_the_base_gained_meanwhile_is_not_the_changes(tmp_path):
    report = reviewed(tmp_path, sources(kernel("Neg", 13), *SPACED), sources(*SPACED, FAULTY))
    assert (report.findings, [each.kernel.op for each in report.changes]) == ((), ["Neg"])


def test_a_merge_conflict_is_mentioned(tmp_path):
    report = reviewed(tmp_path, sources(*SPACED, kernel("Neg", 13)), sources(*SPACED, kernel("Exp", 13)))
    assert report.verdict == "pass" and "conflicts with the base" in report.notes[0]


def test_unrelated_histories_are_no_answer(tmp_path):
    clone = Clone(tmp_path)
    clone.commit(FRAMEWORK | sources(ABS))
    clone.git("checkout", "--quiet", "--orphan", "topic")
    clone.commit({}, "Another root")
    with Repository(tmp_path) as repository, pytest.raises(Incomplete, match="no common ancestor"):
        review(repository, "main", "topic", Cache.default())
