"""Joins each operator's definitions to the rows that list them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from kernelgate_config.profiles import Profile
from kernelgate_engine.cpp.conditions import both
from kernelgate_engine.cpp.program import shared_folders
from kernelgate_engine.manifest.calls import ALWAYS, CallGraph, Reach
from kernelgate_engine.manifest.hashing import kernel_hash
from kernelgate_engine.manifest.parts import CLASS_NAME, Defined, Packed, PackedFile
from kernelgate_engine.manifest.records import ONNX_DOMAIN, Kernel, Listing, Manifest, UndefinedRow, Unread
from kernelgate_engine.manifest.registrations import Group, Operator, Registrations, by_operator


class _File(msgspec.Struct, frozen=True):
    """What bears on all of a file's operators."""

    constants: dict[str, str]
    reach: dict[str, Reach]


_Inputs = list[tuple[_File, Packed]]


def link(
    files: Mapping[str, PackedFile], unread: Iterable[Unread], profile: Profile, earlier: dict[str, Group]
) -> Registrations:
    """`earlier` keeps the last of each group, since most are the same on both sides of a change."""
    calls = CallGraph(files)
    inputs: defaultdict[str, _Inputs] = defaultdict(list)
    for path, parts in files.items():
        file = _File(parts.constants, {owner: calls.reach(path, owner) for owner in parts.owners})
        for key, packed in parts.operators.items():
            inputs[key].append((file, packed))
    for key in earlier.keys() - inputs.keys():
        del earlier[key]
    for key, given in inputs.items():
        if key not in earlier or earlier[key].inputs != given:
            gist = [(file, packed.gist or packed.encoded) for file, packed in given]
            earlier[key] = Group(given, gist, partial(_join, given, profile))
    groups = {key: [earlier[key]] for key in inputs}
    claimed = {each for parts in files.values() for each in parts.claimed}
    for op, key in sorted({(op, key) for _, op, key in claimed if op != key}):
        groups.setdefault(op, []).append(earlier[key])
    return Registrations(
        groups,
        {(domain, op) for domain, op, _ in claimed},
        tuple(reference for parts in files.values() for reference in parts.hash_references),
        (*unread, *(each for parts in files.values() for each in parts.unread)),
        calls.registrars(files),
    )


def _join(inputs: _Inputs, profile: Profile) -> dict[str, Operator]:
    return by_operator(_Operator(inputs, profile).linked())


class _Operator:
    def __init__(self, inputs: _Inputs, profile: Profile) -> None:
        self._profile = profile
        self._defined: defaultdict[str, list[Defined]] = defaultdict(list)
        self._rows: defaultdict[str, list[Listing]] = defaultdict(list)
        self._undecided: set[str] = set()
        self._constants: dict[str, str] = {}
        self._active: list[Kernel] = []
        self._inactive: list[Kernel] = []
        for file, packed in inputs:
            parts = packed.parts()
            self._constants |= file.constants
            self._undecided.update(parts.undecided)
            for definition in parts.defined:
                self._defined[definition.class_name].append(definition)
            for row in parts.rows:
                self._rows[row.class_name].append(_behind(file.reach[row.owner], row.listing))
            for built in parts.built:
                self._list(built.kernel, True, [_behind(file.reach[built.owner], built.kernel.listings[0])])

    def linked(self) -> Manifest:
        undefined = []
        for class_name in [name for name in self._rows if name not in self._defined]:
            self._defined[class_name] = self._generated(class_name)
            if not self._defined[class_name] and not self._is_undecided(class_name):
                undefined += [self._undefined(class_name, row) for row in self._rows[class_name]]
        unlisted = []
        for class_name, definitions in self._defined.items():
            listed = self._rows.get(class_name, [])
            for definition in definitions:
                rows = listed if len(definitions) == 1 else self._rows_of(definition, definitions, listed)
                if rows:
                    self._list(definition.kernel, definition.active, rows)
                else:
                    unlisted.append(definition.kernel)
        return Manifest(tuple(self._active), tuple(self._inactive), tuple(unlisted), tuple(undefined))

    def _list(self, kernel: Kernel, is_compiled: bool, rows: list[Listing]) -> None:
        row = rows[0] if len(rows) == 1 else max(rows, key=attrgetter("active"))
        kernel = replace(kernel, listings=tuple(rows), condition=both(row.condition, kernel.condition))
        (self._active if is_compiled and row.active else self._inactive).append(kernel)

    def _rows_of(self, definition: Defined, rivals: list[Defined], rows: list[Listing]) -> list[Listing]:
        """A class name may be defined in several namespaces. A row means the one that is nearest to it."""

        def nearest(row: Listing) -> Defined:
            return max(rivals, key=lambda rival: shared_folders(rival.kernel.path, row.path))

        own = [row for row in rows if nearest(row).namespaces == definition.namespaces]
        # Or under opposite conditions, each with its row.
        return [row for row in own if row.active == definition.active] or own

    def _original(self, class_name: str) -> str:
        """The build makes ROCm's kernels from CUDA's source."""
        constant, _, rest = class_name.partition("_")
        return f"{self._profile.generated_providers.get(constant, constant)}_{rest}"

    def _is_undecided(self, class_name: str) -> bool:
        return not self._undecided.isdisjoint((class_name, self._original(class_name)))

    def _generated(self, class_name: str) -> list[Defined]:
        constant = class_name.partition("_")[0]
        provider = self._constants.get(constant, constant)
        found = []
        for original in self._defined.get(self._original(class_name), ()):
            kernel = original.kernel
            hashed = kernel.hash_constraints or kernel.constraints
            new_hash = kernel_hash(provider, kernel.domain, kernel.op, kernel.since, hashed)
            found.append(replace(original, kernel=replace(kernel, provider=provider, hash=new_hash)))
        return found

    def _undefined(self, class_name: str, row: Listing) -> UndefinedRow:
        if not (named := CLASS_NAME.fullmatch(class_name)):
            return UndefinedRow("", "", class_name, 0, None, "", row)
        provider, domain = (self._constants.get(each, each) for each in named.group("provider", "domain"))
        since, until = int(named["since"]), int(named["until"]) if named["until"] else None
        return UndefinedRow(
            provider, domain or ONNX_DOMAIN, named["op"], since, until, named["token"] or "", row
        )


def _behind(reach: Reach, row: Listing) -> Listing:
    if reach == ALWAYS:
        return row
    return Listing(row.path, row.line, row.active and reach[0], both(reach[1], row.condition))
