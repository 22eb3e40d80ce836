"""Reads one file of ONNX Runtime."""

import re
from collections.abc import Callable

from kernelgate_engine.cpp.declarations import outline_of
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.program import Program
from kernelgate_engine.cpp.scanner import gaps
from kernelgate_engine.cpp.sites import SiteFinder
from kernelgate_engine.cpp.view import View
from kernelgate_engine.manifest import directml, macros
from kernelgate_engine.manifest.functions import FunctionReader
from kernelgate_engine.manifest.hash_references import hash_references
from kernelgate_engine.manifest.parts import FileParts, PackedFile
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.manifest.registry import Registry

_TAKES_A_BUILDER = re.compile(r"\b([A-Z][A-Z0-9_]+)\s*\([^;(){}]*,[\s(*\w:]*$")
_LONGEST_LEAD = 400
_SHORTEST_USE = len("_OP_KERNEL()")
_INVOKED = re.compile(r"\s*\(")
_LIKE_A_REGISTRATION = re.compile(r"(?=[A-Z0-9_]+$)(?!.*CLASS_NAME).*(?:REGISTER|OPERATOR|_OP_).*")


def file_reader(program: Program, finder: SiteFinder) -> Callable[[View], PackedFile | None]:
    registry = Registry()
    functions, interpreter = FunctionReader(registry), registry.interpreter

    def read(view: View) -> PackedFile | None:
        parts = FileParts()
        covered = []
        for site in finder.sites(view):
            try:
                is_row = macros.read_site(site, interpreter, parts)
            except NotUnderstood as fault:
                parts.unread.append(Unread(site.place.path, site.place.line, str(fault)))
                is_row = False
            if site.file is view.file:
                covered.append((site.start, site.end))
                if is_row:
                    view.file.tables.append((site.start, site.end))
        parts.unread += _unexplained(view, covered)
        if view.file.find(directml.ROW_TYPE) >= 0:
            directml.read_table(view, interpreter, parts)
            view.file.tables.sort()
        if view.file.find("egistry") >= 0 and not view.path.startswith(program.profile.run_time_registrars):
            functions.read(view, parts)
        parts.hash_references += hash_references(view)
        return PackedFile.of(parts) if parts != FileParts() else None

    return read


def _unexplained(view: View, covered: list[tuple[int, int]]) -> list[Unread]:
    """Uses of a macro that is defined nowhere, and that by its name or arguments registers a kernel."""
    file = view.file
    suspects: set[tuple[int, str]] = set()
    for start, end in gaps(0, len(file.text), covered):
        if end - start < _SHORTEST_USE:
            continue
        named = file.words_with("KERNEL", start, end)
        suspects.update(use for use in named if _LIKE_A_REGISTRATION.fullmatch(use[1]))
        for at, _ in file.words_with("KernelDefBuilder", start, end):
            if given := _TAKES_A_BUILDER.search(file.text, max(at - _LONGEST_LEAD, start), at):
                suspects.add((given.start(), given[1]))
    return [
        Unread(file.path, file.line_of(at), f"the macro `{word}` is not defined here")
        for at, word in sorted(suspects)
        if _INVOKED.match(file.text, at + len(word)) and _is_undefined(view, at, word)
    ]


def _is_undefined(view: View, at: int, word: str) -> bool:
    file = view.file
    return (
        word not in file.macros
        and file.is_live(at)
        and not view.assuming(file.terms_at(at)).macro(at, word)
        and outline_of(view.program, view.path).scope_at(at).holds_declarations
    )
