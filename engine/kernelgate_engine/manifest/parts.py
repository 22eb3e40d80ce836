"""What one file of ONNX Runtime contributes, before definitions and tables are joined."""

import re

import msgspec

from kernelgate_engine.manifest.records import HashReference, Kernel, Listing, Record, Unread

CLASS_NAME = re.compile(
    r"(?P<provider>[^_]+)_(?P<op>.+?)_(?P<domain>[^_]+)_ver(?P<since>\d{1,9})(?:_(?P<until>\d{1,9}))?(?:_(?P<token>.+))?"
)


class Defined(Record, frozen=True):
    class_name: str
    kernel: Kernel
    active: bool


class Table(Record, frozen=True):
    """What one function, or one array outside any, registers."""

    owner: str
    rows: list[tuple[str, Listing]] = []
    """By the kernel's class name."""
    built: list[Kernel] = []
    """Kernels that are made on the spot, each with its one listing."""


class Call(Record, frozen=True):
    """Of a function that may register kernels."""

    callee: str
    caller: str
    condition: str
    active: bool


class FileParts(msgspec.Struct, array_like=True, gc=False):
    defined: list[Defined] = []
    undecided: list[str] = []
    """The class names of definitions that could not be evaluated."""
    tables: dict[str, Table] = {}
    calls: list[Call] = []
    constants: dict[str, str] = {}
    """The providers and domains that the rows name."""
    namespaces: str = ""
    """Those that it opens, which tell two classes of one name apart."""
    hash_references: list[HashReference] = []
    unread: list[Unread] = []

    def table(self, owner: str) -> Table:
        if owner not in self.tables:
            self.tables[owner] = Table(owner)
        return self.tables[owner]
