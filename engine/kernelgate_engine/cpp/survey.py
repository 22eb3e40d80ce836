"""Reads every file of a tree that may register something, or only those that a change bears on.

What was learnt from a tree is kept with the files, names and flags that each file's result depended on.
Another tree starts from the most similar one that is kept.
"""

from __future__ import annotations

import gc
import re
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from itertools import filterfalse
from typing import Generic

import msgspec

from kernelgate_config.profiles import Flags, Profile
from kernelgate_engine.cache import Cache
from kernelgate_engine.cpp.batch import GAVE_UP, OWN_FAULT, Batch
from kernelgate_engine.cpp.knowledge import Header, Knowledge, Result, Shelf
from kernelgate_engine.cpp.program import Program, source_ids
from kernelgate_engine.cpp.sites import SiteFinder, covering
from kernelgate_engine.cpp.staleness import stale_readings, update_headers
from kernelgate_engine.cpp.view import View
from kernelgate_engine.cpp.wrappers import definers, find_wrappers
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.source.tree import Tree

# Reading one small file again is quicker than keeping another tree.
_WORTH_KEEPING_BYTES = 1 << 17
_UNPACKED_TREES = 2
_NOT_UTF8 = re.compile(r"[\udc80-\udcff]")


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
    sources = source_ids(tree, profile)
    misnamed = [path for path in filterfalse(str.isascii, sources) if _NOT_UTF8.search(path)]
    for path in misnamed:
        del sources[path]
    program = Program(tree, profile, {**profile.flags, **flags}, sources)
    shelf = Shelf(cache, job.name, program)
    with _no_collection():
        known = shelf.closest()
        if known.sources != program.sources or known.flags != program.flags:
            known = _update(program, job, known, shelf)
        readings = sorted(known.readings.items())
        unpacked: dict[bytes, Result] = cache.in_memory(f"results of {job.name}")
        if len(unpacked) > _UNPACKED_TREES * len(readings):
            unpacked.clear()
        results = {
            path: unpacked.get(each.packed) or unpacked.setdefault(each.packed, each.result(job.shape))
            for path, each in readings
            if each.packed
        }
    faults = [each.fault for _, each in readings if each.fault]
    return Survey(results, (*faults, *(Unread(path, 1, "its name is not UTF-8") for path in misnamed)))


def _update(program: Program, job: Job[Result], known: Knowledge, shelf: Shelf) -> Knowledge:
    edited = {path for path, blob in program.sources.items() if known.sources.get(path) != blob}
    program.load(sorted(edited))
    wrappers = find_wrappers(program, job.seeds, job.hints, known.wrappers, edited)
    program.wrappers = definers(wrappers)
    program.definers.update((name, set()) for name in program.wrappers)
    headers = msgspec.msgpack.decode(known.headers, type=dict[str, Header])
    changed_directives = update_headers(program, known, headers, edited)
    for path, header in headers.items():
        program.includes[path], program.macro_names[path] = header.includes, header.macros

    if program.wrappers == definers(known.wrappers):
        stale = stale_readings(program, known, headers, edited, changed_directives)
    else:
        stale = {*known.readings, *program.sources}
    candidates = sorted((edited | stale) & program.sources.keys())
    program.load(candidates)
    names = (*job.seeds, *program.wrappers)
    telling = dict.fromkeys((*job.hints, *covering(names, job.hints)))
    paths = {*program.mentioning(candidates, *telling), *program.unreadable.keys() & candidates}
    left_out = job.dispensable(program, paths) if job.dispensable and not known.sources else set()
    paths -= left_out
    read_file = job.reader(program, SiteFinder(names, job.hints, job.chained))
    fresh = Batch(program, read_file, headers).read(sorted(paths))
    readings = {path: each for path, each in known.readings.items() if path not in stale} | fresh.readings

    effort = sum(map(program.size, paths | edited))
    is_slight = known.sources and len(edited) < 2 and effort < _WORTH_KEEPING_BYTES
    # What was given up on, or could not be fetched, may be read next time.
    is_final = all(map(program.tree.is_at_hand, program.unreadable)) and not any(
        each.fault and each.fault.reason.startswith((GAVE_UP, OWN_FAULT)) for each in fresh.readings.values()
    )
    if left_out or is_slight or not is_final:
        return Knowledge(readings=readings)
    updated = Knowledge(
        dict(program.sources),
        dict(program.flags),
        readings,
        wrappers,
        msgspec.Raw(msgspec.msgpack.encode(headers | fresh.headers)),
        " ".join(fresh.words_met.union(known.words_met.split())),
    )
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
