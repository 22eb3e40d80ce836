"""What one file of ONNX Runtime contributes, before definitions and tables are joined."""

import re
from typing import Self

import msgspec
from msgspec.structs import replace

from kernelgate_engine.cache import digest
from kernelgate_engine.manifest.records import HashReference, Kernel, Listing, Record, Unread

CLASS_NAME = re.compile(
    r"(?P<provider>[^_]++)_(?P<op>.[^_]*+(?:_[^_]*+)*?)_(?P<domain>[^_]++)_ver(?P<since>\d{1,9})(?:_(?P<until>\d{1,9}))?(?:_(?P<token>.+))?"
)


class Defined(Record, frozen=True):
    class_name: str
    kernel: Kernel
    active: bool
    namespaces: str
    """Those that its file opens, which tell two classes of one name apart."""


class Row(Record, frozen=True):
    class_name: str
    listing: Listing
    owner: str
    """The function, or the array outside any, that holds the table."""


class Built(Record, frozen=True):
    """A kernel that is made where it is registered. It has its one listing."""

    kernel: Kernel
    owner: str


class OperatorParts(Record, frozen=True):
    defined: list[Defined] = []
    undecided: list[str] = []
    """The class names of definitions that could not be evaluated."""
    rows: list[Row] = []
    built: list[Built] = []


class Call(Record, frozen=True):
    """Of a function that may register kernels."""

    callee: str
    caller: str
    condition: str
    active: bool


class FileParts(msgspec.Struct, array_like=True, gc=False):
    operators: dict[str, OperatorParts] = {}
    calls: list[Call] = []
    constants: dict[str, str] = {}
    """The providers and domains that the rows name."""
    hash_references: list[HashReference] = []
    unread: list[Unread] = []

    def of(self, op: str) -> OperatorParts:
        if op not in self.operators:
            self.operators[op] = OperatorParts()
        return self.operators[op]

    def add_built(self, kernel: Kernel, owner: str, active: bool, condition: str) -> None:
        listing = Listing(kernel.path, kernel.line, active, condition)
        self.of(kernel.op).built.append(Built(replace(kernel, listings=(listing,)), owner))


class Packed(Record, frozen=True):
    """`OperatorParts`, which stay encoded until they are joined."""

    encoded: bytes
    gist: str
    """The same for tables that differ only in their line numbers. Empty for what is no table."""

    @classmethod
    def of(cls, parts: OperatorParts) -> Self:
        rows = [(row.class_name, row.owner, row.listing.without_line()) for row in parts.rows]
        built = [(each.owner, each.kernel.without_lines()) for each in parts.built]
        gist = digest(parts.defined, parts.undecided, rows, built) if rows or built else ""
        return cls(msgspec.msgpack.encode(parts), gist)

    def parts(self) -> OperatorParts:
        return _decode_operator(self.encoded)


_decode_operator = msgspec.msgpack.Decoder(OperatorParts).decode


class PackedFile(Record, frozen=True):
    """`FileParts` as they are kept."""

    operators: dict[str, Packed]
    claimed: list[tuple[str, str, str]]
    """The domain and operator of its kernels, and the key in `operators`, which is from the class name."""
    owners: list[str]
    """Those of its rows and built kernels."""
    calls: list[Call]
    constants: dict[str, str]
    hash_references: list[HashReference]
    unread: list[Unread]

    @classmethod
    def of(cls, parts: FileParts) -> Self:
        claimed, owners = set[tuple[str, str, str]](), set[str]()
        for key, each in parts.operators.items():
            claimed.update([(made.kernel.domain, made.kernel.op, key) for made in each.defined + each.built])
            owners.update([listed.owner for listed in each.rows + each.built])
        packed = {key: Packed.of(each) for key, each in parts.operators.items()}
        rest = parts.calls, parts.constants, parts.hash_references, parts.unread
        return cls(packed, sorted(claimed), sorted(owners), *rest)
