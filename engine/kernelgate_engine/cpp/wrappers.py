"""The macros of a tree's headers that lead to a registration."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from kernelgate_engine.cpp.knowledge import Wrappers
from kernelgate_engine.cpp.program import INCLUDED, Program
from kernelgate_engine.cpp.sites import covering, leading_to, macro_words


def find_wrappers(
    program: Program, seeds: Sequence[str], hints: Sequence[str], known: Wrappers, edited: Collection[str]
) -> Wrappers:
    """`known` is of a tree that differs in the `edited` files, and in those that this one lacks."""
    bodies: dict[str, Mapping[str, Iterable[str]]] = {
        path: macros for path, macros in known.items() if path in program.sources and path not in edited
    }
    names = old_names = {*seeds, *definers(known)}
    searched: set[str] = set()
    while names != searched:
        # Any header may use a new wrapper. An old one has new uses only in edited headers.
        paths = [p for p in (edited if names == old_names else program.sources) if p.endswith(INCLUDED)]
        for path in program.mentioning(
            program.mentioning(paths, *covering(names - searched, hints)), "define"
        ):
            bodies[path] = macro_words(program.file(path))
        merged: defaultdict[str, set[str]] = defaultdict(set)
        for macros in bodies.values():
            for name, used in macros.items():
                merged[name].update(used)
        reached = {*seeds, *leading_to(seeds, merged)}
        searched, names = names, names | reached
    kept = {
        path: {name: uses for name, used in macros.items() if (uses := tuple(sorted(reached & set(used))))}
        for path, macros in sorted(bodies.items())
    }
    return {path: macros for path, macros in kept.items() if macros}


def definers(wrappers: Wrappers) -> dict[str, list[str]]:
    """By macro name."""
    found = defaultdict(list)
    for path, macros in wrappers.items():
        for name in macros:
            found[name].append(path)
    return dict(found)
