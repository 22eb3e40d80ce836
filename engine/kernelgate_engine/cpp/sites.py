"""Where a file registers something: each use of a seed, or of a macro that leads to one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

import msgspec
from msgspec.structs import replace

from kernelgate_engine.cpp.code import BLOCK_COMMENT, LINE_COMMENT, words
from kernelgate_engine.cpp.conditions import Term, condition_of, is_never
from kernelgate_engine.cpp.frames import Frame
from kernelgate_engine.cpp.scanner import SourceFile
from kernelgate_engine.cpp.view import View
from kernelgate_engine.manifest.records import Place

_SPACE = rf"(?:\s++|{LINE_COMMENT}|{BLOCK_COMMENT})*+"
_OPENING = re.compile(rf"{_SPACE}\(")
_NEXT_CALL = re.compile(
    rf"{_SPACE}(?:#[^\n]*+{_SPACE})*+(?:\.|->){_SPACE}\w++{_SPACE}(<[^;(){{}}]*>{_SPACE})?\("
)
_PASTED_START = re.compile(r"(?<![\w#])(\w{2,}+)\s*##")
_OPEN_CALL = re.compile(r"\b(\w++)\s*+\([^();{}]*+\Z")
_LONGEST_CALL = 400
_BODY = re.compile(rf"{_SPACE}\{{")
_TEMPLATE_ARGUMENTS = re.compile(rf"{_SPACE}<(?:[^<>;{{}}]++|<[^<>;{{}}]*+>)*+>")


class Site(msgspec.Struct, frozen=True):
    name: str
    view: View
    """Under the assumption that the site is compiled."""
    position: int
    """Where macros and names are looked up from."""
    file: SourceFile
    """The view's, or one that it includes in the middle of its code."""
    start: int
    end: int
    terms: tuple[Term, ...]
    active: bool

    @property
    def place(self) -> Place:
        return Place(self.file.path, self.file.line_of(self.start))

    @property
    def condition(self) -> str:
        return condition_of(self.terms)

    @property
    def frame(self) -> Frame:
        return Frame(self.view, self.position)

    def code(self, marked: bool = True) -> str:
        """With its macros replaced."""
        return self.view.expand(self.view.prepared(self.start, self.end, self.file, marked), self.position)

    def in_other_builds(self) -> Iterator[Site]:
        """This site under each definition of its macro that this build leaves out."""
        view, program = self.view, self.view.program
        for path in (view.path, *sorted(view.headers().intersection(program.wrappers.get(self.name, ())))):
            definer = view.of(path)
            for definition in definer.definitions(self.name):
                unmet = tuple(term for term in definition.terms if not definer.holds((term,)))
                if unmet and not is_never(unmet):
                    assumed = View.open(program, view.path, view.assumed | {term.text for term in unmet})
                    yield replace(self, view=assumed, terms=self.terms + unmet, active=False)


def leading_to(names: Iterable[str], bodies: Mapping[str, Iterable[str]]) -> set[str]:
    """The macros that reach one of `names`, given the words in each macro's definitions."""
    users = defaultdict(list)
    for macro, used in bodies.items():
        for word in used:
            users[word].append(macro)
    found: set[str] = set()
    pending = list(names)
    while pending:
        fresh = set(users.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found


def macro_words(file: SourceFile) -> dict[str, set[str]]:
    return {
        name: {word for each in definitions for word in words(each.text or "")}
        for name, definitions in file.macros.items()
    }


def covering(names: Iterable[str], hints: Sequence[str]) -> list[str]:
    """Few strings, such that each name holds one of them. Hints are taken where they serve."""
    parts: list[str] = []
    for name in sorted(names, key=len):
        if not any(part in name for part in parts):
            parts.append(next((hint for hint in hints if hint in name), name))
    return parts


class SiteFinder:
    def __init__(self, names: Iterable[str], hints: Sequence[str], chained: bool = False) -> None:
        """`names` are the seeds and the headers' wrappers. A chained site includes the calls after it."""
        self._names = frozenset(names)
        self._hints = hints
        self._parts = covering(self._names, hints)
        self._chained = chained

    def sites(self, view: View) -> Iterator[Site]:
        file = view.file
        own = self._own_wrappers(file) if file.macros else set()
        yield from self._in_file(view, file, own, None)
        # A list of rows in another file, read with the macros that this one has just defined.
        defined_at = min((file.macros[name][0].position for name in own), default=len(file.text))
        for include in file.includes:
            if include.position > defined_at and (path := view.program.resolve(file.path, include.spelling)):
                view.program.trace.add(path)
                listing = view.program.file(path)
                found = self._in_file(view, listing, own, include.position)
                yield from (site for site in found if site.name in own and site.name not in listing.macros)

    def _own_wrappers(self, file: SourceFile) -> set[str]:
        bodies = macro_words(file)
        own = leading_to(self._names, bodies)
        known = sorted(own | self._names)
        # A macro may also paste a wrapper's name together.
        pasting = {
            name
            for name, definitions in file.macros.items()
            for each in definitions
            if "##" in (each.text or "") and name not in own
            for start in _PASTED_START.findall(each.text or "")
            if any(wrapper.startswith(start) for wrapper in known)
        }
        return own | pasting | leading_to(pasting, bodies) if pasting else own

    def _in_file(
        self, view: View, file: SourceFile, own: set[str], included_at: int | None
    ) -> Iterator[Site]:
        names = self._names | own
        parts = {*self._parts, *covering(own, (*self._parts, *self._hints))}
        uses = {use for part in parts for use in file.words_with(part) if use[1] in names}
        around = () if included_at is None else view.file.terms_at(included_at)
        end = 0
        for own_terms, alike in groupby(sorted(uses), key=lambda use: file.terms_at(use[0])):
            terms = around + own_terms
            if is_never(terms):
                continue
            assumed = view.assuming(terms)
            for start, name in alike:
                if start >= end and file.is_code(start):
                    floor, end = end, self._end(file, start + len(name))
                    if end == start + len(name) and (taker := _macro_given(assumed, file, floor, start)):
                        start, name, end = taker.start(), taker[1], self._end(file, taker.end(1))
                    position = start if included_at is None else included_at
                    yield Site(name, assumed, position, file, start, end, terms, assumed is view)

    def _end(self, file: SourceFile, position: int) -> int:
        text = file.text
        if template := _TEMPLATE_ARGUMENTS.match(text, position):
            position = template.end()
        if opening := _OPENING.match(text, position):
            position = file.group_end(opening.end() - 1)
            if template and (body := _BODY.match(text, position)):
                return file.group_end(body.end() - 1)
        while self._chained and (call := _NEXT_CALL.match(text, position) or _OPENING.match(text, position)):
            position = file.group_end(call.end() - 1)
        return position


def _macro_given(view: View, file: SourceFile, floor: int, position: int) -> re.Match[str] | None:
    """A wrapper may be an argument of another macro, which calls it."""
    call = _OPEN_CALL.search(file.text, max(position - _LONGEST_CALL, floor), position)
    return call if call and file.is_code(call.start()) and view.macro(position, call[1]) else None
