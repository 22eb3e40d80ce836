"""Reads every file of a tree that may register something, or only those that a change bears on.

What was learnt from a tree is kept with the files, names and flags that each file's result depended on.
Another tree starts from the most similar one that is kept.
"""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from typing import Generic

import msgspec

from kernelgate_config.profiles import Flags, Profile
from kernelgate_engine.cache import Cache
from kernelgate_engine.cpp.batch import GAVE_UP, Batch
from kernelgate_engine.cpp.knowledge import Header, Knowledge, Result, Shelf
from kernelgate_engine.cpp.program import Program, source_ids
from kernelgate_engine.cpp.sites import SiteFinder, covering
from kernelgate_engine.cpp.staleness import forget_headers, stale_readings
from kernelgate_engine.cpp.view import View
from kernelgate_engine.cpp.wrappers import definers, find_wrappers, mentioning_any
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.source.tree import Tree

# Below this, reading the files again is quicker than keeping another tree.
_WORTH_KEEPING_CHARACTERS = 1 << 17


class Job(msgspec.Struct, Generic[Result], frozen=True):
    name: str
    seeds: tuple[str, ...]
    """Names whose use is a registration."""
    hints: tuple[str, ...]
    """A file that holds one of these strings is read, as is one that uses a seed or a wrapper of one."""
    shape: type[Result]
    reader: Callable[[Program, SiteFinder], Callable[[View], Result | None]]
    """Makes the function that reads one file."""
    chained: bool = False
    dispensable: Callable[[Program, Set[str]], set[str]] | None = None
    """Gives the files that the caller has no use for. They are left out only if no tree is kept yet."""


class Survey(msgspec.Struct, Generic[Result], frozen=True):
    results: dict[str, Result]
    unread: tuple[Unread, ...]
    """Files of which nothing could be learnt."""


def survey(tree: Tree, profile: Profile, flags: Flags, cache: Cache, job: Job[Result]) -> Survey[Result]:
    """`flags` overrides the profile's. The results may be shared, and must not be changed."""
    program = Program(tree, profile, {**profile.flags, **flags}, source_ids(tree, profile))
    shelf = Shelf(cache, job.name, job.shape, program)
    with _no_collection():
        known = shelf.closest()
        if known.sources != program.sources or known.flags != program.flags:
            known = _update(program, job, known, shelf)
    readings = sorted(known.readings.items())
    return Survey(
        {path: reading.result for path, reading in readings if reading.result is not None},
        tuple(reading.fault for _, reading in readings if reading.fault),
    )


def _update(
    program: Program, job: Job[Result], known: Knowledge[Result], shelf: Shelf[Result]
) -> Knowledge[Result]:
    edited = {path for path, blob in program.sources.items() if known.sources.get(path) != blob}
    program.load(sorted(edited), covering(job.seeds, job.hints))
    wrappers = find_wrappers(program, job.seeds, job.hints, known.wrappers, edited)
    program.wrappers = definers(wrappers)
    headers = msgspec.msgpack.decode(known.headers, type=dict[str, Header])
    reached = forget_headers(program, known, headers, edited)
    for path, header in headers.items():
        program.includes[path], program.macro_names[path] = header.includes, header.macros

    if program.wrappers == definers(known.wrappers):
        stale = stale_readings(program, known, edited, reached)
    else:
        stale = {*known.readings, *program.sources}
    candidates = sorted((edited | stale) & program.sources.keys())
    program.load(candidates)
    names = (*job.seeds, *program.wrappers)
    paths = mentioning_any(program, names, job.hints, candidates) | (program.unreadable.keys() & candidates)
    left_out = job.dispensable(program, paths) if job.dispensable and not known.sources else set()
    paths -= left_out
    read_file = job.reader(program, SiteFinder(names, job.hints, job.chained))
    fresh = Batch(program, read_file, job.shape, headers).read(sorted(paths))
    readings = {path: reading for path, reading in known.readings.items() if path not in stale} | fresh

    effort = sum(len(program.text(path)) for path in paths | edited)
    # What was given up on, or could not be fetched, may be read next time.
    is_final = all(map(program.tree.is_at_hand, program.unreadable)) and not any(
        each.fault and each.fault.reason == GAVE_UP for each in fresh.values()
    )
    if left_out or not is_final or (known.sources and effort < _WORTH_KEEPING_CHARACTERS):
        return Knowledge(readings=readings)
    encoded = msgspec.Raw(msgspec.msgpack.encode(headers))
    updated = Knowledge(dict(program.sources), dict(program.flags), readings, wrappers, encoded)
    shelf.keep(updated)
    return updated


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
