"""What expressions evaluate to, beside Python's own `int`, `bool`, `str`, `list` and None."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Self

Value = object


class Number(int):
    mark: int

    @classmethod
    def written(cls, value: int, mark: int) -> Self:
        number = cls(value)
        number.mark = mark
        return number


class Text(str):
    mark: int

    @classmethod
    def written(cls, value: str, mark: int) -> Self:
        text = cls(value)
        text.mark = mark
        return text


class Unknown:
    """A value that the source does not decide. It spreads to whatever is computed from it."""

    def __init__(self, reason: str, from_caller: bool = False) -> None:
        self.reason = reason
        self.from_caller = from_caller
        """It is a parameter of the function where evaluation began."""


def from_caller(parameter: str) -> Unknown:
    return Unknown(f"`{parameter}` is given at run time", from_caller=True)


class Braced(list[Value]):
    """`{...}`, until a declared type says whether it is a list or a struct."""


class Struct(dict[str, Value]):
    pass


class Cursor(NamedTuple):
    """An iterator."""

    items: list[Value]
    offset: int


class Native:
    """An object of a class that a dialect evaluates itself, such as a builder."""

    fault: Unknown | None = None
    """Set once something was done to it that could not be followed."""

    def call(self, method: str, arguments: list[Value]) -> Value:
        raise NotImplementedError

    def needs(self, method: str, arguments: tuple[str, ...]) -> bool:
        """Whether the arguments of this method are worth evaluating."""
        return True

    def copy(self) -> Self:
        return self


class Type(NamedTuple):
    """A C++ type with its aliases resolved. `TypeList<float>` is `Type("TypeList", (Type("float"),))`."""

    name: str
    arguments: tuple[Value, ...] = ()


Function = Callable[[list[Value]], Value]


def first_unknown(value: Value) -> Unknown | None:
    if isinstance(value, list):
        return next(filter(None, map(first_unknown, value)), None)
    return value if isinstance(value, Unknown) else None
