import os
import subprocess
import sys

import pytest

from tests.support.clone import Clone


@pytest.mark.parametrize("arguments", [["check"], ["manifest"], ["lint", "--rev", "main"]])
@pytest.mark.parametrize(
    ("environment", "message"),
    [({"PATH": ""}, "git is not on the PATH"), ({"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}, "safe.directory")],
)
def test_a_git_that_cannot_be_used_is_named(tmp_path, arguments, environment, message):
    clone = Clone(tmp_path / "clone")
    clone.commit({"a.h": ""})
    no_settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
    done = subprocess.run(
        [sys.executable, "-m", "kernelgate_cli", *arguments, "--repo", clone.folder],
        env=os.environ | no_settings | environment,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr[:12]) == (2, "kernelgate: ")
    assert message in done.stderr
