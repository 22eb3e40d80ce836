"""What a reader finds in a tree."""

from typing import Literal

import msgspec

ONNX_DOMAIN = "ai.onnx"
MXNET_DOMAIN = "mxnet"


class Record(msgspec.Struct, frozen=True, array_like=True, gc=False):
    pass


class Place(Record, frozen=True, order=True):
    path: str
    line: int


class Constraint(Record, frozen=True):
    name: str
    types: tuple[str, ...]
    """Sorted type strings, such as `tensor(float)`."""
    place: Place
    """Where the name is written: inside a wrapper macro, if it is there."""
    from_blanket_list: bool = False
    """The types come from `AllTensorTypes()` or its kin, which exceed old schemas by design."""


class ArgumentIndex(Record, frozen=True):
    method: str
    """The builder call, such as `InputMemoryType` or `Alias`."""
    side: Literal["input", "output"]
    index: int
    place: Place


class Listing(Record, frozen=True):
    """A row of a registration table."""

    path: str
    line: int
    active: bool = True
    condition: str = ""

    def without_line(self) -> tuple[object, ...]:
        return self.path, self.active, self.condition


class Kernel(Record, frozen=True):
    provider: str
    domain: str
    op: str
    since: int
    until: int | None
    constraints: tuple[Constraint, ...]
    """Sorted by name."""
    hash: int
    path: str
    line: int
    """With `path`, the outermost macro invocation, or the table row, that makes this kernel."""
    type_token: str = ""
    """What tells the typed kernels of one range apart, such as `float` or `int8_t_float`."""
    token_types: tuple[str, ...] = ()
    """The tensor types that the token's arguments name, where they are types."""
    range_place: Place | None = None
    """Where the since-version is written, if not at `path` and `line`."""
    hash_constraints: tuple[Constraint, ...] = ()
    """From `FixedTypeConstraintForHash`: hashed in place of `constraints`."""
    indices: tuple[ArgumentIndex, ...] = ()
    condition: str = ""
    """The preprocessor condition under which a build registers it. Empty if there is none."""
    training: bool = False
    listings: tuple[Listing, ...] = ()
    """The table rows that name it."""
    alias_of: str = ""
    """MXNet: the operator that this name is an alias of."""

    def without_lines(self) -> tuple[object, ...]:
        """Everything that a rule can tell apart. A row added to a table moves a thousand others down."""
        return (
            (self.provider, self.domain, self.op, self.since, self.until, self.hash, self.alias_of),
            (self.path, self.type_token, self.token_types, self.condition, self.training),
            [(each.name, each.types, each.from_blanket_list) for each in self.constraints],
            sorted({(each.method, each.side, each.index) for each in self.indices}),
            [row.without_line() for row in self.listings],
        )


class UndefinedRow(Record, frozen=True):
    """A table row whose kernel is defined nowhere."""

    provider: str
    domain: str
    op: str
    since: int
    until: int | None
    type_token: str
    listing: Listing


class HashReference(Record, frozen=True):
    """A hash written in the source."""

    hash: int
    place: Place
    replaces: int | None = None
    """In the old-to-new table, the old hash. None in a look-up table."""
    label: str = ""
    """In a look-up table, the key, such as `Transpose_1`."""


class Unread(Record, frozen=True):
    """Something that may register a kernel, and could not be evaluated."""

    path: str
    line: int
    reason: str
    provider: str = ""
    op: str = ""
    """With `provider`, what it would register. Each is empty where it is not known."""


class Registrar(Record, frozen=True):
    """A function that registers kernels, itself or through others."""

    path: str
    function: str
    is_called: bool
    """By code in sight. Its kernels count either way, since a provider's factory may be out of sight."""


class Manifest(Record, frozen=True):
    kernels: tuple[Kernel, ...] = ()
    """Defined, in a table, and in the build."""
    inactive: tuple[Kernel, ...] = ()
    """Defined and in a table, but behind a flag that is off or unknown."""
    unlisted: tuple[Kernel, ...] = ()
    """Defined, but in no table."""
    undefined: tuple[UndefinedRow, ...] = ()
    hash_references: tuple[HashReference, ...] = ()
    unread: tuple[Unread, ...] = ()
    registrars: tuple[Registrar, ...] = ()
