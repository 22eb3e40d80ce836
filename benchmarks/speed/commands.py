"""The local commands, on each kind of tree."""

import os
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from benchmarks.conformance.outcome import clone
from benchmarks.speed import generated
from benchmarks.speed.scratch import Scratch
from benchmarks.speed.timing import TODAY, Timing, in_turn_with_unit, kernelgate, peak_megabytes
from kernelgate_cli.demo.sample import sample_base, sample_change

DRAWS = 9
RUNS = 5
CLOSE_RUNS = 15
_KERNEL_HEADER = "include/onnxruntime/core/framework/op_kernel.h"
_KERNEL_FILE = "onnxruntime/core/providers/cuda/tensor/gather.cc"
_serial = count()


def drawn_changes(scratch, last, folders, marker):
    return random.Random().sample(scratch.one_file_changes(last, folders, marker), DRAWS)


def today(folder):
    scratch = Scratch(folder / "today", clone("ORT_REPO"))
    repo, cache = ("--repo", scratch.folder), folder / "cache"
    changes = [
        commit for commit, _ in drawn_changes(scratch, TODAY, ("onnxruntime/co",), b"KernelDefBuilder")
    ]
    yield Timing("today", "`check`, one file, base cached", _warm_checks(scratch, cache, changes), 1, 0.5)

    text = scratch.read(TODAY, _KERNEL_FILE)
    kernelgate(cache, "lint", *repo, "--rev", TODAY)
    edits = [[(_KERNEL_FILE, _unseen(text.replace(b'"Tind"', b'"Tin"')))] for _ in range(RUNS)]
    yield Timing("today", "`check`, one file with a fault", _checks(scratch, cache, TODAY, edits), 1, 0.5)
    narrowed = text.replace(b"DataTypeImpl::GetTensorType<int32_t>(),", b"")
    first, *later = _checks(scratch, cache, TODAY, [[(_KERNEL_FILE, _unseen(narrowed))] for _ in range(RUNS)])
    yield Timing("today", "`check`, one file loses a type, models not yet parsed", [first])
    yield Timing("today", "`check`, one file loses a type, models cached", later)
    header = scratch.read(TODAY, _KERNEL_HEADER)
    # No two are alike, so each is read afresh.
    for added, line in (("a macro", b"#define A%d\n"), ("an `#include`", b'#include "new%d.h"\n')):
        edits = [[(_KERNEL_HEADER, line % number + header)] for number in range(CLOSE_RUNS)]
        work = f"`check`, {added} added to every kernel's header"
        seconds = (_checks(scratch, cache, TODAY, [edit])[0] for edit in edits)
        yield in_turn_with_unit("today", work, seconds, 3, 2)

    cold = [("check", *repo, "--base", f"{commit}^", "--head", commit) for commit in changes[:RUNS]]
    yield Timing("today", "`check`, empty cache", [_cold(folder, *each) for each in cold], 5, 3)
    manifest = ("manifest", *repo, "--format", "json", "--rev")
    seconds = (_cold(folder, *manifest, TODAY) for _ in range(CLOSE_RUNS))
    yield in_turn_with_unit("today", "`manifest`, empty cache", seconds, 3, 2)
    of_cpu = _cold_runs(folder, *manifest, "v1.12.1", "--provider", "CPUExecutionProvider")
    yield Timing("v1.12.1", "`manifest` of the CPU provider, empty cache", of_cpu, 1.5)
    peak = max(peak_megabytes(folder / f"empty{next(_serial)}", *each) for each in cold[:3])
    yield f"peak memory of `check` with an empty cache: {peak:.0f} MB (at most 300, aim 200)"

    scratch.check_out(TODAY)
    hooked = []
    for _ in range(RUNS):
        (scratch.folder / _KERNEL_FILE).write_bytes(_unseen(text))
        hooked.append(kernelgate(cache, "check", *repo, "--base", "HEAD"))
    yield Timing("today", "`check`, work tree", hooked, 1, 0.5)
    model = "onnxruntime/test/testdata/mnist.onnx"
    yield from _others("today", scratch, cache, ("coverage", scratch.folder / model, *repo))


def mxnet(folder):
    scratch, cache = Scratch(folder / "mxnet", clone("MXNET_REPO")), folder / "cache"
    changes = [commit for commit, _ in drawn_changes(scratch, "HEAD", ("src/",), b"NNVM_REGISTER_OP")]
    yield Timing("MXNet", "`check`, one file, base cached", _warm_checks(scratch, cache, changes))
    yield from _cold_manifest("MXNet", scratch, folder, "HEAD")
    scratch.check_out("HEAD")
    yield from _others("MXNet", scratch, cache)


