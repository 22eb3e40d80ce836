"""Macro replacement on prepared code, by the rules of the standard."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Set
from functools import cache, partial
from operator import itemgetter

import msgspec

from kernelgate_engine.cpp.code import (
    MARK,
    TOO_DEEP,
    WORD_BREAKS,
    escape,
    last_word,
    nested,
    places_of,
    quote,
    readable,
    unmarked,
    words,
)
from kernelgate_engine.cpp.limits import MAX_MACRO_DEPTH, Budget, NotUnderstood

# Ends a name that was met inside its own replacement, and so is never replaced again.
_PAINT = "$"
_NO_NAMES: frozenset[str] = frozenset()
_BODY_TOKEN = re.compile(r"\s*##\s*|#\s*\w+|\w+|[^\w#]*[^\w#\s]|.")
_OPTIONAL = re.compile(r"__VA_OPT__\s*\(((?:[^()]|\([^()]*\))*)\)")
_MARK_BEFORE_PASTE = re.compile(rf"{MARK.pattern}(?=\s*##)")
_OPENING = re.compile(r"\s*\(")
_POSITION = itemgetter(0)
_JOINS = tuple("+-&|/*=\"'")
# After one of these, a replacement cannot take further arguments.
_ENDS_A_USE = frozenset(";,>")
_SEPARATES = WORD_BREAKS.difference(_JOINS)

_Use = tuple[int, Callable[[str], str] | None]
"""A parameter's index, and the form that its argument takes. With None, its macros are replaced."""


class _Body(msgspec.Struct, frozen=True):
    texts: list[str]
    """What stands between the parameters."""
    uses: list[_Use]
    in_order: Callable[[list[str]], tuple[str, ...]]
    """Arranges the texts, followed by the value of each use."""


class Macro:
    def __init__(self, name: str, definition: str) -> None:
        """`definition` is the prepared code that follows the name."""
        self.name = name
        self.parameters: list[str] | None = None
        self.variadic = False
        self.has_marks = "@" in definition
        body = definition
        if definition.startswith("("):
            listed, _, body = definition[1:].partition(")")
            self.variadic = "..." in listed
            names = [each.strip().removesuffix("...").strip() for each in listed.split(",")]
            self.parameters = [each or "__VA_ARGS__" for each in names] if listed.strip() else []
        self.words = None if "##" in body else set(words(body)).difference(self.parameters or ())
        """All that a replacement adds to its arguments, unless it pastes new ones."""
        self._body = self._compile(_OPTIONAL.sub(r"\1", body))
        self._body_if_no_more = self._compile(_OPTIONAL.sub("", body)) if "__VA_OPT__" in body else None

    def replacement(self, arguments: list[str], expand: Callable[[str], str], budget: Budget) -> str:
        """`expand` replaces the macros in an argument."""
        count = len(self.parameters or ())
        if self.variadic:
            arguments[count - 1 :] = [",".join(arguments[count - 1 :])]
        if len(arguments) != count and (count or "".join(arguments).strip()):
            raise NotUnderstood(f"{self.name} takes {count} arguments, and is given {len(arguments)}")
        body = self._body
        if self._body_if_no_more and self.variadic and not expand(arguments[-1]).strip():
            body = self._body_if_no_more
        values = body.texts.copy()
        for index, form in body.uses:
            values.append((form or expand)(arguments[index].strip()))
        pieces = body.in_order(values)
        # Paid before it is built, since one replacement can be as large as memory.
        budget.spend(1 + (sum(map(len, pieces)) >> 7))
        return "".join(pieces)

    def _compile(self, body: str) -> _Body:
        tokens = _BODY_TOKEN.findall(_MARK_BEFORE_PASTE.sub("", " ".join(body.split())))
        index_of = {name: index for index, name in enumerate(self.parameters or ())}
        texts: list[list[str]] = [[]]
        uses: list[_Use] = []
        for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
            if "##" in token:
                continue
            if token[0] == "#" and (name := token[1:].strip()) in index_of:
                uses.append((index_of[name], _as_string))
            elif token not in index_of:
                texts[-1].append(token)
                continue
            elif "##" in before and self.variadic and "".join(texts[-1]).endswith(","):
                texts[-1] = ["".join(texts[-1])[:-1]]
                uses.append((index_of[token], _after_comma))
            elif "##" in before or "##" in after:
                uses.append((index_of[token], unmarked))
            else:
                texts[-1].append(" " * before.endswith(_JOINS))
                uses.append((index_of[token], None))
            texts.append([" " * (uses[-1][1] is None and after.startswith(_JOINS))])
        places = {use: len(texts) + index for index, use in enumerate(dict.fromkeys(uses))}
        order = [each for index, use in enumerate(uses, 1) for each in (places[use], index)]
        return _Body(list(map("".join, texts)), list(places), itemgetter(0, *order) if order else tuple)


