"""The commands and the code that the docs show."""

import re
import shlex
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

from docs.generate import ROOT, pages
from kernelgate_cli.demo.sample import sample_base
from kernelgate_cli.main import main
from kernelgate_engine.rules.framework import Scope
from tests.support.clone import Clone
from tests.support.models import unary
from tests.support.recorded_tree import Op, snapshot, sources

LOCAL = ("check", "explain", "init", "lint", "manifest", "update")


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def shown_commands():
    text = "".join(block for page in pages() for block in blocks(page, "sh|console|text"))
    lines = re.findall(r"^(?:\$ )?kernelgate ([^|>#&\n]*)", text.replace("\\\n", " "), re.M)
    return sorted({line.strip() for line in lines})


def each_shown(is_wanted):
    return pytest.mark.parametrize("line", [line for line in shown_commands() if is_wanted(line)])


@each_shown(lambda line: True)
def test_a_shown_command_is_understood(line, tmp_path, monkeypatch):
    words = shlex.split(line)
    monkeypatch.chdir(tmp_path)
    for model in (tmp_path / word for word in words if word.endswith(".onnx")):
        model.parent.mkdir(parents=True, exist_ok=True)
        model.write_bytes(unary("Abs"))
    command = main
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(click.Context(command), words.pop(0))
        assert command
    command.make_context("kernelgate", words)


@each_shown(lambda line: line.startswith(LOCAL))
def test_a_shown_local_command_passes_on_the_sample(line, tmp_path, monkeypatch):
    Clone(tmp_path).commit(sample_base())
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, re.sub(r"path/to/\w+", ".", line))
    assert result.exit_code == 0 and result.stdout, result.output


@pytest.mark.full
@each_shown(lambda line: line.startswith("demo") and "--repo" not in line)
def test_a_shown_demo_runs(line):
    done = subprocess.run([sys.executable, "-m", "kernelgate_cli", *shlex.split(line)], capture_output=True)
    assert done.returncode == 0 and b"invalid-type-constraint" in done.stdout, done.stderr


def contributing_example(name):
    [code] = [block for block in blocks(ROOT / "CONTRIBUTING.md", "python") if f"\n{name} = " in block]
    exec(code, defined := {})
    return defined[name]


def test_the_example_rule_finds_its_fault():
    scope = Scope(snapshot(sources(Op("Abs", 13), Op("Relu", 14, until=6))))
    assert [finding.op for finding in contributing_example("rule").find(scope)] == ["Relu"]


def test_the_example_slash_command_answers():
    call = SimpleNamespace(pull=SimpleNamespace(head=SimpleNamespace(sha="abc")))
    assert contributing_example("command").run(call) == "The head is abc."
