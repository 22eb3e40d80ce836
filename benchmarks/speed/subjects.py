"""The trees that everything is timed on."""

import random
import time
from typing import NamedTuple

from benchmarks.conformance.outcome import clone
from benchmarks.speed import generated
from benchmarks.speed.scratch import Scratch
from benchmarks.speed.timing import TODAY, kernelgate
from benchmarks.training import breaks
from kernelgate_cli.demo.sample import sample_base
from tests.support.models import unary

MODEL = unary("Relu")
_MODEL_PATH = "onnxruntime/test/testdata/benchmark.onnx"


class Edit(NamedTuple):
    path: str
    old: bytes = b""
    new: bytes = b""


class Subject(NamedTuple):
    name: str
    scratch: Scratch
    base: str
    kernel_files: list[str]
    fault: Edit
    operator: str
    """As the dashboard's query names one."""
    history: list[str] = []
    """Real commits that edit one file with registrations, and nothing else."""
    training_file: str = ""

    @property
    def cache(self):
        return self.scratch.folder.with_name("cache")

    @property
    def is_mxnet(self):
        return "mxnet" in self.operator

    def run(self, *arguments, cache=None):
        """The time of a command on this clone."""
        return kernelgate(cache or self.cache, *arguments, "--repo", self.scratch.folder)

    def files(self, edit=None):
        """A change that no cache has seen. By default, a comment in a file with kernels, drawn at random."""
        path, old, new = edit or Edit(random.choice(self.kernel_files))
        text = self.scratch.read(self.base, path)
        assert old in text, edit
        comment = b"#" if path.endswith(".py") else b"//"
        return {path: b"%b %d\n%b" % (comment, time.time_ns(), text.replace(old, new))}

    def change(self, files):
        return "--base", self.base, "--head", self.scratch.commit(files.items(), self.base)

    def smoke_files(self, suite):
        """A change that gives the suite something to run."""
        if self.training_file and (suite == "training" or self.is_mxnet):
            return self.files(Edit(self.training_file))
        return {_MODEL_PATH: MODEL}


def sample(folder):
    scratch = Scratch(folder / "clone")
    base = scratch.commit(sample_base().items())
    fault = Edit("onnxruntime/core/providers/cuda/math/matmul.cc", b'"T"', b'"T1"')
    return Subject("sample", scratch, base, _kernel_files(scratch, base), fault, "domain=ai.onnx&op=MatMul")


def today(folder):
    scratch = Scratch(folder / "clone", clone("ORT_REPO"))
    return Subject(
        "today",
        scratch,
        scratch.commit_of(TODAY),
        _kernel_files(scratch, TODAY),
        Edit("onnxruntime/core/providers/cuda/tensor/gather.cc", b'"Tind"', b'"Tin"'),
        "domain=ai.onnx&op=Conv",
        scratch.one_file_changes(TODAY, "onnxruntime/co", (b"KernelDefBuilder", b"BuildKernelCreateInfo")),
        f"{breaks.ORT}artifacts.py",
    )


def mxnet(folder):
    scratch = Scratch(folder / "clone", clone("MXNET_REPO"))
    base = scratch.commit_of("1.9.1")
    return Subject(
        "MXNet",
        scratch,
        base,
        scratch.holding(base, "NNVM_REGISTER_OP", "src/operator"),
        Edit("src/operator/nn/activation.cu", b"OP(Activation)", b"OP(Activaton)"),
        "domain=mxnet&op=Convolution",
        scratch.one_file_changes(base, "src/", (b"NNVM_REGISTER_OP",)),
        f"{breaks.MXNET}gluon/trainer.py",
    )


def tenfold(folder, scale=10):
    scratch = Scratch(folder / "clone")
    base = scratch.commit(generated.files(scale))
    files = _kernel_files(scratch, base)
    return Subject("tenfold", scratch, base, files, Edit(files[0], b'"T"', b'"Tin"'), "domain=ai.onnx&op=Abs")


def _kernel_files(scratch, revision):
    return scratch.holding(revision, "KernelDefBuilder", "onnxruntime/core/providers/*.cc")
