"""`manifest`, `lint`, `check` and `explain`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from kernelgate_cli.main import main
from kernelgate_engine.rules.framework import all_rules
from tests.support.clone import Clone
from tests.support.registrations import Registration, kernel, sources
from tests.support.runtime_tree import FRAMEWORK, KERNELS, row

BASE = [kernel("Abs", 13), kernel("Neg", 13, provider="Cuda"), kernel("Exp", 13, when="defined(USE_EXP)")]
KERNELGATE = [sys.executable, "-m", "kernelgate_cli"]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The work tree has an uncommitted fault."""
    clone = Clone(tmp_path_factory.mktemp("clone"))
    clone.commit(FRAMEWORK | sources(*BASE))
    clone.git("switch", "--quiet", "--create", "unread")
    clone.commit(
        sources(*BASE, Registration("ONNX_CPU_OPERATOR_KERNEL(Log, 13, F(), L);", (row("Log", 13),)))
    )
    clone.git("switch", "--quiet", "main")
    clone.write(sources(*BASE, kernel("Resize", 19)))
    return clone


def run(clone, *arguments, **environment):
    return CliRunner().invoke(main, [*arguments, "--repo", str(clone.folder)], env=environment)


def test_check_shows_the_change_its_fault_and_the_fix(clone):
    result = run(clone, "check")
    assert (result.exit_code, result.stderr) == (1, "Comparing the work tree with main\n")
    lines = result.stdout.splitlines()
    assert lines[:2] == ["Kernels", "  CPU  Resize  adds opset 19+ for float"]
    assert lines[3] == f"{KERNELS}:7: error: invalid-type-constraint"
    assert lines[5] == "  Line 7 should read:" and '"T1"' in lines[6]
    assert lines[-2] == "Failed: 1 error. Kernels: 1 added"


@pytest.mark.parametrize(
    ("arguments", "status", "verdict"),
    [
        (["lint", "--rev", "main"], 0, "pass"),
        (["lint"], 1, "fail"),
        (["lint", "--rev", "unread"], 3, "incomplete"),
        (["check", "--head", "main"], 0, "pass"),
        (["check"], 1, "fail"),
        (["check", "--head", "unread"], 3, "incomplete"),
    ],
)
def test_json_is_all_that_goes_to_standard_output(clone, arguments, status, verdict):
    result = run(clone, *arguments, "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["verdict"]) == (status, verdict)


def test_markdown_and_sarif(clone):
    assert run(clone, "check", "--format", "markdown").stdout.startswith("### Failed: 1 error")
    [sarif] = json.loads(run(clone, "lint", "--format", "sarif").stdout)["runs"]
    assert [each["ruleId"] for each in sarif["results"]] == ["invalid-type-constraint"]


def test_manifest_lists_kernels_by_provider(clone):
    listed = json.loads(run(clone, "manifest", "--provider", "cpu", "--format", "json").stdout)
    assert [each["op"] for each in listed["kernels"]] == ["Abs", "Resize"]
    assert [(each["op"], each["condition"]) for each in listed["inactive"]] == [("Exp", "defined(USE_EXP)")]
    lines = run(clone, "manifest", "--op", "Neg").stdout.splitlines()
    assert lines[0] == "CUDAExecutionProvider" and lines[1].endswith(f"T: float  {KERNELS}:3")


def test_manifest_succeeds_when_it_has_listed_what_it_could_not_read(clone):
    result = run(clone, "manifest", "--rev", "unread")
    assert result.exit_code == 0 and f"Could not be read\n  {KERNELS}:7: " in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "--base", "nope"], "unknown revision 'nope'"),
        (["manifest", "--provider", "TPU"], "it has CPU, CUDA"),
    ],
)
def test_wrong_use_gets_one_line(clone, arguments, message):
    result = run(clone, *arguments)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def test_a_repository_of_something_else_is_not_a_pass(tmp_path):
    other = Clone(tmp_path)
    other.commit({"README.md": "Hello"})
    assert [run(other, command).exit_code for command in ("manifest", "lint", "check")] == [2, 2, 2]


@pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.id)
def test_every_rule_is_explained(rule):
    assert rule.summary in CliRunner().invoke(main, ["explain", rule.id]).stdout
    assert rule.id in CliRunner().invoke(main, ["explain"]).stdout


def test_a_misspelt_rule_is_guessed():
    result = CliRunner().invoke(main, ["explain", "version_gap"])
    assert result.exit_code == 2 and "did you mean `version-gap`" in result.stderr


@pytest.mark.parametrize(("typed", "offered"), [("ch", "check"), ("explain version", "version-gap")])
def test_completion(typed, offered):
    request = {"COMP_WORDS": f"kernelgate {typed}", "COMP_CWORD": str(len(typed.split()))}
    result = CliRunner().invoke(main, env=request | {"_KERNELGATE_COMPLETE": "bash_complete"})
    assert result.stdout == f"plain,{offered}\n"


@pytest.mark.parametrize(("arguments", "status"), [(["manifest"], 0), (["lint", "--format", "json"], 1)])
def test_a_closed_pipe_is_quiet_and_keeps_the_exit_status(clone, arguments, status):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*KERNELGATE, *arguments], cwd=clone.folder, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (status, b"")


def test_output_that_cannot_be_written_is_no_verdict(clone):
    with Path(os.devnull).open("rb") as unwritable:
        done = subprocess.run([*KERNELGATE, "explain"], stdout=unwritable, stderr=subprocess.PIPE)
    assert done.returncode == 2 and done.stderr.startswith(b"kernelgate: cannot write the output: ")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(clone, no_color, coloured):
    screen, terminal = os.openpty()
    subprocess.run(
        [*KERNELGATE, "lint"], cwd=clone.folder, stdout=terminal, env=os.environ | {"NO_COLOR": no_color}
    )
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert b"invalid-type-constraint" in shown and (b"\x1b[" in shown) == coloured


def test_a_warm_check_imports_nothing_heavy(clone):
    run(clone, "check")
    command = [sys.executable, "-X", "importtime", *KERNELGATE[1:], "check"]
    log = subprocess.run(command, cwd=clone.folder, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "kernelgate_engine.review" in imported
    heavy = {"onnx", "numpy", "pydantic", "rich", "flask", "celery", "sqlalchemy", "github", "git"}
    assert not imported & heavy


def test_a_job_summary_that_cannot_be_written_is_named(clone, tmp_path):
    result = run(clone, "check", "--format", "github", GITHUB_STEP_SUMMARY=str(tmp_path / "no" / "file"))
    assert result.exit_code == 2 and "cannot write the job summary" in result.stderr


@pytest.mark.parametrize(
    ("name", "domains"), [("Gelu", ["ai.onnx", "com.microsoft"]), ("com.microsoft.Gelu", ["com.microsoft"])]
)
def test_manifest_takes_an_operator_as_messages_name_it(tmp_path, name, domains):
    clone = Clone(tmp_path)
    clone.commit(FRAMEWORK | sources(*BASE, kernel("Gelu", 20), kernel("Gelu", 1, domain="kMSDomain")))
    listed = json.loads(run(clone, "manifest", "--op", name, "--format", "json").stdout)
    assert sorted(each["domain"] for each in listed["kernels"]) == domains
