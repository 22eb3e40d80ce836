"""`KernelDefBuilder`, and its twin in the plugin API."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import Literal, Self

from kernelgate_engine.cpp.program import Program
from kernelgate_engine.cpp.values import Native, Unknown, Value, first_unknown
from kernelgate_engine.manifest.hashing import kernel_hash
from kernelgate_engine.manifest.records import ONNX_DOMAIN, ArgumentIndex, Constraint, Kernel, Place

Side = Literal["input", "output"]

_NAME = attrgetter("name")
_OPEN_END = (1 << 31) - 1
_FIELDS = {
    "SetName": "op",
    "SetOperatorType": "op",
    "SetDomain": "domain",
    "Provider": "provider",
    "SetExecutionProvider": "provider",
}
_RANGES = ("SinceVersion", "SetSinceVersion")
_CONSTRAINTS = ("TypeConstraint", "AddTypeConstraint", "FixedTypeConstraintForHash")
_PAIR: tuple[Side, ...] = ("input", "output")
# What each argument counts. None is not an index.
_INDICES: dict[str, tuple[Side | None, ...]] = {
    "InputMemoryType": (None, "input"),
    "OutputMemoryType": (None, "output"),
    "SetInputMemType": ("input", None),
    "SetOutputMemType": ("output", None),
    "MayStridedInput": ("input",),
    **dict.fromkeys(("MayInplace", "Alias", "VariadicAlias", "MayStridedOutput"), _PAIR),
    **dict.fromkeys(("AddInputOutputAlias", "AddInputOutputAliases"), _PAIR),
    **dict.fromkeys(("AddInputOutputMutableAlias", "AddInputOutputMutableAliases"), _PAIR),
}
_NEEDED = frozenset((*_FIELDS, *_RANGES, *_CONSTRAINTS, *_INDICES))


class BlanketType(str):
    """From `AllTensorTypes()` or its kin."""


class Builder(Native):
    def __init__(self, on_build: Callable[[Builder], None] = lambda _: None) -> None:
        self.fields: dict[str, Value] = {"domain": ""}
        self.versions: list[Value] = [1]
        self.constraints: list[tuple[str, list[Value]]] = []
        self.indices: list[tuple[str, list[Value]]] = []
        self._on_build = on_build

    def needs(self, method: str, arguments: tuple[str, ...]) -> bool:
        # A function that computes indices does so for a variadic operator, by the thousand.
        is_computed = method in _INDICES and len(arguments) == 1 and arguments[0].endswith(")")
        return method in _NEEDED and not is_computed

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.fields, twin.constraints, twin.indices = dict(self.fields), [*self.constraints], [*self.indices]
        return twin

    def call(self, method: str, arguments: list[Value]) -> Value:
        if method in _FIELDS and arguments:
            self.fields[_FIELDS[method]] = arguments[0]
        elif method in _RANGES:
            self.versions = arguments
        elif method in _CONSTRAINTS:
            self.constraints.append((method, arguments))
        elif method in _INDICES:
            self.indices.append((method, arguments))
        elif method == "Build":
            self._on_build(self)
            return self.copy()
        return self

    def named(self, field: str) -> str:
        """The operator, domain or provider, or nothing if it is not known."""
        value = self.fields.get(field)
        return str(value) if isinstance(value, str) else ""

    def kernel(self, program: Program, site: Place) -> Kernel | Unknown:
        provider, domain, op = (self.fields.get(name) for name in ("provider", "domain", "op"))
        if self.fault:
            return self.fault
        match provider, domain, op, *self.versions:
            case (str(), str(), str(), int(since)):
                until = None
            case (str(), str(), str(), int(since), int(last)):
                until = None if last == _OPEN_END else int(last)
            case _:
                unknown = first_unknown([op, provider, domain, self.versions])
                return unknown or Unknown("it has no name, provider or version")
        try:
            enabled, default, fixed = self._constraints(program, site)
        except _Undecided as undecided:
            return undecided.unknown
        provider, op, domain = str(provider), str(op), str(domain) or ONNX_DOMAIN
        written = _place(since, program, site)
        return Kernel(
            provider,
            domain,
            op,
            int(since),
            until,
            enabled,
            kernel_hash(provider, domain, op, since, fixed or default),
            site.path,
            site.line,
            range_place=None if written == site else written,
            hash_constraints=fixed,
            indices=self._indices(program, site) if self.indices else (),
            training=site.path.startswith(program.profile.training_roots),
        )

    def _constraints(self, program: Program, site: Place) -> list[tuple[Constraint, ...]]:
        """Those that nodes are matched with, those hashed by default, and those fixed for the hash."""
        enabled: dict[str, Constraint] = {}
        default: dict[str, Constraint] = {}
        fixed: dict[str, Constraint] = {}
        for method, arguments in self.constraints:
            if len(arguments) < 2 or not isinstance(name := arguments[0], str):
                raise _Undecided(arguments)
            place = _place(name, program, site)
            types = _types(arguments[1])
            as_written = Constraint(str(name), _in_order(*types), place)
            if method == "FixedTypeConstraintForHash":
                fixed[name] = as_written
                continue
            default[name] = as_written
            types = _types(arguments[-1]) if len(arguments) > 2 else types
            is_blanket = BlanketType in map(type, types)
            enabled[name] = Constraint(as_written.name, _in_order(*dict.fromkeys(types)), place, is_blanket)
        return [tuple(sorted(each.values(), key=_NAME)) for each in (enabled, default, fixed)]

    def _indices(self, program: Program, site: Place) -> tuple[ArgumentIndex, ...]:
        found = []
        for method, arguments in self.indices:
            sides = _INDICES[method]
            calls = [arguments]
            if len(arguments) == 1 and sides == _PAIR and isinstance(arguments[0], list):
                calls = [pair for pair in arguments[0] if isinstance(pair, list)]
            elif len(arguments) == 1 and sides[0] is None:
                calls = [[None, *arguments]]  # The memory type is a template argument.
            for values in calls:
                for side, value in zip(sides, values, strict=False):
                    for index in value if isinstance(value, list) else [value]:
                        if side and isinstance(index, int):
                            found.append(
                                ArgumentIndex(method, side, int(index), _place(index, program, site))
                            )
        return tuple(found)


class _Undecided(Exception):
    def __init__(self, value: Value) -> None:
        self.unknown = first_unknown(value) or Unknown("a constraint is not a name with a list of types")


def _types(value: Value) -> list[str]:
    if isinstance(value, str):
        return [value]
    if not isinstance(value, list):
        raise _Undecided(value)
    if len(value) == 1:
        return _types(value[0])
    types = [each for each in value if isinstance(each, str)]
    if len(types) < len(value):
        raise _Undecided(value)
    return types


@lru_cache(maxsize=4096)
def _in_order(*types: str) -> tuple[str, ...]:
    return tuple(sorted(map(str, types)))


def _place(value: Value, program: Program, otherwise: Place) -> Place:
    mark = getattr(value, "mark", 0)
    return program.place(mark) if mark else otherwise
