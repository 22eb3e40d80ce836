"""Small trees in the style of MXNet."""

from kernelgate_config.policy import Policy
from kernelgate_engine.cache import Cache
from kernelgate_engine.snapshot import Snapshot
from tests.support.memory_tree import memory_tree

CC = "src/operator/blur.cc"
CU = "src/operator/blur.cu"
PASSES = "src/operator/subgraph/passes.cc"


def compute(backend, kind="FCompute", level=None):
    return f'.set_attr<{kind}>("{kind}<{backend}>", Forward<{backend}, int>{f", {level}" * bool(level)})'


def described(name, *calls):
    """Four lines, and one for each call."""
    lines = [f"NNVM_REGISTER_OP({name})", '.describe(R"doc(Ends; (here)doc" ADD_FILELINE)', compute("cpu")]
    return "\n".join([*lines, *calls, ";\n"])


def on_gpu(name, **details):
    return f"NNVM_REGISTER_OP({name}){compute('gpu', **details)};\n"


def passes(backend, *names):
    return "".join(f"MXNET_REGISTER_SUBGRAPH_PROPERTY({backend}, {name});\n" for name in names)


def mxnet_snapshot(files, cache=None, **flags):
    return Snapshot(memory_tree(files), Policy(flags=flags), cache or Cache(None))
