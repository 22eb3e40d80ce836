"""What the host calls: `plan` lists the probes, `run` runs one, and `unimported` says what none reached."""

import base64
import contextlib
import importlib
import sys
import tempfile
import traceback
from functools import cache
from pathlib import Path
from typing import Any

from kernelgate_engine.smoke.training.guest.expect import Wrong
from kernelgate_engine.smoke.training.guest.probe import Bench, NotApplicable, Probe

MESSAGE_LIMIT = 600


def plan(name: str, operators: list[str], sources: list[str]) -> list[dict[str, Any]]:
    return [
        {key: value for key, value in vars(probe).items() if key != "run"}
        for probe in _catalog(name, tuple(operators), tuple(sources))
    ]


def run(
    name: str, operators: list[str], sources: list[str], case: str, inherited: dict[str, str]
) -> dict[str, Any]:
    probes = _catalog(name, tuple(operators), tuple(sources))
    [probe] = [probe for probe in probes if f"{probe.name}/{probe.subject}" == case]
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder, contextlib.chdir(folder):
        bench = Bench(Path(folder), {file: base64.b64decode(text) for file, text in inherited.items()})
        result, detail = _attempt(probe, bench)
    return {
        "result": result,
        "detail": detail.replace(f"{folder}/", ""),
        "losses": bench.losses,
        "operators": sorted(bench.operators),
        "saved": {file: base64.b64encode(content).decode() for file, content in bench.saved.items()},
    }


def unimported(sources: list[str]) -> list[str]:
    files = [str(vars(module).get("__file__")) for module in list(sys.modules.values()) if module]
    return [source for source in sources if not any(file.endswith(f"/{source}") for file in files)]


@cache
def _catalog(family: str, operators: tuple[str, ...], sources: tuple[str, ...]) -> list[Probe]:
    probes: list[Probe] = importlib.import_module(f"{__package__}.{family}.catalog").probes(
        operators, sources
    )
    return probes


def _attempt(probe: Probe, bench: Bench) -> tuple[str, str]:
    try:
        probe.run(bench)
    except Wrong as wrong:
        return "wrong", str(wrong)[:MESSAGE_LIMIT]
    except NotApplicable as reason:
        return "inapplicable", str(reason)[:MESSAGE_LIMIT]
    except Exception as error:
        lacks_torch = isinstance(error, ModuleNotFoundError) and error.name == "torch"
        return "untested" if lacks_torch else "raised", _described(error)
    return "right", ""


def _described(error: Exception) -> str:
    """The exception, and the last line of the runtime's own Python that it passed through."""
    message = " ".join(f"{type(error).__name__}: {error}".split())[:MESSAGE_LIMIT]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        for package in ("/onnxruntime/", "/mxnet/"):
            if package in frame.filename:
                return f"{message} (`{package[1:]}{frame.filename.rpartition(package)[2]}:{frame.lineno}`)"
    return message
