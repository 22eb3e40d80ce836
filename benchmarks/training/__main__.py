"""Times the training checks on real trees, and counts the breaks that they catch.

ORT_REPO=... MXNET_REPO=... python -m benchmarks.training [--mutants N]
"""

import os
import random
import statistics
import tempfile
import time
from collections.abc import Sequence

import click

from benchmarks.training import breaks
from benchmarks.training.mutants import mutants
from kernelgate_config.policy import Policy
from kernelgate_config.profiles import MXNET, ONNX_RUNTIME, Profile
from kernelgate_engine.cache import Cache
from kernelgate_engine.smoke.change import Change
from kernelgate_engine.smoke.environments import find_recipe
from kernelgate_engine.smoke.records import SmokeReport
from kernelgate_engine.smoke.render import title
from kernelgate_engine.smoke.run import run_suite
from kernelgate_engine.smoke.sandbox import Sandbox
from kernelgate_engine.smoke.training.ortmodule import RECIPE
from kernelgate_engine.smoke.training.suite import SUITE
from kernelgate_engine.source.repository import Repository
from kernelgate_engine.source.tree import Tree

TIMED_RUNS = 5
MUTATED = tuple(breaks.ORT + place for place in ("api/", "artifacts.py", "onnxblock/"))


def checked(base: Tree, head: Tree, profile: Profile, only: Sequence[str] = ()) -> SmokeReport:
    change = Change(base, head, profile, Policy(), Cache.default())
    return run_suite(SUITE, Sandbox(), change=change, only=only)


def time_harmless_edit(base: Tree, path: str, profile: Profile) -> None:
    head = base.with_files({path: base.read(path) + b"\n# A harmless edit.\n"})
    report, seconds = checked(base, head, profile), []
    for _ in range(TIMED_RUNS):
        started = time.perf_counter()
        checked(base, head, profile)
        seconds.append(time.perf_counter() - started)
    print(f"{profile.dialect}, harmless edit: {title(report)}; median {statistics.median(seconds):.1f} s")


def count_breaks(base: Tree, listed: Sequence[breaks.Break], profile: Profile) -> None:
    missed = [b for b in listed if checked(base, b.applied_to(base), profile, [b.check]).verdict != "fail"]
    print(f"{profile.dialect}: {len(listed) - len(missed)} of {len(listed)} breaks fail their own check")
    for each in missed:
        print(f"  missed by {each.check}: {each.what}")


def count_mutants(base: Tree, count: int) -> None:
    every = [(path, mutant) for path in base.paths(MUTATED, ".py") for mutant in mutants(base.text(path))]
    chosen, caught = random.Random(0).sample(every, min(count, len(every))), 0
    for path, mutant in chosen:
        if checked(base, base.with_files({path: mutant.source.encode()}), ONNX_RUNTIME).verdict == "fail":
            caught += 1
        else:
            print(f"  passed: {path.removeprefix(breaks.ORT)}:{mutant.line}: {mutant.new[:100]}")
    print(f"{caught} of {len(chosen)} mutants fail, drawn from {len(every)}")


@click.command()
@click.option("--mutants", "count", default=0, help="How many generated breaks to try, at seconds each.")
def main(count: int) -> None:
    with Repository(os.environ["ORT_REPO"]) as ort, Repository(os.environ["MXNET_REPO"]) as mxnet:
        today, gluon = ort.tree(ort.commit("HEAD")), mxnet.tree(mxnet.commit("1.9.1"))
        if find_recipe(RECIPE):
            time_harmless_edit(today, f"{breaks.ORT}artifacts.py", ONNX_RUNTIME)
            count_breaks(today, breaks.ORTMODULE, ONNX_RUNTIME)
        print("Without ORTModule:")
        with tempfile.TemporaryDirectory() as home:
            os.environ["KERNELGATE_HOME"] = home
            time_harmless_edit(today, f"{breaks.ORT}artifacts.py", ONNX_RUNTIME)
            time_harmless_edit(gluon, f"{breaks.MXNET}gluon/trainer.py", MXNET)
            count_breaks(today, breaks.ON_DEVICE, ONNX_RUNTIME)
            count_breaks(gluon, breaks.GLUON, MXNET)
            if count:
                count_mutants(today, count)


if __name__ == "__main__":
    main()
