from kernelgate_bot.store.records import Acceptance
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.report.records import Report
from kernelgate_workers.review.acceptance import acceptable, without_accepted
from tests.support.findings import finding


def verdict_after(accepted, later):
    recorded = {key: Acceptance(key, "maintainer", "why", "0" * 40, 0) for key in acceptable(accepted)}
    return without_accepted(later, recorded)[0].verdict


def losing(*types):
    return Report(findings=(finding(parts=types),))


def unread_at(*lines):
    return Report(unread=tuple(Unread("a.cc", line, "an unknown macro") for line in lines))


def test_one_more_part_of_an_accepted_finding_is_new():
    assert verdict_after(losing("int8", "int16"), losing("int8")) == "pass"
    assert verdict_after(losing("int8"), losing("int8", "float")) == "fail"


def test_an_unread_place_may_move_but_not_multiply():
    assert verdict_after(unread_at(1, 2), unread_at(30, 40)) == "pass"
    assert verdict_after(unread_at(1, 2), unread_at(1)) == "pass"
    assert verdict_after(unread_at(1, 2), unread_at(1, 2, 3)) == "incomplete"


def test_a_warning_that_becomes_an_error_was_not_accepted():
    assert verdict_after(Report(findings=(finding(severity="warning"),)), losing()) == "fail"


def test_outdated_expected_files_are_never_excused():
    outdated = Report(findings=(finding(mended_by_update=True),))
    assert acceptable(outdated) == []
    assert verdict_after(losing(), outdated) == "fail"
