"""Stands for ONNX's `OpSchema`, and follows the calls that decide a signature."""

from __future__ import annotations

from typing import Self

from kernelgate_engine.cpp.values import Native, Unknown, Value, first_unknown
from kernelgate_engine.manifest.records import ONNX_DOMAIN, Place
from kernelgate_engine.schemas.parts import SetKey
from kernelgate_engine.schemas.records import OPTIONS, Parameter, Schema, TypeParameter, type_string

FOLLOWED = frozenset(
    ("SetName", "SetDomain", "SinceVersion", "Deprecate", "Input", "Output", "TypeConstraint", "FillUsing")
)


class SchemaBuilder(Native):
    def __init__(self, op: Value = "", copy_of: SetKey | None = None) -> None:
        self.op = op
        self.domain: Value = ""
        self.since: Value = copy_of.since if copy_of else 1
        self.key: SetKey | None = None
        self.copy_of = copy_of
        self._deprecated = False
        self._sides: dict[str, dict[int, Parameter]] = {"Input": {}, "Output": {}}
        self._types: dict[str, tuple[str, ...]] = {}

    def needs(self, method: str, arguments: tuple[str, ...]) -> bool:
        return method in FOLLOWED

    def call(self, method: str, arguments: list[Value]) -> Value:
        match method, arguments:
            case "SetName", [op]:
                self.op = op
            case "SetDomain", [domain]:
                self.domain = domain
            case "SinceVersion", [since]:
                self.since = since
            case "Deprecate", _:
                self._deprecated = True
            case "FillUsing", [fill] if callable(fill):
                if isinstance(outcome := fill([self]), Unknown):
                    self.fault = outcome
            case _ if method in FOLLOWED and (self.copy_of or not self._add(method, arguments)):
                self.fault = first_unknown(arguments) or Unknown(f"this use of `{method}` is not evaluated")
        return self

    def copy(self) -> Self:
        twin = type(self)()
        twin.__dict__ |= self.__dict__
        twin._sides = {side: dict(parameters) for side, parameters in self._sides.items()}
        twin._types = dict(self._types)
        return twin

    def name(self) -> tuple[str, str]:
        """The domain and the operator, each empty if it is not known."""
        domain = str(self.domain or ONNX_DOMAIN) if isinstance(self.domain, str) else ""
        return domain, str(self.op) if isinstance(self.op, str) else ""

    def schema(self, place: Place, active: bool) -> Schema | Unknown:
        domain, op = self.name()
        if self.fault or not (domain and op and isinstance(self.since, int)):
            unknown = self.fault or first_unknown([self.op, self.domain, self.since])
            return unknown or Unknown("its name, domain or version is not given")
        inputs, outputs = (tuple(side[i] for i in sorted(side)) for side in self._sides.values())
        types = tuple(TypeParameter(*each) for each in self._types.items())
        return Schema(domain, op, int(self.since), inputs, outputs, types, self._deprecated, place, active)

    def _add(self, method: str, arguments: list[Value]) -> bool:
        match method, arguments:
            case "Input" | "Output", [int(index), str(name), _, str(kind), *more]:
                option = more[0] if more else "Single"
                if isinstance(option, str) and option in OPTIONS:
                    self._sides[method][int(index)] = Parameter(str(name), type_string(kind), OPTIONS[option])
                    return True
            case "TypeConstraint", [str(name), list(types), *_] if all(isinstance(t, str) for t in types):
                tensors = (each if "(" in each else f"tensor({each})" for each in map(type_string, types))
                self._types[str(name)] = tuple(sorted(set(tensors)))
                return True
        return False
