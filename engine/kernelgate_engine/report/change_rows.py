"""What a change does to each operator, in a reviewer's words: "adds opset 19 for float, float16"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kernelgate_engine.manifest.mxnet.records import SUBGRAPH
from kernelgate_engine.manifest.records import MXNET_DOMAIN, Kernel
from kernelgate_engine.report.records import Change
from kernelgate_engine.report.wording import counted, listed, op_name, opsets, provider_name, short_type

_MOST_TYPES = 6


class ChangeRow(NamedTuple):
    provider: str
    op: str
    description: str
    """Plain text, in which `backticks` mark code."""
    hashes: tuple[tuple[int, int], ...]
    """Old and new, for each kernel whose hash changes."""


class _Phrase(NamedTuple):
    text: str
    types: Sequence[str] = ()
    ranges: Sequence[str] = ()

    def __str__(self) -> str:
        if self.ranges:
            return f"{self.text} in {listed(dict.fromkeys(self.ranges))}"
        return f"{self.text} for {_some(self.types)}" if self.types else self.text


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
    """A phrase that holds for several kernels is said once, with all their types or ranges."""
    joined: dict[str, _Phrase] = {}
    for phrase in (phrase for change in changes for phrase in _phrases(change)):
        text, types, ranges = joined.get(phrase.text, _Phrase(phrase.text))
        joined[text] = _Phrase(text, (*types, *phrase.types), (*ranges, *phrase.ranges))
    return "; ".join(map(str, joined.values()))


def _phrases(change: Change) -> list[_Phrase]:
    kernel = change.kernel
    is_mxnet = kernel.domain == MXNET_DOMAIN
    if change.old and change.new:
        old, new = change.old, change.new
        differences = map(_Phrase, _mxnet_differences(old, new)) if is_mxnet else _differences(old, new)
        return list(differences) or [_Phrase("changes whether a full build has it")]
    verb = "adds" if change.new else "removes"
    condition = f" under `{kernel.condition}`" if kernel.condition else ""
    if is_mxnet:
        itself = "the pass" if kernel.provider == SUBGRAPH else "the operator"
        what = f"an alias of `{kernel.alias_of}`" if kernel.alias_of else itself
        return [_Phrase(f"{verb} {what}{condition}")]
    return [_Phrase(f"{verb} opset {opsets(kernel.since, kernel.until)}{condition}", _main_types(kernel))]


def _differences(old: Kernel, new: Kernel) -> Iterator[_Phrase]:
    was, where = opsets(old.since, old.until), opsets(new.since, new.until)
    if old.until != new.until:
        yield _Phrase(f"closes {was} at {new.until}" if old.until is None else f"turns {was} into {where}")
    yield from (_Phrase(text, ranges=[where]) for text in _differences_in_range(old, new))


def _differences_in_range(old: Kernel, new: Kernel) -> Iterator[str]:
    before = {constraint.name: set(constraint.types) for constraint in old.constraints}
    after = {constraint.name: set(constraint.types) for constraint in new.constraints}
    gone, come = sorted(before.keys() - after.keys()), sorted(after.keys() - before.keys())
    if gone and come:
        yield f"constrains {_names(come)} instead of {_names(gone)}"
    elif gone or come:
        yield f"{'constrains' if come else 'no longer constrains'} {_names(gone or come)}"
    for name in sorted(before.keys() & after.keys()):
        if gained := after[name] - before[name]:
            yield f"adds {_some(map(short_type, sorted(gained)))} to `{name}`"
        if lost := before[name] - after[name]:
            yield f"drops {_some(map(short_type, sorted(lost)))} from `{name}`"
    if before == after and old.hash != new.hash:
        yield "changes the hash"
    calls = [{(index.method, index.side, index.index) for index in side.indices} for side in (old, new)]
    if methods := sorted({method for method, _, _ in calls[0] ^ calls[1]}):
        yield f"changes {_names(methods)}"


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


def _main_types(kernel: Kernel) -> list[str]:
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
