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
        f"#ifdef WIDE\n{listing('int64_t')}#else\n{listing('bool')}#endif",
        None,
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
        ({f"{CPU}/plain.h": "#define NEW 1"}, ["Abs.cc", "Exp.cc", "Neg.cc", "wrap.h"]),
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
    monkeypatch.setattr("kernelgate_engine.cpp.survey._WORTH_KEEPING_CHARACTERS", 0)
    choose = random.Random(seed).choice
    files = dict(START)
    for _ in range(40):
        path = choose(list(VERSIONS))
        files[path] = choose(VERSIONS[path])
        present = {path: text for path, text in files.items() if text is not None}
        flags = choose([{}, {}, {"WIDE": 1}])
        assert manifest_of(present, flags, Cache(tmp_path)) == manifest_of(present, flags), path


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
