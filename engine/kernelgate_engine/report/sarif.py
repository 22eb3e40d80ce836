"""A report as SARIF 2.1.0, for code-scanning services and editors."""

from importlib.metadata import version
from inspect import cleandoc
from urllib.parse import quote

from kernelgate_engine.report.explanation import explain
from kernelgate_engine.report.grouping import Group, grouped
from kernelgate_engine.report.json_form import Json
from kernelgate_engine.report.records import Report
from kernelgate_engine.rules.framework import Rule, all_rules


def report_sarif(report: Report) -> Json:
    notifications = [
        {"level": "error", "message": _message(each.reason), "locations": _locations(each.path, each.line)}
        for each in report.unread
    ]
    driver = {"name": "kernelgate", "version": version("kernelgate"), "rules": [*map(_rule, all_rules())]}
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {"executionSuccessful": not report.unread, "toolExecutionNotifications": notifications}
        ],
        "results": [_result(group) for group in grouped(report.findings)],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> Json:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": cleandoc(rule.breaks)},
        "help": {"text": cleandoc(rule.fix), "markdown": explain(rule)},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(group: Group) -> Json:
    return {
        "ruleId": group.rule,
        "level": group.severity,
        "message": _message(group.plain_text),
        "locations": _locations(group.path, group.head_line),
        "partialFingerprints": {"kernelgate/v1": group.fingerprint},
    }


def _message(text: str) -> Json:
    # In a SARIF message, braces mark a placeholder and brackets a link.
    escapes = {"{": "{{", "}": "}}", "[": r"\[", "]": r"\]"}
    return {"text": text.translate(str.maketrans(escapes))}


def _locations(path: str, line: int) -> list[Json]:
    place = {
        "artifactLocation": {"uri": quote(path, errors="surrogateescape")},
        "region": {"startLine": max(line, 1)},
    }
    return [{"physicalLocation": place}] if path else []
