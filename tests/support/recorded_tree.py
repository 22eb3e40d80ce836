"""Trees with a few kernels and their expected files, and the review of a change between two."""

from typing import NamedTuple

from kernelgate_engine.cache import Cache
from kernelgate_engine.expected.hashes import FOLDER
from kernelgate_engine.expected.update import first_files, regenerated
from kernelgate_engine.policy import read_policy
from kernelgate_engine.review import judge
from kernelgate_engine.snapshot import Snapshot
from tests.support.memory_tree import memory_tree
from tests.support.runtime_tree import FRAMEWORK, row, table

HASHES = f"{FOLDER}onnx.cpu.json"
HASH_TABLE = "onnxruntime/core/framework/kernel_def_hash_helpers.cc"
CACHE = Cache(None)


class Op(NamedTuple):
    name: str
    since: int
    types: str = "float"
    until: int | None = None
    token: str | None = None
    constraint: str = "T"
    calls: str = ""
    provider: str = "Cpu"
    domain: str = "kOnnxDomain"
    condition: str = ""
    folder: str = "onnxruntime/core/providers"


def sources(*ops):
    definitions, rows = {}, {}
    for op in ops:
        provider = f"k{op.provider}ExecutionProvider"
        kind = "VERSIONED_" * (op.until is not None) + "TYPED_" * (op.token is not None)
        arguments = filter(None, (op.name, op.domain, op.since, op.until, op.token, provider))
        folder = f"{op.folder}/{op.provider.lower()}"
        definition = (
            f"ONNX_OPERATOR_{kind}KERNEL_EX({', '.join(map(str, arguments))}, "
            f'KernelDefBuilder().TypeConstraint("{op.constraint}", BuildKernelDefConstraints<{op.types}>())'
            f"{op.calls}, Kernel);"
        )
        listing = row(op.name, op.since, op.until, op.token, provider, op.domain)
        definitions.setdefault(folder, []).append(definition)
        rows.setdefault(folder, []).append(
            f"#if {op.condition}\n{listing}\n#endif" if op.condition else listing
        )
    return {
        **FRAMEWORK,
        "cmake/deps.txt": "onnx;https://example.invalid/v1.13.0.zip;0\n",
        **{f"{folder}/kernels.cc": "\n".join(lines) + "\n" for folder, lines in definitions.items()},
        **{f"{folder}/provider.cc": table(*lines) for folder, lines in rows.items()},
    }


def hash_table(*pairs):
    entries = "".join(f"    {{{old}ULL, {new}ULL}},\n" for old, new in pairs)
    return {
        HASH_TABLE: "void UpdateHashForBackwardsCompatibility(HashValue& hash) {\n"
        f"  static const std::unordered_map<HashValue, HashValue> hashes{{\n{entries}  }};\n}}\n"
    }


def snapshot(files):
    tree = memory_tree(files)
    return Snapshot(tree, read_policy(tree), CACHE)


def hash_of(op):
    manifest = snapshot(sources(op)).manifest
    [kernel] = manifest.kernels + manifest.inactive
    return kernel.hash


def updated(files, regenerate=regenerated):
    merged = files | regenerate(snapshot(files))
    return {path: content for path, content in merged.items() if content is not None}


def with_hashes(files):
    return updated({HASHES: "[]"} | files)


def with_lock(files):
    return updated(files, first_files)


def reviewed(base, head):
    before = snapshot(base)
    return judge(before, Snapshot(memory_tree(head), before.policy, CACHE), isolated=False)


def findings(rule, base, head):
    return [finding for finding in reviewed(base, head).findings if finding.rule == rule]
