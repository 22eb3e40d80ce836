import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.source.repository import Repository
from kernelgate_engine.source.tree import Unreadable
from tests.support.clone import Clone
from tests.support.memory_tree import memory_tree


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path / "clone")


def contents(tree):
    return dict(tree.read_each(tree.paths()))


def test_each_revision_has_its_own_files(clone):
    first = clone.commit({"a b.cc": "1", "dir/é.h": "2", "gone.h": "3"})
    clone.commit({"a b.cc": "4", "gone.h": None, "new.h": ""})
    with Repository(clone.folder) as repository:
        old, new = repository.tree(first), repository.tree("main")
        assert contents(old) == {"a b.cc": b"1", "dir/é.h": b"2", "gone.h": b"3"}
        assert contents(new) == {"a b.cc": b"4", "dir/é.h": b"2", "new.h": b""}
        assert new.changed_since(old) == ["a b.cc", "gone.h", "new.h"]


def test_the_work_tree_has_what_is_not_committed_but_not_what_is_ignored(clone):
    clone.commit({".gitignore": "built.h\n", "edited.h": "1", "gone.h": "2"})
    clone.write({"edited.h": "3", "gone.h": None, "dir/new.h": "4", "built.h": "5"})
    with Repository(clone.folder / "dir") as repository:
        assert contents(repository.tree(None)) == {
            ".gitignore": b"built.h\n",
            "edited.h": b"3",
            "dir/new.h": b"4",
        }


def test_a_link_is_not_followed(clone, tmp_path):
    (tmp_path / "secret").write_text("secret")
    (clone.folder / "link.h").symlink_to(tmp_path / "secret")
    with Repository(clone.folder) as repository, pytest.raises(Unreadable, match="symbolic link"):
        repository.tree(None).read("link.h")


def test_a_blobless_clone_fetches_what_is_read_and_says_when_it_cannot(clone, tmp_path):
    clone.commit({"a.h": "1", "b.h": "2", "c.h": "3", "lost.h": "4"})
    clone.git("config", "uploadpack.allowFilter", "true")
    mirror = tmp_path / "mirror"
    subprocess.run(
        ["git", "clone", "-q", "--bare", "--filter=blob:none", clone.folder.as_uri(), mirror], check=True
    )
    with Repository(mirror) as repository:
        tree = repository.tree("main")
        lost = tree.object_id("lost.h")
        (clone.folder / ".git/objects" / lost[:2] / lost[2:]).unlink()
        read = dict(tree.read_each(["a.h", "lost.h", "b.h"]))
        assert (read["a.h"], read["b.h"], type(read["lost.h"])) == (b"1", b"2", Unreadable)
        assert not repository.blobs.remote_failed
        clone.folder.rename(tmp_path / "moved")
        assert (tree.is_at_hand("a.h"), tree.is_at_hand("c.h")) == (True, False)


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [("a\nb\nc\nD\n", b"A\nb\nc\nD\n"), ("a\r\nb\r\nc\r\nD\r\n", b"A\nb\nc\nD\n"), ("Z\nb\nc\nd\n", None)],
)
def test_merging_writes_nothing(clone, theirs, expected):
    ancestor = clone.commit({"f": "a\nb\nc\nd\n"})
    commits = [ancestor, clone.commit({"f": "A\nb\nc\nd\n"}), clone.commit({"f": theirs})]
    objects = clone.git("count-objects")
    with Repository(clone.folder) as repository:
        merged = repository.merged(*map(repository.tree, commits))
        assert (merged and merged.read("f")) == expected
    assert clone.git("count-objects") == objects


@pytest.mark.parametrize("revision", ["nowhere", "--all", "main:a.h", "main..main", "^main", "a\0b"])
def test_an_unknown_revision(clone, revision):
    clone.commit({"a.h": "1"})
    with Repository(clone.folder) as repository, pytest.raises(KernelgateError, match="unknown revision"):
        repository.tree(revision)


def test_the_merge_base_of_a_parent_and_of_a_cousin(clone):
    root, parent, child = (clone.commit({"f": text}) for text in "123")
    clone.git("checkout", "--quiet", root)
    cousin = clone.commit({"f": "4"})
    with Repository(clone.folder) as repository:
        assert [repository.merge_base(each, child) for each in (parent, root, cousin)] == [parent, root, root]


@pytest.mark.parametrize("count", [1, 30, 31, 60, 61, 91, 510])
def test_reads_that_nest_or_stop_early_each_get_their_own_files(clone, count):
    files = {f"{number}.h": f"{number}\n" * number for number in range(count)}
    clone.commit({**files, "other": "another", "large": "x" * 10_000})
    with Repository(clone.folder) as repository:
        tree = repository.tree("main")
        assert next(tree.read_each(["other", *files])) == ("other", b"another")
        read = {path: (content, tree.read("other")) for path, content in tree.read_each(list(files))}
        assert read == {path: (text.encode(), b"another") for path, text in files.items()}
        [(_, large), (_, after)] = tree.read_each(["large", "other"], limit=100)
        assert (type(large), after) == (Unreadable, b"another")


def test_a_clone_is_found_from_each_of_its_folders(clone, tmp_path):
    clone.commit({"dir/a.h": "1"})
    clone.git("worktree", "add", "--quiet", "--detach", str(tmp_path / "linked"))
    clone.git("clone", "--quiet", "--bare", ".", str(tmp_path / "layout/.bare"))
    (tmp_path / "layout/.git").write_text("gitdir: .bare")
    tops = {"clone/dir": "clone", "clone/.git/refs": "clone", "linked/dir": "linked"}
    for start in (*tops, "layout", "layout/.bare/objects"):
        with Repository(tmp_path / start) as repository:
            assert repository.tree("HEAD").read("dir/a.h") == b"1"
            assert repository.is_bare == (start not in tops)
            assert repository.is_bare or repository.work_folder == tmp_path / tops[start]


def test_a_clone_with_sha_256_ids(tmp_path):
    subprocess.run(["git", "init", "-q", "-b", "main", "--object-format=sha256", tmp_path], check=True)
    clone = Clone(tmp_path)
    assert len(clone.commit({"a.h": "1", "b.h": "2"})) == 64
    clone.write({"b.h": "3"})
    with Repository(clone.folder) as repository:
        assert contents(repository.tree(None)) == {"a.h": b"1", "b.h": b"3"}


@given(
    st.sets(st.text("ab/.", min_size=1, max_size=5)),
    st.lists(st.text("ab/", max_size=3)),
    st.text("ab", max_size=1),
)
def test_paths_are_those_under_any_of_the_prefixes_once_each_and_in_order(paths, under, ending):
    expected = sorted(path for path in paths if path.startswith(tuple(under)) and path.endswith(ending))
    assert memory_tree(dict.fromkeys(paths, "")).paths(tuple(under), ending) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent", "does not exist"), ("~nobody-at-all", "does not exist"), ("x" * 300, "cannot open")],
)
def test_a_folder_that_cannot_be_opened(name, message):
    with pytest.raises(KernelgateError, match=message):
        Repository(name)
