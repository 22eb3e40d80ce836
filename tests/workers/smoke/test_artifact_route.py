"""From CI's artifact to a check run: the real service, sandbox and wheels, against the stand-in."""

import shutil

import pytest

from benchmarks.training.breaks import ORT
from tests.support.runtimes import edited_wheel, release_wheel
from tests.support.service import Service
from tests.support.training_trees import ORT_RELEASE, python_of

pytestmark = pytest.mark.full

GRAPH, TRAINING = "kernelgate / graph", "kernelgate / training"
POLICY = ".github/kernelgate.yml"
NAMED = "smoke:\n  artifact: wheel-*\n  workflow: ci.yml\n"
NATIVE = {"onnxruntime/core/optimizer/fusion.cc": "int fused;\n"}
TRAINING_NATIVE = {"orttraining/orttraining/training_api/optimizer.cc": "int step;\n"}
RUNNING = {"build": None}
OPTIMIZER = "api/optimizer.py"
NO_STEP = "Optimizer.step = lambda self: None"


@pytest.fixture(autouse=True)
def patience(service, monkeypatch):
    """A job may install runtimes and run a whole suite."""
    monkeypatch.setattr(service, "patience_seconds", 900)


@pytest.fixture(scope="module")
def training_wheel():
    return release_wheel("1.19.2", "onnxruntime-training-cpu")


def opened(service, change, policy=NAMED, base=None):
    repo = service.sample_repo({POLICY: policy, "VERSION_NUMBER": "1.20.0\n", **(base or {})})
    pull = repo.open_pull(change)
    service.settle()
    return repo, pull


def upload(service, repo, commit, wheel, content=None, **options):
    artifacts = {
        "logs": {"build.log": b"ok"},
        "wheel-linux": {f"dist/{wheel.name}": content or wheel.read_bytes()},
    }
    run = repo.add_workflow_run(commit, "CI", artifacts=artifacts, **options)
    service.settle()
    return run


def waiting(service, policy=NAMED):
    """A pull request whose graph check waits for CI."""
    repo = service.sample_repo({POLICY: policy})
    with service.github.hooks.paused():
        pull = repo.open_pull(NATIVE)
        run = repo.add_workflow_run(pull.head_sha, "CI", jobs=RUNNING)
    service.settle()
    assert state(pull) == ("in_progress", None)
    return repo, pull, run


def state(pull, name=GRAPH):
    return pull.check(name)["status"], pull.check(name)["conclusion"]


def summary(pull, name=GRAPH):
    return pull.check(name)["output"]["summary"].replace("\\", "")


def downloads(repo):
    return [request for request in repo.requests() if request.path.endswith("/zip")]


def test_the_graph_checks_wait_for_ci_and_then_run_on_its_wheel(service):
    wheel = release_wheel("1.20.0")
    repo = service.sample_repo({POLICY: NAMED, "VERSION_NUMBER": "1.20.0\n"})
    with service.github.hooks.paused():
        pull = repo.open_pull(NATIVE)
        artifacts = {"wheel-linux": {wheel.name: wheel.read_bytes()}}
        run = repo.add_workflow_run(pull.head_sha, "CI", jobs=RUNNING, artifacts=artifacts)
    service.settle()
    assert pull.check()["conclusion"] == "success"
    assert (pull.check(GRAPH)["output"]["title"], downloads(repo)) == ("Waiting for CI", [])
    repo.finish_workflow_run(run["id"], "success")
    service.settle()
    # The release has faults of its own, but its base has them too.
    assert state(pull) == ("completed", "success"), summary(pull)
    assert "onnxruntime 1.20.0 that CI built, and the base on the release onnxruntime 1.20.0" in summary(pull)


def test_the_training_checks_compare_the_heads_wheel_with_the_merge_bases(service, training_wheel):
    repo, pull = opened(service, TRAINING_NATIVE, f"{NAMED}  graph: false\n", python_of(ORT_RELEASE))
    assert state(pull, TRAINING) == ("completed", "neutral")
    assert "No wheel from the artifact" in summary(pull, TRAINING)
    upload(service, repo, repo.tip(), training_wheel, event="push")
    broken = edited_wheel(training_wheel, f"onnxruntime/training/{OPTIMIZER}", NO_STEP)
    upload(service, repo, pull.head_sha, training_wheel, broken)
    assert state(pull, TRAINING) == ("completed", "failure")
    assert "Head and base were tested on the wheel of" in summary(pull, TRAINING)
    assert "the head parts from the base at step 2" in summary(pull, TRAINING)
    assert "xychart-beta" in summary(pull, TRAINING)

    upload(service, repo, pull.push({"NOTES.md": "Mended\n"}), training_wheel)
    assert state(pull, TRAINING) == ("completed", "success")
    before = len(downloads(repo))
    repo.add_workflow_run(pull.head_sha, "CI", event="push")
    service.settle()
    assert len(downloads(repo)) == before


def test_a_change_of_the_training_python_runs_as_an_overlay(service):
    base = python_of(ORT_RELEASE)
    change = {ORT + OPTIMIZER: base[ORT + OPTIMIZER] + f"\n{NO_STEP}\n".encode()}
    _, pull = opened(service, change, "", base)
    assert (state(pull, TRAINING), pull.check(GRAPH)) == (("completed", "failure"), None)
    assert "Python laid over onnxruntime-training-cpu 1.19.2" in summary(pull, TRAINING)


