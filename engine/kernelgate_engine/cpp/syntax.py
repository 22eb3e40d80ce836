"""Expressions and statements. What stands in brackets stays text until its value is needed."""

from __future__ import annotations

import msgspec


class Node(msgspec.Struct, frozen=True, gc=False):
    pass


class Literal(Node, frozen=True):
    value: int | float | str | None


class Name(Node, frozen=True):
    path: tuple[str, ...]
    """`a::b<T>::c` is `("a", "b", "c")`."""
    arguments: tuple[str, ...] | None = None
    """Those of the last part, if it is a template's name."""
    owner: Name | None = None
    """`a::b<T>` in `a::b<T>::c`."""


class Call(Node, frozen=True):
    callee: Node
    arguments: str
    braced: bool = False


class MethodCall(Node, frozen=True):
    name: Name
    arguments: str


class Chain(Node, frozen=True):
    """`target.a(...).b(...)`, kept flat since a builder's chain can be long."""

    target: Node
    calls: list[MethodCall]


class Field(Node, frozen=True):
    target: Node
    name: str


class Index(Node, frozen=True):
    target: Node
    index: str


class Braces(Node, frozen=True):
    items: str


class Lambda(Node, frozen=True):
    parameters: str
    body: str


class Unary(Node, frozen=True):
    sign: str
    operand: Node


class Binary(Node, frozen=True):
    sign: str
    left: Node
    right: Node


class Choice(Node, frozen=True):
    test: Node
    when_true: Node
    when_false: Node


class Assignment(Node, frozen=True):
    target: Node
    value: Node


class Variable(Node, frozen=True):
    """A declared variable, parameter or field."""

    type: str
    name: str
    initial: str | None = None


class Statement(Node, frozen=True):
    text: str


class Simple(Statement, frozen=True):
    """An expression or a declaration."""


class Return(Statement, frozen=True):
    pass


class Jump(Statement, frozen=True):
    """`break` or `continue`."""


class Block(Statement, frozen=True):
    pass


class If(Statement, frozen=True):
    test: str
    when_true: Statement
    when_false: Statement | None


class Loop(Statement, frozen=True):
    start: str
    test: str
    step: str
    body: Statement
    tests_first: bool = True


class ForEach(Statement, frozen=True):
    variable: str
    items: str
    body: Statement


class Unsupported(Statement, frozen=True):
    """Such as `switch`."""
