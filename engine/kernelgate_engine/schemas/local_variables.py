"""The local variables that a schema in the middle of a function is written with."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.code import words
from kernelgate_engine.cpp.declarations import outline_of
from kernelgate_engine.cpp.frames import Frame
from kernelgate_engine.cpp.interpreter import Interpreter
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.scanner import gaps
from kernelgate_engine.cpp.sites import Site
from kernelgate_engine.cpp.statements import declared, statements


def frame_with_locals(site: Site, sites: Sequence[Site], code: str, interpreter: Interpreter) -> Frame:
    """Runs only the earlier statements that bear on the names in `code`."""
    earlier = list(_statements_before(site, sites))
    simple = (each.text for each in earlier if isinstance(each, syntax.Simple))
    local = {variable.name for text in simple for variable in declared(text)}
    needed = local.intersection(words(code))
    bearing = []
    for statement in reversed(earlier):
        named = local.intersection(words(statement.text))
        if named & needed:
            needed |= named
            bearing.append(statement.text)
    frame = site.frame.inner({})
    interpreter.executor.run(";".join(reversed(bearing)), frame)
    return frame


def _statements_before(site: Site, sites: Sequence[Site]) -> Iterator[syntax.Statement]:
    """Of each block around the site, the outermost first, without the other schemas."""
    view = site.view
    scope, end = outline_of(view.program, view.path).scope_at(site.position), site.position
    blocks = []
    while scope.parent and not scope.holds_declarations:
        blocks.append((scope.start + 1, end))
        scope, end = scope.parent, scope.start
    for start, end in reversed(blocks):
        schemas = ((each.start, each.end) for each in sites if each.file is view.file)
        kept = (view.prepared(*gap, marked=False) for gap in gaps(start, end, schemas))
        # The last statement is cut short: it is the one that holds the site.
        with suppress(NotUnderstood):
            yield from statements(view.expand("".join(kept), end))
