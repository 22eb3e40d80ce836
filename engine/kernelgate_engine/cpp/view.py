"""What a file sees: the headers, macros and conditions in force at each point of it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter

from kernelgate_engine.cpp import conditions
from kernelgate_engine.cpp.code import prepare
from kernelgate_engine.cpp.conditions import Term, negation
from kernelgate_engine.cpp.expander import Expander, Macro
from kernelgate_engine.cpp.limits import Circular, NotUnderstood
from kernelgate_engine.cpp.program import Program, macro_of, shared_folders
from kernelgate_engine.cpp.scanner import Definition, SourceFile, gaps

Assumptions = frozenset[str]
"""Conditions taken as true against the flags, to read code that this build leaves out."""

_POSITION = attrgetter("position")


class View:
    def __init__(self, program: Program, path: str, assumed: Assumptions) -> None:
        self.program = program
        self.path = path
        self.file = program.file(path)
        self.assumed = assumed
        self.has_ambiguous_names = False
        """What some name means depends on where in the file it stands."""
        self._denied = frozenset(map(negation, assumed))

    @classmethod
    def open(cls, program: Program, path: str, assumed: Assumptions = frozenset()) -> View:
        return program.remember(("view", path, assumed), lambda: cls(program, path, assumed))

    def of(self, path: str) -> View:
        """Another file, under the same assumptions."""
        if path == self.path:
            return self
        if fault := self.program.file(path).fault:
            self.program.trace.add(path)
            raise NotUnderstood(f"it needs {path}, but at line {fault.line} {fault}")
        return View.open(self.program, path, self.assumed)

    def assuming(self, terms: Iterable[Term]) -> View:
        unmet = {term.text for term in terms if not self.holds((term,))}
        return View.open(self.program, self.path, self.assumed | unmet) if unmet else self

    def holds(self, terms: Iterable[Term]) -> bool:
        for term in terms:
            if term.text not in self.assumed and (
                term.text in self._denied or not self.program.remember((self, term), self._decide, term)
            ):
                return False
        return True

    def headers(self) -> frozenset[str]:
        """All that the file includes, directly or not."""
        return self.program.remember((self, "headers"), self._headers)

    def macro(self, position: int, name: str) -> Macro | None:
        if name in self.file.macros and (own := self.definition(name, position)):
            return self.program.macro(self.file, name, own)
        return self.program.remember((self, "macro", name), self._included_macro, name)

    def definitions(self, name: str) -> Sequence[Definition]:
        """This file's own, in whatever build."""
        if name not in self.file.macros:
            return ()
        self.program.depend_on_directives(self.path)
        self.program.trace.add(macro_of(self.path, name))
        return self.file.macros[name]

    def definition(self, name: str, position: int) -> Definition | None:
        """The last that this file itself has before this point."""
        definitions = self.definitions(name)
        for index in range(bisect_left(definitions, position, key=_POSITION) - 1, -1, -1):
            if self.holds(definitions[index].terms):
                return definitions[index]
            self.program.budget.spend(1)
        return None

    def expand(self, code: str, position: int) -> str:
        program = self.program
        self.headers()
        return Expander(partial(self.macro, position), program.budget, program.macros_among).expand(code)

    def prepared(self, start: int, end: int, file: SourceFile | None = None, marked: bool = True) -> str:
        """A range as the compiler sees it, but with its macros not yet replaced."""
        view = self if file is None or file is self.file else self.of(file.path)
        file = view.file
        pieces = file.pieces(start, end)
        if len(pieces) > 1:
            pieces = [piece for piece in pieces if view.holds(file.terms_at(piece[0]))]
        return " ".join([prepare(file.text[at:last], marked and file.mark_of(at)) for at, last in pieces])

    def code(self, start: int, end: int) -> str:
        """With its macros replaced, and without the rows of tables."""
        kept = (self.prepared(*gap) for gap in gaps(start, end, self.file.tables))
        return self.expand("".join(kept), end)

    def _headers(self) -> frozenset[str]:
        self.program.depend_on_directives(self.path)
        self.program.index_macros([self.path])
        return frozenset().union(*self._all_closures()) - {self.path}

    def _all_closures(self) -> Iterator[frozenset[str]]:
        yield from self._closures_before(len(self.file.text))
        for path in self.program.profile.prelude:
            if path in self.program.sources:
                self.program.depend_on_directives(path)
                yield self.program.closure(path)

    def _closures_before(self, position: int) -> Iterator[frozenset[str]]:
        """For each `#include`, the last first."""
        program = self.program
        for include in reversed(self.file.includes):
            if include.position < position and (path := program.resolve(self.path, include.spelling)):
                if self.assumed and self.holds(include.terms):
                    yield self._closure_as_assumed(path)
                elif program.is_in_profile_build(include):
                    yield program.closure(path)
                elif self.holds(include.terms):
                    program.depend_on_directives(path)
                    yield program.closure(path)

    def _closure_as_assumed(self, path: str) -> frozenset[str]:
        """A header may stand wholly under the condition that is assumed, its own includes too."""
        program = self.program
        more = {
            included
            for include in program.file(path).includes
            if self.assumed.intersection(term.text for term in include.terms)
            and (included := program.resolve(path, include.spelling))
        }
        for each in (path, *more):
            program.depend_on_directives(each)
        return program.closure(path).union(*map(program.closure, more))

    def _included_macro(self, name: str) -> Macro | None:
        self.program.words_met.add(name)
        visible = self.headers() & self.program.definers.get(name, set())
        if len(visible) > 1:
            return self._latest_macro(name, self._all_closures())
        if visible:
            return self._macro_from(name, visible)
        # The code compiles, so a registration macro reaches it somehow, as by a precompiled header.
        elsewhere = [path for path in self.program.wrappers.get(name, ()) if path != self.path]
        return self._macro_from(name, sorted(elsewhere, key=lambda path: -shared_folders(self.path, path)))

    def _latest_macro(self, name: str, included: Iterable[frozenset[str]]) -> Macro | None:
        closures = list(included)
        definers = self.program.definers.get(name, set()) - {self.path}
        # A header is read at the first `#include` that reaches it, and after those that it includes.
        order = {path: index for index, closure in enumerate(closures) for path in definers & closure}
        latest_first = sorted(order, key=lambda path: (order[path], -len(self.program.closure(path)), path))
        return self._macro_from(name, latest_first)

    def _macro_from(self, name: str, headers: Iterable[str]) -> Macro | None:
        for path in headers:
            header = self.of(path)
            if found := header.definition(name, len(header.file.text)):
                return self.program.macro(header.file, name, found)
        return None

    def _decide(self, term: Term) -> bool:
        self.program.depend_on_directives(self.path)
        find = partial(self._flag_or_macro, term.position)
        expand = Expander(find, self.program.budget).expand
        return conditions.holds(term.text, lambda name: find(name) is not None, expand)

    def _flag_or_macro(self, position: int, name: str) -> Macro | None:
        self.program.trace.add(name)
        self.program.words_met.add(name)
        if name in self.program.flags:
            value = self.program.flags[name]
            return None if value is None else Macro(name, f" {value}")
        if own := self.definition(name, position):
            return self.program.macro(self.file, name, own)
        try:
            return self._latest_macro(name, self._closures_before(position))
        except Circular:
            return None  # Headers that include one another each test for the macro that they define.
