"""Joins the registrations of all files into one kernel for each name and backend."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from kernelgate_engine.manifest.hashing import kernel_hash
from kernelgate_engine.manifest.mxnet.records import (
    AFTER,
    COMPUTE,
    CPU,
    GPU,
    SUBGRAPH,
    Alias,
    FileRegistrations,
    Function,
    Registration,
)
from kernelgate_engine.manifest.records import (
    MXNET_DOMAIN,
    Constraint,
    Kernel,
    Listing,
    Manifest,
    Place,
    UndefinedRow,
    Unread,
)

_SINCE = 1
"""MXNet's operators have no versions."""


class _Made(NamedTuple):
    kernel: Kernel
    active: bool


def link(files: Iterable[FileRegistrations], unread: Iterable[Unread]) -> Manifest:
    made: list[_Made] = []
    faults = list(unread)
    opened: defaultdict[str, list[Registration]] = defaultdict(list)
    for file in files:
        faults += file.unread
        made += _passes([each for each in file.registrations if each.kind == "pass"])
        for registration in _by_true_name(file.registrations):
            opened[registration.name].append(registration)
    _add_legacy(opened)

    aliases = {alias.name for group in opened.values() for each in group for alias in each.aliases}
    undefined: list[UndefinedRow] = []
    twins: list[_Made] = []
    for name, group in opened.items():
        if not any(each.describes for each in group):
            undefined += _attachments(group)
            if name in aliases:
                continue
        kernels = list(_kernels(group))
        made += kernels
        twins += _alias_kernels(group, kernels)
        twins += _repeated_functions(group)
    made += twins
    return Manifest(
        kernels=tuple(each.kernel for each in made if each.active),
        inactive=tuple(each.kernel for each in made if not each.active),
        undefined=tuple(undefined),
        unread=tuple(faults),
    )


def _by_true_name(registrations: Iterable[Registration]) -> Iterator[Registration]:
    """One file is initialised in order, so it may reopen an operator by an alias that it has added."""
    meant: dict[str, str] = {}
    for each in registrations:
        if each.kind != "pass":
            name = meant.get(each.name, each.name)
            meant.update((alias.name, name) for alias in each.aliases if each.active)
            yield each if name == each.name else replace(each, name=name)


def _add_legacy(opened: defaultdict[str, list[Registration]]) -> None:
    """What `RegisterLegacyOpProp` and `RegisterLegacyNDFunc` do when the library is loaded."""
    for name, group in list(opened.items()):
        for index, each in enumerate(group):
            if each.kind == "operator" or any(other.parses and other.active for other in group):
                continue
            if each.kind == "property":
                functions = tuple(Function("OperatorProperty", where, each.place) for where in (CPU, GPU))
            else:
                functions = (Function("FNDArrayFunction", CPU, each.place),)
            group[index] = legacy = replace(each, describes=True, parses=True, functions=functions)
            if each.kind == "property":
                opened[f"_backward_{name}"].append(replace(legacy, name=f"_backward_{name}"))


def _attachments(group: list[Registration]) -> Iterator[UndefinedRow]:
    for each in group:
        listing = Listing(each.place.path, each.place.line, each.active, each.condition)
        for backend in dict.fromkeys(function.backend for function in each.functions):
            yield UndefinedRow(backend, MXNET_DOMAIN, each.name, _SINCE, None, "", listing)


def _kernels(group: list[Registration]) -> Iterator[_Made]:
    backends = dict.fromkeys(function.backend for each in group for function in each.functions)
    for backend in backends:
        serving = [each for each in group if any(f.backend == backend for f in each.functions)]
        serving = [each for each in serving if each.active] or serving
        functions = [f for each in serving for f in each.functions if f.backend == backend]
        compute = Constraint(COMPUTE, tuple(sorted({f.name for f in functions})), functions[0].place)
        yield _made(backend, min(serving, key=_leading), (compute,))
    # An operator that the engine runs itself has no compute function, and is a name all the same.
    first = min(group, key=_leading)
    if CPU not in backends and not any(each.functions for each in group if each.active >= first.active):
        yield _made(CPU, first, ())


def _leading(registration: Registration) -> tuple[bool, bool]:
    return not registration.active, not registration.describes


def _alias_kernels(group: list[Registration], kernels: list[_Made]) -> Iterator[_Made]:
    added: dict[str, tuple[Alias, Registration]] = {}
    for each in sorted(group, key=_leading):
        for alias in each.aliases:
            if alias.name != each.name:
                added.setdefault(alias.name, (alias, each))
    for alias, adder in added.values():
        for kernel, active in kernels:
            condition = adder.condition if active and not adder.active else kernel.condition
            twin = _kernel(kernel.provider, alias.name, kernel.constraints, alias.place, condition)
            yield _Made(replace(twin, alias_of=kernel.op), active and adder.active)


def _repeated_functions(group: list[Registration]) -> Iterator[_Made]:
    """A kernel of its own for a function that is set twice, so that it shows as a conflict."""
    seen = set()
    for each in group:
        for function in each.functions if each.active else ():
            if (key := (function.name, function.backend, function.level)) in seen:
                compute = Constraint(COMPUTE, (function.name,), function.place)
                yield _made(function.backend, replace(each, place=function.place), (compute,))
            seen.add(key)


def _passes(passes: list[Registration]) -> Iterator[_Made]:
    """A backend runs its passes in the order of registration, and may run one twice."""
    last: dict[str, str] = {}
    runs: Counter[str] = Counter()
    for each in passes:
        backend, _, name = each.name.partition("/")
        after = (Constraint(AFTER, (last[backend],), each.place),) if backend in last else ()
        kernel, active = _made(SUBGRAPH, each, after)
        runs[each.name] += 1
        yield _Made(
            replace(kernel, type_token=str(runs[each.name])) if runs[each.name] > 1 else kernel, active
        )
        last[backend] = name


def _made(provider: str, registration: Registration, constraints: tuple[Constraint, ...]) -> _Made:
    kernel = _kernel(provider, registration.name, constraints, registration.place, registration.condition)
    return _Made(kernel, registration.active)


def _kernel(
    provider: str, op: str, constraints: tuple[Constraint, ...], place: Place, condition: str
) -> Kernel:
    hashed = kernel_hash(provider, MXNET_DOMAIN, op, _SINCE, constraints)
    return Kernel(
        provider,
        MXNET_DOMAIN,
        op,
        _SINCE,
        None,
        constraints,
        hashed,
        place.path,
        place.line,
        condition=condition,
    )
