"""Finds the declarations of a name, by searching the text for it. No file is parsed as a whole."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Set
from typing import Literal, NamedTuple

from kernelgate_engine.cpp.code import NOT_CODE, places_of
from kernelgate_engine.cpp.limits import MAX_MENTIONS, Abandoned
from kernelgate_engine.cpp.outline import Outline, Scope, head_before
from kernelgate_engine.cpp.program import COMPILED, Program, nearest
from kernelgate_engine.cpp.scanner import DIRECTIVE_TEXT, SourceFile
from kernelgate_engine.cpp.view import View

Kind = Literal["variable", "function", "prototype", "alias", "class", "enumerator"]

DEFINED_ELSEWHERE = "()"
"""Follows a name in the trace, if source files were searched for its definition."""

_FOLLOWER = re.compile(r"(?:\s|//.*)*+(?:final\s*)?([=({\[;,}]|:(?!:))")
_LONGEST_LEAD = 200
_IN_AN_EXPRESSION = re.compile(r"\([^)/'{;]*+$|\.$|<$")
_VALUE_GIVEN = re.compile(r"""\s*(?:[{\d"]|[\w:]+(?:<[^()]*>)?\((?!\s*[*&]))""")
_QUALIFIERS_BACKWARDS = re.compile(r"(?:\s*::\s*\w+)*")
_ENDS_A_TYPE = re.compile(r"(?:\w|(?<!-)>|[\w>\s][&*]+)\s*$")
_TYPE_IN_HEAD = re.compile(
    r"(?:.*\))?(?:.*?\btemplate\s*<(?P<template>(?:[^<>]|<[^<>]*>)*)>)?(?P<type>.*)", re.DOTALL
)
_BODY_OR_END = re.compile(rf"{NOT_CODE}|#{DIRECTIVE_TEXT}|;|\(|\{{", re.DOTALL)


class Declaration(NamedTuple):
    kind: Kind
    name: str
    path: str
    scope: tuple[str, ...]
    """The namespaces and classes that it belongs to."""
    template: str | None
    """Its template parameters."""
    type: str
    start: int
    """Just past the name. For an enumerator, the enum's brace."""
    end: int


def outline_of(program: Program, path: str) -> Outline:
    return program.remember(("outline", path), Outline, program.file(path))


def owner_at(view: View, position: int) -> str:
    """The name of the function, or of the initialised variable, around this point."""
    owner = outline_of(view.program, view.path).scope_at(position).owner
    return owner.name if owner else ""


def declared_in(program: Program, path: str, name: str) -> list[Declaration]:
    def search() -> list[Declaration]:
        try:
            return list(_search(program, path, name))
        except Abandoned:
            return []  # Whoever needs the name will say that it was not found.

    return program.remember(("declared", path, name), search)


def find(view: View, position: int, qualified: tuple[str, ...]) -> list[Declaration]:
    """What the name can mean at this point, the innermost first. Overloads are all there."""
    found = view.program.remember((view, "find", qualified), _visible, view, qualified)
    if all(each.scope == found[0].scope for each in found):
        return found  # Its own file's come first.
    view.has_ambiguous_names = True
    here = outline_of(view.program, view.path).scope_at(position).path
    return sorted(found, key=lambda each: (_distance(each, here, qualified), each.path != view.path))


def definitions_of(view: View, prototype: Declaration) -> list[Declaration]:
    """Of what a header only declares: in the source file of the same name, or else in any."""
    program = view.program
    program.trace.add(prototype.name + DEFINED_ELSEWHERE)
    stem = posixpath.splitext(posixpath.basename(prototype.path))[0]
    siblings = [path for ending in COMPILED for path in program.by_file_name.get(stem + ending, ())]
    for paths in (siblings, (path for path in program.sources if path.endswith(COMPILED))):
        found = [
            each
            for each in _active(view, program.mentioning(paths, prototype.name), prototype.name)
            if each.kind != "prototype" and each.scope[-1:] == prototype.scope[-1:]
        ]
        if found:
            closest = nearest(prototype.path, {each.path for each in found})
            return [each for each in found if each.path == closest]
    return []


def _visible(view: View, qualified: tuple[str, ...]) -> list[Declaration]:
    program, name = view.program, qualified[-1]
    program.trace.add(name)
    own = list(_active(view, [view.path], name))
    if len(qualified) == 1 and own and all(each.kind in ("variable", "alias") for each in own):
        return own  # It hides what the headers declare, or would not compile.
    headers = view.headers()
    if len(qualified) > 1:
        near = _among(program, headers, "mention", qualified[-2])
        paths = [view.path, *sorted(_among(program, near, "declare", name))]
        if found := [each for each in _active(view, paths, name) if each.scope[-1:] == qualified[-2:-1]]:
            return found
    found = list(_active(view, [view.path, *sorted(_among(program, headers, "declare", name))], name))
    # A qualifier may be an alias or a macro, which is not followed.
    return found if len(qualified) == 1 else found[: len(found) == 1]


def _among(
    program: Program, headers: Set[str], relation: Literal["mention", "declare"], name: str
) -> set[str]:
    """Each header is searched once for a name, however many files include it."""
    searched, found = program.remember((relation, name), lambda: (set[str](), set[str]()))
    if fresh := headers - searched:
        mentioning = program.mentioning(fresh, name)
        found.update(path for path in mentioning if relation == "mention" or declared_in(program, path, name))
        searched |= fresh
    return found & headers


def _active(view: View, paths: Iterable[str], name: str) -> Iterator[Declaration]:
    for path in paths:
        if found := declared_in(view.program, path, name):
            view.program.trace.add(path)
            seen = view.of(path)
            yield from (each for each in found if seen.holds(seen.file.terms_at(each.start)))


def _distance(
    declaration: Declaration, here: tuple[str, ...], qualified: tuple[str, ...]
) -> tuple[bool, int]:
    home = declaration.scope[: max(len(declaration.scope) + 1 - len(qualified), 0)]
    return here[: len(home)] != home, -len(home)


def _search(program: Program, path: str, name: str) -> Iterator[Declaration]:
    file = program.file(path)
    text = file.text
    places = places_of(name, text, file.find)
    if len(places) > MAX_MENTIONS:
        return
    for at in places:
        follower = _FOLLOWER.match(text, at + len(name))
        if not follower or (follower[1] in ",}" and not file.has_enums) or _is_a_use(file, at):
            continue
        scope = outline_of(program, path).scope_at(at)
        if scope.kind == "enum" and follower[1] in "=,}":
            if head_before(file, at).rstrip()[-1:] in ("", ","):
                yield Declaration("enumerator", name, path, scope.path, None, "", scope.start, scope.end)
        elif scope.holds_declarations and follower[1] not in ",}":
            yield from _declaration(file, scope, name, at, follower)


def _is_a_use(file: SourceFile, at: int) -> bool:
    """As far as its line shows, which spares most files an outline."""
    line = file.text[max(at - _LONGEST_LEAD, 0) : at].rpartition("\n")[2]
    return _IN_AN_EXPRESSION.search(line) is not None or not file.is_code(at)


def _declaration(
    file: SourceFile, scope: Scope, name: str, at: int, follower: re.Match[str]
) -> Iterator[Declaration]:
    head = head_before(file, at)
    qualified = _QUALIFIERS_BACKWARDS.match(head[::-1])
    assert qualified
    head, qualifiers = head[: len(head) - qualified.end()], qualified[0][::-1]
    parts = _TYPE_IN_HEAD.match(head)
    assert parts
    written = parts["type"].strip()
    if not _ENDS_A_TYPE.search(written[-8:]) or "=" in written or head.count("(") != head.count(")"):
        return
    start = at + len(name)
    end, has_body = extent(file, start)
    last_word = written.split()[-1]
    kind: Kind
    if last_word == "using" or "typedef" in written.split():
        kind = "alias" if follower[1] == "=" or last_word != "using" else "prototype"
    elif last_word in ("struct", "class", "enum", "union", "namespace"):
        if not has_body or "enum" in written.split() or last_word == "namespace":
            return
        kind = "class"
    elif follower[1] == "(" and (has_body or not _VALUE_GIVEN.match(file.text, follower.end())):
        kind = "function" if has_body else "prototype"
    else:
        kind = "prototype" if file.text[start:end].strip() == "" else "variable"
    if kind == "prototype" and last_word == "using":
        return
    inside = (*scope.path, *qualifiers.replace("::", " ").split())
    yield Declaration(kind, name, file.path, inside, parts["template"], written, start, end)


def extent(file: SourceFile, position: int) -> tuple[int, bool]:
    """Where the declaration ends, before its `;`, and whether it ends in braces."""
    assigns = file.text[position : position + 64].lstrip().startswith("=")
    while found := _BODY_OR_END.search(file.text, position):
        position = found.end()
        if found[0] == ";":
            return found.start(), False
        if found[0] in "({":
            position = file.group_end(found.start())
            if found[0] == "{" and not assigns:
                return position, True
    return len(file.text), False
