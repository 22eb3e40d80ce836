"""What a change does to each operator, in a reviewer's words: "adds opset 19 for float, float16"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kernelgate_engine.manifest.mxnet.records import SUBGRAPH
from kernelgate_engine.manifest.records import MXNET_DOMAIN, Kernel
from kernelgate_engine.report.records import Change
from kernelgate_engine.report.wording import counted, op_name, opsets, provider_name, short_type

_MOST_TYPES = 6


class ChangeRow(NamedTuple):
    provider: str
    op: str
    description: str
    """Plain text, in which `backticks` mark code."""
    hashes: tuple[tuple[int, int], ...]
    """Old and new, for each kernel whose hash changes."""


def change_rows(changes: Iterable[Change]) -> list[ChangeRow]:
    by_operator: defaultdict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in changes:
        kernel = change.kernel
        by_operator[provider_name(kernel.provider), op_name(kernel.domain, kernel.op)].append(change)
    return [
        ChangeRow(
            provider,
            op,
            _describe(each),
            tuple((c.old.hash, c.new.hash) for c in each if c.old and c.new and c.old.hash != c.new.hash),
        )
        for (provider, op), each in sorted(by_operator.items())
    ]


def _describe(changes: list[Change]) -> str:
    types_by_phrase: defaultdict[str, list[str]] = defaultdict(list)
    for change in changes:
        for phrase, types in _phrases(change):
            types_by_phrase[phrase].extend(types)
    return "; ".join(
        f"{phrase} for {_some(types)}" if types else phrase for phrase, types in types_by_phrase.items()
    )


def _phrases(change: Change) -> Iterator[tuple[str, list[str]]]:
    kernel = change.kernel
    is_mxnet = kernel.domain == MXNET_DOMAIN
    if change.old and change.new:
        differences = list((_mxnet_differences if is_mxnet else _differences)(change.old, change.new))
        yield from ((phrase, []) for phrase in differences or ["changes whether a full build has it"])
        return
    verb = "adds" if change.new else "removes"
    condition = f" under `{kernel.condition}`" if kernel.condition else ""
    if is_mxnet:
        itself = "the pass" if kernel.provider == SUBGRAPH else "the operator"
        what = f"an alias of `{kernel.alias_of}`" if kernel.alias_of else itself
        yield f"{verb} {what}{condition}", []
    else:
        yield f"{verb} opset {opsets(kernel.since, kernel.until)}{condition}", main_types(kernel)


def _differences(old: Kernel, new: Kernel) -> Iterator[str]:
    where = opsets(new.since, new.until)
    if old.until != new.until:
        was = opsets(old.since, old.until)
        yield f"closes {was} at {new.until}" if old.until is None else f"turns {was} into {where}"
    before = {constraint.name: set(constraint.types) for constraint in old.constraints}
    after = {constraint.name: set(constraint.types) for constraint in new.constraints}
    gone, come = sorted(before.keys() - after.keys()), sorted(after.keys() - before.keys())
    if gone and come:
        yield f"constrains {_names(come)} instead of {_names(gone)} in {where}"
    elif gone or come:
        yield f"{'constrains' if come else 'no longer constrains'} {_names(gone or come)} in {where}"
    for name in sorted(before.keys() & after.keys()):
        if gained := after[name] - before[name]:
            yield f"adds {_some(map(short_type, sorted(gained)))} to `{name}` in {where}"
        if lost := before[name] - after[name]:
            yield f"drops {_some(map(short_type, sorted(lost)))} from `{name}` in {where}"
    if before == after and old.hash != new.hash:
        yield f"changes the hash of {where}"
    calls = [{(index.method, index.side, index.index) for index in side.indices} for side in (old, new)]
    if methods := sorted({method for method, _, _ in calls[0] ^ calls[1]}):
        yield f"changes {_names(methods)} in {where}"


def _mxnet_differences(old: Kernel, new: Kernel) -> Iterator[str]:
    before, after = ({name for each in side.constraints for name in each.types} for side in (old, new))
    if old.alias_of != new.alias_of:
        yield f"makes it an alias of `{new.alias_of}`" if new.alias_of else "makes it an operator of its own"
    if new.provider == SUBGRAPH and before != after:
        yield f"now runs after {_names(after)}" if after else "now runs first"
        return
    for verb, names in (("adds", after - before), ("drops", before - after)):
        if names:
            yield f"{verb} {_names(sorted(names))}"


def main_types(kernel: Kernel) -> list[str]:
    """The types that a person would name the kernel by."""
    if kernel.token_types:
        return ["/".join(map(short_type, kernel.token_types))]
    return [short_type(name) for name in kernel.constraints[0].types] if kernel.constraints else []


def _some(types: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(types))
    if len(distinct) <= _MOST_TYPES:
        return ", ".join(distinct)
    return f"{', '.join(distinct[:3])} and {counted(len(distinct) - 3, 'more type')}"


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
