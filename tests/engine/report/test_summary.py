import pytest

from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.report.change_rows import change_rows
from kernelgate_engine.report.grouping import grouped
from kernelgate_engine.report.records import Change, Report
from kernelgate_engine.report.summary import advice, changes_table, comment, headline, summary
from tests.support.findings import finding, kernel


def typed(name, **fields):
    return kernel(types=[name], type_token=name, token_types=(f"tensor({name})",), **fields)


def test_an_opset_bump_reads_as_one_row():
    closed = [Change("changed", typed(name), typed(name, until=18)) for name in ("float", "float16")]
    added = [Change("added", None, typed(name, since=19)) for name in ("float", "float16")]
    [row] = change_rows(closed + added)
    assert row[:3] == ("CUDA", "Resize", "closes 18+ at 18; adds opset 19+ for float, float16")


def test_a_changed_type_list_shows_its_hashes():
    [row] = change_rows([Change("changed", kernel(), kernel(types=["double", "int8"], hash=16))])
    assert row.description == "adds double, int8 to `T` in 18+; drops float from `T` in 18+"
    assert row.hashes == ((8, 16),)


@pytest.mark.parametrize(("operators", "folds"), [(10, False), (11, True)])
def test_a_long_table_folds(operators, folds):
    table = changes_table([Change("added", None, kernel(f"Op{n}")) for n in range(operators)])
    assert table.startswith("<details>") == folds


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (Report(), "Passed: no findings"),
        (Report((finding(severity="warning"),)), "Passed: 1 warning"),
        (Report(unread=(Unread("a.cc", 1, "why"),)), "Could not tell: 1 place unread"),
        (
            Report((finding(), finding()), unread=(Unread("a.cc", 1, "why"),)),
            "Failed: 1 error, 1 place unread",
        ),
    ],
)
def test_headline(report, expected):
    assert headline(report) == expected


def test_a_huge_report_is_cut_to_the_limit_and_says_so():
    report = Report(tuple(finding(path=f"{n}.cc", message="é" * 500) for n in range(600)))
    written = summary(report, limit=20_000)
    assert len(written.encode()) <= 20_000
    assert written.startswith("### Failed: 600 errors") and " more." in written


def test_a_line_that_is_not_the_heads_is_not_linked():
    report = Report((finding(), finding(path="gone.cc", at_base=True)))
    written = summary(report, link=lambda path, line: f"https://example.invalid/{path}#L{line}")
    assert "cuda/resize.cc#L7" in written and "gone.cc#L7" not in written


def test_what_update_mends_is_folded_below_the_fault_and_the_next_step_comes_first():
    outdated = [
        finding(rule="hashes-outdated", path="a.json", line=n, message=f"Row {n}.", mended_by_update=True)
        for n in (1, 2)
    ]
    written = summary(Report((*outdated, finding())))
    marks = ["kernelgate update", "**Error** `version-gap`", "<summary>Out of date: 2 values", "Row 2"]
    assert sorted(marks, key=written.index) == marks


def test_a_comment_offers_its_suggestion():
    [group] = grouped([finding(suggestion="  fixed")])
    assert comment(group).endswith("```suggestion\n  fixed\n```")
    assert "suggestion" not in comment(group, suggest=False)


def test_update_is_advised_only_after_the_errors_that_it_would_record():
    stale = finding(mended_by_update=True)
    assert advice(Report((stale,)))[-1].startswith("Run `kernelgate update`")
    assert advice(Report((stale, finding())))[-1].startswith("Once the source is right, run")


def test_one_edit_to_several_ranges_is_said_once():
    ranges = [{"since": 11, "until": 11}, {"since": 12, "until": 12}, {"since": 13}]
    changes = [Change("changed", kernel(**each), kernel(types=["float", "int8"], **each)) for each in ranges]
    assert change_rows(changes)[0].description == "adds int8 to `T` in 11, 12 and 13+"
