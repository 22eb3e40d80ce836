"""The CPU hashes against ONNX Runtime's own, at each first-parent commit that changes them."""

import json
from collections.abc import Iterator

from benchmarks.conformance.outcome import Outcome, clone
from kernelgate_config.policy import Policy
from kernelgate_engine.cache import Cache
from kernelgate_engine.expected.hashes import CPU, FOLDER, ExpectedHashes, entry_of
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository

LAST = "454f77cd94"
"""It removes the files."""
RELEASE = "v1.12.1"
ARM_FILE = f"{FOLDER}arm_ops.cpu.json"


def run() -> Iterator[Outcome]:
    cache = Cache.default()
    with Repository(clone("ORT_REPO")) as repository:
        log = repository.git.log(
            "--first-parent", "--reverse", "--abbrev=10", "--format=%h", f"{LAST}^", "--", FOLDER
        )
        for revision in (*log.split(), RELEASE):
            yield _at(repository, revision, cache)


def _at(repository: Repository, revision: str, cache: Cache) -> Outcome:
    tree = repository.tree(revision)
    key = {path: {tuple(pair) for pair in json.loads(tree.text(path))} for path in tree.paths(FOLDER)}
    blind = Snapshot(tree.with_files(dict.fromkeys(key)), Policy(), cache)
    built, inactive = (
        {(entry_of(kernel).name, kernel.hash) for kernel in kernels if kernel.provider == CPU}
        for kernels in (blind.manifest.kernels, blind.manifest.inactive)
    )
    of_arm = key.pop(ARM_FILE, set())
    expected = set().union(*key.values())
    missing = (expected - built) | (of_arm - inactive)
    faults = [f"missing {name} {value}" for name, value in sorted(missing)]
    faults += [f"extra {name} {value}" for name, value in sorted(built - expected)]
    faults += [
        f"unread {each.path}:{each.line}: {each.reason}"
        for each in blind.unread
        if blind.may_register(each, CPU, each.op)
    ]
    rewritten = ExpectedHashes(blind).regenerated()
    faults += [
        f"`update` fills {path} with other kernels"
        for path, pairs in key.items()
        if not faults and pairs != {tuple(pair) for pair in json.loads(rewritten.get(path, b"[]"))}
    ]
    total = len(expected) + len(of_arm)
    return Outcome(revision, total - len(missing), total, tuple(faults))
