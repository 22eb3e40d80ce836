"""kernelgate's SARIF against the schema that OASIS publishes."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import jsonschema
from msgspec.structs import replace

from benchmarks.conformance.outcome import Outcome, clone
from kernelgate_config.errors import KernelgateError
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.report.records import Report
from kernelgate_engine.report.sarif import report_sarif
from kernelgate_engine.review import lint
from kernelgate_engine.source.repository import Repository

_UNREAD = (Unread("a folder/é.cc", 0, "a reason with {braces}"), Unread("", 0, "a reason with no place"))


def run() -> Iterator[Outcome]:
    if not (path := os.environ.get("SARIF_SCHEMA")):
        raise KernelgateError("set SARIF_SCHEMA to sarif-schema-2.1.0.json of oasis-tcs/sarif-spec")
    schema = json.loads(Path(path).read_bytes())
    validator = jsonschema.validators.validator_for(schema)(schema)
    for subject, report in _reports():
        log = json.loads(json.dumps(report_sarif(report)))
        faults = tuple(f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(log))
        yield Outcome(f"{subject}, {len(log['runs'][0]['results'])} results", int(not faults), 1, faults)


def _reports() -> Iterator[tuple[str, Report]]:
    yield "a clean report", Report()
    for variable in ("ORT_REPO", "MXNET_REPO"):
        with Repository(clone(variable)) as repository:
            report = lint(repository, "HEAD", Cache.default())
        yield f"lint of {variable}, with unread places", replace(report, unread=_UNREAD)
