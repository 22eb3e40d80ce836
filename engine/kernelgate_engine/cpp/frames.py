"""The state of one evaluation, and what a dialect adds to the language."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping

import msgspec

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.values import Native, Value
from kernelgate_engine.cpp.view import View


class Frame(msgspec.Struct):
    view: View
    position: int
    """Where names are looked up from."""
    variables: ChainMap[str, Value] | None = None
    """Local variables and template parameters."""
    result_is_open: bool = False
    """A `return` was passed that the source does not decide."""

    def inner(self, variables: dict[str, Value]) -> Frame:
        known = self.variables
        return Frame(self.view, self.position, known.new_child(variables) if known else ChainMap(variables))

    def has(self, name: str) -> bool:
        return self.variables is not None and name in self.variables


class Invocation(msgspec.Struct):
    """A call of something that a dialect evaluates itself."""

    name: syntax.Name
    arguments: tuple[str, ...]
    """As code, since not all may be worth evaluating."""
    frame: Frame


Builtin = Callable[[Invocation], Value]


class Dialect(msgspec.Struct):
    """What is built in, because it is not in the tree or is not worth evaluating."""

    functions: Mapping[str, Builtin] = {}
    """By the last two parts of the name, or else by the last. One may decline with NotImplemented."""
    methods: Mapping[str, Builtin] = {}
    """Called on an object that is not known, such as a registry."""
    classes: Mapping[str, Callable[[], Native]] = {}
    """For a variable that is declared with no value."""
    constant: Callable[[tuple[str, ...]], Value] = lambda _: NotImplemented
    """Asked for a qualified name before the tree is searched."""
    is_plain_type: Callable[[str], bool] = lambda _: False
    """Names that are types in their own right, and so are not searched for."""
    member_type: Callable[[syntax.Name, Frame], Value] = lambda _, __: NotImplemented
    """Asked for `Template<...>::member`."""
