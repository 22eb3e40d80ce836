"""Joins definitions to the rows that list them, and rows to the calls that reach their table."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from kernelgate_config.profiles import Profile
from kernelgate_engine.cpp.conditions import conjunction
from kernelgate_engine.cpp.program import shared_folders
from kernelgate_engine.manifest.hashing import kernel_hash
from kernelgate_engine.manifest.parts import CLASS_NAME, Call, Defined, FileParts
from kernelgate_engine.manifest.records import ONNX_DOMAIN, Kernel, Listing, Manifest, UndefinedRow, Unread

_Reach = tuple[bool, str]
"""Whether the build runs a function, and on what condition."""

_ALWAYS: _Reach = (True, "")


def link(files: Mapping[str, FileParts], unread: Iterable[Unread], profile: Profile) -> Manifest:
    calls = _CallGraph(files)
    rows: defaultdict[str, list[Listing]] = defaultdict(list)
    defined: defaultdict[str, list[Defined]] = defaultdict(list)
    constants: dict[str, str] = {}
    listed: list[tuple[Kernel, bool]] = []
    for path, parts in files.items():
        constants |= parts.constants
        for definition in parts.defined:
            if flag := _self_registering_flag(definition, profile):
                kernel = definition.kernel
                row = Listing(kernel.path, kernel.line, False, f"defined({flag})")
                listed.append(_listed(kernel, False, [row]))
            else:
                defined[definition.class_name].append(definition)
        for table in parts.tables.values():
            reach = calls.reach(path, table.owner)
            for class_name, row in table.rows:
                rows[class_name].append(_behind(reach, row))
            listed += [_listed(each, True, [_behind(reach, each.listings[0])]) for each in table.built]

    for class_name in sorted(rows.keys() - defined.keys()):
        defined[class_name] = _generated(class_name, defined, constants, profile)
    unlisted: list[Kernel] = []
    for class_name, definitions in defined.items():
        for definition in definitions:
            own = rows.get(class_name, [])
            if len(definitions) > 1:
                own = _rows_of(definition, definitions, own, files)
            if own:
                listed.append(_listed(definition.kernel, definition.active, own))
            else:
                unlisted.append(definition.kernel)

    undecided = {name for parts in files.values() for name in parts.undecided}
    missing = [name for name in rows if not defined[name] and name not in undecided]
    listed.sort(key=lambda each: _order(each[0]))
    return Manifest(
        tuple(kernel for kernel, active in listed if active),
        tuple(kernel for kernel, active in listed if not active),
        tuple(sorted(unlisted, key=_order)),
        tuple(_undefined(name, row, constants) for name in missing for row in rows[name]),
        tuple(reference for parts in files.values() for reference in parts.hash_references),
        (*unread, *(each for parts in files.values() for each in parts.unread)),
    )


class _CallGraph:
    def __init__(self, files: Mapping[str, FileParts]) -> None:
        self._calls: defaultdict[str, list[tuple[str, Call]]] = defaultdict(list)
        self._homes: defaultdict[str, set[str]] = defaultdict(set)
        self._reach: dict[tuple[str, str], _Reach] = {}
        for path, parts in files.items():
            for call in parts.calls:
                self._calls[call.callee].append((path, call))
            for function in (*parts.tables, *(call.caller for call in parts.calls)):
                self._homes[function].add(path)

    def reach(self, path: str, function: str) -> _Reach:
        if (path, function) not in self._reach:
            self._reach[path, function] = _ALWAYS  # Stands if the function calls itself.
            ways = []
            for caller_path, call in self._calls.get(function, ()):
                if self._means(caller_path, function, path):
                    active, condition = self.reach(caller_path, call.caller)
                    ways.append((active and call.active, conjunction((condition, call.condition))))
            self._reach[path, function] = min(
                ways, key=lambda way: (not way[0], len(way[1])), default=_ALWAYS
            )
        return self._reach[path, function]

    def _means(self, caller_path: str, function: str, path: str) -> bool:
        """Several files may each have a function of one name. A call means the nearest."""
        homes = self._homes[function]
        if caller_path in homes:
            return caller_path == path
        return shared_folders(caller_path, path) == max(shared_folders(caller_path, home) for home in homes)


def _self_registering_flag(definition: Defined, profile: Profile) -> str:
    kernel = definition.kernel
    for folder, flag in profile.self_registering.items():
        if kernel.path.startswith(folder) or (
            not definition.active and f"defined({flag})" in kernel.condition.split(" && ")
        ):
            return flag
    return ""


def _behind(reach: _Reach, row: Listing) -> Listing:
    if reach == _ALWAYS:
        return row
    return Listing(row.path, row.line, row.active and reach[0], _joined(reach[1], row.condition))


def _joined(first: str, second: str) -> str:
    if not first or not second:
        return first or second
    if "||" in first or "||" in second:
        return conjunction((first, second))
    return conjunction((*first.split(" && "), *second.split(" && ")))


def _listed(kernel: Kernel, is_compiled: bool, rows: list[Listing]) -> tuple[Kernel, bool]:
    row = rows[0] if len(rows) == 1 else max(rows, key=lambda each: each.active)
    condition = _joined(row.condition, kernel.condition)
    return replace(kernel, listings=tuple(rows), condition=condition), is_compiled and row.active


def _rows_of(
    definition: Defined, rivals: list[Defined], rows: list[Listing], files: Mapping[str, FileParts]
) -> list[Listing]:
    """A class name may be defined in several namespaces. A row means the one that is nearest to it."""

    def namespaces(each: Defined) -> str:
        return files[each.kernel.path].namespaces

    def nearest(row: Listing) -> Defined:
        return max(rivals, key=lambda rival: shared_folders(rival.kernel.path, row.path))

    own = [row for row in rows if namespaces(definition) == namespaces(nearest(row))]
    # Or under opposite conditions, each with its row.
    return [row for row in own if row.active == definition.active] or own


def _generated(
    class_name: str, defined: Mapping[str, list[Defined]], constants: Mapping[str, str], profile: Profile
) -> list[Defined]:
    """The build makes ROCm's kernels from CUDA's source."""
    constant, _, rest = class_name.partition("_")
    provider = constants.get(constant, constant)
    found = []
    for original in defined.get(f"{profile.generated_providers.get(constant)}_{rest}", ()):
        kernel = original.kernel
        hashed = kernel.hash_constraints or kernel.constraints
        new_hash = kernel_hash(provider, kernel.domain, kernel.op, kernel.since, hashed)
        found.append(Defined(class_name, replace(kernel, provider=provider, hash=new_hash), original.active))
    return found


def _undefined(class_name: str, row: Listing, constants: Mapping[str, str]) -> UndefinedRow:
    if not (named := CLASS_NAME.fullmatch(class_name)):
        return UndefinedRow("", "", class_name, 0, None, "", row)
    provider, domain = (constants.get(each, each) for each in named.group("provider", "domain"))
    until = int(named["until"]) if named["until"] else None
    return UndefinedRow(
        provider, domain or ONNX_DOMAIN, named["op"], int(named["since"]), until, named["token"] or "", row
    )


def _order(kernel: Kernel) -> tuple[str, str, str, int, str, str, int]:
    return (
        kernel.provider,
        kernel.domain,
        kernel.op,
        kernel.since,
        kernel.type_token,
        kernel.path,
        kernel.line,
    )
