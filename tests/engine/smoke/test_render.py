import pytest

from kernelgate_engine.smoke import render
from kernelgate_engine.smoke.records import Check, Figure, SmokeReport, against_base


def report_of(*statuses):
    return SmokeReport("graph", checks=tuple(Check("name", "subject", status) for status in statuses))


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [
        (["pass", "skipped"], "pass"),
        (["pass", "error"], "incomplete"),
        (["error", "fail"], "fail"),
        (["skipped"], "incomplete"),
        ([], "incomplete"),
    ],
)
def test_the_verdict(statuses, verdict):
    assert render.as_json(report_of(*statuses))["verdict"] == verdict


@pytest.mark.parametrize(("base", "status"), [("pass", "fail"), ("fail", "skipped"), ("error", "error")])
def test_only_what_the_change_broke_blocks(base, status):
    assert against_base(*report_of("fail", base).checks).status == status


def test_one_broken_pass_does_not_bury_another_or_overflow_the_check_run():
    figures = (Figure("Before", "flowchart TD\n" + "a --> b\n" * 1000),)
    flood = [Check("common", str(number), "fail", "wrong", figures=figures) for number in range(500)]
    text = render.markdown(SmokeReport("graph", checks=(*flood, Check("rare", "needle", "fail", "wrong"))))
    assert "failed: needle" in text
    assert text.endswith(render.LEFT_OUT)
    assert len(text.encode()) <= render.MAX_BYTES


def test_a_models_text_stays_text():
    text = render.markdown(SmokeReport("graph", checks=(Check("model", "<b>@team", "fail", "[a](b) <img>"),)))
    assert not any(markup in text for markup in ("<b>", "@team", "[a](b)", "<img>"))
