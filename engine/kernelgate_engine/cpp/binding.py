"""Gives a variable, a parameter or a struct its value, as its declared type demands."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from kernelgate_engine.cpp import declarations, syntax
from kernelgate_engine.cpp.code import excerpt, group_end, last_word, words
from kernelgate_engine.cpp.declarations import Declaration
from kernelgate_engine.cpp.frames import Frame
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.parser import parse_list
from kernelgate_engine.cpp.standard import SEQUENCES
from kernelgate_engine.cpp.statements import declared, statements
from kernelgate_engine.cpp.values import Braced, Native, Struct, Type, Unknown, Value

if TYPE_CHECKING:
    from kernelgate_engine.cpp.interpreter import Interpreter

_CALL_OPERATOR = re.compile(r"\boperator\s*\(\s*\)\s*\(([^()]*)\)[^{;]*\{")
_ACCESS = re.compile(r"\b(?:public|private|protected)\s*:")
_SCALARS = ("int", "bool", "char", "size_t", "int32_t", "int64_t", "uint32_t", "string", "optional")


class Binder:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter

    def initial(self, variable: syntax.Variable, frame: Frame) -> Value:
        if variable.initial is not None:
            return self.converted(self._interpreter.evaluate(variable.initial, frame), variable.type, frame)
        named = last_word(variable.type.partition("<")[0])
        if named in self._interpreter.dialect.classes:
            return self._interpreter.dialect.classes[named]()
        if named in SEQUENCES:
            return []
        if named in _SCALARS:
            return None if named == "optional" else Unknown(f"`{variable.name}` is not given a value")
        return Struct()

    def converted(self, value: Value, written_type: str, frame: Frame) -> Value:
        if isinstance(value, Braced):
            try:
                return self.construct(self._interpreter.types.of_code(written_type, frame), value, frame)
            except NotUnderstood:
                return list(value)
        if written_type.endswith(("&", "*")):
            return value
        if isinstance(value, list | Struct):
            return type(value)(value)
        return value.copy() if isinstance(value, Native) else value

    def construct(self, kind: Value, items: Braced, frame: Frame) -> Value:
        if not isinstance(kind, Type) or kind.name in ("auto", "pair", "tuple"):
            return list(items)
        if kind.name in SEQUENCES:
            # `std::array<T, N>` may be written with two pairs of braces.
            if kind.name == "array" and len(items) == 1 and isinstance(inner := items[0], Braced):
                items = inner if all(isinstance(each, Braced) for each in inner) else items
            item_kind = kind.arguments[0] if kind.arguments else None
            return [self.construct(item_kind, i, frame) if isinstance(i, Braced) else i for i in items]
        if kind.name in _SCALARS:
            return items[0] if items else None if kind.name == "optional" else 0
        if not items and kind.name in self._interpreter.dialect.classes:
            return self._interpreter.dialect.classes[kind.name]()
        if not (found := self._class_body(kind, frame)):
            return list(items) if items else Struct()
        body, inside = found
        if _CALL_OPERATOR.search(body):
            return self.function_object(kind, frame)
        fields = self.fields(body)
        struct = Struct((f.name, self.initial(f, inside)) for f in fields[len(items) :] if f.initial)
        struct.update((f.name, None) for f in fields[len(items) :] if "optional" in f.type and not f.initial)
        struct.update(
            (f.name, self.converted(i, f.type, inside)) for f, i in zip(fields, items, strict=False)
        )
        return struct

    def fields(self, class_body: str) -> list[syntax.Variable]:
        members = (each.text for each in statements(_ACCESS.sub("", class_body)))
        return [field for each in members for field in declared(each) if "static" not in words(field.type)]

    def function_object(self, kind: Value, frame: Frame) -> Value:
        found = self._class_body(kind, frame) if isinstance(kind, Type) else None
        if not found or not (operator := _CALL_OPERATOR.search(found[0])):
            return Unknown("a function object's definition was not found")
        body, inside = found
        statements_of = body[operator.end() : group_end(body, operator.end() - 1) - 1]
        return partial(self._interpreter.executor.call, operator[1], statements_of, inside)

    def global_value(self, declaration: Declaration, frame: Frame) -> Value:
        if declaration.kind == "enumerator":
            key = (self._interpreter, frame.view, declaration.start)
            values = frame.view.program.remember(key, partial(self._enumerators, declaration, frame))
            return values.get(declaration.name, Unknown(f"`{declaration.name}` is not in this build"))
        code = f"{declaration.type} {declaration.name}{frame.view.code(declaration.start, declaration.end)}"
        if not (variables := declared(code)):
            return Unknown(f"{excerpt(code)} is not a declaration that can be evaluated")
        return self.initial(variables[0], frame)

    def _enumerators(self, declaration: Declaration, frame: Frame) -> dict[str, Value]:
        values: dict[str, Value] = {}
        value: Value = -1
        for item in parse_list(frame.view.code(declaration.start + 1, declaration.end - 1)):
            name, _, written = item.partition("=")
            if written:
                value = self._interpreter.evaluate(written, frame.inner(values))
            elif isinstance(value, int):
                value += 1
            values[name.strip()] = value
        return values

    def _class_body(self, kind: Type, frame: Frame) -> tuple[str, Frame] | None:
        for declaration in declarations.find(frame.view, frame.position, (kind.name,)):
            if declaration.kind == "class":
                view = frame.view.of(declaration.path)
                read = partial(view.code, declaration.start, declaration.end)
                code = view.program.remember((view, declaration), read)
                inside = self._interpreter.types.bind(
                    declaration, kind.arguments, Frame(view, declaration.start)
                )
                return code[code.find("{") + 1 : -1], inside
        return None
