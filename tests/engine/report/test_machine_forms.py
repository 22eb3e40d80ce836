from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.report.annotations import workflow_commands
from kernelgate_engine.report.json_form import report_json
from kernelgate_engine.report.records import Change, Report
from kernelgate_engine.report.sarif import report_sarif
from tests.support.findings import finding, kernel


def test_json_has_a_finding_for_each_kernel_and_hashes_as_text():
    findings = tuple(finding(type_token=token) for token in ("float", "double"))
    written = report_json(Report(findings, changes=(Change("added", None, kernel(hash=2**63)),)))
    assert [each["type_token"] for each in written["findings"]] == ["float", "double"]
    assert [(each["old_hash"], each["new_hash"]) for each in written["changes"]] == [(None, str(2**63))]


def test_text_cannot_start_a_workflow_command_of_its_own():
    report = Report((finding(path="a,b:c.cc", message="100%\n::stop-commands::x"),))
    assert workflow_commands(report) == (
        "::error file=a%2Cb%3Ac.cc,line=7,title=version-gap::100%25%0A::stop-commands::x"
    )


def test_sarif_describes_each_rule_that_it_reports():
    [run] = report_sarif(Report((finding(path="a b.cc", message="{0} [x](1)"),)))["runs"]
    [result] = run["results"]
    assert result["ruleId"] in {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert result["message"]["text"] == r"{{0}} \[x\](1)"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.cc"},
        "region": {"startLine": 7},
    }


def test_sarif_does_not_call_an_incomplete_run_successful():
    [run] = report_sarif(Report(unread=(Unread("a.cc", 3, "why"),)))["runs"]
    [invocation] = run["invocations"]
    assert not invocation["executionSuccessful"]
    assert invocation["toolExecutionNotifications"][0]["message"] == {"text": "why"}


def test_no_form_puts_a_line_of_the_base_or_the_merge_on_the_heads_file():
    for report in (Report((finding(at_base=True),)), Report((finding(after_merge=True),))):
        [result] = report_sarif(report)["runs"][0]["results"]
        assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 1}
        assert ",line=1," in workflow_commands(report)
