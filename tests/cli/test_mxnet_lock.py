import json

from click.testing import CliRunner

from kernelgate_cli.main import main
from tests.support.clone import Clone
from tests.support.mxnet_tree import CC, CU, PASSES, described, on_gpu, passes


def test_mxnet_keeps_a_lock_from_init_on(tmp_path):
    clone = Clone(tmp_path / "mxnet")

    def run(*arguments):
        return CliRunner().invoke(main, [*arguments, "--repo", str(clone.folder)], catch_exceptions=False)

    def locked(provider):
        lines = (clone.folder / f".kernelgate/{provider}.lock").read_text().splitlines()
        return [line.rpartition(" ")[0] for line in lines if not line.startswith("#")]

    clone.commit({CC: described("blur", '.add_alias("Blur")'), PASSES: passes("X", "Fuse")})
    assert run("init").exit_code == 0
    assert locked("cpu") == ["Blur mxnet alias-of=blur compute=FCompute", "blur mxnet compute=FCompute"]
    clone.commit({})
    assert run("lint").exit_code == 0

    clone.write({CU: on_gpu("blur"), PASSES: passes("X", "Trim", "Fuse")})
    report = json.loads(run("check", "--format", "json").stdout)
    assert {each["rule"] for each in report["findings"]} == {"hashes-outdated"}
    assert [(each["kind"], each["provider"], each["op"]) for each in report["changes"]] == [
        ("added", "gpu", "Blur"),
        ("added", "gpu", "blur"),
        ("changed", "subgraph", "X/Fuse"),
        ("added", "subgraph", "X/Trim"),
    ]

    assert run("update").exit_code == 0
    assert locked("subgraph") == ["X/Fuse mxnet after=Trim", "X/Trim mxnet"]
    assert run("check").exit_code == 0