def _as_string(argument: str) -> str:
    return quote(argument if argument.isidentifier() else escape(readable(argument).replace(_PAINT, "")))


def _after_comma(argument: str) -> str:
    return f",{argument}" if argument else ""


class Expander:
    def __init__(
        self,
        find: Callable[[str], Macro | None],
        budget: Budget,
        sift: Callable[[Iterable[str]], Set[str]] = lambda words: set(filter(str.isidentifier, words)),
    ) -> None:
        """`sift` drops the words for which `find` need not be asked."""
        self._sift = sift
        self._find = find
        self._budget = budget
        self._depth = 0

    def expand(self, code: str) -> str:
        return self._expand(code, _NO_NAMES).replace(_PAINT, "")

    def _expand(self, code: str, open_macros: frozenset[str], among: Set[str] | None = None) -> str:
        """Only the words `among` can be macros, if that is known."""
        if not (present := self._sift(words(code) if among is None else among)):
            return code
        # The last first, so that the one that follows is always at the top.
        uses = [
            (at, macro)
            for name in present
            if (macro := self._find(name))
            for at in places_of(name, code, code.find)
        ]
        uses.sort(key=_POSITION, reverse=True)
        pieces: list[str] = []
        done, last_use, replaced = 0, "", ""
        while uses:
            at, macro = uses.pop()
            if at < done:
                continue
            pieces.append(code[done:at])
            done = at + len(last_use)
            # A registration's macro names its class twice.
            if last_use and code[at:done] == last_use and code[done : done + 1] in _ENDS_A_USE:
                self._budget.spend(1 + (len(replaced) >> 7))
            else:
                following = uses[-1][0] if uses else len(code)
                replaced, done = self._replace(macro, code, at + len(macro.name), following, open_macros)
                last_use = code[at:done] if code[done : done + 1] in _ENDS_A_USE else ""
            pieces += replaced, "" if code[done : done + 1] in _SEPARATES else " "
        pieces.append(code[done:])
        return "".join(pieces)

    def _replace(
        self, macro: Macro, code: str, end: int, following: int, open_macros: frozenset[str]
    ) -> tuple[str, int]:
        """What stands for the macro whose name ends at `end`, and where the code goes on.

        No other macro is named before `following`.
        """
        if macro.name in open_macros:
            return macro.name + _PAINT, end
        arguments: list[str] = []
        if macro.parameters is not None:
            if not (opening := _OPENING.match(code, end)):
                return macro.name, end
            arguments, end = _arguments(code, opening.end())
        self._depth += 1
        try:
            if self._depth > MAX_MACRO_DEPTH:
                raise NotUnderstood(f"its macros nest more than {MAX_MACRO_DEPTH} deep")
            are_plain = end <= following
            expand = str if are_plain else partial(self._expand, open_macros=open_macros)
            body = macro.replacement(arguments, expand, self._budget)
            replaced = self._expand(
                body, open_macros | {macro.name}, macro.words if are_plain else None
            ).rstrip()
            # A replacement may end in a macro's name, whose arguments follow in the outer code.
            if replaced[-1:] not in WORD_BREAKS and _OPENING.match(code, end):
                last = last_word(replaced[-256:])
                if (tail := self._find(last)) and tail.parameters is not None:
                    more, end = self._replace(tail, code, end, following, open_macros)
                    replaced = replaced.removesuffix(last) + more
            return replaced, end
        finally:
            self._depth -= 1


@cache
def _argument() -> re.Pattern[str]:
    return re.compile(rf"([^(),]*+(?:{nested('(', ')')}[^(),]*+)*+)([,)])")


def _arguments(code: str, position: int) -> tuple[list[str], int]:
    end = code.find(")", position)
    if end >= 0 and "(" not in (flat := code[position:end]):
        return flat.split(","), end + 1
    arguments = []
    match = _argument().match
    while found := match(code, position):
        arguments.append(found[1])
        position = found.end()
        if found[2] == ")":
            return arguments, position
    raise NotUnderstood(TOO_DEEP)
