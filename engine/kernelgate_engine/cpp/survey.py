"""Reads every file of a tree that may register something, or only those that a change bears on.

What was learnt from a tree is kept with the files, names and flags that each file's result depended on.
Another tree starts from the most similar one that is kept.
"""

from __future__ import annotations

import gc
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from kernelgate_config.profiles import Flags, Profile
from kernelgate_engine.cache import Cache, digest
from kernelgate_engine.cpp import declarations
from kernelgate_engine.cpp.code import words
from kernelgate_engine.cpp.limits import Abandoned, Budget, NotUnderstood
from kernelgate_engine.cpp.program import INCLUDED, Program, source_ids
from kernelgate_engine.cpp.sites import SiteFinder, covering, leading_to, macro_words
from kernelgate_engine.cpp.view import View
from kernelgate_engine.manifest.records import Record, Unread
from kernelgate_engine.source.tree import Tree

Result = TypeVar("Result")

MAX_RUNAWAY_FILES = 16
_KEPT_TREES = 128
_SKETCH_SIZE = 48
_WORTH_KEEPING_CHARACTERS = 1 << 17


@dataclass(frozen=True)
class Job(Generic[Result]):
    name: str
    seeds: tuple[str, ...]
    """Names whose use is a registration."""
    hints: tuple[str, ...]
    """A file that holds one of these strings is read, as is one that uses a seed or a wrapper of one."""
    shape: type[Result]
    reader: Callable[[Program, SiteFinder], Callable[[View], Result | None]]
    """Makes the function that reads one file."""
    chained: bool = False


class Survey(Generic[Result], msgspec.Struct, frozen=True):
    results: dict[str, Result]
    unread: tuple[Unread, ...]
    """Files of which nothing could be learnt."""


class _Reading(Record, Generic[Result], frozen=True):
    result: Result | None
    fault: Unread | None
    depends_on: str
    """Paths, names and flags, one on each line."""


class _Header(Record, frozen=True):
    includes: tuple[str, ...]
    macros: tuple[str, ...]
    directives: str
    """A digest, which tells whether a change bears on the files that include this one."""


class _Knowledge(Record, Generic[Result], frozen=True):
    sources: dict[str, str] = {}
    flags: dict[str, int | None] = {}
    readings: dict[str, _Reading[Result]] = {}
    wrapper_files: dict[str, dict[str, tuple[str, ...]]] = {}
    """For each header that defines wrappers, the wrappers and seeds that each of them uses."""
    headers: msgspec.Raw = msgspec.Raw(b"\x80")
    """Left encoded, since a change that touches no source needs none of it."""


def survey(tree: Tree, profile: Profile, flags: Flags, cache: Cache, job: Job[Result]) -> Survey[Result]:
    """`flags` overrides the profile's."""
    program = Program(tree, profile, {**profile.flags, **flags}, source_ids(tree, profile))
    shelf = _Shelf(cache, job, profile, program)
    known = shelf.closest()
    if known.sources != program.sources or known.flags != program.flags:
        update = _Update(program, job, known)
        with _no_collection():
            known = update.run()
        shelf.keep(known, update.is_worth_keeping)
    readings = sorted(known.readings.items())
    return Survey(
        {path: reading.result for path, reading in readings if reading.result is not None},
        tuple(reading.fault for _, reading in readings if reading.fault),
    )


