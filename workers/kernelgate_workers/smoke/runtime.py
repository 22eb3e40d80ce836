"""Runs a suite in the sandbox, on the wheels that CI built where there are any."""

import tempfile
from pathlib import Path

from msgspec.structs import replace

from kernelgate_engine.smoke.change import Change
from kernelgate_engine.smoke.environments import runtimes_folder
from kernelgate_engine.smoke.records import SmokeReport
from kernelgate_engine.smoke.run import run_suite
from kernelgate_engine.smoke.sandbox import Sandbox
from kernelgate_engine.smoke.suite import Suite
from kernelgate_workers.github.client import Client
from kernelgate_workers.review.stopwatch import Stopwatch
from kernelgate_workers.smoke.artifacts import BASE_EVENTS, Builds, find_builds
from kernelgate_workers.smoke.wheels import fetch_wheel


def run_on_runtime(
    github: Client, suite: Suite, change: Change, builds: Builds, watch: Stopwatch
) -> SmokeReport:
    package = suite.packages[change.profile.dialect]
    # Among the runtimes, where pruning removes what a killed worker leaves.
    runtimes_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="artifacts-", dir=runtimes_folder()) as folder:
        head_wheel = fetch_wheel(github, builds.artifacts, package, Path(folder, "head"))
        base_wheel = None
        if head_wheel:
            of_base = find_builds(github, change.policy.smoke, str(change.base.commit), BASE_EVENTS)
            base_wheel = fetch_wheel(github, of_base.artifacts, package, Path(folder, "base"))
            watch.lap("download")
        report = run_suite(suite, Sandbox(), change=change, head_wheel=head_wheel, base_wheel=base_wheel)
    watch.lap("test")
    if builds.artifacts and not head_wheel:
        note = f"CI's artifact holds no wheel of {package} for this Python and platform."
        return replace(report, notes=(*report.notes, note))
    return report
