import json
import subprocess

import pytest
from click.testing import CliRunner

from kernelgate_cli.main import main
from tests.support.clone import Clone
from tests.support.recorded_tree import HASHES, Op, sources, with_hashes, with_lock

LOCK = ".kernelgate/CPUExecutionProvider.lock"
ABS, RELU = Op("Abs", 13), Op("Relu", 14)


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path / "runtime")


def run(clone, *arguments):
    return CliRunner().invoke(main, [*arguments, "--repo", str(clone.folder)], catch_exceptions=False)


def test_from_init_on_a_change_must_keep_the_lock_current(clone):
    clone.commit(sources(ABS))
    assert "kernelgate init" in run(clone, "update").stdout
    written = json.loads(run(clone, "init", "--format", "json").stdout)["written"]
    assert written == [".github/kernelgate.yml", LOCK]
    clone.commit({})
    assert "already there" in run(clone, "init").stdout

    clone.write(sources(ABS, RELU))
    assert run(clone, "check").exit_code == 1
    assert run(clone, "update").output == f"Wrote {LOCK}\n"
    assert run(clone, "check").exit_code == 0
    assert "up to date" in run(clone, "update").stdout
    assert "??" not in clone.git("status", "--porcelain")


def test_update_mends_what_a_real_merge_leaves(clone):
    base = with_lock(with_hashes(sources(ABS)))
    clone.commit(base)
    clone.git("switch", "--create", "topic")
    clone.commit(with_lock(with_hashes(base | sources(ABS, RELU))))
    clone.git("switch", "main")
    clone.commit(with_lock(with_hashes(base | sources(ABS, Op("Neg", 13)))))
    with pytest.raises(subprocess.CalledProcessError):
        clone.git("merge", "topic")
    merged = sources(ABS, Op("Neg", 13), RELU)
    clone.write(merged)

    told = run(clone, "lint")
    assert told.exit_code == 1 and told.stdout.count("conflict markers") == 2
    assert run(clone, "update").exit_code == 0
    wanted = with_lock(with_hashes(merged))
    assert [(clone.folder / path).read_bytes() for path in (LOCK, HASHES)] == [wanted[LOCK], wanted[HASHES]]


def test_update_keeps_the_line_ends_that_git_checked_out(clone):
    clone.commit(with_lock(sources(ABS)))
    clone.git("config", "core.autocrlf", "true")
    clone.write({LOCK: None})
    clone.git("checkout", "--", LOCK)
    clone.write(sources(ABS, RELU))
    run(clone, "update")
    content = (clone.folder / LOCK).read_bytes()
    assert content.count(b"\r\n") == content.count(b"\n") == 4


def test_update_writes_nothing_while_a_registration_is_unread(clone):
    files = with_lock(sources(ABS, RELU))
    clone.commit(files | sources(ABS._replace(types="double"), RELU._replace(types="NoSuchType")))
    result = run(clone, "update")
    assert result.exit_code == 3 and "kernels.cc:2" in result.stderr
    assert clone.git("status", "--porcelain") == ""


def test_init_does_not_write_through_a_link(clone, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (clone.folder / ".kernelgate").symlink_to(elsewhere)
    clone.commit(sources(ABS))
    result = run(clone, "init")
    assert result.exit_code == 2 and "symbolic link" in result.stderr
    assert not list(elsewhere.iterdir()) and clone.git("status", "--porcelain") == ""


def test_init_says_when_git_ignores_the_lock(clone):
    clone.commit(sources(ABS) | {".gitignore": "*.lock\n"})
    assert "git add --force" in run(clone, "init").stderr


def test_update_says_when_a_commit_would_leave_out_what_it_wrote(clone):
    clone.commit(with_lock(sources(ABS)))
    clone.git("sparse-checkout", "set", "onnxruntime")
    clone.write(sources(ABS, RELU))
    assert "git add --force --sparse" in run(clone, "update").stderr
    assert clone.git("diff", "--cached") == ""


def test_a_bare_clone_has_nothing_to_write_to(clone, tmp_path):
    clone.commit(sources(ABS))
    clone.git("clone", "--bare", ".", str(tmp_path / "bare"))
    result = CliRunner().invoke(main, ["update", "--repo", str(tmp_path / "bare")])
    assert result.exit_code == 2 and "bare repository" in result.stderr
