"""The type lists that `ORT_SPECIFY_OP_KERNEL_ARG_...` declares and `ORT_OP_KERNEL_ARG_...` uses.

Both expand to `TypesHolder<tag>`, the first as a specialisation. A full build enables every default type.
"""

import re
from collections.abc import Iterator
from functools import partial

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.code import unmarked
from kernelgate_engine.cpp.frames import Frame
from kernelgate_engine.cpp.interpreter import Interpreter
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.sites import SiteFinder
from kernelgate_engine.cpp.values import Value
from kernelgate_engine.cpp.view import View

_DECLARING_MACROS = "ORT_SPECIFY_OP_KERNEL_ARG_"
_SPECIALISATION = re.compile(r"\bstruct\s[\w\s:]*?TypesHolder\s*<([^{};]*)>\s*\{\s*using\s+types\s*=([^;]*);")
_HOLDER = re.compile(r"[\w\s:]*?TypesHolder\s*<(.*)>\s*", re.DOTALL)
_NOISE = re.compile(r"\w*\s*::|\s+")


def controlled_types(interpreter: Interpreter, name: syntax.Name, frame: Frame) -> Value:
    owner = name.owner
    if not owner or not owner.arguments or name.path[-1] != "types":
        return NotImplemented
    if owner.path[-1] == "TypesHolder":
        tag = owner.arguments[0]
    elif owner.path[-1] == "EnabledTypes" and (holder := _HOLDER.fullmatch(owner.arguments[0])):
        tag = holder[1]
    else:
        return NotImplemented
    view, program = frame.view, frame.view.program
    for path in _own_file_first(view):
        declaring = view.of(path)
        held = program.remember((declaring, "type control"), partial(_specialisations, declaring))
        if found := held.get(_plain(tag)):
            program.trace.add(path)
            return interpreter.types.of_code(found[0], Frame(declaring, found[1]))
    program.trace.update(view.headers())
    raise NotUnderstood(f"no `{_DECLARING_MACROS}...` declares the type list that it uses")


def _own_file_first(view: View) -> Iterator[str]:
    yield view.path
    yield from view.program.mentioning(sorted(view.headers()), _DECLARING_MACROS)


def _specialisations(view: View) -> dict[str, tuple[str, int]]:
    """By tag, the code of its type list and where that stands."""
    names = {word for _, word in view.file.words_with(_DECLARING_MACROS) if "_REQUIRED_" not in word}
    return {
        _plain(tag): (types, site.position)
        for site in SiteFinder(names, [_DECLARING_MACROS]).sites(view)
        if site.active
        for tag, types in _SPECIALISATION.findall(site.code(marked=False))
    }


def _plain(tag: str) -> str:
    return _NOISE.sub("", unmarked(tag))
