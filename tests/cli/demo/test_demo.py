import json
import os
import subprocess

import pytest
from click.testing import CliRunner

from kernelgate_cli.demo.local_service import KERNELGATE
from kernelgate_cli.main import main
from tests.support.clone import Clone
from tests.support.service import sample_base, sample_change


def demo(*arguments, **environment):
    done = subprocess.run(
        [*KERNELGATE, "demo", *map(str, arguments)],
        capture_output=True,
        env=os.environ | environment,
        timeout=600,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path / "origin")
    clone.commit({"old.txt": "History.\n"})
    clone.commit(sample_base())
    clone.git("config", "uploadpack.allowFilter", "true")
    return clone


def test_the_sample_is_reviewed_and_takes_commands(tmp_path):
    comments = [
        "author: /kernelgate update-hashes",
        "stranger: /kernelgate accept [red]Mine.",
        "maintainer: /kernelgate accept It is meant.",
        "author: /kernelgate run ci [unix-cpu]",
        "maintainer: /kernelgate backport release",
    ]
    arguments = [word for comment in comments for word in ("--comment", comment)]
    database = tmp_path / "operators.db"
    text = demo(*arguments, DATABASE_URL=f"sqlite:///{database}", KERNELGATE_ALLOWED_ACCOUNTS="another")
    for expected in (
        "requests changes",
        '+        .TypeConstraint("T1"',
        "✗ Check kernelgate ",
        "kernelgate pushes",
        "[red]Mine.",
        "you need write permission",
        "✓ Check kernelgate ",
        "Started unix-cpu",
        "opens #2: [release]",
    ):
        _, found, text = text.partition(expected)
        assert found, expected
    assert not database.exists()


def test_a_blobless_clone_and_its_uncommitted_change_are_only_read(clone, tmp_path):
    clone.git("checkout", "-qb", "older", "main")
    clone.commit({".github/kernelgate.yml": "pull-requests: {status-labels: true}\n"})
    clone.git("checkout", "-q", "main")
    folder = tmp_path / "blobless"
    clone.git("clone", "--filter=blob:none", clone.folder.as_uri(), folder)
    for path, content in sample_change().items():
        (folder / path).write_bytes(content)
    before = contents(folder)
    shown = json.loads(demo("--repo", folder, "--base", "origin/older", "--format", "json"))
    assert contents(folder) == before
    check = shown["check_runs"][0]
    assert (check["name"], check["conclusion"]) == ("kernelgate", "failure")
    assert check["head_sha"] == shown["head_sha"]
    assert check["annotations"]
    assert [review["state"] for review in shown["reviews"]] == ["CHANGES_REQUESTED"]
    assert "`T1`" in shown["review_comments"][0]["body"]
    assert len(shown["comments"]) == len(shown["labels"]) == 1


def test_a_shallow_clone_is_reviewed_on_a_terminal_without_unicode(clone, tmp_path):
    clone.commit(sample_change(), "Händel")
    folder = tmp_path / "shallow.git"
    clone.git("clone", "--bare", "--depth=2", clone.folder.as_uri(), folder)
    text = demo("--repo", folder, PYTHONIOENCODING="ascii")
    assert "H?ndel" in text
    assert "Check kernelgate  Failed" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--comment", "/kernelgate help"], "USER: TEXT"),
        (["--comment", "nobody: hello"], "author, maintainer, stranger"),
        (["--comment", "author: " + "x" * 65_537], "65,536"),
        (["--head", "nowhere"], "unknown revision"),
        (["--base=--output=x"], "unknown revision"),
        (["--base", "main", "--head", "main^"], "adds nothing"),
        ([], "adds nothing"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_wrong_use_is_refused_before_anything_starts(clone, arguments, message):
    result = CliRunner().invoke(main, ["demo", "--repo", str(clone.folder), *arguments])
    assert result.exit_code == 2
    assert message in result.stderr
