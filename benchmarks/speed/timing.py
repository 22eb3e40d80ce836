"""Wall times of whole processes, and the unit that they are given in."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.conformance.outcome import clone

TODAY = "cc8e901ecc"
FEW_RUNS, RUNS, CLOSE_RUNS = 3, 5, 15
_SEARCHED = ("onnxruntime/core", "onnxruntime/contrib_ops", "orttraining/orttraining/training_ops", "include")


class Timing(NamedTuple):
    tree: str
    work: str
    seconds: list[float]
    units: tuple[float, ...] = ()
    """B, if it was taken beside each run."""

    @property
    def in_b(self):
        return median(self.seconds) / median(self.units)


def unit(runs=3):
    """B: one single-threaded search of the source that kernelgate reads."""
    search = ["git", "-C", clone("ORT_REPO"), "grep", "--threads=1", "-c", "-F", "KernelDefBuilder", TODAY]
    return median(timed([*search, "--", *_SEARCHED]) for _ in range(runs))


def in_turn_with_unit(tree, work, seconds):
    """A machine's speed changes within seconds. `seconds` is lazy."""
    times, units = zip(*((each, unit(1)) for each in seconds), strict=True)
    return Timing(tree, work, list(times), units)


def timed(command, environment=None, statuses=(0,)):
    started = time.perf_counter()
    done = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - started
    if done.returncode not in statuses or b"Traceback" in done.stderr:
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr.decode()[-2000:]}")
    return seconds


def kernelgate(cache, *arguments):
    """A finding is as good an answer as a pass. An error, or an incomplete verdict, is none."""
    return timed(*_invocation(cache, arguments), statuses=(0, 1))


def peak_megabytes(cache, *arguments):
    """Of the command and all its children together. Pages that they share count once."""
    command, environment = _invocation(cache, arguments)
    process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family if each.name() != "git"))
        except psutil.Error:
            continue
    return peak / 1e6


def _invocation(cache, arguments):
    environment = {**os.environ, "KERNELGATE_CACHE_DIR": str(cache)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return [Path(sys.executable).with_name("kernelgate"), *map(str, arguments)], environment
