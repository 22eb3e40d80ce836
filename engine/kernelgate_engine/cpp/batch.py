"""Reads a list of files: on several cores, if there are many files and the process may fork."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

import msgspec

from kernelgate_engine import IDLE_THREAD
from kernelgate_engine.cpp.knowledge import Header, Reading
from kernelgate_engine.cpp.limits import Abandoned, Budget, NotUnderstood
from kernelgate_engine.cpp.program import Program
from kernelgate_engine.cpp.view import View
from kernelgate_engine.manifest.records import Record, Unread

MAX_RUNAWAY_FILES = 16
GAVE_UP = f"reading stopped after {MAX_RUNAWAY_FILES} files whose macros or loops ran away"
OWN_FAULT = "kernelgate failed on it; please report this"

_FILES_WORTH_A_FORK = 200
_MAX_PROCESSES = 4
_FILES_IN_A_PART = 24


class Learnt(Record, frozen=True):
    readings: dict[str, Reading] = {}
    headers: dict[str, Header] = {}
    """Those that were scanned for the first time."""
    words_met: set[str] = set()


class Batch:
    _inherited: ClassVar[Batch]

    def __init__(
        self, program: Program, read: Callable[[View], object], known_headers: Iterable[str]
    ) -> None:
        self._program = program
        self._read = read
        self._scanned = set(known_headers)
        self._runaways = 0

    def read(self, paths: Sequence[str]) -> Learnt:
        processes = min(_usable_cores(), _MAX_PROCESSES) if len(paths) > _FILES_WORTH_A_FORK else 1
        if processes < 2:
            return self._read_part(paths)
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        # The children must not share the pipe to git.
        self._program.load(self._program.sources)
        parts = [paths[at : at + _FILES_IN_A_PART] for at in range(0, len(paths), _FILES_IN_A_PART)]
        parts.sort(key=lambda part: -max(map(self._program.size, part)))
        whole = Learnt()
        with ProcessPoolExecutor(processes, get_context("fork"), self._inherit) as pool:
            for encoded in pool.map(Batch._read_inherited, parts):
                part = msgspec.msgpack.decode(encoded, type=Learnt)
                whole.readings.update(part.readings)
                whole.headers.update(part.headers)
                whole.words_met.update(part.words_met)
        return whole

    def _inherit(self) -> None:
        Batch._inherited = self

    @staticmethod
    def _read_inherited(paths: Sequence[str]) -> bytes:
        return msgspec.msgpack.encode(Batch._inherited._read_part(paths))

    def _read_part(self, paths: Sequence[str]) -> Learnt:
        program = self._program
        program.words_met = set()
        readings = {}
        for path in paths:
            program.trace = {path}
            program.budget = Budget(program.size(path))
            readings[path] = Reading.of(*self._read_file(path), program.trace)
            self._runaways += program.budget.steps < 0
        fresh = program.includes.keys() - self._scanned
        self._scanned |= fresh
        headers = {path: Header.of(program, path, program.includes[path]) for path in fresh}
        return Learnt(readings, headers, set(filter(str.isidentifier, program.words_met)))

    def _read_file(self, path: str) -> tuple[object, Unread | None]:
        program = self._program
        if path in program.unreadable:
            return None, Unread(path, 1, program.unreadable[path])
        if self._runaways >= MAX_RUNAWAY_FILES:
            return None, Unread(path, 1, GAVE_UP)
        try:
            if fault := program.file(path).fault:
                raise fault
            return self._read(View.open(program, path)), None
        except Abandoned as fault:
            return None, Unread(path, fault.line or 1, str(fault))
        except NotUnderstood as fault:
            return None, Unread(path, 1, str(fault))
        except RecursionError:
            return None, Unread(path, 1, "its code nests too deep to be evaluated")
        except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
            # One odd file on a base branch must not stop every review.
            return None, Unread(path, 1, f"{OWN_FAULT} ({type(error).__name__}: {error})")


def _usable_cores() -> int:
    """One, where a fork is unsafe: off Linux, beside other threads, and in a pool's worker."""
    from multiprocessing import current_process

    busy_threads = [each for each in threading.enumerate() if each.name != IDLE_THREAD]
    if sys.platform != "linux" or len(busy_threads) > 1 or current_process().daemon:
        return 1
    return len(os.sched_getaffinity(0))
