"""Operator schemas, as far as the rules and the kernel table need them."""

from typing import Literal

from kernelgate_engine.manifest.records import Place, Record


class Parameter(Record, frozen=True):
    name: str
    type: str
    """A type parameter such as `T`, or a type string such as `tensor(int64)`."""
    option: Literal["single", "optional", "variadic"] = "single"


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
