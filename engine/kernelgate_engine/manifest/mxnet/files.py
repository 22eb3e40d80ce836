"""Reads one file of MXNet."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from kernelgate_engine.cpp.code import NOT_CODE, words
from kernelgate_engine.cpp.frames import Dialect
from kernelgate_engine.cpp.interpreter import Interpreter
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.program import Program
from kernelgate_engine.cpp.scanner import DIRECTIVE_TEXT
from kernelgate_engine.cpp.sites import Site, SiteFinder
from kernelgate_engine.cpp.view import View
from kernelgate_engine.manifest.mxnet.chains import read_chains
from kernelgate_engine.manifest.mxnet.records import MACROS, FileRegistrations, Registration
from kernelgate_engine.manifest.records import Unread

WRAPPER_HINT = "OPERATOR_REGISTER"

_STOP = re.compile(rf"{NOT_CODE}|#{DIRECTIVE_TEXT}|[;({{}}]", re.DOTALL)
_OPTIONAL_FOLDER = re.compile(r"(plugin/\w+)/|src/operator/contrib/(intgemm)/")


def file_reader(program: Program, finder: SiteFinder) -> Callable[[View], FileRegistrations | None]:
    interpreter = Interpreter(Dialect())

    def read(view: View) -> FileRegistrations | None:
        found = FileRegistrations()
        sites = list(finder.sites(view))
        starts: defaultdict[str, list[int]] = defaultdict(list)
        for site in sites:
            starts[site.file.path].append(site.start)
        for site in sites:
            whole = replace(site, end=_chain_end(site, starts[site.file.path]))
            try:
                code = whole.code()
                if site.name not in MACROS and words(code[:256])[:1] == [site.name]:
                    raise NotUnderstood(f"the macro `{site.name}` is not defined here")
                read_chains(whole, code, interpreter, found)
            except NotUnderstood as fault:
                found.unread.append(Unread(site.place.path, site.place.line, str(fault)))
        found.unread.extend(_undefined_wrappers(view, sites))
        if folder := _OPTIONAL_FOLDER.match(view.path):
            flag = f"USE_{(folder[1] or folder[2]).replace('/', '_').upper()}"
            found.registrations[:] = [_behind(flag, each, program) for each in found.registrations]
        return found if found != FileRegistrations() else None

    return read


def _chain_end(site: Site, starts: Sequence[int]) -> int:
    """A chain runs through macros and `#if`. A wrapper that holds its own `;` ends at the next site."""
    file, view, position = site.file, site.view.of(site.file.path), site.end
    for index in range(bisect_left(starts, position), len(starts) + 1):
        limit = starts[index] if index < len(starts) else len(file.text)
        while stop := _STOP.search(file.text, position, limit):
            if stop[0] in ";{}" and view.holds(file.terms_at(stop.start())):
                return stop.start()
            position = file.group_end(stop.start()) if stop[0] == "(" else stop.end()
        position = max(position, limit)
        if view.holds(file.terms_at(limit)):
            break
    return position


def _undefined_wrappers(view: View, sites: Sequence[Site]) -> Iterator[Unread]:
    file = view.file
    known = {site.start for site in sites}
    for at, word in file.words_with(WRAPPER_HINT):
        if at in known or not file.is_live(at):
            continue
        if not view.assuming(file.terms_at(at)).macro(at, word):
            yield Unread(file.path, file.line_of(at), f"the macro `{word}` is not defined here")


def _behind(flag: str, registration: Registration, program: Program) -> Registration:
    """The build compiles some folders only on request, with no `#if` in their files."""
    program.trace.add(flag)
    return replace(
        registration,
        condition=" && ".join(filter(None, (f"defined({flag})", registration.condition))),
        active=registration.active and program.flags.get(flag) is not None,
    )