def sample(folder):
    scratch, cache = Scratch(folder / "sample"), folder / "cache"
    base = scratch.commit(sample_base().items())
    kernelgate(cache, "lint", "--repo", scratch.folder, "--rev", base)
    edits = [[(path, _unseen(text)) for path, text in sample_change().items()] for _ in range(RUNS)]
    yield Timing("sample", "`check`, base cached", _checks(scratch, cache, base, edits))
    yield from _cold_manifest("sample", scratch, folder, base)
    scratch.check_out(base)
    yield from _others("sample", scratch, cache)
    yield Timing("", "`--help`", _runs(cache, "--help"), 0.3, 0.2)
    yield Timing("", "`explain`", _runs(cache, "explain", "version-gap"))
    yield Timing("sample", "`demo`", _runs(cache, "demo"))


def scaled(folder):
    medians = []
    for scale, name in ((1, "generated"), (10, "generated, tenfold")):
        scratch, cache = Scratch(folder / f"scale{scale}"), folder / "cache"
        base = scratch.commit(generated.files(scale))
        [cold] = _cold_manifest(name, scratch, folder, base, runs=3)
        yield cold
        medians.append(sorted(cold.seconds)[1])
        kernelgate(cache, "lint", "--repo", scratch.folder, "--rev", base)
        paths = [f"onnxruntime/core/providers/kvendor{n}/kernels{n}.cc" for n in range(RUNS)]
        edits = [[(path, _unseen(scratch.read(base, path)))] for path in paths]
        yield Timing(name, "`check`, one file, base cached", _checks(scratch, cache, base, edits))
        if scale == 1:
            scratch.check_out(base)
            by_gcc = _preprocess_each(scratch.folder)
            yield Timing(name, "`gcc -E` on each file that registers, on all cores", [by_gcc])
            yield f"a cold manifest is {by_gcc / medians[0]:.1f} times as fast as gcc -E (at least 10)"
            for header in generated.STANDARD_HEADERS:
                (scratch.folder / "onnxruntime" / header).touch()
            yield Timing(name, "the same, with empty standard headers", [_preprocess_each(scratch.folder)])
    yield f"ten times the tree takes {medians[1] / medians[0]:.1f} times as long"


def smoke(folder):
    for suite, runtime in (
        ("graph", "onnxruntime==1.32.0"),
        ("training", "onnxruntime-training-cpu==1.19.2"),
    ):
        seconds = [kernelgate(folder / "cache", "smoke", suite, "--runtime", runtime) for _ in range(3)]
        yield Timing(runtime, f"`smoke {suite}`, installed", seconds[1:])


def _others(tree, scratch, cache, *more):
    repo = ("--repo", scratch.folder)
    scratch.git("checkout-index", "--all", "--force", check=False)
    for arguments in (("manifest", *repo), ("lint", *repo), *more):
        kernelgate(cache, *arguments)
        yield Timing(tree, f"`{arguments[0]}`, cached", _runs(cache, *arguments))
    yield Timing(tree, "`init`, cached", [kernelgate(cache, "init", *repo)])
    yield Timing(tree, "`update`, cached", _runs(cache, "update", *repo))


def _unseen(text):
    return b"// %d %d\n%b" % (next(_serial), time.time_ns(), text)


def _runs(cache, *arguments):
    return [kernelgate(cache, *arguments) for _ in range(RUNS)]


def _cold(folder, *arguments):
    seconds = kernelgate(folder / "empty", *arguments)
    shutil.rmtree(folder / "empty", ignore_errors=True)
    return seconds


def _cold_runs(folder, *arguments, runs=RUNS):
    return [_cold(folder, *arguments) for _ in range(runs)]


def _cold_manifest(tree, scratch, folder, revision, runs=RUNS):
    arguments = ("manifest", "--repo", scratch.folder, "--rev", revision, "--format", "json")
    yield Timing(tree, "`manifest`, empty cache", _cold_runs(folder, *arguments, runs=runs))


def _warm_checks(scratch, cache, commits):
    seconds = []
    for commit in commits:
        kernelgate(cache, "lint", "--repo", scratch.folder, "--rev", f"{commit}^")
        seconds.append(
            kernelgate(cache, "check", "--repo", scratch.folder, "--base", f"{commit}^", "--head", commit)
        )
    return seconds


def _checks(scratch, cache, base, edits):
    heads = [scratch.commit(files, base) for files in edits]
    return [
        kernelgate(cache, "check", "--repo", scratch.folder, "--base", base, "--head", head) for head in heads
    ]


def _preprocess_each(root):
    def preprocess(file):
        command = ["gcc", "-E", "-Iinclude/onnxruntime", "-Ionnxruntime", file]
        subprocess.run(command, cwd=root, stdout=subprocess.DEVNULL, check=True)

    started = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(preprocess, root.glob("onnxruntime/core/providers/*/*.cc")))
    return time.perf_counter() - started
