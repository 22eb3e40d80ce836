"""Wrapped paragraphs and aligned columns. Lighter to import than rich, which a warm check cannot afford."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence

from kernelgate_cli.output import safe

_WIDEST = 110


def paragraph(text: str, indent: str = "  ", hanging: str | None = None) -> str:
    """Wrapped for a terminal. In a pipe it stays one line, for grep."""
    if not sys.stdout.isatty():
        return indent + " ".join(safe(text).split())
    return textwrap.fill(
        safe(text),
        max(min(shutil.get_terminal_size().columns, _WIDEST), len(hanging or indent) + 30),
        initial_indent=indent,
        subsequent_indent=hanging or indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """Each cell padded to its column's width."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield [safe(cell).ljust(width) for cell, width in zip(row, widths, strict=True)]
