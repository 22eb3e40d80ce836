"""Where the kernel table differs from the registrations, in words."""

from collections.abc import Iterator

import msgspec

from kernelgate_engine.expected.table import KernelTable
from kernelgate_engine.expected.table_text import Block, Key, parse_blocks, section_line
from kernelgate_engine.report.wording import listed, quoted, short_type

Fact = tuple[str, str, str]
"""Opsets, constraint and type."""

_NO_BLOCK = Block("", [])


class Drift(msgspec.Struct, frozen=True):
    key: Key
    line: int
    problems: list[str]
    parts: tuple[str, ...]
    """Each smallest difference, so that mending some of an old drift is no new one."""
    is_certain: bool


def drifts(table: KernelTable, ops: frozenset[str] | None) -> Iterator[Drift]:
    build, written = table.build(ops), parse_blocks(table.saved.text, ops)
    wanted = table.wanted(build, written, ops)
    for key in sorted(written.keys() | wanted.keys()):
        old, new = written.get(key, _NO_BLOCK), wanted.get(key, _NO_BLOCK)
        if (old.rows, old.parameters) == (new.rows, new.parameters) or not (old.rows or new.rows):
            continue
        lacking, surplus = _facts(new) - _facts(old), _facts(old) - _facts(new)
        if build.may_hide(key.provider, key.op):
            surplus = set()
        problems = [*_in_words(lacking, old, "lacks"), *_in_words(surplus, new, "should not have")]
        parts = [" ".join(fact) for fact in sorted(lacking | surplus)]
        if old.rows and new.rows:
            signatures = sorted(old.signatures ^ new.signatures)
            problems += ["its parameters are not those of the schemas"] if signatures else []
            parts += signatures
        is_certain = bool(parts)
        if _facts(old) == _facts(new) and old.rows != new.rows:
            problems.append("its rows are not in the generator's order or form")
            parts.append("form")
        if problems:
            line = old.line if old.rows else section_line(table.saved.text, key.provider)
            yield Drift(key, line, problems, tuple(parts), is_certain)


def _facts(block: Block) -> set[Fact]:
    return {(row.opsets, *pair) for row in block.rows for pair in row.each_type()}


def _in_words(facts: set[Fact], other: Block, verb: str) -> Iterator[str]:
    """`other` is the block that does not have them."""
    for opsets in sorted({fact[0] for fact in facts}):
        if all(row.opsets != opsets for row in other.rows):
            yield f"it {verb} a row for `{opsets}`"
            continue
        for name in sorted({fact[1] for fact in facts if fact[0] == opsets}):
            types = sorted(short_type(fact[2]) for fact in facts if fact[:2] == (opsets, name))
            yield f"`{name}` in the row for `{opsets}` {verb} {listed(quoted(types), limit=6)}"
