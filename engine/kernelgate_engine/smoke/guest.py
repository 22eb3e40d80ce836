"""A Python process in the sandbox, whose functions the host calls. Its crash or hang is a result."""

import concurrent.futures
import contextlib
import importlib.util
import io
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast, overload

import msgspec

from kernelgate_engine.smoke.sandbox import SCRATCH, Limits, Sandbox

T = TypeVar("T")
FailureKind = Literal["exception", "crash", "hang", "import"]

ENGINE_FOLDER = Path(__file__).resolve().parents[1]
MAX_MESSAGE = 2000
LOG_TAIL_BYTES = 600
START_SECONDS = 60

FIXED_ENVIRONMENT = {
    "ORT_DISABLE_TELEMETRY": "1",
    "LANG": "C.UTF-8",
    # A thread for each core would spend the limits on processes and address space.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",
}


class Interpreter(msgspec.Struct, frozen=True):
    python: Path
    folders: tuple[Path, ...]
    """What it must be able to read."""
    layers: tuple[Path, ...] = ()
    """Searched for modules before its own packages."""

    def with_layer(self, layer: Path) -> "Interpreter":
        return Interpreter(self.python, (*self.folders, layer), (layer, *self.layers))


def virtual_environment(folder: Path) -> Interpreter:
    python = folder / "Scripts/python.exe" if os.name == "nt" else folder / "bin/python"
    return Interpreter(python, (folder, *_installation(python)))


def own_interpreter() -> Interpreter:
    """kernelgate's own Python and packages, for parsing untrusted models."""
    packages = [_package_folder(name) for name in ("onnx", "numpy", "msgspec", "google.protobuf")]
    libraries = {package.parents[package.parent.name == "google"] for package in packages}
    config = _package_folder("kernelgate_config")
    python = Path(sys.executable)
    # Of the prefix, only what Python needs: a virtual environment may share its folder with an application.
    prefix = [Path(sys.prefix, name) for name in ("pyvenv.cfg", "bin", "lib", "lib64")]
    folders = (*filter(Path.exists, prefix), *_installation(python), *libraries, config)
    return Interpreter(python, folders, (*libraries, config.parent))


def _package_folder(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).resolve().parent


def _installation(python: Path) -> list[Path]:
    """The folders of the interpreter behind a virtual environment, under each name that leads to it."""
    prefixes = {Path(sys.base_prefix), python.resolve().parents[1]}
    while python.is_symlink():
        python = python.parent / python.readlink()
        prefixes.add(Path(os.path.normpath(python)).parents[1])
    parts = (prefix / name for prefix in prefixes for name in ("bin", "lib", "lib64", "include"))
    return sorted(filter(Path.exists, parts))


class GuestFailure(Exception):
    def __init__(self, kind: FailureKind, message: str) -> None:
        self.kind = kind
        self.message = " ".join(message[:MAX_MESSAGE].split())
        super().__init__(self.message)


class _Answer(msgspec.Struct):
    value: msgspec.Raw = msgspec.Raw(b"null")
    failure: Literal["exception", "import"] | None = None
    message: str = ""


