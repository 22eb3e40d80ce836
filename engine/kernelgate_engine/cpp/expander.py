"""Macro replacement on prepared code, by the rules of the standard."""

from __future__ import annotations

import re
from collections.abc import Callable, KeysView, Set
from functools import cache
from operator import itemgetter, mul

from kernelgate_engine.cpp.code import (
    MARK,
    TOO_DEEP,
    escape,
    find_word,
    is_word,
    nested,
    quote,
    readable,
    unmarked,
    words,
)
from kernelgate_engine.cpp.limits import MAX_MACRO_DEPTH, Budget, NotUnderstood

# Ends a name that was met inside its own replacement, and so is never replaced again.
_PAINT = "$"
_NO_NAMES: frozenset[str] = frozenset()
_BODY_TOKEN = re.compile(r"\s*##\s*|#\s*\w+|\w+|\s+|.", re.DOTALL)
_OPTIONAL = re.compile(r"__VA_OPT__\s*\(((?:[^()]|\([^()]*\))*)\)")
_OPENING = re.compile(r"\s*\(")
_POSITION = itemgetter(0)
_ONE_WORD = re.compile(r"[\w@]*").fullmatch
_JOINS = tuple("+-&|/*=\"'")

_EXPANDED, _AS_WRITTEN, _STRING, _AFTER_COMMA = range(4)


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
        self._uses: list[tuple[int, int]] = []
        self._counts: list[int] = []
        self._template = self._compile(_OPTIONAL.sub(r"\1", body))
        self._template_if_no_more = self._compile(_OPTIONAL.sub("", body)) if "__VA_OPT__" in body else None

    def replacement(self, arguments: list[str], expand: Callable[[str], str], budget: Budget) -> str:
        count = len(self.parameters or ())
        if self.variadic:
            arguments[count - 1 :] = [",".join(arguments[count - 1 :])]
        if len(arguments) != count and (count or "".join(arguments).strip()):
            raise NotUnderstood(f"{self.name} takes {count} arguments, and is given {len(arguments)}")
        values = []
        for index, use in self._uses:
            argument = arguments[index].strip()
            if use == _EXPANDED:
                values.append(expand(argument))
            elif use == _AS_WRITTEN:
                values.append(unmarked(argument) if "@" in argument else argument)
            elif use == _STRING:
                text = argument if argument.isidentifier() else escape(readable(argument).replace(_PAINT, ""))
                values.append(quote(text))
            else:
                values.append(f",{argument}" if argument else "")
        template = self._template
        if self._template_if_no_more is not None and not expand(arguments[-1]).strip():
            template = self._template_if_no_more
        # Paid before it is built, since one replacement can be as large as memory.
        budget.spend(1 + (len(template) + sum(map(mul, self._counts, map(len, values))) >> 7))
        return template.format(*values)

    def _compile(self, body: str) -> str:
        """A format string, with a field for each use of a parameter."""
        tokens = _BODY_TOKEN.findall(re.sub(rf"{MARK.pattern}(?=\s*##)", "", body.strip()))
        index_of = {name: index for index, name in enumerate(self.parameters or ())}
        pieces = []
        for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
            if "##" in token:
                continue
            if token[0] == "#" and (name := token[1:].strip()) in index_of:
                pieces.append(self._field(index_of[name], _STRING))
            elif token not in index_of:
                pieces.append(" " if token.isspace() else token.replace("{", "{{").replace("}", "}}"))
            elif "##" in before and self.variadic and pieces[-1:] == [","]:
                pieces[-1] = self._field(index_of[token], _AFTER_COMMA)
            elif "##" in before or "##" in after:
                pieces.append(self._field(index_of[token], _AS_WRITTEN))
            else:
                field = self._field(index_of[token], _EXPANDED)
                pieces.append(f"{' ' * (before in _JOINS)}{field}{' ' * (after in _JOINS)}")
        return "".join(pieces)

    def _field(self, index: int, use: int) -> str:
        if (index, use) not in self._uses:
            self._uses.append((index, use))
            self._counts.append(0)
        field = self._uses.index((index, use))
        self._counts[field] += 1
        return f"{{{field}}}"


class Expander:
    def __init__(
        self, names: KeysView[str] | None, find: Callable[[str], Macro | None], budget: Budget
    ) -> None:
        """`names` holds at least those for which `find` has a macro. With None, each word is tried."""
        self._names = names
        self._find = find
        self._budget = budget
        self._depth = 0
        self._met = 0

    def expand(self, code: str) -> str:
        return self._expand(code, _NO_NAMES).replace(_PAINT, "")

    def _expand(self, code: str, open_macros: frozenset[str], among: Set[str] | None = None) -> str:
        """Only the words `among` can be macros, if that is known."""
        if self._names is None:
            present = {word for word in words(code) if word.isidentifier()}
        elif _ONE_WORD(code) and code not in self._names:
            return code
        else:
            present = self._names & (words(code) if among is None else among)
        if not present:
            return code
        self._met += 1
        uses = []
        for name in present:
            if macro := self._find(name):
                at = -1
                while (at := find_word(code, name, at + 1)) >= 0:
                    uses.append((at, macro))
        if len(present) > 1:
            uses.sort(key=_POSITION)
        pieces = []
        done = 0
        for at, macro in uses:
            if at >= done:
                pieces.append(code[done:at])
                replaced, done = self._replace(macro, code, at + len(macro.name), open_macros)
                pieces.append(replaced)
                if is_word(code[done : done + 1]) or code[done : done + 1] in _JOINS:
                    pieces.append(" ")
        pieces.append(code[done:])
        return "".join(pieces)

    def _replace(self, macro: Macro, code: str, end: int, open_macros: frozenset[str]) -> tuple[str, int]:
        """What stands for the macro whose name ends at `end`, and where the code goes on."""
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
            met = self._met
            body = macro.replacement(arguments, lambda each: self._expand(each, open_macros), self._budget)
            among = macro.words if self._met == met else None
            replaced = self._expand(body, open_macros | {macro.name}, among).rstrip()
            # A replacement may end in a macro's name, whose arguments follow in the outer code.
            if is_word(replaced[-1:]) and _OPENING.match(code, end):
                last = words(replaced[-256:])[-1]
                if (tail := self._find(last)) and tail.parameters is not None:
                    more, end = self._replace(tail, code, end, open_macros)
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
