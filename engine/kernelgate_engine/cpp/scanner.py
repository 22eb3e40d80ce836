"""One source file: its directives, the conditions over each part, and where a name stands in code."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from heapq import heappop, heapreplace

import msgspec
import stringzilla

from kernelgate_engine.cpp.code import (
    BLOCK_COMMENT,
    CHARACTER,
    LINE_COMMENT,
    NOT_CODE,
    RAW_STRING,
    STRING,
    WORD,
    WORD_CHARACTERS,
    prepare,
    readable,
)
from kernelgate_engine.cpp.conditions import Term, is_never, terms_of
from kernelgate_engine.cpp.limits import MAX_CONDITIONS, MAX_LINE_LENGTH, Abandoned

LINES_FOR_EACH_FILE = 1 << 25
_LONGEST_NAME = 128

DIRECTIVE_TEXT = (
    rf"""(?:[^\n\\/"']++|\\[ \t]*\n|{LINE_COMMENT}|{BLOCK_COMMENT}|{STRING}|{CHARACTER}|[\\/'])*+"""
)
_ONE_LINE = rf"""[^/"'#]*+(?:(?:{LINE_COMMENT}|(?<!R){STRING}|{CHARACTER}|/(?!\*)|')[^/"'#]*+)*+"""
_NEXT_SPAN = re.compile(
    rf"{_ONE_LINE}(?P<span>#[ \t]*+(?P<keyword>\w*+)(?P<rest>{DIRECTIVE_TEXT})"
    rf"|{BLOCK_COMMENT}|{RAW_STRING}|{STRING}|\Z)",
    re.DOTALL,
)
_IN_LINE = re.compile(f"{LINE_COMMENT}|{STRING}|{CHARACTER}")
_PLAIN = r"""[^(){}/"'#]*+"""
_BRACKET = re.compile(
    rf"{_PLAIN}(?:(?:\({_PLAIN}\)|{NOT_CODE}|#{DIRECTIVE_TEXT}|[/']){_PLAIN})*+(?P<sign>.?)", re.DOTALL
)
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_INCLUDED = re.compile(r'\s*["<]([^">\n]+)')
_NAME = re.compile(rf"(?:\s|\\\n|{BLOCK_COMMENT})*+(\w*)")


class Include(msgspec.Struct, frozen=True, gc=False):
    spelling: str
    position: int
    terms: tuple[Term, ...]


class Definition(msgspec.Struct, frozen=True, gc=False):
    """A `#define` or, with no text, an `#undef`."""

    text: str | None
    """What follows the name."""
    position: int
    terms: tuple[Term, ...]


class Directive(msgspec.Struct, frozen=True, gc=False):
    keyword: str
    start: int
    end: int


class SourceFile:
    def __init__(self, path: str, text: str, number: int) -> None:
        """`number` tells this file's marks from those of others."""
        self.path = path
        self.text = text
        # Several times as fast, but it counts bytes.
        self.find: Callable[..., int] = partial(stringzilla.find, text) if text.isascii() else text.find
        self._count: Callable[..., int] = partial(stringzilla.count, text) if text.isascii() else text.count
        self.includes: list[Include] = []
        self.macros: dict[str, list[Definition]] = {}
        self.directives: list[Directive] = []
        self.fault: Abandoned | None = None
        self.tables: list[tuple[int, int]] = []
        """Where rows have been read, in order. Running the function around them leaves them out."""
        self._first_mark = number * LINES_FOR_EACH_FILE
        self._span_edges: list[int] = []
        self._region_starts = [0]
        self._region_terms: list[tuple[Term, ...]] = [()]
        self._cursor = (0, 1)
        try:
            self._scan()
            self._require_no_conflict()
        except Abandoned as fault:
            self.fault = fault

    def line_of(self, position: int) -> int:
        known, line = self._cursor
        if position != known:
            line += (
                self._count("\n", known, position)
                if position > known
                else -self._count("\n", position, known)
            )
            self._cursor = (position, line)
        return line

    def mark_of(self, position: int) -> int:
        return self._first_mark + self.line_of(position)

    def terms_at(self, position: int) -> tuple[Term, ...]:
        return self._region_terms[bisect_right(self._region_starts, position) - 1]

    def pieces(self, start: int, end: int) -> list[tuple[int, int]]:
        """The stretches between the directives in this range."""
        found = []
        index = bisect_right(self._directive_starts, start - 1)
        while index < len(self.directives) and self.directives[index].start < end:
            found.append((start, self.directives[index].start))
            start = self.directives[index].end
            index += 1
        return [*found, (start, end)]

    def is_code(self, position: int) -> bool:
        """Not in a comment, a literal or a directive."""
        edge = bisect_right(self._span_edges, position)
        if edge % 2:
            return False
        floor = max(self._span_edges[edge - 1] if edge else 0, position - MAX_LINE_LENGTH)
        start = self.text.rfind("\n", floor, position) + 1 or floor
        if position - start >= MAX_LINE_LENGTH:
            raise Abandoned(f"it has a line of over {MAX_LINE_LENGTH} characters", self.line_of(position))
        before = self.text[start : position + 1]
        if "/" not in before and '"' not in before and "'" not in before:
            return True
        found = _IN_LINE.finditer(self.text, start, position + 2)
        return not any(each.start() <= position < each.end() for each in found)

    def is_live(self, position: int) -> bool:
        """It is code that some build compiles."""
        return self.is_code(position) and not is_never(self.terms_at(position))

    def words_with(self, part: str, position: int = 0, end: int | None = None) -> Iterator[tuple[int, str]]:
        """Each word that holds `part`, with its position, whether in code or not."""
        text = self.text
        while (start := self.find(part, position, len(text) if end is None else end)) >= 0:
            floor = start - _LONGEST_NAME if start > _LONGEST_NAME else 0
            start = floor + len(text[floor:start].rstrip(WORD_CHARACTERS))
            word = WORD.match(text, start)
            position = word.end() if word else start + len(part)
            yield start, text[start:position]

    def group_end(self, start: int) -> int:
        """Just past the bracket that closes the `(` or `{` at `start`."""
        opening = self.text[start]
        closing = ")" if opening == "(" else "}"
        depth = 1
        for found in _BRACKET.finditer(self.text, start + 1):
            if (sign := found["sign"]) == opening:
                depth += 1
            elif sign == closing and not (depth := depth - 1):
                return found.end()
        raise Abandoned(f"this `{opening}` is never closed", self.line_of(start))

    @cached_property
    def has_enums(self) -> bool:
        return self.find("enum ") >= 0

    @cached_property
    def _directive_starts(self) -> list[int]:
        return [directive.start for directive in self.directives]

    def _spans(self) -> Iterator[re.Match[str]]:
        """Directives, block comments and raw strings. Lines that can open none are passed over."""
        text, position = self.text, 0
        upcoming = [(-1, opening) for opening in ("#", "/*", 'R"')]
        while upcoming:
            at, opening = upcoming[0]
            if at >= position:
                line = text.rfind("\n", position, at) + 1
                found = _NEXT_SPAN.match(text, line if line and text[line - 2] != "\\" else position)
                assert found
                position = found.end()
                yield found
            elif (at := self.find(opening, position)) >= 0:
                heapreplace(upcoming, (at, opening))
            else:
                heappop(upcoming)

    def _scan(self) -> None:
        # For each open `#if`: the terms around it, and then the negation of each branch so far.
        open_groups: list[tuple[tuple[Term, ...], tuple[Term, ...], int]] = []
        terms: tuple[Term, ...] = ()
        for found in self._spans():
            start, end = found.span("span")
            self._span_edges += start, end
            keyword, rest = found.group("keyword", "rest")
            if keyword is None:
                if end == len(self.text):
                    self._require_closed(found)
                continue
            self.directives.append(Directive(keyword, start, end))
            if keyword == "include":
                if included := _INCLUDED.match(rest):
                    self.includes.append(Include(included[1], start, terms))
            elif keyword in ("define", "undef"):
                if (name := _NAME.match(rest)) and name[1]:
                    text = rest[name.end() :] if keyword == "define" else None
                    position = end - len(rest) + name.end()
                    self.macros.setdefault(name[1], []).append(Definition(text, position, terms))
            elif keyword.startswith(("if", "el", "endif")):
                if keyword.startswith("if"):
                    open_groups.append((terms, (), start))
                if not open_groups:
                    raise Abandoned(f"this `#{keyword}` has no `#if`", self.line_of(start))
                around, passed, opened = open_groups.pop()
                terms = around
                if keyword != "endif":
                    taken, declined = terms_of(keyword, _plain(rest), start)
                    terms = around + passed + taken
                    open_groups.append((around, passed + declined, opened))
                if len(terms) > MAX_CONDITIONS:
                    raise Abandoned(f"it nests over {MAX_CONDITIONS} conditions", self.line_of(start))
                self._region_starts.append(end)
                self._region_terms.append(terms)
        if open_groups:
            raise Abandoned("this `#if` has no `#endif`", self.line_of(open_groups[-1][2]))

    def _require_no_conflict(self) -> None:
        for found in _CONFLICT.finditer(self.text) if self.find("<<<<<<< ") >= 0 else ():
            if self.is_code(found.start()):
                reason = "it holds the conflict markers of a merge; resolve them first"
                raise Abandoned(reason, self.line_of(found.start()))

    def _require_closed(self, found: re.Match[str]) -> None:
        span = found["span"]
        if span.startswith("/*") and not span[2:].endswith("*/"):
            raise Abandoned("this comment is never closed", self.line_of(found.start("span")))
        if found["fence"] is not None and not span.endswith(f'){found["fence"]}"'):
            raise Abandoned("this raw string is never closed", self.line_of(found.start("span")))


def gaps(start: int, end: int, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """What is left of a range without those of the spans, given in order, that start inside it."""
    for first, last in spans:
        if start <= first < end:
            yield start, first
            start = last
    yield start, end


def _plain(text: str) -> str:
    return readable(prepare(text)) if "/" in text or "\\" in text else " ".join(text.split())
