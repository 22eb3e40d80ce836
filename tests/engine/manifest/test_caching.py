import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernelgate_engine.cache import Cache
from kernelgate_engine.cpp.batch import Batch
from tests.support.runtime_tree import TABLE, manifest_of, row, table

CPU = "onnxruntime/core/providers/cpu"
OPS = ("Abs", "Neg", "Exp")


def source(op, include="wrap.h", types="Types()"):
    return f'#include "{include}"\nREGISTER({op}, {types})\n'


def wrapper(name="T", more=""):
    builder = f'KernelDefBuilder().TypeConstraint("{name}", types)'
    macro = f"#define REGISTER(op, types) ONNX_CPU_OPERATOR_KERNEL(op, 13, {builder}, op)\n"
    return f'#include "types.h"\n#include "plain.h"\n{more}{macro}'


def listing(kind):
    return f"auto Types() {{ return BuildKernelDefConstraints<{kind}>(); }}\n"


START = {
    f"{CPU}/plain.h": "",
    f"{CPU}/wrap.h": wrapper(),
    f"{CPU}/types.h": listing("float"),
    f"{CPU}/other.cc": "ONNX_CPU_OPERATOR_KERNEL(Log, 13, KernelDefBuilder(), Log)",
    TABLE: table(*(row(op, 13) for op in (*OPS, "Log"))),
    **{f"{CPU}/{op}.cc": source(op) for op in OPS},
}
VERSIONS = {
    f"{CPU}/wrap.h": [
        wrapper(),
        wrapper("U"),
        wrapper(more="\n\n"),
        wrapper(more='#include "new.h"\n'),
        None,
    ],
    f"{CPU}/types.h": [
        listing("float"),
        listing("double"),
        "auto Types();",
        "namespace a {" * 2000 + listing("float"),
        f"#ifdef WIDE\n{listing('int64_t')}#else\n{listing('bool')}#endif",
        None,
    ],
    f"{CPU}/plain.h": [
        "",
        "#define UNUSED 1\n",
        listing("int32_t"),
        "#define WIDE\n",
        "#define Types() BuildKernelDefConstraints<int16_t>()\n",
        "#define Types() BuildKernelDefConstraints<uint16_t>()\n",
        "#define Types() Missing()\n#undef Types\n",
        "#define kCpuExecutionProvider_Exp_kOnnxDomain_ver13 Pasted\n",
        "#define ON\n#ifdef ON\n#define Exp Cos\n#endif\n",
        "#ifdef ON\n#define Exp Cos\n#endif\n#define ON\n",
    ],
    f"{CPU}/impl.cc": [listing("int8_t"), listing("uint8_t"), "int unrelated;", None],
    f"{CPU}/new.h": ["#define WIDE\n", "#define EXTRA(op) REGISTER(op, Types())\n", "", None],
    f"{CPU}/Abs.cc": [source("Abs"), source("Abs", "new.h"), source("Abs", types="Missing()"), None],
    f"{CPU}/Neg.cc": [source("Neg"), '#include "wrap.h"\nEXTRA(Neg)', f"#ifdef WIDE\n{source('Neg')}#endif"],
    TABLE: [START[TABLE], table(row("Abs", 13))],
}


@pytest.fixture
def files_read(monkeypatch):
    read = []
    original = Batch.read
    monkeypatch.setattr(Batch, "read", lambda self, paths: read.extend(paths) or original(self, paths))
    return read


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"README.md": "new"}, []),
        ({f"{CPU}/Abs.cc": "\n" + source("Abs")}, ["Abs.cc"]),
        ({f"{CPU}/plain.h": "int unrelated;"}, []),
        ({f"{CPU}/plain.h": "#define NEW 1"}, []),
        ({f"{CPU}/plain.h": "#define Abs Cos"}, ["Abs.cc", "Exp.cc", "Neg.cc", "wrap.h"]),
        ({f"{CPU}/plain.h": '#include "types.h"'}, ["Abs.cc", "Exp.cc", "Neg.cc", "wrap.h"]),
        ({f"{CPU}/types.h": listing("double")}, ["Abs.cc", "Exp.cc", "Neg.cc"]),
    ],
)
def test_only_what_a_change_bears_on_is_read_again(tmp_path, files_read, change, expected):
    manifest_of(START, cache=Cache(tmp_path))
    files_read.clear()
    manifest_of(START | change, cache=Cache(tmp_path))
    assert [path.rpartition("/")[2] for path in files_read] == expected


