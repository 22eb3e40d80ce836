"""What is kept of a model: enough to look up each node's kernel."""

from collections.abc import Iterable

import msgspec

MAX_MODEL_BYTES = 128 << 20
LFS_POINTER = b"version https://git-lfs"

ABSENT = -1
"""In place of an optional argument that a node leaves out."""


def is_ort(content: bytes) -> bool:
    return content[4:8] == b"ORTM"


class Node(msgspec.Struct, frozen=True, array_like=True):
    name: str
    domain: str
    op: str
    opset: int
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    """With `inputs`, indices of `Model.types`."""
    has_function: bool = False
    """ONNX defines it by other operators, into which a runtime without a kernel expands it."""
    hash: int | None = None
    """The kernel that a saved `.ort` model names."""


class Model(msgspec.Struct, frozen=True):
    nodes: tuple[Node, ...] = ()
    """With those of subgraphs, and with the model's own functions written out."""
    types: tuple[str, ...] = ()
    """Of each value, such as `tensor(float)`. Empty where the model and ONNX's inference do not tell."""
    external_files: tuple[str, ...] = ()
    unparsed: str = ""
    """Why it is no model at all."""
    fault: str = ""
    """What ONNX's checker or shape inference holds against it."""
    too_new: bool = False
    """Its IR version or an opset is beyond the installed onnx package, whose verdict then means nothing."""


class Values:
    """Numbers a model's values. A subgraph sees the names of the graphs around it."""

    def __init__(self, types: list[str] | None = None, outer: dict[str, int] | None = None) -> None:
        self.types = [] if types is None else types
        self._numbers = dict(outer or {"": ABSENT})

    def inner(self) -> "Values":
        return Values(self.types, self._numbers)

    def declare(self, name: str, type_string: str) -> None:
        number = self._number(name)
        if number != ABSENT and type_string:
            self.types[number] = type_string

    def numbers(self, names: Iterable[str]) -> tuple[int, ...]:
        return tuple(map(self._number, names))

    def _number(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = len(self.types)
            self.types.append("")
        return self._numbers[name]
