"""Statements and declarators, from prepared code."""

import re
from collections.abc import Iterator
from functools import lru_cache

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.code import excerpt, group_end, split_list
from kernelgate_engine.cpp.limits import NotUnderstood

_START = re.compile(r"\s*+(\w++|\S)?")
_ELSE = re.compile(r"\s*else\b")
_CATCH = re.compile(r"\s*catch\s*(?=\()")
_HEADER = re.compile(r"\s*(?:constexpr|while)?\s*(?=\()")
_STOP = re.compile(r"[;(\[{]")
_RANGE_COLON = re.compile(r"(?<!:):(?!:)")
# No type is so long, and the pattern below is quadratic in it.
_LONG_HEAD = re.compile(r"[^=({]{1000}")
_DECLARATOR = re.compile(
    r"(?:\[\[\w+\]\]\s*)?(?P<type>[A-Za-z_:][\w\s:]*?(?:<[^=;{}]*>[\w\s:]*?)?(?:[\s*&]|\.\.\.)*(?:const\b[\s*&]*)?)"
    r"(?<=[\s*&>.])(?<!::)(?P<name>[A-Za-z_]\w*+)\s*+(?P<array>(?:\[[^\]]*\]\s*)*+)"
    r"(?:=(?!=)(?P<assigned>.*)|(?P<direct>[({].*)|$)",
    re.DOTALL,
)


def statements(code: str) -> Iterator[syntax.Statement]:
    position = 0
    while position < len(code):
        statement, position = _statement(code, position)
        yield statement


def simple_statements(header: str) -> list[str]:
    """The parts between the semicolons of an `if` or `for`."""
    parts = []
    position = 0
    while position <= len(header):
        end = _simple_end(header, position)
        parts.append(header[position:end].strip())
        position = end + 1
    return parts


@lru_cache(maxsize=4096)
def declared(code: str) -> tuple[syntax.Variable, ...]:
    """The variables that this declares, as in `int a = 1, b`. Empty if it is no declaration."""
    variables: list[syntax.Variable] = []
    for item in split_list(code):
        item = f"{variables[0].type} {item}" if variables else item
        found = None if _LONG_HEAD.match(item) else _DECLARATOR.fullmatch(item)
        if not found:
            break
        kind = found["type"].strip()
        initial = found["assigned"] or found["direct"]
        if found["direct"] and initial.startswith("("):
            initial = (
                " ".join(re.sub(r"\b(?:static|const|constexpr|inline|auto)\b|&", "", kind).split()) + initial
            )
        variables.append(
            syntax.Variable(f"std::array<{kind}>" if found["array"] else kind, found["name"], initial)
        )
    return tuple(variables)


@lru_cache(maxsize=4096)
def _statement(code: str, position: int) -> tuple[syntax.Statement, int]:
    first = _START.match(code, position)
    assert first
    keyword, after = first[1], first.end()
    if keyword == "{":
        end = group_end(code, after - 1)
        return syntax.Block(code[after : end - 1]), end
    if keyword == "if":
        test, end = _header(code, after)
        when_true, end = _statement(code, end)
        when_false = None
        if other := _ELSE.match(code, end):
            when_false, end = _statement(code, other.end())
        return syntax.If(code[position:end], test, when_true, when_false), end
    if keyword in ("for", "while", "switch"):
        header, end = _header(code, after)
        body, end = _statement(code, end)
        return _repetition(keyword, code[position:end], header, body), end
    if keyword == "do":
        body, end = _statement(code, after)
        test, end = _header(code, end)
        end = _simple_end(code, end) + 1
        return syntax.Loop(code[position:end], "", test, "", body, tests_first=False), end
    if keyword == "try":
        body, end = _statement(code, after)
        while handler := _CATCH.match(code, end):
            _, end = _statement(code, group_end(code, handler.end()))
        return body, end
    end = _simple_end(code, position)
    if keyword in ("return", "throw"):
        return syntax.Return(code[after:end].strip() if keyword == "return" else ""), end + 1
    if keyword in ("break", "continue"):
        return syntax.Jump(keyword), end + 1
    return syntax.Simple(code[position:end].strip()), end + 1


def _repetition(keyword: str, text: str, header: str, body: syntax.Statement) -> syntax.Statement:
    if keyword == "while":
        return syntax.Loop(text, "", header, "", body)
    if keyword == "for" and len(parts := simple_statements(header)) == 3:
        start, test, step = parts
        return syntax.Loop(text, start, test or "true", step, body)
    if keyword == "for" and (colon := _RANGE_COLON.search(header)):
        return syntax.ForEach(text, header[: colon.start()].strip(), header[colon.end() :], body)
    return syntax.Unsupported(text)


def _header(code: str, position: int) -> tuple[str, int]:
    if not (found := _HEADER.match(code, position)):
        raise NotUnderstood(f"{excerpt(code[position : position + 200])} does not start with `(`")
    end = group_end(code, found.end())
    return code[found.end() + 1 : end - 1], end


def _simple_end(code: str, position: int) -> int:
    while stop := _STOP.search(code, position):
        if stop[0] == ";":
            return stop.start()
        position = group_end(code, stop.start())
    return len(code)
