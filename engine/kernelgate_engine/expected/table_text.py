"""The text of `docs/OperatorKernels.md`, in the form that ONNX Runtime's generator has had since 2021-06."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

import msgspec

from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.schemas.records import Schema

CONTENTS_HEADING = "## Execution Providers\n"
SECTION_HEADING = "## Operators implemented by "

_PROVIDER = re.compile(rf"\n(?:{SECTION_HEADING}|- \[(?=\w+\]\(#))(\w+)")
_DOMAIN_ROW = "|**Operator Domain:** *"
_COLUMNS = (
    "| Op Name | Parameters | OpSet Version | Types Supported |\n"
    "|---------|------------|---------------|-----------------|\n"
)
_OR = "<br><br>or<br><br>"
_OPEN = 1 << 31


class Key(msgspec.Struct, frozen=True, order=True):
    provider: str
    domain: str
    op: str


class Row(msgspec.Struct, frozen=True):
    opsets: str
    types: str

    def each_type(self) -> Iterator[tuple[str, str]]:
        """Pairs of constraint and type."""
        for constraint in self.types.split("<br/>"):
            name, _, types = constraint.partition("=")
            yield from ((name.strip(" *"), each.strip()) for each in types.split(", "))


class Block(msgspec.Struct, frozen=True):
    """What the table says of one operator of one provider."""

    parameters: str
    rows: list[Row]
    line: int = 1

    @property
    def signatures(self) -> set[str]:
        return set(self.parameters.split(_OR))

    def text(self, op: str) -> str:
        starts = [f"|{op}|{self.parameters}", *["||"] * len(self.rows)]
        return "".join(
            f"{start}|{row.opsets}|{row.types}|\n" for start, row in zip(starts, self.rows, strict=False)
        )


def block_of(kernels: Iterable[Kernel], signatures: set[str]) -> Block:
    """Kernels of one range share a row, and a kernel with no constraint has none."""
    ranges: dict[tuple[int, int], dict[str, set[str]]] = {}
    for kernel in kernels:
        for constraint in (each for each in kernel.constraints if each.types):
            types = ranges.setdefault((kernel.since, _OPEN if kernel.until is None else kernel.until), {})
            types.setdefault(constraint.name, set()).update(constraint.types)
    rows = [
        Row(
            _opsets(*span),
            "<br/> ".join(f"**{name}** = {', '.join(sorted(types[name]))}" for name in sorted(types)),
        )
        for span, types in sorted(ranges.items(), reverse=True)
    ]
    return Block(_OR.join(sorted(signatures)), rows)


def providers_in(text: str) -> set[str]:
    return set(_PROVIDER.findall(text))


def parse_blocks(text: str, ops: frozenset[str] | None = None) -> dict[Key, Block]:
    """Of these operators, or of all."""
    blocks: dict[Key, Block] = {}
    provider = domain = ""
    block = None
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if line.startswith(SECTION_HEADING):
            provider, domain, block = line.removeprefix(SECTION_HEADING), "", None
        elif line.startswith(_DOMAIN_ROW):
            domain, block = line.removeprefix(_DOMAIN_ROW).partition("*")[0], None
        elif domain and len(cells := line.split("|")) == 6:
            if op := cells[1].strip():
                is_wanted = ops is None or op in ops
                block = (
                    blocks.setdefault(Key(provider, domain, op), Block(cells[2].strip(), [], number))
                    if is_wanted
                    else None
                )
            if block:
                block.rows.append(Row(cells[3].strip(), cells[4].strip()))
    return blocks


def section_line(text: str, provider: str) -> int:
    return text.count("\n", 0, max(text.find(SECTION_HEADING + provider), 0)) + 1


def table_text(introduction: str, blocks: Mapping[Key, Block]) -> str:
    providers = sorted({key.provider for key in blocks})
    parts = [introduction, CONTENTS_HEADING, "\n"]
    parts += [*(f"- [{provider}](#{provider.lower()})\n" for provider in providers), "\n---------------"]
    for provider, of_provider in groupby(sorted(blocks), lambda key: key.provider):
        parts.append(f'\n\n<a name="{provider.lower()}"/>\n\n{SECTION_HEADING}{provider}\n\n{_COLUMNS}')
        for domain, keys in groupby(of_provider, lambda key: key.domain):
            parts += [
                f"{_DOMAIN_ROW}{domain}*||||\n",
                *(blocks[key].text(key.op) for key in keys),
                "| |\n| |\n",
            ]
    return "".join(parts)


def _opsets(since: int, until: int) -> str:
    return f"{since}+" if until == _OPEN else str(since) if since == until else f"[{since}, {until}]"


def signature(schema: Schema) -> str:
    sides = (("in", schema.inputs), ("out", schema.outputs))
    return "<br> ".join(
        f"*{side}* {each.name}:**{each.type}**" for side, parameters in sides for each in parameters
    )
