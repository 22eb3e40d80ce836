"""Types as values: aliases, alias templates, parameter packs and the list operations of Boost.Mp11."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from string import whitespace
from typing import TYPE_CHECKING

from kernelgate_engine.cpp import declarations, syntax
from kernelgate_engine.cpp.code import excerpt, words
from kernelgate_engine.cpp.declarations import Declaration
from kernelgate_engine.cpp.frames import Frame
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.parser import parse, parse_list
from kernelgate_engine.cpp.values import Type, Value

if TYPE_CHECKING:
    from kernelgate_engine.cpp.interpreter import Interpreter

_DECORATION = re.compile(r"\b(?:static|constexpr|const|inline|typedef|extern|volatile)\b")
_FUNDAMENTAL = re.compile(r"(?:(?:unsigned|signed|long|short|int|char|float|double|bool|void|auto)\b\s*)+")
_LIBRARY_NAMESPACES = ("std", "gsl", "boost", "mp11")
_PARAMETER = re.compile(r"(?:(?P<pack>\.\.\.)\s*+)?\b(?P<name>\w++)\s*+(?:=(?P<default>.*))?$", re.DOTALL)


class Pack(tuple[Value, ...]):
    pass


def _distinct(items: Iterable[Value]) -> tuple[Value, ...]:
    return tuple(dict.fromkeys(items))


def _items(value: Value) -> tuple[Value, ...]:
    if not isinstance(value, Type):
        raise NotUnderstood("a list of types is needed here")
    return value.arguments


def _joined(lists: Sequence[Value]) -> tuple[Value, ...]:
    return tuple(item for each in lists for item in _items(each))


# From the first list's items and the other arguments, the items of the result.
_LIST_OPERATIONS: dict[str, Callable[[tuple[Value, ...], Sequence[Value]], Iterable[Value]]] = {
    "mp_push_back": lambda items, rest: (*items, *rest),
    "mp_push_front": lambda items, rest: (*rest, *items),
    "mp_set_push_back": lambda items, rest: _distinct((*items, *rest)),
    "mp_set_push_front": lambda items, rest: _distinct((*rest, *items)),
    "mp_append": lambda items, rest: (*items, *_joined(rest)),
    "mp_set_union": lambda items, rest: _distinct((*items, *_joined(rest))),
    "mp_set_difference": lambda items, rest: [item for item in items if item not in _joined(rest)],
    "mp_set_intersection": lambda items, rest: [i for i in items if all(i in _items(each) for each in rest)],
    "mp_remove": lambda items, rest: [item for item in items if item not in rest],
    "mp_unique": lambda items, _: _distinct(items),
    "mp_pop_front": lambda items, _: items[1:],
    "mp_pop_back": lambda items, _: items[:-1],
}


class Types:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter

    def of_code(self, code: str, frame: Frame) -> Value:
        """A type or, for a template argument such as `3`, a value."""
        code = _DECORATION.sub("", code).rstrip(f"&*{whitespace}").lstrip()
        if _FUNDAMENTAL.fullmatch(code):
            return Type(" ".join(code.split()))
        node = parse(code)
        return (
            self.of_name(node, frame)
            if isinstance(node, syntax.Name)
            else self._interpreter.value(node, frame)
        )

    def arguments(self, name: syntax.Name, frame: Frame) -> tuple[Value, ...]:
        return tuple(self.of_code(code, each) for code, each in unpacked(name.arguments or (), frame))

    def of_name(self, name: syntax.Name, frame: Frame) -> Value:
        last = name.path[-1]
        if frame.variables is not None and len(name.path) == 1 and last in frame.variables:
            return frame.variables[last]
        if name.owner:
            return self._member(name, frame)
        arguments = self.arguments(name, frame)
        if last in _LIST_OPERATIONS and arguments:
            first = arguments[0]
            items = tuple(_LIST_OPERATIONS[last](_items(first), arguments[1:]))
            frame.view.program.budget.spend(len(items) >> 3)
            return Type(first.name if isinstance(first, Type) else "", items)
        if last in ("mp_apply", "mp_rename") and len(arguments) == 2:
            template, items_of = arguments if last == "mp_apply" else reversed(arguments)
            return Type(template.name if isinstance(template, Type) else "", _items(items_of))
        if last in ("conditional_t", "mp_if_c") and len(arguments) == 3 and isinstance(arguments[0], int):
            return arguments[1 if arguments[0] else 2]
        if last.startswith("mp_") and last != "mp_list":
            raise NotUnderstood(f"`{last}` is not among the list operations that are evaluated")
        if name.path[0] in _LIBRARY_NAMESPACES or self._interpreter.dialect.is_plain_type(last):
            return Type(last, arguments)
        for declaration in declarations.find(frame.view, frame.position, name.path):
            if declaration.kind == "alias" and (name.arguments is not None or declaration.template is None):
                view = frame.view.of(declaration.path)
                aliased = partial(self._aliased, declaration, arguments, Frame(view, declaration.start))
                return view.program.remember((self._interpreter, view, declaration, arguments), aliased)
            if declaration.kind in ("variable", "enumerator"):
                return self._interpreter.value(name, frame)
            break
        return Type(last, arguments)

    def bind(self, declaration: Declaration, arguments: Sequence[Value], frame: Frame) -> Frame:
        """`frame`, with the declaration's template parameters."""
        if not declaration.template:
            return frame
        bound: dict[str, Value] = {}
        frame = frame.inner(bound)
        for index, written in enumerate(parse_list(declaration.template)):
            if not (parameter := _PARAMETER.search(written)):
                continue
            if parameter["pack"]:
                bound[parameter["name"]] = Pack(arguments[index:])
            elif index < len(arguments):
                bound[parameter["name"]] = arguments[index]
            elif parameter["default"]:
                bound[parameter["name"]] = self.of_code(parameter["default"], frame)
        return frame

    def _aliased(self, declaration: Declaration, arguments: Sequence[Value], frame: Frame) -> Value:
        code = frame.view.code(declaration.start, declaration.end).strip().removeprefix("=")
        return self.of_code(code or declaration.type, self.bind(declaration, arguments, frame))

    def _member(self, name: syntax.Name, frame: Frame) -> Value:
        found = self._interpreter.dialect.member_type(name, frame)
        if found is NotImplemented:
            raise NotUnderstood(f"{excerpt('::'.join(name.path))} is a member of a template")
        return found


def unpacked(items: Sequence[str], frame: Frame) -> list[tuple[str, Frame]]:
    """Each item with the frame to evaluate it in. `f<Types>()...` is one for each type of the pack."""
    found = []
    for item in items:
        if not item.endswith("..."):
            found.append((item, frame))
            continue
        variables: Mapping[str, Value] = frame.variables or {}
        packs = [(word, pack) for word in words(item) if isinstance(pack := variables.get(word), Pack)]
        if not packs:
            raise NotUnderstood(f"{excerpt(item)} expands a pack that is not known")
        word, pack = packs[0]
        found += [(item[:-3], frame.inner({word: each})) for each in pack]
    return found
