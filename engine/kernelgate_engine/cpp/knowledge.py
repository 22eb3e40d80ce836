"""What was learnt from a tree, and the cache's shelf of such trees."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable
from operator import ne
from typing import Self, TypeVar

import msgspec

from kernelgate_engine.cache import Cache, digest
from kernelgate_engine.cpp.program import Program
from kernelgate_engine.manifest.records import Record, Unread

Result = TypeVar("Result")

_KEPT_TREES = 64
# Other flags mean reading the large tables again, which costs as much as this many cells.
_OTHER_FLAGS = 40

Wrappers = dict[str, dict[str, tuple[str, ...]]]
"""For each header that defines registration macros, the seeds and wrappers that each of them uses."""


class Reading(Record, frozen=True):
    packed: bytes
    """The file's result, if it has one. Trees share most, and so each is unpacked once."""
    fault: Unread | None
    depends_on: str
    """Paths, names and flags, one on each line."""

    @classmethod
    def of(cls, result: object, fault: Unread | None, trace: Iterable[str]) -> Self:
        packed = b"" if result is None else msgspec.msgpack.encode(result)
        return cls(packed, fault, "\n".join(trace))

    def result(self, shape: type[Result]) -> Result:
        return msgspec.msgpack.decode(self.packed, type=shape)


class Header(Record, frozen=True):
    includes: tuple[str, ...]
    macros: dict[str, str]
    """A digest of each one's definitions, and of where they stand among the other directives."""
    directives: str
    """A digest of those others, and then the file name of each `#include`."""

    @classmethod
    def of(cls, program: Program, path: str, includes: tuple[str, ...]) -> Self:
        file = program.file(path)
        others = [each for each in file.directives if each.keyword not in ("define", "undef")]
        starts = [each.start for each in others]
        macros = {
            name: digest([(each.text, bisect(starts, each.position)) for each in definitions])
            for name, definitions in file.macros.items()
        }
        summary = digest([file.text[each.start : each.end] for each in others], file.fault is None)
        file_names = (each.spelling.rpartition("/")[2] for each in file.includes)
        return cls(includes, macros, " ".join((summary, *file_names)))


class Knowledge(Record, frozen=True):
    sources: dict[str, str] = {}
    flags: dict[str, int | None] = {}
    readings: dict[str, Reading] = {}
    wrappers: Wrappers = {}
    headers: msgspec.Raw = msgspec.Raw(b"\x80")
    """By path, and left encoded, since a change that touches no source needs none of it."""
    words_met: str = ""
    """With spaces between. A new macro with none of these names changes no result."""


class Shelf:
    """The kept trees, each with a sketch by which the most similar is found."""

    def __init__(self, cache: Cache, name: str, program: Program) -> None:
        self._cache = cache
        self._key = digest(name, program.profile)
        self._flags = digest(program.flags)
        self._sources = program.sources
        self._sketch = _sketch(program.sources.values())

    def closest(self) -> Knowledge:
        def distance(entry: _Entry) -> int:
            return sum(map(ne, self._sketch, entry.sketch)) + _OTHER_FLAGS * (entry.flags != self._flags)

        for entry in sorted(self._index(), key=distance)[:3]:
            if known := self._cache.get("surveys", entry.name, Knowledge, shared=True):
                return known
        return Knowledge()

    def keep(self, known: Knowledge) -> None:
        name = digest(self._key, self._flags, self._sources)
        self._cache.put("surveys", name, known, shared=True)
        index = [
            _Entry(name, self._flags, self._sketch),
            *(each for each in self._index() if each.name != name),
        ]
        self._cache.put("surveys", self._key, index[:_KEPT_TREES])
        for dropped in index[_KEPT_TREES:]:
            self._cache.drop("surveys", dropped.name)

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
