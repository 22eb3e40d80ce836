"""The first code to run in a guest: sets the limits, then answers calls, one line of JSON each.

It runs on the runtime's interpreter, so it imports only the standard library.
"""

import importlib
import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path
from typing import Any

MAX_MESSAGE = 1500


def set_limits(settings: dict[str, Any]) -> None:
    if sys.platform != "linux":
        return
    import resource

    wanted = {
        resource.RLIMIT_AS: settings["memory"],
        resource.RLIMIT_FSIZE: settings["output"],
        resource.RLIMIT_NPROC: settings["processes"],
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in wanted.items():
        if limit is not None:
            ceiling = resource.getrlimit(kind)[1]
            value = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
            resource.setrlimit(kind, (value, value))


def expose_engine() -> None:
    """Putting the package's parent on the path would bring the packages beside it along."""
    spec = importlib.util.spec_from_file_location(
        "kernelgate_engine", Path(__file__).parents[1] / "__init__.py"
    )
    assert spec
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)


def describe(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return f"the memory limit was reached ({error})" if str(error) else "the memory limit was reached"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {str(error)[:MAX_MESSAGE]} ({Path(frame.filename).name}:{frame.lineno})"


def as_json(value: Any) -> str:
    """JSON has no NaN or infinity, so they become null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None))


def answer(module_name: str, request: dict[str, Any]) -> str:
    kind = "import"
    try:
        module = importlib.import_module(module_name)
        kind = "exception"
        value = getattr(module, request["function"])(**request["arguments"]) if request["function"] else None
        return as_json({"value": value})
    except (Exception, SystemExit) as error:
        return json.dumps({"failure": kind, "message": describe(error)})


def main() -> None:
    settings = json.loads(sys.argv[1])
    os.chdir(settings["scratch"])
    set_limits(settings)
    # What the code under test prints or reads must not touch the conversation.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    expose_engine()
    sys.path[:0] = settings["layers"]
    for line in requests:
        answers.write(answer(settings["module"], json.loads(line)).encode() + b"\n")
        answers.flush()


if __name__ == "__main__":
    main()
