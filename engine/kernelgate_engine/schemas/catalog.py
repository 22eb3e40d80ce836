"""Every schema that a tree's build knows, and what cannot be told about them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter

from msgspec.structs import replace

from kernelgate_config.profiles import MXNET, Flags, Profile
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.records import Place, Unread
from kernelgate_engine.manifest.registrations import Registrations
from kernelgate_engine.schemas.own import read_own
from kernelgate_engine.schemas.pin import DEPENDENCIES, pinned_schemas, read_pin
from kernelgate_engine.schemas.records import Pin, Schema, UnreadSchema
from kernelgate_engine.schemas.standard import load_standard
from kernelgate_engine.source.tree import Tree


class Catalog:
    def __init__(
        self,
        schemas: Iterable[Schema],
        pin: Pin,
        unread: Iterable[UnreadSchema] = (),
        installed: Sequence[Schema] = (),
    ) -> None:
        """Of two schemas with one name and version, an active one is kept, and else the first."""
        self.pin = pin
        self._installed = installed
        self.unread = tuple(unread)
        self._versions: dict[tuple[str, str], tuple[Schema, ...]] = {}
        for schema in sorted(schemas, key=attrgetter("since")):
            known = self._versions.get((schema.domain, schema.op), ())
            if known and known[-1].since == schema.since:
                if known[-1].active or not schema.active:
                    continue
                known = known[:-1]
            self._versions[schema.domain, schema.op] = (*known, schema)

    @cached_property
    def domains(self) -> list[str]:
        return sorted({domain for domain, _ in self._versions})

    def operators(self, domain: str) -> list[str]:
        return sorted(op for its_domain, op in self._versions if its_domain == domain)

    def versions(self, domain: str, op: str) -> tuple[Schema, ...]:
        """Oldest first."""
        return self._versions.get((domain, op), ())

    def at(self, domain: str, op: str, opset: int) -> Schema | None:
        """The schema of a node in a model that imports this opset."""
        return next((schema for schema in reversed(self.versions(domain, op)) if schema.since <= opset), None)

    def after_pin(self, domain: str, op: str) -> list[Schema]:
        """The installed ONNX's schemas that are too new for the tree."""
        newest = self.pin.opsets.get(domain, 0)
        return [s for s in self._installed if s.op == op and s.domain == domain and s.since > newest]

    def can_tell(self, domain: str, op: str, through: int | None = None) -> bool:
        """Whether `versions` is complete for this operator: up to the opset `through`, or else in all."""
        return self.doubt(domain, op, through) is None

    def doubt(self, domain: str, op: str, through: int | None = None) -> Unread | None:
        """Why `versions` may be incomplete."""
        for unread in self.unread:
            if self._may_define(unread, domain, op):
                reason = f"a schema could not be read: {unread.reason}"
                return Unread(unread.place.path, unread.place.line, reason, op=op)
        newest = self.pin.opsets.get(domain)
        if self.pin.newer_than_package and newest is not None and (through is None or through > newest):
            place = self.pin.place or Place(DEPENDENCIES, 1)
            reason = "the tree's ONNX is newer than the installed onnx package; upgrade that package"
            return Unread(place.path, place.line, reason, op=op)
        return None

    def changed_since(self, base: "Catalog") -> set[tuple[str, str]]:
        """The operators whose schemas differ, or what can be told of them. A move is no change."""
        names = self._versions.keys() | base._versions.keys()
        changed = {
            name
            for name in names
            if (ours := self.versions(*name)) != (theirs := base.versions(*name))
            and _unplaced(ours) != _unplaced(theirs)
        }
        if (self.unread, self.pin.newer_than_package) != (base.unread, base.pin.newer_than_package):
            names |= {(each.domain, each.op) for each in self.unread + base.unread if each.op}
            changed |= {name for name in names if self.can_tell(*name) != base.can_tell(*name)}
        return changed

    def _may_define(self, unread: UnreadSchema, domain: str, op: str) -> bool:
        if unread.op:
            return unread.op == op and unread.domain in ("", domain)
        # A schema with no known name casts doubt only on the operators that have none.
        return unread.domain in ("", domain) and not self.versions(domain, op)


def _unplaced(schemas: tuple[Schema, ...]) -> list[Schema]:
    return [replace(schema, place=None) for schema in schemas]


def read_schemas(
    tree: Tree, profile: Profile, flags: Flags, registrations: Registrations, cache: Cache
) -> Catalog:
    """`flags` overrides the profile's."""
    if profile.dialect == MXNET.dialect:
        return Catalog((), Pin("", {}))
    standard = load_standard(cache)
    pin = read_pin(tree, registrations, standard)
    own, unread = read_own(tree, profile, flags, registrations, standard.schemas, cache)
    return Catalog([*own, *pinned_schemas(tree, pin, standard)], pin, unread, standard.schemas)
