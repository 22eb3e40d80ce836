"""The Action's review step, on clones as `actions/checkout` leaves them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.clone import Clone
from tests.support.registrations import kernel, sources
from tests.support.runtime_tree import FRAMEWORK, KERNELS

ACTION = yaml.safe_load((Path(__file__).parents[1] / "action.yml").read_text())
ABS = kernel("Abs", 13)


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A pull request of three commits, whose first has the fault, into a base that has moved on."""
    origin = Clone(tmp_path_factory.mktemp("origin"))
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("config", "uploadpack.allowAnySHA1InWant", "true")
    origin.commit(FRAMEWORK | sources(ABS))
    origin.git("tag", "start")
    origin.git("switch", "--quiet", "--create", "topic")
    for files in (sources(ABS, kernel("Resize", 19)), {"a.md": "a"}, {"b.md": "b"}):
        origin.commit(files)
    origin.git("switch", "--quiet", "main")
    origin.commit({"c.md": "c"})
    origin.git("switch", "--quiet", "--detach")
    origin.git("merge", "--quiet", "--no-edit", "topic")
    origin.git("update-ref", "refs/pull/1/merge", "HEAD")
    return origin


def run_step(origin, folder, checked_out, event_ref, event_base):
    clone = Clone(folder / "clone")
    clone.git("remote", "add", "origin", origin.folder.as_uri())
    clone.git("fetch", "--quiet", "--no-tags", "--depth=1", "origin", checked_out)
    clone.git("checkout", "--quiet", "FETCH_HEAD")
    environment = os.environ | {
        "PYTHON": sys.executable,
        "BASE": "",
        "EVENT_BASE": origin.git("rev-parse", event_base),
        "GITHUB_REF": event_ref,
        "GITHUB_SHA": origin.git("rev-parse", event_ref),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
    }
    script = ACTION["runs"]["steps"][-1]["run"]
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=clone.folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("checked_out", "event_ref", "event_base"),
    [
        ("refs/pull/1/merge", "refs/pull/1/merge", "start"),
        ("topic", "refs/pull/1/merge", "main"),
        ("topic", "refs/heads/topic", "start"),
    ],
    ids=["the test merge", "the pull request's own head", "a push"],
)
def test_a_fault_fails_the_job_with_an_annotation_and_a_summary(
    origin, tmp_path, checked_out, event_ref, event_base
):
    done = run_step(origin, tmp_path, checked_out, event_ref, event_base)
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith(f"::error file={KERNELS},line=3,title=invalid-type-constraint::")
    assert (tmp_path / "summary.md").read_text().startswith("### Failed: 1 error")


def test_the_first_push_of_a_branch_is_compared_with_its_parent(origin, tmp_path):
    done = run_step(origin, tmp_path, "topic", "refs/heads/topic", "0" * 40)
    assert (done.returncode, done.stdout) == (0, "Passed: no findings\n"), done.stderr