def test_the_command_runs_a_suite_that_the_change_does_not_call_for(service):
    _, pull = opened(service, {"NOTES.md": "Notes\n"}, "")
    pull.comment("author", "/kernelgate smoke training")
    service.settle()
    assert state(pull, TRAINING) == ("completed", "success")
    assert "the release onnxruntime-training-cpu 1.19.2" in summary(pull, TRAINING)


def test_a_wheel_that_does_not_import_fails(service):
    wheel = release_wheel("1.20.0")
    repo, pull = opened(service, NATIVE)
    service.github.fail(f"GET /storage/{repo.full_name}/", status=503)
    upload(service, repo, pull.head_sha, wheel, edited_wheel(wheel, "onnxruntime/__init__.py", "1 / 0"))
    assert state(pull) == ("completed", "failure")
    assert "does not import: ZeroDivisionError" in summary(pull)
    assert "sig=" not in service.log()


@pytest.mark.parametrize(
    ("artifact", "cause"),
    [
        (b"no zip", "cannot be unpacked"),
        ({"build.log": b"failed"}, "holds no wheel of onnxruntime"),
        ({"onnxruntime-1.20.0-py3-none-any.whl": b"no zip"}, "is not a wheel"),
    ],
)
def test_an_artifact_without_a_usable_wheel_is_never_a_pass(service, artifact, cause):
    repo, pull = opened(service, NATIVE)
    repo.add_workflow_run(pull.head_sha, "CI", artifacts={"wheel-linux": artifact})
    service.settle()
    assert state(pull) == ("completed", "neutral")
    assert cause in summary(pull)


@pytest.mark.parametrize("run", [{"event": "pull_request_target"}, {"path": ".github/workflows/other.yml"}])
def test_only_the_named_workflows_build_of_the_head_is_used(service, run):
    repo, pull = opened(service, NATIVE)
    repo.add_workflow_run(pull.head_sha, "CI", artifacts={"wheel-linux": b"never read"}, **run)
    pull.rerequest(GRAPH)
    service.settle()
    assert (state(pull), downloads(repo)) == (("completed", "neutral"), [])


def test_a_change_of_the_workflow_makes_its_artifact_worthless(service):
    repo, pull = opened(service, {**NATIVE, ".github/workflows/ci.yml": "on: push\n"})
    repo.add_workflow_run(pull.head_sha, "CI", artifacts={"wheel-linux": b"never read"})
    service.settle()
    assert (state(pull), downloads(repo)) == (("completed", "neutral"), [])
    assert "edits how CI builds the artifact" in summary(pull)


def test_a_build_that_fails_ends_the_wait(service):
    repo, pull, run = waiting(service, f"{NAMED}  required: [graph]\n")
    repo.finish_workflow_run(run["id"], "failure")
    service.settle()
    assert state(pull) == ("completed", "action_required")


@pytest.mark.parametrize(
    "act",
    [
        lambda pull: pull.close(),
        lambda pull: pull.push({"a.md": "a"}),
        lambda pull: pull.push(dict.fromkeys(NATIVE)),
    ],
    ids=["closed", "pushed", "reverted"],
)
def test_no_check_is_left_waiting_on_a_head_that_is_done_with(service, act):
    repo, pull, _ = waiting(service)
    head = pull.head_sha
    act(pull)
    service.settle()
    assert [run["conclusion"] for run in repo.check_runs(head) if run["name"] == GRAPH] == ["cancelled"]


def test_a_merge_group_waits_for_its_own_build(service):
    repo, pull = opened(service, NATIVE)
    with service.github.hooks.paused():
        group = pull.enqueue()
        run = repo.add_workflow_run(group, "CI", RUNNING, {"wheel-linux": b"no zip"}, event="merge_group")
    service.settle()
    [check] = [run for run in repo.check_runs(group) if run["name"] == GRAPH]
    assert check["status"] == "in_progress"
    repo.finish_workflow_run(run["id"], "success")
    service.settle()
    [check] = [run for run in repo.check_runs(group) if run["name"] == GRAPH]
    assert (check["conclusion"], len(downloads(repo))) == ("neutral", 1)


def test_a_job_that_is_given_up_says_so(service):
    repo, pull, run = waiting(service, f"{NAMED}  required: [graph]\n")
    service.github.fail(f"GET /repos/{repo.full_name}/actions/runs", status=404, times=None)
    repo.finish_workflow_run(run["id"], "success")
    service.settle(dead_ok=True)
    assert state(pull) == ("completed", "action_required")
    assert "GitHub answered 404" in summary(pull)


def test_without_a_sandbox_nothing_is_fetched_or_run(tmp_path):
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    with Service(tmp_path, PATH=str(programs)) as service:
        repo, pull = opened(service, TRAINING_NATIVE)
        repo.add_workflow_run(pull.head_sha, "CI", artifacts={"wheel-linux": b"never read"})
        service.settle()
        for name in (GRAPH, TRAINING):
            assert state(pull, name) == ("completed", "neutral")
            assert "there is no sandbox, so nothing was run" in summary(pull, name)
        assert downloads(repo) == []
        assert not (service.home / "runtimes").exists() or not any((service.home / "runtimes").iterdir())
