"""The braces of a file, and what each opens: a namespace, a class, an enum or a function."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from typing import Literal

from kernelgate_engine.cpp.code import NOT_CODE, group_end, prepare
from kernelgate_engine.cpp.limits import MAX_BRACE_DEPTH, Abandoned, NotUnderstood
from kernelgate_engine.cpp.scanner import DIRECTIVE_TEXT, SourceFile

Kind = Literal["file", "namespace", "class", "enum", "function", "other"]

_LONGEST_HEAD = 4096
_NEXT_BRACE = re.compile(
    rf"""[^{{}}/"'#]*+(?:(?:{NOT_CODE}|[/'])[^{{}}/"'#]*+)*+(?P<sign>[{{}}]|#[ \t]*+\w*+|\Z)"""
    rf"(?:(?<![{{}}]){DIRECTIVE_TEXT})?",
    re.DOTALL,
)
_NAMESPACE = re.compile(r'(?:\bnamespace\b\s*([\w:]*)|\bextern\s*"\w*")\s*$')
_CLASS = re.compile(r"\b(enum|class|struct|union)\b(?:\s+(?:class|struct)\b)?\s*(\w*)[^()=]*$")
_TEMPLATE_HEAD = re.compile(r"\btemplate\s*<(?:[^<>]|<[^<>]*>)*>")
_FUNCTION = re.compile(
    r"(\w+)\s*(?:<[^()]*>)?\s*\(\)(?:\s|\(\)|const|noexcept|override|final|try)*(?:->[^()]*)?$"
)
_VARIABLE = re.compile(r"(\w+)\s*(?:\[[^\]]*\]\s*)*=?\s*$")


class Scope:
    def __init__(self, file: SourceFile, start: int, parent: Scope | None) -> None:
        self._file = file
        self.start = start
        self.end = len(file.text)
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        if self.depth > MAX_BRACE_DEPTH:
            raise Abandoned(f"its braces nest more than {MAX_BRACE_DEPTH} deep", file.line_of(start))

    @cached_property
    def kind(self) -> Kind:
        return self._kind_and_name[0]

    @cached_property
    def name(self) -> str:
        """For a braced initialiser, the variable's."""
        return self._kind_and_name[1]

    @cached_property
    def path(self) -> tuple[str, ...]:
        """The namespaces and classes that lead here."""
        above = self.parent.path if self.parent else ()
        named = self.name and self.kind in ("namespace", "class", "enum")
        return (*above, *self.name.split("::")) if named else above

    @cached_property
    def owner(self) -> Scope | None:
        """The function or initialiser that this is, or is inside."""
        scope, found = self, None
        while scope.parent:
            if scope.parent.holds_declarations and not scope.holds_declarations:
                found = scope
            scope = scope.parent
        return found

    @property
    def holds_declarations(self) -> bool:
        return self.kind not in ("function", "other")

    @cached_property
    def _kind_and_name(self) -> tuple[Kind, str]:
        if self.parent is None:
            return "file", ""
        if not self.parent.holds_declarations:
            return "other", ""
        head = _without_groups(head_before(self._file, self.start))
        if found := _NAMESPACE.search(head):
            return "namespace", found[1] or ""
        if found := _CLASS.search(_TEMPLATE_HEAD.sub("", head)):
            return "enum" if found[1] == "enum" else "class", found[2]
        if found := _FUNCTION.search(head[-512:]):
            return "function", found[1]
        found = _VARIABLE.search(head[-256:])
        return "other", found[1] if found else ""


class Outline:
    def __init__(self, file: SourceFile) -> None:
        scope = Scope(file, 0, None)
        self._starts = [0]
        self._scopes = [scope]
        # Branches of an `#if` may each open the same brace, so each starts from the same scope.
        at_if = []
        for found in _NEXT_BRACE.finditer(file.text):
            sign, at = found["sign"], found.start("sign")
            if sign == "{":
                scope = Scope(file, at, scope)
            elif sign == "}":
                scope.end = at + 1
                scope = scope.parent or scope
            elif (keyword := sign[1:].strip()).startswith("if"):
                at_if.append(scope)
            elif at_if and keyword.startswith("el"):
                scope = at_if[-1]
            elif at_if and keyword == "endif":
                at_if.pop()
            self._starts.append(at)
            self._scopes.append(scope)

    def scope_at(self, position: int) -> Scope:
        return self._scopes[bisect_right(self._starts, position) - 1]


def head_before(file: SourceFile, position: int) -> str:
    """The prepared code from the start of the statement up to this point."""
    floor = max(position - _LONGEST_HEAD, 0)
    start = position
    while True:
        before = file.text[floor:start]
        found = max(map(before.rfind, ";{}"))
        start = floor + found
        if found < 0 or file.is_code(start):
            break
    return " ".join(prepare(file.text[first:last]) for first, last in file.pieces(start + 1, position))


def _without_groups(head: str) -> str:
    """With `()` for each group in round brackets."""
    pieces = []
    done = 0
    while (at := head.find("(", done)) >= 0:
        pieces.append(f"{head[done:at]}()")
        try:
            done = group_end(head, at)
        except NotUnderstood:
            return ""
    return "".join(pieces) + head[done:]
