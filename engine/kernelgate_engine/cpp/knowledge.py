"""What was learnt from a tree, and the cache's shelf of such trees."""

from __future__ import annotations

from collections.abc import Iterable
from operator import ne
from typing import Generic, TypeVar

import msgspec

from kernelgate_engine.cache import Cache, digest
from kernelgate_engine.cpp.program import Program
from kernelgate_engine.manifest.records import Record, Unread

Result = TypeVar("Result")

_KEPT_TREES = 128
# Other flags mean reading the large tables again, which costs as much as this many cells.
_OTHER_FLAGS = 40

Wrappers = dict[str, dict[str, tuple[str, ...]]]
"""For each header that defines registration macros, the seeds and wrappers that each of them uses."""


class Reading(Record, Generic[Result], frozen=True):
    result: Result | None
    fault: Unread | None
    depends_on: str
    """Paths, names and flags, one on each line."""


class Header(Record, frozen=True):
    includes: tuple[str, ...]
    macros: tuple[str, ...]
    directives: str
    """A digest of them, and then the file name of each `#include`."""

    @classmethod
    def of(cls, program: Program, path: str) -> Header:
        return cls(program.includes[path], program.macro_names[path], cls.directives_of(program, path))

    @staticmethod
    def directives_of(program: Program, path: str) -> str:
        file = program.file(path)
        text = [file.text[each.start : each.end] for each in file.directives]
        return " ".join((digest(text), *(each.spelling.rpartition("/")[2] for each in file.includes)))


class Knowledge(Record, Generic[Result], frozen=True):
    sources: dict[str, str] = {}
    flags: dict[str, int | None] = {}
    readings: dict[str, Reading[Result]] = {}
    wrappers: Wrappers = {}
    headers: msgspec.Raw = msgspec.Raw(b"\x80")
    """By path, and left encoded, since a change that touches no source needs none of it."""


class Shelf(Generic[Result]):
    """The kept trees, each with a sketch by which the most similar is found."""

    def __init__(self, cache: Cache, name: str, shape: type[Result], program: Program) -> None:
        self._cache = cache
        self._shape: type[Knowledge[Result]] = Knowledge[shape]  # type: ignore[valid-type]
        self._key = digest(name, program.profile)
        self._flags = digest(program.flags)
        self._sources = program.sources
        self._sketch = _sketch(program.sources.values())

    def closest(self) -> Knowledge[Result]:
        def distance(entry: _Entry) -> int:
            return sum(map(ne, self._sketch, entry.sketch)) + _OTHER_FLAGS * (entry.flags != self._flags)

        for entry in sorted(self._index(), key=distance)[:3]:
            if known := self._cache.get("surveys", entry.name, self._shape, shared=True):
                return known
        return Knowledge()

    def keep(self, known: Knowledge[Result]) -> None:
        name = digest(self._key, self._flags, self._sources)
        self._cache.put("surveys", name, known, shared=True)
        others = [each for each in self._index() if each.name != name][: _KEPT_TREES - 1]
        self._cache.put("surveys", self._key, [_Entry(name, self._flags, self._sketch), *others])

    def _index(self) -> list[_Entry]:
        """The latest first. Two processes may each drop the other's entry, which costs only time."""
        return self._cache.get("surveys", self._key, list[_Entry]) or []


class _Entry(Record, frozen=True):
    name: str
    flags: str
    sketch: bytes


def _sketch(blob_ids: Iterable[str]) -> bytes:
    """Each blob falls into one of 256 cells, and changes it."""
    cells = bytearray(256)
    digits = bytes.fromhex("".join([each[:4] for each in blob_ids]))
    for cell, value in zip(digits[::2], digits[1::2], strict=True):
        cells[cell] ^= value
    return bytes(cells)
