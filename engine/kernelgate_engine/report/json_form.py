"""The JSON that users script against. A hash is a decimal string, since it does not fit a double."""

import msgspec
from msgspec.structs import replace

from kernelgate_engine.manifest.records import Kernel, Manifest, Unread
from kernelgate_engine.report.grouping import with_tokens
from kernelgate_engine.report.markdown import printable
from kernelgate_engine.report.records import Change, Finding, Report

Json = dict[str, object]


def manifest_json(manifest: Manifest) -> str:
    """Encoded here, since the standard encoder takes eight times as long over thousands of kernels."""
    unread = [replace(each, path=printable(each.path)) for each in manifest.unread]
    document = {
        "kernels": [_kernel(kernel) for kernel in manifest.kernels],
        "inactive": [_kernel(kernel) | {"condition": kernel.condition} for kernel in manifest.inactive],
        "unread": [_unread(each) for each in unread],
    }
    return msgspec.json.encode(document).decode()


def report_json(report: Report) -> Json:
    return {
        "verdict": report.verdict,
        "findings": [_finding(finding) for finding in report.findings],
        "fixed": [_finding(finding) for finding in report.fixed],
        "changes": [_change(change) for change in report.changes],
        "unread": [_unread(each) for each in report.unread],
        "waived": [_finding(each.finding) | {"reason": each.reason} for each in report.waived],
        "notes": list(report.notes),
    }


def _kernel(kernel: Kernel) -> Json:
    record: Json = {
        "provider": kernel.provider,
        "domain": kernel.domain,
        "op": kernel.op,
        "since": kernel.since,
        "until": kernel.until,
        "constraints": {constraint.name: constraint.types for constraint in kernel.constraints},
        "hash": str(kernel.hash),
        "path": kernel.path,
        "line": kernel.line,
        "type_token": kernel.type_token,
    }
    return record | {"alias_of": kernel.alias_of} if kernel.alias_of else record


def _finding(finding: Finding) -> Json:
    message = with_tokens(finding.message, [finding.type_token])
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "provider": finding.provider,
        "domain": finding.domain,
        "op": finding.op,
        "path": finding.path,
        "line": finding.line,
        "message": f"{message}\n{finding.snippet}" if finding.snippet else message,
        "since": finding.since,
        "type_token": finding.type_token,
        "suggestion": finding.suggestion,
        "fingerprint": finding.fingerprint,
        "after_merge": finding.after_merge,
    }


def _change(change: Change) -> Json:
    kernel = change.kernel
    return {
        "kind": change.kind,
        "provider": kernel.provider,
        "domain": kernel.domain,
        "op": kernel.op,
        "old_hash": str(change.old.hash) if change.old else None,
        "new_hash": str(change.new.hash) if change.new else None,
        "since": kernel.since,
        "until": kernel.until,
        "type_token": kernel.type_token,
        "path": kernel.path,
        "line": kernel.line,
    }


def _unread(unread: Unread) -> Json:
    return {"path": unread.path, "line": unread.line, "reason": unread.reason}
