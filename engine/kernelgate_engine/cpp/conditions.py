"""The conditions of `#if` and its kin: how they are written down, and whether one holds."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.code import prepare
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.operators import BINARY, UNARY
from kernelgate_engine.cpp.parser import parse

_DEFINED = re.compile(r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_LEFT_OVER = re.compile(r"""(?<![\w"'])[A-Za-z_]\w*(?:\s*\([^()]*\))?""")
_BRACKETED = re.compile(r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
_SIMPLE = re.compile(r"!?(?:defined\(\w+\)|\w+)")


class Term(NamedTuple):
    """One of the conditions that all hold where a piece of code is compiled."""

    text: str
    position: int


def is_never(terms: Iterable[Term]) -> bool:
    """As under `#if 0`: no flag brings the code back."""
    return any(term.text in ("0", "!1", "false", "!true", "(0)") for term in terms)


def terms_of(keyword: str, text: str, position: int) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """What holds in this branch, and what holds in the branches after it."""
    if keyword == "else":
        return (), ()
    taken, declined = _both_ways(keyword, text)
    return tuple(Term(each, position) for each in taken), tuple(Term(each, position) for each in declined)


@lru_cache(maxsize=4096)
def _both_ways(keyword: str, text: str) -> tuple[list[str], list[str]]:
    if keyword.endswith("def"):
        text = f"{'!' if keyword.endswith('ndef') else ''}defined({text.partition(' ')[0]})"
    text = _DEFINED.sub(lambda found: f"defined({found[1] or found[2]})", text)
    return _simple_parts(text, "&&") or [text], [negation(p) for p in _simple_parts(text, "||") or [text]]


def _simple_parts(text: str, operator: str) -> list[str]:
    parts = [part.strip() for part in text.split(operator)]
    return parts if all(_SIMPLE.fullmatch(part) for part in parts) else []


def negation(text: str) -> str:
    if _SIMPLE.fullmatch(text):
        return text[1:] if text.startswith("!") else f"!{text}"
    return f"!({text})"


def conjunction(texts: Iterable[str]) -> str:
    distinct = [text for text in dict.fromkeys(texts) if text]
    return " && ".join(f"({text})" if len(distinct) > 1 and _is_loose(text) else text for text in distinct)


@lru_cache(maxsize=1024)
def condition_of(terms: tuple[Term, ...]) -> str:
    return conjunction(term.text for term in terms)


@lru_cache(maxsize=1024)
def both(first: str, second: str) -> str:
    """Two conjunctions as one, with each term once."""
    return conjunction(term for each in (first, second) for term in _terms_in(each))


def _terms_in(condition: str) -> list[str]:
    terms: list[str] = []
    for part in condition.split(" && "):
        if terms and terms[-1].count("(") > terms[-1].count(")"):
            terms[-1] += f" && {part}"
        else:
            terms.append(part)
    # With no brackets around it, an `||` binds last.
    return [condition] if any(_is_loose(term) for term in terms) else terms


def _is_loose(text: str) -> bool:
    return "||" in text and "||" in _BRACKETED.sub("", text)


def holds(text: str, is_defined: Callable[[str], bool], expand: Callable[[str], str]) -> bool:
    """As in a compiler, a name that nothing defines is 0. So is a query such as `__has_include(...)`."""
    decided = _DEFINED.sub(lambda found: str(int(is_defined(found[1] or found[2]))), text)
    if decided in ("0", "1", "!0", "!1"):
        return decided in ("1", "!0")
    try:
        return bool(_value(parse(_LEFT_OVER.sub(_number_for, expand(prepare(decided))))))
    except (ArithmeticError, ValueError):
        raise NotUnderstood(f"`#if {text}` has no value") from None


def _number_for(name: re.Match[str]) -> str:
    return "1" if name[0] == "true" else "0"


def _value(node: syntax.Node) -> int:
    match node:
        case syntax.Literal(int(value)):
            return value
        case syntax.Unary(sign, operand) if sign in UNARY:
            return UNARY[sign](_value(operand))
        case syntax.Binary("&&", left, right):
            return bool(_value(left) and _value(right))
        case syntax.Binary("||", left, right):
            return bool(_value(left) or _value(right))
        case syntax.Binary(sign, left, right):
            return BINARY[sign](_value(left), _value(right))
        case syntax.Choice(test, when_true, when_false):
            return _value(when_true if _value(test) else when_false)
    raise ValueError
