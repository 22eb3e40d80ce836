"""Operator schemas, as far as the rules and the kernel table need them."""

import re
from typing import Literal

from kernelgate_engine.manifest.records import Place, Record

Option = Literal["single", "optional", "variadic"]

OPTIONS: dict[str, Option] = {"Single": "single", "Optional": "optional", "Variadic": "variadic"}
"""By the names of ONNX's `FormalParameterOption`."""

RUN_TIME_DOMAINS = ("xnnpack",)
"""XNNPACK makes the schemas of its fused nodes as it partitions a graph."""


def type_string(written: str) -> str:
    """A schema's type as kernels spell it: `map(int64, float)` is `map(int64,tensor(float))`."""
    return re.sub(r"(seq\(|,)(\w+)\)", r"\1tensor(\2))", written.replace(" ", ""))


class Parameter(Record, frozen=True):
    name: str
    type: str
    """A type parameter such as `T`, or a type string such as `tensor(int64)`."""
    option: Option = "single"


class TypeParameter(Record, frozen=True):
    name: str
    types: tuple[str, ...]


class Schema(Record, frozen=True):
    domain: str
    op: str
    since: int
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    type_parameters: tuple[TypeParameter, ...]
    deprecated: bool = False
    place: Place | None = None
    """Where the tree defines it. None for a schema of ONNX."""
    active: bool = True
    """False behind a build flag that is off or unknown."""


class UnreadSchema(Record, frozen=True):
    place: Place
    reason: str
    domain: str = ""
    op: str = ""
    """With `domain`, what it would define. Each is empty where it is not known."""


class Pin(Record, frozen=True):
    """The version of ONNX that a tree is built with."""

    text: str
    """A tag, a branch or a commit. Empty if the tree names none."""
    opsets: dict[str, int]
    """The newest opset of each of ONNX's domains, as far as the installed package goes."""
    place: Place | None = None
    inferred: bool = False
    """`text` names no release, so the opsets are those that the tree's kernels reach."""
    newer_than_package: bool = False
