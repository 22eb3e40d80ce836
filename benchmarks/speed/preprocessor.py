"""The fastest other way to the manifest: `gcc -E` on each file of a tree of today's size."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.speed import generated
from benchmarks.speed.commands import cold
from benchmarks.speed.subjects import tenfold
from benchmarks.speed.timing import RUNS


def against_gcc(folder):
    subject = tenfold(folder, scale=1)
    root = subject.scratch.folder
    subject.scratch.check_out(subject.base)
    manifest = ("manifest", "--rev", subject.base, "--format", "json")
    for headers in ("the standard headers", "empty standard headers"):
        ours, by_gcc = median(cold(subject, *manifest) for _ in range(RUNS)), _preprocess_each(root)
        yield (
            f"on the generated tree, with {headers}: a cold manifest {ours:.2f} s, gcc -E on all cores "
            f"{by_gcc:.1f} s, {by_gcc / ours:.1f} times as long (at least 10)"
        )
        for header in generated.STANDARD_HEADERS:
            (root / "onnxruntime" / header).touch()


def _preprocess_each(root):
    def preprocess(file):
        command = ["gcc", "-E", "-Iinclude/onnxruntime", "-Ionnxruntime", file]
        subprocess.run(command, cwd=root, stdout=subprocess.DEVNULL, check=True)

    started = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(preprocess, root.glob("onnxruntime/core/providers/*/*.cc")))
    return time.perf_counter() - started