@contextmanager
def _no_collection() -> Iterator[None]:
    """Nearly all that a reading allocates lives until its end, so looking for cycles only takes time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _Shelf(Generic[Result]):
    """The kept trees, told apart by a sample of their blob ids."""

    def __init__(self, cache: Cache, job: Job[Result], profile: Profile, program: Program) -> None:
        self._cache = cache
        self._shape = _Knowledge[job.shape]  # type: ignore[name-defined]
        self._key = digest(job.name, profile)
        self._flags = digest(program.flags)
        self._sources = program.sources
        self._sketch = [each[:10] for each in heapq.nsmallest(_SKETCH_SIZE, set(program.sources.values()))]

    def closest(self) -> _Knowledge[Result]:
        sketch = set(self._sketch)
        kept = self._index()
        kept.sort(key=lambda each: (-len(sketch.intersection(each[2].split())), each[1] != self._flags))
        for name, _, _ in kept[:3]:
            if known := self._cache.get("surveys", name, self._shape):
                return known
        return _Knowledge()

    def keep(self, known: _Knowledge[Result], worthwhile: bool) -> None:
        if worthwhile:
            name = digest(self._key, self._flags, self._sources)
            self._cache.put("surveys", name, known)
            others = [each for each in self._index() if each[0] != name][: _KEPT_TREES - 1]
            self._cache.put("surveys", self._key, [(name, self._flags, " ".join(self._sketch)), *others])

    def _index(self) -> list[tuple[str, str, str]]:
        """The latest first."""
        return self._cache.get("surveys", self._key, list[tuple[str, str, str]]) or []


class _Update(Generic[Result]):
    def __init__(self, program: Program, job: Job[Result], known: _Knowledge[Result]) -> None:
        self._program = program
        self._job = job
        self._known = known
        self._headers = msgspec.msgpack.decode(known.headers, type=dict[str, _Header])
        self._edited = [path for path, blob in program.sources.items() if known.sources.get(path) != blob]
        self._removed = known.sources.keys() - program.sources.keys()
        self.is_worth_keeping = False

    def run(self) -> _Knowledge[Result]:
        program = self._program
        program.load(self._edited)
        wrapper_files = self._wrapper_files()
        program.wrappers = _definers(wrapper_files)
        if program.wrappers.keys() - _definers(self._known.wrapper_files).keys():
            candidates, readings = list(program.sources), {}
            self._forget_headers()
        else:
            stale = self._stale(wrapper_files)
            candidates = sorted({*self._edited, *stale} - self._removed)
            readings = {path: reading for path, reading in self._known.readings.items() if path not in stale}
        for path, header in self._headers.items():
            program.includes[path], program.macro_names[path] = header.includes, header.macros
        readings |= self._read(candidates)
        for path in program.includes.keys() - self._headers.keys():
            self._headers[path] = _Header(
                program.includes[path], program.macro_names[path], self._digest(path)
            )
        headers = msgspec.Raw(msgspec.msgpack.encode(self._headers))
        return _Knowledge(dict(program.sources), dict(program.flags), readings, wrapper_files, headers)

    def _read(self, candidates: Sequence[str]) -> dict[str, _Reading[Result]]:
        program, job = self._program, self._job
        names = (*job.seeds, *program.wrappers)
        program.load(candidates)
        paths = set(program.unreadable).intersection(candidates) | self._mentioning(names, candidates)
        read_one = job.reader(program, SiteFinder(names, job.hints, job.chained))
        readings = {}
        runaways = 0
        for path in sorted(paths):
            program.trace = {path}
            program.budget = Budget(len(program.text(path)))
            if runaways < MAX_RUNAWAY_FILES:
                result, fault = self._read_file(path, read_one)
            else:
                result, fault = None, Unread(path, 1, f"reading stopped after {runaways} runaway files")
            runaways += program.budget.steps < 0
            readings[path] = _Reading(result, fault, "\n".join(program.trace))
        effort = sum(len(program.text(path)) for path in {*paths, *self._edited})
        # What could not be fetched now may be there next time.
        is_final = runaways < MAX_RUNAWAY_FILES and all(map(program.tree.is_at_hand, program.unreadable))
        self.is_worth_keeping = is_final and (effort > _WORTH_KEEPING_CHARACTERS or not self._known.sources)
        return readings

    def _read_file(
        self, path: str, read: Callable[[View], Result | None]
    ) -> tuple[Result | None, Unread | None]:
        program = self._program
        if path in program.unreadable:
            return None, Unread(path, 1, program.unreadable[path])
        try:
            if fault := program.file(path).fault:
                raise fault
            return read(View.open(program, path)), None
        except Abandoned as fault:
            return None, Unread(path, fault.line or 1, str(fault))
        except NotUnderstood as fault:
            return None, Unread(path, 1, str(fault))
        except RecursionError:
            return None, Unread(path, 1, "its code nests too deep to be evaluated")

    def _mentioning(self, names: Iterable[str], paths: Iterable[str]) -> set[str]:
        found: set[str] = set()
        rest = set(paths)
        for part in covering(names, self._job.hints):
            found.update(self._program.mentioning(part, rest))
            rest -= found
        return found

    def _wrapper_files(self) -> dict[str, dict[str, tuple[str, ...]]]:
        program, seeds = self._program, self._job.seeds
        changed = {*self._edited, *self._removed}
        bodies: dict[str, Mapping[str, Iterable[str]]] = {
            path: macros for path, macros in self._known.wrapper_files.items() if path not in changed
        }
        old_names = {*seeds, *_definers(self._known.wrapper_files)}
        unsearched = program.mentioning("define", (p for p in self._edited if p.endswith(INCLUDED)))
        names, searched = set(old_names), set[str]()
        while names != searched:
            if names - old_names and self._known.sources:
                unsearched = program.mentioning(
                    "define", (p for p in program.sources if p.endswith(INCLUDED))
                )
            found = self._mentioning(names - searched, set(unsearched))
            bodies |= {path: macro_words(program.file(path)) for path in found}
            searched = names
            merged: defaultdict[str, set[str]] = defaultdict(set)
            for macros in bodies.values():
                for name, used in macros.items():
                    merged[name].update(used)
            reached = {*seeds, *leading_to(seeds, merged)}
            names = names | reached
        kept = {
            path: {
                name: uses for name, used in macros.items() if (uses := tuple(sorted(reached & set(used))))
            }
            for path, macros in sorted(bodies.items())
        }
        return {path: macros for path, macros in kept.items() if macros}

    def _stale(self, wrapper_files: Mapping[str, object]) -> set[str]:
        """The files whose result may differ."""
        program, known = self._program, self._known
        flags = {
            name
            for name in {*known.flags, *program.flags}
            if known.flags.get(name, "") != program.flags.get(name, "")
        }
        changed = {*self._edited, *self._removed, *flags} | self._forget_headers()
        if wrapper_files.keys() != known.wrapper_files.keys():
            return set(known.readings)
        needs = {path: reading.depends_on.split("\n") for path, reading in known.readings.items()}
        needed = set().union(*needs.values())
        for path in self._edited:
            mentioned = needed.intersection(words(program.text(path)))
            changed.update(name for name in mentioned if declarations.declared_in(program, path, name))
        return {path for path, each in needs.items() if not changed.isdisjoint(each)}

    def _forget_headers(self) -> set[str]:
        """Drops what is known of changed files. Gives all that include one whose directives changed."""
        headers = self._headers
        altered = {p for p in self._edited if p in headers and headers[p].directives != self._digest(p)}
        altered |= self._removed & headers.keys()
        # An `#include` may find a new file, or no longer find a removed one.
        added = [path for path in self._edited if path not in self._known.sources and path.endswith(INCLUDED)]
        for path in added if headers else ():
            name = path.rpartition("/")[2]
            altered.update(each for each, header in headers.items() if name in header.directives)
        if not altered:
            return set()
        includers = defaultdict(list)
        for path, header in headers.items():
            for included in header.includes:
                includers[included].append(path)
        reached, pending = set(altered), list(altered)
        while pending:
            fresh = set(includers.get(pending.pop(), ())) - reached
            reached |= fresh
            pending += fresh
        for path in altered.union(*(includers[each] for each in self._removed)):
            del headers[path]
        return reached

    def _digest(self, path: str) -> str:
        """Of its macros and conditions, followed by the names of the files that it includes."""
        file = self._program.file(path)
        text = [file.text[each.start : each.end] for each in file.directives]
        return " ".join((digest(text), *(each.spelling.rpartition("/")[2] for each in file.includes)))


def _definers(wrapper_files: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path, macros in wrapper_files.items():
        for name in macros:
            found[name].append(path)
    return dict(found)
