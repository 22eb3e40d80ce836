"""The lock: for each provider a file under `.kernelgate/`, with one sorted line for each kernel."""

import bisect
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from urllib.parse import quote, unquote

import msgspec
from msgspec.structs import replace

from kernelgate_engine.expected.saved_text import Damage, SavedText, read_saved
from kernelgate_engine.manifest.records import MXNET_DOMAIN, Kernel
from kernelgate_engine.manifest.registrations import Operator
from kernelgate_engine.report.wording import opsets, short_type
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.tree import Tree, Unreadable

FOLDER = ".kernelgate/"
FORMAT = 1

_SUFFIX = ".lock"
# Nothing here counts or dates the file, since every two changes would then conflict.
_HEADER = (
    f"# kernelgate lock, format {FORMAT}\n# One line for each kernel. `kernelgate update` writes this file.\n"
)
_FORMAT_LINE = re.compile(r"\s*+# kernelgate lock, format (\d{1,9})\b")


class Line(msgspec.Struct, frozen=True):
    number: int
    text: str

    @property
    def op(self) -> str:
        return unquote(self.text.partition(" ")[0])

    @property
    def domain(self) -> str:
        return unquote("".join(self.text.split(" ")[1:2]))


class Difference(msgspec.Struct, frozen=True):
    """A kernel that has no line, a line that has no kernel, or one that should take the other's place."""

    stale: Line | None
    kernel: Kernel | None
    wanted: Line | None


class LockFile(msgspec.Struct, frozen=True):
    lines: list[Line]
    damage: Damage | None

    def differences(self, wanted: dict[str, Kernel], ops: frozenset[str] | None) -> Iterator[Difference]:
        """`wanted` holds the lines of these operators, or of all."""
        starts = None if ops is None else tuple(f"{_word(op)} " for op in ops)
        missing = dict(wanted)
        pairs: defaultdict[str, tuple[list[Line], list[str]]] = defaultdict(lambda: ([], []))
        for line in self.lines:
            if (starts is None or line.text.startswith(starts)) and not missing.pop(line.text, None):
                pairs[_subject(line.text)][0].append(line)
        for text in sorted(missing):
            pairs[_subject(text)][1].append(text)
        for old, new in pairs.values():
            for stale, text in zip_longest(old, new):
                if text is None:
                    yield Difference(stale, None, None)
                else:
                    number = stale.number if stale else self._number_for(text)
                    yield Difference(stale, missing[text], Line(number, text))

    def _number_for(self, text: str) -> int:
        index = bisect.bisect(self.lines, text, key=lambda line: line.text)
        return self.lines[max(index - 1, 0)].number if self.lines else 1


def is_lock_file(path: str) -> bool:
    return path.startswith(FOLDER) and path.endswith(_SUFFIX) and path.count("/") == 1


def lock_paths(tree: Tree) -> list[str]:
    return [path for path in tree.paths(FOLDER) if is_lock_file(path)]


def path_for(provider: str) -> str:
    return f"{FOLDER}{quote(provider, safe='')}{_SUFFIX}"


def provider_of(path: str) -> str:
    return unquote(path.removeprefix(FOLDER).removesuffix(_SUFFIX))


def _read_saved(tree: Tree, path: str) -> SavedText:
    saved = read_saved(tree, path)
    named = _FORMAT_LINE.match(saved.text)
    if named and int(named[1]) > FORMAT:
        raise Unreadable(
            path, f"it has format {named[1]}, and this kernelgate knows {FORMAT}; upgrade kernelgate"
        )
    if named or saved.damage or saved.content is None:
        return saved
    return replace(saved, damage=Damage(1, "does not start with its format version"))


def read_lock_file(tree: Tree, path: str) -> LockFile:
    saved = _read_saved(tree, path)
    rows = enumerate((" ".join(row.split()) for row in saved.text.split("\n")), 1)
    return LockFile([Line(number, text) for number, text in rows if text and text[0] != "#"], saved.damage)


def wanted_lines(operators: Iterable[Operator], provider: str) -> dict[str, Kernel]:
    return {
        _line(kernel, active): kernel
        for operator in operators
        for active, kernels in ((True, operator.kernels), (False, operator.inactive))
        for kernel in kernels
        if kernel.provider == provider
    }


def regenerated_lock(snapshot: Snapshot) -> dict[str, bytes | None]:
    files: dict[str, bytes | None] = {}
    for path in sorted({*lock_paths(snapshot.tree), *map(path_for, snapshot.providers)}):
        saved, provider = _read_saved(snapshot.tree, path), provider_of(path)
        lines = sorted(wanted_lines(snapshot.operators.values(), provider))
        is_wanted = lines and path == path_for(provider)
        files[path] = saved.saved_alike(_HEADER + "\n".join(lines) + "\n") if is_wanted else None
    return files


def _line(kernel: Kernel, active: bool) -> str:
    words = [_word(kernel.op), _word(kernel.domain)]
    if kernel.domain != MXNET_DOMAIN:
        words.append(opsets(kernel.since, kernel.until))
    if kernel.alias_of:
        words.append(f"alias-of={_word(kernel.alias_of)}")
    words += (f"{_word(each.name)}={_types(each.types)}" for each in kernel.constraints)
    return " ".join([*words, str(kernel.hash)] + ([] if active else ["inactive"]))


def _subject(line: str) -> str:
    """Operator, domain and since-version."""
    match = re.match(r"\S+(?: \S+(?: \d+)?)?", line)
    return match[0] if match else line


@functools.lru_cache(maxsize=1024)
def _types(types: tuple[str, ...]) -> str:
    return "|".join(_word(short_type(each)) for each in types)


@functools.lru_cache(maxsize=4096)
def _word(name: str) -> str:
    """A name is a C++ string, so it may hold a space or a line end."""
    return quote(name, safe="(),/:")
