import pytest

from tests.support.registrations import POLICY, check, found, kernel, lint, said, sources

RULE = "unused-waiver"


STALE = kernel("Gemm", 11)


def waiving(*waivers):
    return {POLICY: "waivers:\n" + "".join(f"  - {{reason: known, {each}}}\n" for each in waivers)}


GEMM = "rule: stale-version-range, provider: cpu, op: Gemm"


def test_a_waiver_that_excuses_a_finding_passes():
    report = lint(sources(STALE) | waiving(GEMM))
    assert (report.findings, [each.reason for each in report.waived]) == ((), ["known"])


@pytest.mark.parametrize(("op", "waived"), [("Frob", 1), ("com.microsoft.Frob", 1), ("com.acme.Frob", 0)])
def test_a_waiver_may_name_the_operator_as_messages_do(op, waived):
    files = sources(kernel("Frob", 1, domain="kMSDomain")) | waiving(f"rule: unknown-schema, op: {op}")
    assert len(lint(files).waived) == waived


def test_a_waiver_that_matches_nothing_is_reported_at_its_line():
    report = lint(sources(STALE) | waiving(GEMM, GEMM.replace("Gemm", "Gem")))
    assert said(RULE, report) == [
        "warning: The waiver of `stale-version-range` for cpu Gem matches no finding. Remove it, or correct"
        " it."
    ]
    assert [(each.path, each.line) for each in report.findings] == [(POLICY, 3)]


def test_a_waiver_that_has_ended_excuses_nothing():
    report = lint(sources(STALE) | waiving(f"{GEMM}, expires: 2020-01-31"))
    assert said(RULE, report) == [
        "warning: The waiver of `stale-version-range` for cpu Gemm ended on 2020-01-31. Remove it, or "
        "correct it."
    ]
    assert len(found("stale-version-range", report)) == 1


def test_one_revision_cannot_judge_a_waiver_for_a_change():
    assert lint(sources(kernel("Abs", 13)) | waiving("rule: support-removed, op: Neg")).findings == ()


@pytest.mark.parametrize(("policy", "findings"), [(waiving(GEMM), 1), ({}, 0)], ids=["kept", "removed too"])
def test_a_change_is_told_of_the_waiver_whose_finding_it_fixes(policy, findings):
    report = check(sources(STALE) | waiving(GEMM), sources(kernel("Gemm", 11, 12)) | policy)
    assert len(found(RULE, report)) == findings
