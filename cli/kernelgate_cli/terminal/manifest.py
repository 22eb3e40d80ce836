"""A manifest as text: one line for each kernel, under its provider."""

from collections.abc import Iterator
from itertools import groupby

from click import style

from kernelgate_cli.output import safe
from kernelgate_cli.terminal.layout import aligned
from kernelgate_cli.terminal.report import unread_text
from kernelgate_engine.changes import identity
from kernelgate_engine.manifest.records import MXNET_DOMAIN, Kernel, Manifest
from kernelgate_engine.report.wording import counted, op_name, opsets, short_type


def manifest_text(manifest: Manifest) -> str:
    entries = [(kernel, True) for kernel in manifest.kernels] + [(k, False) for k in manifest.inactive]
    entries.sort(key=lambda entry: identity(entry[0]))
    blocks = [
        "\n".join([style(safe(provider), bold=True), *_lines(list(of_provider))])
        for provider, of_provider in groupby(entries, key=lambda entry: entry[0].provider)
    ]
    totals = [counted(len(manifest.kernels), "kernel"), f"{len(manifest.inactive):,} inactive"]
    if manifest.unread:
        blocks.append(unread_text(manifest.unread))
        totals.append(f"{counted(len(manifest.unread), 'place')} unread")
    return "\n\n".join([*blocks, ", ".join(totals)])


def _lines(entries: list[tuple[Kernel, bool]]) -> Iterator[str]:
    columns = aligned([_columns(kernel) for kernel, _ in entries])
    for (kernel, active), cells in zip(entries, columns, strict=True):
        parts = [*cells, safe(_served(kernel))]
        if not active:
            parts.append(style(safe(f"[inactive: {kernel.condition}]"), fg="yellow"))
        parts.append(style(safe(f"{kernel.path}:{kernel.line}"), dim=True))
        yield "  " + "  ".join(filter(None, parts))


def _columns(kernel: Kernel) -> tuple[str, ...]:
    if kernel.domain == MXNET_DOMAIN:
        return (kernel.op,)
    return op_name(kernel.domain, kernel.op), opsets(kernel.since, kernel.until), f"{kernel.hash:>20}"


def _served(kernel: Kernel) -> str:
    if kernel.alias_of:
        return f"alias of {kernel.alias_of}"
    return "; ".join(f"{each.name}: {', '.join(map(short_type, each.types))}" for each in kernel.constraints)
