"""Which of a known tree's readings do not hold for another tree."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache

from kernelgate_engine.cpp.code import words
from kernelgate_engine.cpp.declarations import DEFINED_ELSEWHERE, declared_in
from kernelgate_engine.cpp.knowledge import Header, Knowledge
from kernelgate_engine.cpp.program import DIRECTIVES_OF, INCLUDED, Program, macro_of


def stale_readings(
    program: Program,
    known: Knowledge,
    headers: dict[str, Header],
    edited: Collection[str],
    changed_directives: Collection[str],
) -> set[str]:
    flags = {
        name
        for name in {*known.flags, *program.flags}
        if known.flags.get(name, "") != program.flags.get(name, "")
    }
    removed = known.sources.keys() - program.sources.keys()
    changed = {*edited, *removed, *flags, *changed_directives, *(DIRECTIVES_OF + path for path in removed)}
    needs = {path: reading.depends_on.split("\n") for path, reading in known.readings.items()}
    needed = set().union(*needs.values())
    declared: set[str] = set()
    declaring = []
    for path in edited:
        mentioned = needed.intersection(words(program.text(path)))
        if not path.endswith(INCLUDED):
            # Others see of a source file only what it defines for a prototype.
            mentioned = {name for name in mentioned if name + DEFINED_ELSEWHERE in needed}
        names = {name for name in mentioned if declared_in(program, path, name)}
        if names and path.endswith(INCLUDED):
            declared |= names
            declaring.append(path)
        else:
            changed |= names
    # What a header declares matters only to those that looked for the name from where it can be seen.
    seeing = {DIRECTIVES_OF + path for path in _with_includers(declaring, headers)}
    return {
        path
        for path, each in needs.items()
        if not changed.isdisjoint(each) or not (declared.isdisjoint(each) or seeing.isdisjoint(each))
    }


def update_headers(
    program: Program, known: Knowledge, headers: dict[str, Header], edited: Collection[str]
) -> set[str]:
    """Mends or drops in `headers` what no longer holds, and gives that as it would stand in a trace."""
    removed = headers.keys() - program.sources.keys()
    altered, redefined = set(removed), set[str]()
    words_met = cache(lambda: set(known.words_met.split()))
    for path in headers.keys() & edited:
        old = headers[path]
        new = headers[path] = Header.of(program, path, old.includes)
        if new.directives != old.directives or any(n in words_met() for n in new.macros.keys() - old.macros):
            altered.add(path)
        redefined.update(macro_of(path, name) for name, _ in old.macros.items() - new.macros.items())
    # An `#include` may find a new file.
    added = {path.rpartition("/")[2] for path in edited if path not in known.sources}
    if added:
        altered.update(path for path, each in headers.items() if added.intersection(each.directives.split()))
    reached = _with_includers(altered, headers)
    orphaned = (
        [path for path, each in headers.items() if not removed.isdisjoint(each.includes)] if removed else []
    )
    for path in altered.union(orphaned):
        del headers[path]
    return {*redefined, *reached, *(DIRECTIVES_OF + path for path in reached)}


def _with_includers(paths: Collection[str], headers: dict[str, Header]) -> set[str]:
    """These, and the files that include any of them, directly or not."""
    includers = defaultdict(list)
    for path, header in headers.items() if paths else ():
        for included in header.includes:
            includers[included].append(path)
    reached, pending = set(paths), list(paths)
    while pending:
        fresh = set(includers.get(pending.pop(), ())) - reached
        reached |= fresh
        pending += fresh
    return reached
