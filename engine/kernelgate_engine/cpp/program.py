"""The C++ files of a tree: their text, what they include, and what a result was computed from."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import filterfalse, starmap, takewhile
from operator import eq
from typing import Any, TypeVar, TypeVarTuple

import msgspec
from stringzilla import contains

from kernelgate_config.profiles import Flags, Profile
from kernelgate_engine.cpp import conditions
from kernelgate_engine.cpp.code import prepare
from kernelgate_engine.cpp.expander import Expander, Macro
from kernelgate_engine.cpp.limits import Budget, Circular, NotUnderstood
from kernelgate_engine.cpp.scanner import LINES_FOR_EACH_FILE, Definition, Include, SourceFile
from kernelgate_engine.manifest.records import Place
from kernelgate_engine.source.tree import Tree, Unreadable, as_text

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

DIRECTIVES_OF = "#"
"""Precedes a path in the trace, if only that file's conditions, includes and macro names mattered."""

COMPILED = (".cc", ".cpp", ".cxx", ".cu", ".mm", ".hip")
INCLUDED = (".h", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".def")
_REMEMBERED_PATHS = 1 << 18
_ENDINGS = COMPILED + INCLUDED


def macro_of(path: str, name: str) -> str:
    """Stands in the trace for one file's definitions of one macro."""
    return f"{DIRECTIVES_OF}{path} {name}"


def source_ids(tree: Tree, profile: Profile) -> dict[str, str]:
    """The blob id of each C++ file of the runtime."""
    is_kept = _path_test(profile.ignored, profile.despite_ignored)
    entries = tree.entries
    return {
        path: entries[path].object_id for path in tree.paths(profile.source_roots, _ENDINGS) if is_kept(path)
    }


@lru_cache(maxsize=4)
def _path_test(ignored: tuple[str, ...], despite: tuple[str, ...]) -> Callable[[str], bool]:
    """Decides once for each path, since the sides of a change have nearly the same."""
    is_ignored = re.compile("|".join(ignored) or "$^").search
    return lru_cache(_REMEMBERED_PATHS)(lambda path: not is_ignored(path) or path.startswith(despite))


class _Computed(msgspec.Struct):
    value: Any
    trace: set[str]
    last_charged: set[str]


