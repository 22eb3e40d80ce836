import pytest

from kernelgate_engine.source.repository import Repository
from kernelgate_workers.publish.diff_lines import DiffLine, lines_in_diff
from tests.support.clone import Clone

OLD = "".join(f"line {n}\n" for n in range(1, 41))
EDITED = OLD.replace("line 20\n", "@@ -1,40 +1,40 @@\n")
AROUND_20 = list(range(17, 24))


@pytest.mark.parametrize(
    ("change", "path", "left", "right"),
    [
        ({"a.cc": EDITED}, "a.cc", AROUND_20, AROUND_20),
        ({"a.cc": OLD.replace("line 20\n", "")}, "a.cc", AROUND_20, AROUND_20[:-1]),
        ({"a.cc": None, "moved [1].cc": EDITED}, "moved [1].cc", AROUND_20, AROUND_20),
        ({"a.cc": None, "b.cc": EDITED}, "a.cc", [], []),
        ({"a.cc": None, "b.cc": OLD}, "b.cc", [], []),
        ({"a.cc": None}, "a.cc", list(range(1, 41)), []),
        ({"--output=x": "one line"}, "--output=x", [], [1]),
        ({"a.cc": EDITED, "*.cc": "one line\n"}, "*.cc", [], [1]),
        ({"other.cc": "one line\n"}, "a.cc", [], []),
    ],
)
def test_the_lines_are_those_that_github_shows(tmp_path, change, path, left, right):
    clone = Clone(tmp_path)
    fork, head = clone.commit({"a.cc": OLD}), clone.commit(change)
    every = [DiffLine(path, side, line) for side in ("LEFT", "RIGHT") for line in range(1, 45)]
    with Repository(tmp_path) as repository:
        shown = sorted(lines_in_diff(repository, fork, head, every))
    assert [each.line for each in shown if each.side == "LEFT"] == left
    assert [each.line for each in shown if each.side == "RIGHT"] == right


def test_a_file_that_the_remote_lacks_costs_no_comment_on_another(tmp_path):
    clone = Clone(tmp_path / "remote")
    fork, head = clone.commit({"model.onnx": "huge"}), clone.commit({"model.onnx": None, "a.cc": "new\n"})
    clone.git("config", "uploadpack.allowFilter", "true")
    clone.git("clone", "--bare", "--filter=blob:none", clone.folder.as_uri(), "../mirror")
    blob = clone.git("rev-parse", f"{fork}:model.onnx")
    (clone.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    wanted = {DiffLine("a.cc", "RIGHT", 1)}
    with Repository(tmp_path / "mirror") as repository:
        assert lines_in_diff(repository, fork, head, wanted) == wanted
