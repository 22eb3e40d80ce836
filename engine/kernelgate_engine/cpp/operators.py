"""C's integer operators."""

import operator
from collections.abc import Callable

_WORD = 1 << 64


def _wrapped(value: int) -> int:
    return value if -_WORD < value < _WORD else value % _WORD


def _quotient(left: int, right: int) -> int:
    """Rounds towards zero, unlike Python's."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


UNARY: dict[str, Callable[[int], int]] = {
    "!": operator.not_,
    "-": operator.neg,
    "+": operator.pos,
    "~": lambda value: -1 - value,
}

BINARY: dict[str, Callable[[int, int], int]] = {
    "*": lambda left, right: _wrapped(left * right),
    "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
    "+": lambda left, right: _wrapped(left + right),
    "-": lambda left, right: _wrapped(left - right),
    "<<": lambda left, right: _wrapped(left << min(right, 64)),
    ">>": operator.rshift,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&": operator.and_,
    "^": operator.xor,
    "|": operator.or_,
}

_LOOSEST_FIRST = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {sign: level for level, signs in enumerate(_LOOSEST_FIRST, 1) for sign in signs.split()}
