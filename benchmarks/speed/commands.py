"""The local commands, on any tree."""

import random
import shutil

from benchmarks.speed.subjects import MODEL
from benchmarks.speed.timing import CLOSE_RUNS, FEW_RUNS, RUNS, Timing, in_turn_with_unit, kernelgate


def checks(subject):
    name, runs = subject.name, CLOSE_RUNS if subject.history else RUNS
    one_file = (
        (of_commit(subject, commit) for commit in random.sample(subject.history, runs))
        if subject.history
        else (warm(subject, subject.files()) for _ in range(runs))
    )
    yield in_turn_with_unit(name, "`check`, one file, base cached", one_file)
    faulty = (warm(subject, subject.files(subject.fault)) for _ in range(runs))
    yield in_turn_with_unit(name, "`check`, one file with a fault", faulty)
    if subject.history:
        commits = random.sample(subject.scratch.recent_changes(subject.base, subject.kernel_files), runs)
        yield Timing(name, "`check`, a merged change of any size", [of_commit(subject, c) for c in commits])
    unseen = (cold(subject, "check", *subject.change(subject.files())) for _ in range(runs))
    yield in_turn_with_unit(name, "`check`, empty cache", unseen)
    listed = (cold(subject, "manifest", "--rev", subject.base, "--format", "json") for _ in range(runs))
    yield in_turn_with_unit(name, "`manifest`, empty cache", listed)


def in_work_tree(subject):
    name, folder = subject.name, subject.scratch.folder
    subject.scratch.check_out(subject.base)
    subject.run("lint")
    yield in_turn_with_unit(name, "`check`, work tree", (_hooked(subject) for _ in range(CLOSE_RUNS)))
    model = folder.with_name("model.onnx")
    model.write_bytes(MODEL)
    provider = ("--provider", "Vendor0") if name == "tenfold" else ()
    for arguments in (("manifest",), ("lint",), *[("coverage", model, *provider)] * (not subject.is_mxnet)):
        yield Timing(name, f"`{arguments[0]}`", [subject.run(*arguments) for _ in range(RUNS)])
    seconds = []
    for _ in range(FEW_RUNS):
        subject.scratch.git("clean", "-fdq")
        seconds.append(subject.run("init"))
    yield Timing(name, "`init`", seconds)
    yield Timing(name, "`update`", [subject.run("update") for _ in range(RUNS)])


def with_runtimes(subject):
    for suite in ("graph", "training"):
        change = subject.change(subject.smoke_files(suite))
        # The first run installs the runtime.
        _, *seconds = (subject.run("smoke", suite, *change) for _ in range(1 + FEW_RUNS))
        yield Timing(subject.name, f"`smoke {suite}`, on a change", seconds)
    change = subject.change(subject.files(subject.fault))
    yield Timing(subject.name, "`demo`", [subject.run("demo", *change) for _ in range(FEW_RUNS)])


def on_no_tree(folder):
    def runs(*arguments, count=RUNS):
        return [kernelgate(folder / "cache", *arguments) for _ in range(count)]

    yield Timing("", "`--help`", runs("--help"))
    yield Timing("", "`explain`", runs("explain", "version-gap"))
    for suite, runtime in (
        ("graph", "onnxruntime==1.32.0"),
        ("training", "onnxruntime-training-cpu==1.19.2"),
    ):
        seconds = runs("smoke", suite, "--runtime", runtime, count=1 + FEW_RUNS)[1:]
        yield Timing("", f"`smoke {suite}`, the built-in suite", seconds)


def warm(subject, files, cache=None):
    subject.run("lint", "--rev", subject.base, cache=cache)
    return subject.run("check", *subject.change(files), cache=cache)


def of_commit(subject, commit):
    subject.run("lint", "--rev", f"{commit}^")
    return subject.run("check", "--base", f"{commit}^", "--head", commit)


def cold(subject, *arguments):
    return subject.run(*arguments, cache=empty_cache(subject))


def empty_cache(subject):
    folder = subject.cache.with_name("empty")
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def _hooked(subject):
    [(path, text)] = subject.files().items()
    file = subject.scratch.folder / path
    before = file.read_bytes()
    file.write_bytes(text)
    seconds = subject.run("check", "--base", "HEAD")
    file.write_bytes(before)
    return seconds
