"""The Action's steps, on clones as `actions/checkout` leaves them."""

import json
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import yaml

from tests.support.clone import Clone
from tests.support.registrations import kernel, sources
from tests.support.runtime_tree import FRAMEWORK, KERNELS

ROOT = Path(__file__).parents[1]
_, INSTALL, REVIEW = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
ABS = kernel("Abs", 13)
MERGE = "refs/pull/1/merge"
TRAP = "raise SystemExit('the code of the pull request ran')"


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A pull request of three commits, whose first has the fault, into a base that has moved its line."""
    origin = Clone(tmp_path_factory.mktemp("origin"))
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.commit(FRAMEWORK | sources(ABS))
    origin.git("tag", "start")
    origin.git("switch", "--quiet", "--create", "topic")
    for files in (sources(ABS, kernel("Resize", 19)), {"pip.py": TRAP}, {"kernelgate_cli.py": TRAP}):
        origin.commit(files)
    origin.git("switch", "--quiet", "main")
    origin.commit({KERNELS: "// One line more.\n" + sources(ABS)[KERNELS]})
    origin.git("switch", "--quiet", "--detach")
    origin.git("merge", "--quiet", "--no-edit", "topic")
    origin.git("update-ref", MERGE, "HEAD")
    return origin


class Job:
    def __init__(self, origin, folder, checked_out, ref, event, base="", python=sys.executable):
        self.clone = Clone(folder / "workspace")
        self.clone.git("remote", "add", "origin", origin.folder.as_uri())
        self.clone.git("fetch", "--quiet", "--no-tags", "--depth=1", "origin", checked_out)
        self.clone.git("checkout", "--quiet", "FETCH_HEAD")
        self.summary = folder / "summary.md"
        self.contexts = {f"github.event.{key}": origin.git("rev-parse", name) for key, name in event.items()}
        self.contexts |= {
            "github.event.repository.default_branch": "main",
            "inputs.base": base,
            "runner.temp": str(folder),
            "steps.python.outputs.python-path": str(python),
        }
        self.variables = {
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_REF": ref,
            "GITHUB_SHA": origin.git("rev-parse", ref),
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "RUNNER_TEMP": str(folder),
        }

    def run(self, step):
        own = {name: re.sub(r"\$\{\{ (.*?) \}\}", self._value, text) for name, text in step["env"].items()}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        environment = os.environ | self.variables | own
        return subprocess.run(command, cwd=self.clone.folder, env=environment, capture_output=True, text=True)

    def _value(self, expression):
        return next(filter(None, map(self.contexts.get, expression[1].split(" || "))), "")


PULL = {"pull_request.base.sha": "main", "pull_request.head.sha": "topic"}
EVENTS = {
    "the test merge": (MERGE, MERGE, PULL),
    "the pull request's own head": ("topic", MERGE, PULL),
    "pull_request_target": ("main", "refs/heads/main", PULL),
    "a push": ("topic", "refs/heads/topic", {"before": "start"}),
    "the first push of a branch": ("topic", "refs/heads/topic", {"before": "0" * 40}),
    "a base named by its branch": ("topic", "refs/heads/topic", {"before": "topic^"}, "main"),
}


@pytest.mark.parametrize("event", EVENTS.values(), ids=EVENTS)
def test_a_fault_fails_the_job_with_an_annotation_on_the_heads_line_and_a_summary(origin, tmp_path, event):
    job = Job(origin, tmp_path, *event)
    done = job.run(REVIEW)
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith(f"::error file={KERNELS},line=3,title=invalid-type-constraint::")
    assert job.summary.read_text().startswith("### Failed: 1 error")


def test_a_run_by_hand_on_the_default_branch_reviews_its_last_commit(origin, tmp_path):
    done = Job(origin, tmp_path, "main", "refs/heads/main", {}).run(REVIEW)
    assert (done.returncode, done.stdout) == (0, "Passed: no findings\n"), done.stderr


def test_a_base_that_cannot_be_fetched_is_no_pass(origin, tmp_path):
    done = Job(origin, tmp_path, MERGE, MERGE, PULL, "mian").run(REVIEW)
    assert done.returncode and "mian" in done.stderr and not done.stdout


@pytest.mark.full
def test_what_the_first_step_installs_is_whole_and_runs_nothing_of_the_pull_request(origin, tmp_path):
    venv.create(tmp_path / "python", with_pip=True, symlinks=True)
    job = Job(origin, tmp_path, MERGE, MERGE, PULL, python=tmp_path / "python/bin/python")
    installed = job.run(INSTALL)
    assert installed.returncode == 0, installed.stderr
    assert "Failed: 1 error" in job.run(REVIEW).stdout
    demo = job.run(REVIEW | {"run": 'cd "$RUNNER_TEMP"; "$PYTHON" -P -m kernelgate_cli demo --format json'})
    assert json.loads(demo.stdout)["check_runs"][0]["conclusion"] == "failure", demo.stderr
