from kernelgate_workers.commits.patch import patch_of
from tests.support.clone import Clone
from tests.support.memory_tree import memory_tree


def test_git_applies_the_patch(tmp_path):
    old = {"edited": "a\nb\x0cc\n", "open end": "a\nb", "removed": "a\n", "closed": "a"}
    new = {
        "edited": b"a\nB\x0cc\n",
        "open end": b"A\nb",
        "removed": None,
        "closed": b"a\n",
        "new/added": b"a",
    }
    clone = Clone(tmp_path)
    clone.write({**old, "fix.patch": patch_of(memory_tree(old), new)})
    clone.git("apply", "fix.patch")
    files = {path: tmp_path / path for path in new}
    assert {path: file.read_bytes() if file.exists() else None for path, file in files.items()} == new
