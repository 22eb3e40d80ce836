"""MXNet's operators against those that its wheel lists, and two faults that were merged there."""

from collections.abc import Iterator

from benchmarks.conformance.outcome import Outcome, clone
from benchmarks.conformance.releases import ask, compared
from kernelgate_config.policy import Policy
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.mxnet.records import SUBGRAPH
from kernelgate_engine.review import lint
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository

RELEASE = "1.9.1"
FLAGS = dict.fromkeys(("MXNET_USE_CUDA", "MXNET_USE_CUDNN", "MXNET_ENABLE_CUDA_RTC", "USE_INTGEMM"), False)
FIXES = {
    "e9da515e8a": ("unknown-schema", "RMSProp_update"),
    "3f410c23cb": ("kernel-conflict", "ElementWiseSum"),
}


def run() -> Iterator[Outcome]:
    cache = Cache.default()
    with Repository(clone("MXNET_REPO")) as repository:
        manifest = Snapshot(repository.tree(RELEASE), Policy(flags={**FLAGS}), cache).manifest
        # The wheel is built without a GPU, and so without the `.cu` files.
        names = (k.op for k in manifest.kernels if k.provider != SUBGRAPH and not k.path.endswith(".cu"))
        listed = ask(f"mxnet=={RELEASE}", "mxnet_operators")
        yield compared(f"{RELEASE} operators", dict.fromkeys(listed), dict.fromkeys(names))
        for fix, fault in FIXES.items():
            before, after = (
                fault in {(each.rule, each.op) for each in lint(repository, revision, cache).findings}
                for revision in (f"{fix}^", fix)
            )
            faults = ["not found before the fix"] * (not before) + ["still found at the fix"] * after
            yield Outcome(f"{' '.join(fault)}, fixed in {fix}", 2 - len(faults), 2, tuple(faults))
