"""One of ONNX Runtime's `kernel_def_hashes/*.json`.

These files are edited by hand, and are neither sorted nor evenly indented. So each entry keeps its own text.
"""

import bisect
import json
import re
from collections.abc import Iterable, Mapping

import msgspec
from msgspec.structs import replace

from kernelgate_engine.expected.saved_text import Damage, SavedText

_ENTRY = re.compile(r'(\[\s*+")(([^"\\\s]++) ([^"\\\s]++) ([^"\\\s]++))("\s*+,\s*+)(\d{1,20})(\s*+\])')


class Entry(msgspec.Struct, frozen=True, order=True):
    name: str
    """Operator, domain and provider, with a space between."""
    hash: int

    @property
    def op(self) -> str:
        return self.name.partition(" ")[0]

    @property
    def domain(self) -> str:
        return self.name.split(" ")[1]

    @property
    def provider(self) -> str:
        return self.name.rpartition(" ")[2]


class Layout(msgspec.Struct, frozen=True):
    """The text around an entry's name and hash."""

    before: str = '\n    [\n        "'
    between: str = '",\n        '
    after: str = "\n    ]"

    def around(self, entry: Entry) -> str:
        return f"{self.before}{entry.name}{self.between}{entry.hash}{self.after}"


class Row(msgspec.Struct, frozen=True):
    entry: Entry
    layout: Layout
    line: int = 1
    """The line of the hash."""


class HashFile(msgspec.Struct, frozen=True):
    saved: SavedText
    rows: tuple[Row, ...]
    """Of a damaged file, those that can still be made out."""
    opening: str = "["
    closing: str = "\n]\n"
    damage: Damage | None = None

    def line_for(self, entry: Entry) -> int:
        """Near where a new entry goes."""
        return self.rows[max(_position(list(self.rows), entry) - 1, 0)].line if self.rows else 1

    def text_of(self, entry: Entry) -> str:
        return self._usual_layout.around(entry).lstrip("\n") + ","

    def edited(self, replaced: Mapping[Row, Entry | None], added: Iterable[Entry]) -> bytes:
        rows = [Row(entry, row.layout) for row in self.rows if (entry := replaced.get(row, row.entry))]
        entries = ",".join(row.layout.around(row.entry) for row in self.placed(added, rows))
        return self.saved.saved_alike(self.opening + entries + self.closing)

    def placed(self, added: Iterable[Entry], among: Iterable[Row]) -> tuple[Row, ...]:
        rows = list(among)
        for entry in sorted(added):
            rows.insert(_position(rows, entry), Row(entry, self._usual_layout))
        return tuple(rows)

    @property
    def _usual_layout(self) -> Layout:
        return self.rows[len(self.rows) // 2].layout if self.rows else Layout()


def parse_hash_file(saved: SavedText) -> HashFile:
    """Of a conflict, both sides count, since no source tells what a file for another build should name."""
    file = _parse_first_side(saved)
    incoming = set(map(_entry, _ENTRY.finditer(saved.second_side))) - {row.entry for row in file.rows}
    return replace(file, rows=file.placed(incoming, file.rows))


def _entry(match: re.Match[str]) -> Entry:
    return Entry(match[2], int(match[7]))


def _parse_first_side(saved: SavedText) -> HashFile:
    text, matches = saved.text, list(_ENTRY.finditer(saved.text))
    fault = _fault(text, len(matches)) if saved.content is not None else None
    if fault or not matches:
        entries = dict.fromkeys(map(_entry, matches))
        return HashFile(saved, tuple(Row(each, Layout()) for each in entries), damage=saved.damage or fault)
    opening = text[: text.index("[") + 1]
    rows, end, line, counted = [], len(opening), 1, 0
    for match in matches:
        line += text.count("\n", counted, counted := match.start(7))
        indent = text[end : match.start()].rpartition(",")[2]
        rows.append(Row(_entry(match), Layout(indent + match[1], match[6], match[8]), line))
        end = match.end()
    return HashFile(saved, tuple(rows), opening, text[end:], saved.damage)


def _fault(text: str, well_formed: int) -> Damage | None:
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        return Damage(error.lineno, f"is not valid JSON ({error.msg})" if text.strip() else "is empty")
    except (RecursionError, ValueError):
        entries = None
    is_flat = isinstance(entries, list) and all(
        isinstance(each, list) and list(map(type, each)) == [str, int] for each in entries
    )
    if is_flat and len(entries) == well_formed:
        return None
    return Damage(1, 'is not a list of `["Operator domain Provider", hash]` pairs')


def _position(rows: list[Row], entry: Entry) -> int:
    namesakes = [index for index, row in enumerate(rows) if row.entry.name == entry.name]
    if namesakes:
        return next((index for index in namesakes if rows[index].entry > entry), namesakes[-1] + 1)
    return bisect.bisect(rows, entry, key=lambda row: row.entry)