@pytest.mark.parametrize("seed", range(4))
def test_any_history_gives_what_no_cache_gives(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("kernelgate_engine.cpp.survey._WORTH_KEEPING_BYTES", 0)
    choose = random.Random(seed).choice
    files = dict(START)
    for _ in range(60):
        path = choose(list(VERSIONS))
        files[path] = choose(VERSIONS[path])
        present = {path: text for path, text in files.items() if text is not None}
        flags = choose([{}, {}, {"WIDE": 1}])
        assert manifest_of(present, flags, Cache(tmp_path)) == manifest_of(present, flags), path


@pytest.mark.parametrize("path", [f"{CPU}/plain.h", f"{CPU}/types.h"])
def test_each_version_of_a_header_follows_each_other(tmp_path, path):
    trees = [START | {path: text} for text in VERSIONS[path] if text is not None]
    expected = [manifest_of(files) for files in trees]
    for number, first in enumerate(trees):
        manifest_of(first, cache=Cache(tmp_path / str(number)))
        assert [manifest_of(files, cache=Cache(tmp_path / str(number))) for files in trees] == expected


def test_a_changed_macro_has_only_its_users_read_again(tmp_path, files_read):
    def tree(kind):
        macro = f"#define NARROW BuildKernelDefConstraints<{kind}>()"
        return START | {f"{CPU}/plain.h": macro, f"{CPU}/Abs.cc": source("Abs", types="NARROW")}

    manifest_of(tree("int8_t"), cache=Cache(tmp_path))
    files_read.clear()
    changed = manifest_of(tree("bool"), cache=Cache(tmp_path))
    assert files_read == [f"{CPU}/Abs.cc"]
    assert changed.kernels[0].constraints[0].types == ("tensor(bool)",)


def test_a_declaration_has_only_those_who_see_it_read_again(tmp_path, files_read):
    far = "onnxruntime/core/providers/cuda/far.h"
    manifest_of(START | {far: ""}, cache=Cache(tmp_path))
    files_read.clear()
    manifest_of(START | {far: listing("double")}, cache=Cache(tmp_path))
    assert set(files_read) <= {far}


def test_a_header_that_gains_a_missing_name_is_noticed(tmp_path):
    lacking = START | {f"{CPU}/types.h": ""}
    assert len(manifest_of(lacking, cache=Cache(tmp_path)).unread) == len(OPS)
    assert not manifest_of(lacking | {f"{CPU}/plain.h": listing("bool")}, cache=Cache(tmp_path)).unread


def test_the_cache_keeps_only_the_latest_trees(tmp_path, monkeypatch):
    monkeypatch.setattr("kernelgate_engine.cpp.survey._WORTH_KEEPING_BYTES", 0)
    monkeypatch.setattr("kernelgate_engine.cpp.knowledge._KEPT_TREES", 2)
    for number in range(5):
        manifest_of(START | {f"{CPU}/plain.h": f"// {number}"}, cache=Cache(tmp_path))
    assert len(list((tmp_path / "surveys").iterdir())) == 3  # With their index.


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:-1] + b"?", bytes.upper]
)
def test_a_damaged_cache_is_rebuilt(tmp_path, damage):
    expected = manifest_of(START, cache=Cache(tmp_path))
    for file in (each for each in tmp_path.rglob("*") if each.is_file()):
        file.write_bytes(damage(file.read_bytes()))
    assert manifest_of(START, cache=Cache(tmp_path)) == expected


def test_readers_share_a_cache(tmp_path):
    trees = [START | {f"{CPU}/types.h": listing(kind)} for kind in ("float", "double", "bool")] * 3
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(lambda files: manifest_of(files, cache=Cache(tmp_path)), trees))
    assert shared == [manifest_of(files) for files in trees]


def test_several_processes_read_what_one_reads(monkeypatch):
    expected = manifest_of(START)
    monkeypatch.setattr("kernelgate_engine.cpp.batch._FILES_WORTH_A_FORK", 1)
    monkeypatch.setattr("kernelgate_engine.cpp.batch._FILES_IN_A_PART", 2)
    monkeypatch.setattr("kernelgate_engine.cpp.batch._usable_cores", lambda: 2)
    assert manifest_of(START) == expected
