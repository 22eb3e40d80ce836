"""Runs cases on ONNX Runtime. It has the runtime's packages, and not onnx."""

import base64
import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnxruntime as ort

from kernelgate_engine.smoke.graph.guest.bundle import Bundle, unpack
from kernelgate_engine.smoke.graph.guest.difference import first_difference

LEVELS = {
    "disabled": ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": ort.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": ort.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
# By default these two give up accuracy for speed, on purpose.
EXACT_ARITHMETIC = {"session.qdq_matmulnbits_accuracy_level": "1", "session.x64quantprecision": "1"}
UNSUPPORTED = re.compile(
    r"NOT_IMPLEMENTED|Unsupported model IR version|official(ly)? released|is not a registered function/op"
    r"|No Op registered|No corresponding Numpy type|not supported|only supports"
)
OUT_OF_MEMORY = re.compile(
    r"bad_alloc|Failed to allocate|MemoryError|size overflow|Integer overflow", re.IGNORECASE
)
SOURCE_PLACE = re.compile(r"/onnxruntime_src/\S*/(\S+:\d+) .*?\)(?: const)?(?: \[with [^\]]*\])? (?=[^(:])")
STATUS_CODE = re.compile(r"\[ONNXRuntimeError\] : \d+ : ")
INFO, FATAL = 1, 4

ort.set_default_logger_severity(FATAL)


def first_problem(bundle: str, levels: list[str], without: list[str]) -> dict[str, Any] | None:
    """Compares the unoptimised run with the reference, and then each of `levels` with the unoptimised run."""
    case = unpack(bundle)
    level, confirmed, otherwise = "disabled", False, "exception"
    try:
        plain = _session(case, level)
        names = [output.name for output in plain.get_outputs()]
        otherwise = "refusal"
        runs = _accepted_runs(plain, case)
        for _, expected, outputs in runs:
            if expected is not None and (found := first_difference(names, outputs, expected, case.tolerance)):
                return {"level": level, "kind": "difference", "message": found}
        confirmed = all(expected is not None for _, expected, _ in runs)
        for level in levels:
            session = _session(case, level, without)
            for feeds, _, outputs in runs:
                if found := first_difference(names, session.run(None, feeds), outputs, case.tolerance):
                    return {"level": level, "kind": "difference", "message": found, "confirmed": confirmed}
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
        kind = (
            "memory"
            if OUT_OF_MEMORY.search(text)
            else "unsupported"
            if UNSUPPORTED.search(text)
            else otherwise
        )
        message = " ".join(SOURCE_PLACE.sub(r"\1 ", STATUS_CODE.sub("", str(error))).split())[:600]
        return {"level": level, "kind": kind, "message": message, "confirmed": confirmed}
    return None


def optimised_model(bundle: str, level: str) -> str:
    file = Path("optimised.onnx")
    file.unlink(missing_ok=True)
    # The graph is often saved before the fault shows.
    with contextlib.suppress(Exception):
        _session(unpack(bundle), level, optimized_model_filepath=str(file))
    return base64.b64encode(file.read_bytes()).decode()


def logged_passes(bundle: str) -> list[str]:
    """The passes that this build runs, so that one which a change adds can be blamed too."""
    log, standard_error = Path("passes.log"), os.dup(2)
    with log.open("wb") as file, contextlib.suppress(Exception):
        os.dup2(file.fileno(), 2)
        _session(unpack(bundle), "all", log_severity_level=INFO)
    os.dup2(standard_error, 2)
    os.close(standard_error)
    return list(
        dict.fromkeys(re.findall(r"GraphTransformer (\w+) modified", log.read_text(errors="replace")))
    )


def _accepted_runs(session: Any, case: Bundle) -> list[tuple[Any, Any, Any]]:
    """Seeded inputs may be out of a model's range, so it is enough that the runtime accepts some."""
    runs, refusals = [], []
    for feeds, expected in case.samples:
        try:
            runs.append((feeds, expected, session.run(None, feeds)))
        except Exception as error:
            refusals.append(error)
    if not runs:
        raise refusals[0]
    return runs


def _session(case: Bundle, level: str, without: Sequence[str] = (), **settings: Any) -> Any:
    options = ort.SessionOptions()
    options.graph_optimization_level = LEVELS[level]
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    for name, value in ({"log_severity_level": FATAL} | settings).items():
        setattr(options, name, value)
    for name, value in EXACT_ARITHMETIC.items():
        options.add_session_config_entry(name, value)
    session = ort.InferenceSession(
        case.model, options, ["CPUExecutionProvider"], disabled_optimizers=set(without), enable_fallback=0
    )
    session.disable_fallback()
    return session
