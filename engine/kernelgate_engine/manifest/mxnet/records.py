"""What one source file of MXNet registers, and the names under which a manifest holds it."""

from typing import Literal

from kernelgate_engine.manifest.records import Place, Record, Unread

CPU = "cpu"
GPU = "gpu"
SUBGRAPH = "subgraph"
"""The provider of subgraph passes, whose `op` is `BACKEND/PropertyClass`."""

COMPUTE = "compute"
"""The constraint whose types are an operator's compute functions on one backend."""
AFTER = "after"
"""The constraint that names the pass before this one."""

DEFAULT_LEVEL = 10

Kind = Literal["operator", "property", "function", "pass"]

MACROS: dict[str, Kind] = {
    "NNVM_REGISTER_OP": "operator",
    "MXNET_REGISTER_OP_PROPERTY": "property",
    "MXNET_REGISTER_NDARRAY_FUN": "function",
    "MXNET_REGISTER_SIMPLE_OP": "function",
    "MXNET_REGISTER_SUBGRAPH_PROPERTY": "pass",
}


class Function(Record, frozen=True):
    """`set_attr<FCompute>("FCompute<gpu>", ...)`"""

    name: str
    backend: str
    place: Place
    level: int = DEFAULT_LEVEL
    """Of two functions, the one with the higher level wins. Two with one level are refused."""


class Alias(Record, frozen=True):
    name: str
    place: Place


class Registration(Record, frozen=True):
    """One chain of calls on a registration macro. An operator may be opened by any number of them."""

    kind: Kind
    name: str
    place: Place
    condition: str
    active: bool
    describes: bool = False
    """It says what the operator is, and does not only attach things to it."""
    parses: bool = False
    """It sets the attribute parser, and so supersedes a legacy property of the same name."""
    functions: tuple[Function, ...] = ()
    aliases: tuple[Alias, ...] = ()


class FileRegistrations(Record, frozen=True):
    registrations: list[Registration] = []
    unread: list[Unread] = []
