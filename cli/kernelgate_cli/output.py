"""Writing to a terminal or a pipe."""

import errno
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from kernelgate_config.errors import KernelgateError
from kernelgate_engine import IDLE_THREAD

_PATIENCE_SECONDS = 1.0
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)  # The second is how Windows says it.


def echo(text: str = "", *, err: bool = False) -> None:
    """Styles are dropped where the stream is no terminal, or NO_COLOR is set."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    _send(text.encode(encoding, errors="replace").decode(encoding), err)


def print_document(text: str) -> None:
    """For a file or a program: always UTF-8, though a pipe on Windows has the local code page."""
    _send(text.encode(errors="replace"))


def print_json(value: object) -> None:
    import json

    import msgspec

    # The standard encoder writes ASCII, so a file name that is not UTF-8 still makes valid JSON.
    print_document(json.dumps(value, default=msgspec.to_builtins))


def _send(message: str | bytes, err: bool = False) -> None:
    """A reader that leaves early, as `head` does, changes neither the work nor the exit status."""
    try:
        click.echo(message, err=err, color=False if os.environ.get("NO_COLOR") else None)
    except OSError as error:
        # What is still buffered would fail again at exit.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())
        if error.errno not in _CLOSED_PIPE:
            raise KernelgateError(f"cannot write the output: {error.strerror}") from None


def safe(untrusted: str) -> str:
    from kernelgate_engine.report.markdown import printable

    return printable(untrusted)


@contextmanager
def progress(doing: str) -> Iterator[None]:
    """Counts the seconds on standard error, if that is a terminal and the work takes long."""
    if not sys.stderr.isatty():
        yield
        return
    finished = threading.Event()
    ticker = threading.Thread(target=_tick, name=IDLE_THREAD, args=(doing, finished), daemon=True)
    ticker.start()
    try:
        yield
    finally:
        finished.set()
        ticker.join()


def _tick(doing: str, finished: threading.Event) -> None:
    line, seconds = "", 0.0
    while not finished.wait(_PATIENCE_SECONDS):
        seconds += _PATIENCE_SECONDS
        line = f"{doing}... {seconds:.0f} s"
        click.echo(f"\r{line}", nl=False, err=True)
    if line:
        click.echo(f"\r{' ' * len(line)}\r", nl=False, err=True)