class Guest:
    """Use in `with`, from one thread: bubblewrap ends when the thread that started it does."""

    def __init__(
        self,
        sandbox: Sandbox,
        interpreter: Interpreter,
        module: str,
        limits: Limits | None = None,
        readable: Sequence[Path] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._sandbox = sandbox
        self._interpreter = interpreter
        self._module = module
        self._limits = limits or Limits()
        self._readable = [*interpreter.folders, ENGINE_FOLDER, *readable]
        self._environment = environment or {}
        self._process: _Process | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="kernelgate-guest-", ignore_cleanup_errors=True)
        self._scratch = SCRATCH if sandbox.isolated else self._folder.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._folder.cleanup()

    def stop(self) -> None:
        """Ends the process. The next call starts another."""
        if self._process:
            self._process.end()
            self._process = None

    def start(self) -> None:
        """Imports the module, whose time does not count against the first call."""
        if self._process is None:
            self._process = _Process(self._command(), self._variables(), self._limits.output)
            try:
                self._exchange("", {}, max(START_SECONDS, self._limits.seconds))
            except GuestFailure as failure:
                self.stop()
                raise GuestFailure("import", failure.message) from None

    @overload
    def call(self, function: str, /, *, returns: type[T], **arguments: Any) -> T: ...
    @overload
    def call(self, function: str, /, **arguments: Any) -> Any: ...
    def call(self, function: str, /, *, returns: Any = Any, **arguments: Any) -> Any:
        self.start()
        return self._decode(self._exchange(function, arguments, self._limits.seconds), returns)

    def _exchange(self, function: str, arguments: Mapping[str, Any], seconds: float) -> msgspec.Raw:
        assert self._process
        request = msgspec.json.encode({"function": function, "arguments": arguments}, enc_hook=os.fspath)
        try:
            answer: _Answer = self._decode(self._wait(self._process.ask(request), seconds), _Answer)
        except BaseException:
            self.stop()
            raise
        if answer.failure:
            raise GuestFailure(answer.failure, answer.message)
        return answer.value

    @staticmethod
    def _wait(pending: concurrent.futures.Future[bytes], seconds: float) -> bytes:
        try:
            return pending.result(seconds)
        except TimeoutError:
            raise GuestFailure("hang", f"it gave no answer within {seconds:g} s, and was stopped") from None

    @staticmethod
    def _decode(content: bytes | msgspec.Raw, kind: Any) -> Any:
        try:
            return msgspec.json.decode(content, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise GuestFailure("exception", f"its answer cannot be read: {error}") from None

    def _command(self) -> list[str]:
        settings = msgspec.structs.asdict(self._limits) | {
            "module": self._module,
            "layers": self._interpreter.layers,
            "scratch": self._scratch,
            # Outside the sandbox, this limit would count all of the person's processes.
            "processes": self._limits.processes if self._sandbox.isolated else None,
        }
        # With -I, nothing in a layer runs before the limits are set.
        program = [str(self._interpreter.python), "-I", "-B", str(ENGINE_FOLDER / "smoke/guest_main.py")]
        program.append(msgspec.json.encode(settings, enc_hook=os.fspath).decode())
        return self._sandbox.command(program, self._readable, self._limits.output)

    def _variables(self) -> dict[str, str]:
        return {
            **{name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ},
            **dict.fromkeys(("HOME", "TMPDIR", "USERPROFILE"), self._scratch),
            "PATH": os.pathsep.join([str(self._interpreter.python.parent), os.defpath]),
            "PYTHONPATH": os.pathsep.join(map(str, self._interpreter.layers)),
            **FIXED_ENVIRONMENT,
            **self._environment,
        }


class _Process:
    """Pipes are read by threads, since Windows cannot wait on one with a time limit."""

    def __init__(self, command: list[str], variables: Mapping[str, str], answer_limit: int) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=variables)
        self._answer_limit = answer_limit
        self._log_tail = b""
        self._logger = threading.Thread(target=self._keep_log_tail, daemon=True)
        self._logger.start()
        self._talker = concurrent.futures.ThreadPoolExecutor(1)

    def ask(self, request: bytes) -> concurrent.futures.Future[bytes]:
        return self._talker.submit(self._converse, request)

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._talker.submit(self._close_pipes)
        self._talker.shutdown(wait=False)

    def _converse(self, request: bytes) -> bytes:
        assert self._process.stdin and self._process.stdout
        self._log_tail = b""
        with contextlib.suppress(OSError):
            self._process.stdin.write(request + b"\n")
            self._process.stdin.flush()
        line = self._process.stdout.readline(self._answer_limit)
        if line.endswith(b"\n"):
            return line
        if len(line) == self._answer_limit:
            raise GuestFailure("crash", f"its answer is over the limit of {self._answer_limit >> 20} MiB")
        ending = _ending(self._process.wait())
        self._logger.join(1)
        last_words = self._log_tail.decode(errors="replace").strip()
        raise GuestFailure("crash", f"it crashed ({ending})" + (f": {last_words}" if last_words else ""))

    def _keep_log_tail(self) -> None:
        with cast(io.BufferedReader, self._process.stderr) as log:
            while chunk := log.read1():
                self._log_tail = (self._log_tail + chunk)[-LOG_TAIL_BYTES:]

    def _close_pipes(self) -> None:
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()


def _ending(status: int) -> str:
    """bubblewrap reports a signal as a shell does, and Python as a negative status."""
    try:
        return signal.Signals(-status if status < 0 else status - 128).name
    except ValueError:
        return f"exit status {status}"
