"""What is built into the evaluation of schemas: ONNX's macros and functions, which are not in the tree."""

from __future__ import annotations

import re
from functools import partial

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.code import unmarked
from kernelgate_engine.cpp.frames import Builtin, Dialect, Frame, Invocation
from kernelgate_engine.cpp.interpreter import Interpreter
from kernelgate_engine.cpp.standard import NPOS
from kernelgate_engine.cpp.values import Unknown, Value
from kernelgate_engine.schemas.builder import SchemaBuilder
from kernelgate_engine.schemas.parts import SetKey
from kernelgate_engine.schemas.records import OPTIONS
from kernelgate_engine.schemas.type_lists import type_list

_CLASS_NAME = re.compile(r"_CLASS_NAME\s*\(\s*(\w+)\s*,\s*(\d{1,9})\s*,\s*(\w+)\s*\)")
_CONSTANTS = {"ONNX_DOMAIN": "", "AI_ONNX_ML_DOMAIN": "ai.onnx.ml", "npos": NPOS}


def set_key(code: str) -> SetKey | None:
    found = _CLASS_NAME.search(unmarked(code))
    return SetKey(found[1], int(found[2]), found[3]) if found else None


class SchemaInterpreter(Interpreter):
    def __init__(self) -> None:
        functions: dict[str, Builtin] = {
            "OpSchema": self._new,
            "GetOpSchema": _existing,
            "ONNX_OPERATOR_SCHEMA": lambda call: SchemaBuilder("".join(call.arguments)),
            "ONNX_OPERATOR_SET_SCHEMA": self._in_onnx_set,
            "ONNX_OPERATOR_SET_SCHEMA_EX": lambda call: self._in_set(call.arguments, call.frame),
            "AddRepeatedInputs": partial(self._repeated, "Input"),
            "AddRepeatedOutputs": partial(self._repeated, "Output"),
        }
        super().__init__(Dialect(functions, classes={"OpSchema": SchemaBuilder}, constant=_constant))

    def call_declared(self, name: syntax.Name, arguments: list[Value], frame: Frame) -> Value:
        types = type_list(name.path[-1]) if name.path[-2:-1] == ("OpSchema",) else None
        return types or super().call_declared(name, arguments, frame)

    def _new(self, call: Invocation) -> Value:
        [first] = self.each(call.arguments[:1], call.frame) or [""]
        return first.copy() if isinstance(first, SchemaBuilder) else SchemaBuilder(first)

    def _in_onnx_set(self, call: Invocation) -> Value:
        op, *rest = call.arguments or ("",)
        return self._in_set((op, "Onnx", "ONNX_DOMAIN", *rest[:1], "true", *rest[1:]), call.frame)

    def _in_set(self, arguments: tuple[str, ...], frame: Frame) -> Value:
        if len(arguments) != 6:
            return Unknown("the macro that defines it is given the wrong number of arguments")
        op, owner, domain, since, _, code = arguments
        built = self.evaluate(code, frame)
        builder = built.copy() if isinstance(built, SchemaBuilder) else SchemaBuilder()
        if not isinstance(built, SchemaBuilder):
            builder.fault = built if isinstance(built, Unknown) else Unknown("no `OpSchema` is built here")
        builder.op, builder.domain, builder.since = op, *self.each((domain, since), frame)
        if isinstance(builder.since, int):
            builder.key = SetKey(owner, int(builder.since), op)
        return builder

    def _repeated(self, side: str, call: Invocation) -> Value:
        """Lamb has a thousand groups of parameters. The first stands for all, with a variadic end."""
        match self.each(call.arguments, call.frame):
            case [SchemaBuilder() as builder, int(start), int(), list(names), _, list(types), option]:
                for offset, (name, kind) in enumerate(zip(names, types, strict=False), 1):
                    its_option = "Variadic" if offset == len(names) else option
                    builder.call(side, [start + offset - 1, f"__group_0__{name}", "", kind, its_option])
                return None
        return NotImplemented


def _existing(call: Invocation) -> Value:
    key = set_key("".join(call.name.arguments or ()))
    return SchemaBuilder(key.op, key) if key else Unknown("which schema `GetOpSchema` gives is not known")


def _constant(path: tuple[str, ...]) -> Value:
    name = path[-1]
    return name if name in OPTIONS else _CONSTANTS.get(name, NotImplemented)
