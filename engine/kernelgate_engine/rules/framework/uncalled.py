"""The functions that register kernels, and that a change leaves with no caller."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kernelgate_engine.changes import identity
from kernelgate_engine.cpp.program import COMPILED, INCLUDED
from kernelgate_engine.manifest.records import Place, Registrar
from kernelgate_engine.rules.framework.scope import Comparison

_COMMENT = r"//|/?\*"
_RETURN_TYPE = r"(?:[\w:]*Status|void|static)\b[^=(\n]*"


class Uncalled(NamedTuple):
    function: str
    place: Place
    is_loss: bool
    """The base registered its kernels, through this function or another."""


def newly_uncalled(change: Comparison) -> Iterator[Uncalled]:
    before = change.base.registrations.registrars
    called = {(each.path, each.function) for each in before if each.is_called}
    # A provider's entry point has no caller in sight, wherever its file is moved.
    entry_points = {each.function for each in before if not each.is_called}
    for each in change.head.registrations.registrars:
        was_called = (each.path, each.function) in called
        is_suspect = not each.is_called and (was_called or each.function not in entry_points)
        if is_suspect and not _may_be_called(change, each):
            lines = _lines_of(change, each)
            is_loss = was_called or _lists_old_kernels(change, each.path, lines)
            yield Uncalled(each.function, Place(each.path, lines.start), is_loss)


def _may_be_called(change: Comparison, registrar: Registrar) -> bool:
    """The change may have moved the call out of the reader's sight, or made it through a pointer."""
    name = re.escape(registrar.function)
    use = re.compile(rf"^(?![ \t]*(?:{_COMMENT}|{_RETURN_TYPE}\b{name}\s*\()).*\b{name}\b", re.MULTILINE)
    tree = change.head.tree
    sources = (path for path in change.changed_paths if path in tree and path.endswith(COMPILED + INCLUDED))
    return any(use.search(tree.text(path)) for path in sources)


def _lines_of(change: Comparison, registrar: Registrar) -> range:
    before, _, after = change.head.tree.text(registrar.path).partition(f"{registrar.function}(")
    first = before.count("\n") + 1 if after else 1
    return range(first, first + after.partition("\n}")[0].count("\n") + 1)


def _lists_old_kernels(change: Comparison, path: str, lines: range) -> bool:
    return any(
        identity(kernel) in map(identity, change.base.operator(kernel.op).kernels)
        for kernel in change.head.manifest.kernels
        if kernel.listings and all(row.path == path and row.line in lines for row in kernel.listings)
    )