class Program:
    def __init__(self, tree: Tree, profile: Profile, flags: Flags, sources: Mapping[str, str]) -> None:
        self.tree = tree
        self.profile = profile
        self.flags = flags
        self.sources = sources
        self.unreadable: dict[str, str] = {}
        self.includes: dict[str, tuple[str, ...]] = {}
        """What each file includes in the profile's build. Known for those that were needed."""
        self.macro_names: dict[str, Collection[str]] = {}
        """The names that each of those defines or undefines."""
        self.definers: defaultdict[str, set[str]] = defaultdict(set)
        """By macro name, the files that define it, among the closures so far."""
        self.wrappers: dict[str, list[str]] = {}
        """By name, the headers that define each registration macro."""
        self.budget = Budget()
        self.trace: set[str] = set()
        """The files, names and flags that the work in hand has depended on."""
        self.words_met: set[str] = set()
        """Those that a new macro of that name would change the meaning of."""
        self._contents: dict[str, bytes] = {}
        self._texts: dict[str, str] = {}
        self._computing: set[Hashable] = set()
        self._files: dict[str, SourceFile] = {}
        self._numbered: list[str] = [""]
        self._closures: dict[str, frozenset[str]] = {}
        self._indexed: set[str] = set()
        self._resolved: dict[str, str | None] = {}
        self._macros: dict[tuple[str, int], Macro] = {}
        self._in_profile_build: dict[str, bool] = {}
        self._remembered: dict[Hashable, _Computed] = {}

    def load(self, paths: Iterable[str]) -> None:
        """Reads in one batch those that are not read yet."""
        wanted = list(filterfalse(self._contents.__contains__, paths))
        for path, content in self.tree.read_each(wanted) if wanted else ():
            if isinstance(content, Unreadable):
                self.unreadable[path] = content.reason
            # Like a compiler, this ignores null bytes, as in UTF-16.
            self._contents[path] = content.replace(b"\0", b"") if isinstance(content, bytes) else b""

    def text(self, path: str) -> str:
        if path not in self._texts:
            self.load([path])
            text = as_text(self._contents[path])
            self._texts[path] = text if "\n" in text else text.replace("\r", "\n")  # As old Macs end lines.
        return self._texts[path]

    def size(self, path: str) -> int:
        """Of a file that is loaded."""
        return len(self._contents[path])

    def mentioning(self, paths: Iterable[str], *parts: str) -> list[str]:
        """Those that hold any of these strings."""
        paths = list(paths)
        self.load(paths)
        found = []
        for path in paths:
            content = self._contents[path]
            for part in parts:
                if contains(content, part):
                    found.append(path)
                    break
        return found

    def file(self, path: str) -> SourceFile:
        if path not in self._files:
            self._files[path] = SourceFile(path, self.text(path), len(self._numbered))
            self._numbered.append(path)
        return self._files[path]

    def place(self, mark: int) -> Place:
        number, line = divmod(mark, LINES_FOR_EACH_FILE)
        return Place(self._numbered[number], line)

    def macro(self, file: SourceFile, name: str, definition: Definition) -> Macro | None:
        if definition.text is None:
            return None
        key = (file.path, definition.position)
        if key not in self._macros:
            self._macros[key] = Macro(name, prepare(definition.text, file.mark_of(definition.position)))
        if self._macros[key].has_marks:
            self.trace.add(file.path)
        return self._macros[key]

    def macros_among(self, words: Iterable[str]) -> set[str]:
        """Those that some file of the closures so far defines."""
        self.words_met.update(words)
        return self.definers.keys() & words

    def depend_on_directives(self, path: str) -> None:
        self.included_by(path)  # So that they are kept, to be compared.
        self.trace.add(DIRECTIVES_OF + path)

    def remember(
        self, key: Hashable, compute: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """Computes once for all files, and charges each with what the computation depended on."""
        outer = self.trace
        if (known := self._remembered.get(key)) is None:
            if key in self._computing:
                raise Circular("it is defined in terms of itself")
            self._computing.add(key)
            self.trace = set()
            try:
                known = self._remembered[key] = _Computed(compute(*arguments), self.trace, outer)
            finally:
                self._computing.remove(key)
                outer |= self.trace
                self.trace = outer
        elif known.last_charged is not outer:
            outer |= known.trace
            known.last_charged = outer
        value: Result = known.value
        return value

    def resolve(self, includer: str, spelling: str) -> str | None:
        """Only files of the tree are ever found."""
        beside = f"{includer.rpartition('/')[0]}/{spelling}"
        if "./" in spelling or "\\" in spelling:
            beside = posixpath.normpath(beside.replace("\\", "/"))
        if beside in self.sources:
            return beside
        if spelling not in self._resolved:
            rooted = (root + spelling for root in self.profile.include_roots)
            self._resolved[spelling] = next((path for path in rooted if path in self.sources), None)
        found = self._resolved[spelling] or self._nearest_ending_in(spelling, includer)
        for generated, original in () if found else self.profile.generated_folders.items():
            if generated in spelling:
                return self.resolve(includer, spelling.replace(generated, original))
        return found

    def _nearest_ending_in(self, spelling: str, includer: str) -> str | None:
        """A provider's build may add include folders of its own."""
        named = self.by_file_name.get(spelling.rpartition("/")[2], ())
        paths = [path for path in named if path.endswith(f"/{spelling}") and path != includer]
        best = nearest(includer, paths) if paths else None
        return best if best and shared_folders(includer, best) > 2 else None

    @cached_property
    def by_file_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.sources:
            found[path.rpartition("/")[2]].append(path)
        return dict(found)

    def included_by(self, path: str) -> tuple[str, ...]:
        if path not in self.includes:
            file = self.file(path)
            self.macro_names[path] = file.macros
            wanted = filter(self.is_in_profile_build, file.includes)
            self.includes[path] = tuple(filter(None, (self.resolve(path, each.spelling) for each in wanted)))
        return self.includes[path]

    def closure(self, path: str) -> frozenset[str]:
        """A file and all that it includes, directly or not. Afterwards `definers` has their macros."""
        if path not in self._closures:
            seen = {path}
            fresh = [path]
            for each in fresh:
                for included in self.included_by(each):
                    if included in self._closures:
                        seen |= self._closures[included]
                    elif included not in seen:
                        seen.add(included)
                        fresh.append(included)
            self.index_macros(fresh)
            self._closures[path] = frozenset(seen)
        return self._closures[path]

    def index_macros(self, paths: Iterable[str]) -> None:
        """Of files whose includes are known."""
        for path in filterfalse(self._indexed.__contains__, paths):
            self._indexed.add(path)
            for name in self.macro_names[path]:
                self.definers[name].add(path)

    def is_in_profile_build(self, include: Include) -> bool:
        """By the profile's flags alone, so that the graph is the same for every file and policy."""
        return all(self._holds_in_profile_build(term.text) for term in include.terms)

    def _holds_in_profile_build(self, text: str) -> bool:
        if text not in self._in_profile_build:
            flags = {name: value for name, value in self.profile.flags.items() if value is not None}
            expander = Expander(lambda name: Macro(name, f" {flags[name]}"), Budget(), flags.keys().__and__)
            try:
                self._in_profile_build[text] = conditions.holds(text, flags.__contains__, expander.expand)
            except NotUnderstood:
                self._in_profile_build[text] = True
        return self._in_profile_build[text]


def shared_folders(first: str, second: str) -> int:
    pairs = zip(first.split("/")[:-1], second.split("/")[:-1], strict=False)
    return sum(takewhile(bool, starmap(eq, pairs)))


def nearest(path: str, others: Iterable[str]) -> str:
    return max(sorted(others), key=lambda other: shared_folders(path, other))
