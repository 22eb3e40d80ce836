"""A manifest as a grid: a row for each operator, a column for each provider, and opsets in the cells."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from kernelgate_engine.manifest.records import MXNET_DOMAIN, Kernel
from kernelgate_engine.report.wording import opsets, provider_name, short_type


class Row(msgspec.Struct, frozen=True):
    domain: str
    op: str
    cells: tuple[str, ...]


class Grid(msgspec.Struct, frozen=True):
    providers: tuple[str, ...]
    rows: tuple[Row, ...]


def matching(kernels: Iterable[Kernel], search: str, provider: str, opset: int | None) -> list[Kernel]:
    """Each word of the search is part of the operator's name or domain, or is a whole type or hash."""
    words = search.lower().split()
    return [
        kernel
        for kernel in kernels
        if provider in ("", kernel.provider)
        and (opset is None or kernel.since <= opset <= (opset if kernel.until is None else kernel.until))
        and all(_mentions(kernel, word) for word in words)
    ]


def providers_of(kernels: Iterable[Kernel]) -> tuple[str, ...]:
    """Those with the most operators first."""
    operators = Counter(provider for provider, _, _ in {(k.provider, k.domain, k.op) for k in kernels})
    return tuple(sorted(operators, key=lambda provider: (-operators[provider], provider_name(provider))))


def grid(kernels: Sequence[Kernel]) -> Grid:
    providers = providers_of(kernels)
    cells: defaultdict[tuple[str, str, str], list[Kernel]] = defaultdict(list)
    for kernel in kernels:
        cells[kernel.op, kernel.domain, kernel.provider].append(kernel)
    operators = sorted({(op.lower(), op, domain) for op, domain, _ in cells})
    rows = (
        Row(domain, op, tuple(_cell(cells[op, domain, p]) for p in providers)) for _, op, domain in operators
    )
    return Grid(providers, tuple(rows))


def _mentions(kernel: Kernel, word: str) -> bool:
    return (
        word in f"{kernel.domain}.{kernel.op}".lower()
        or word == str(kernel.hash)
        or any(word in (name, short_type(name)) for each in kernel.constraints for name in each.types)
    )


def _cell(kernels: Sequence[Kernel]) -> str:
    """Ranges that meet are joined, so a comma in a cell is a gap."""
    if kernels and kernels[0].domain == MXNET_DOMAIN:
        return "yes"
    spans: list[tuple[int, int | None]] = []
    for kernel in sorted(kernels, key=lambda kernel: kernel.since):
        if not spans or (spans[-1][1] is not None and kernel.since > spans[-1][1] + 1):
            spans.append((kernel.since, kernel.until))
        elif (until := spans[-1][1]) is not None:
            spans[-1] = spans[-1][0], None if kernel.until is None else max(until, kernel.until)
    return ", ".join(opsets(*span) for span in spans)
