"""A registration macro and the calls that follow it, as in `NNVM_REGISTER_OP(x).add_alias("y")`."""

import re
from collections.abc import Iterator

from kernelgate_engine.cpp.code import excerpt, group_end, split_list, unmarked
from kernelgate_engine.cpp.interpreter import Interpreter
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.sites import Site
from kernelgate_engine.manifest.mxnet.records import (
    DEFAULT_LEVEL,
    MACROS,
    Alias,
    FileRegistrations,
    Function,
    Kind,
    Registration,
)
from kernelgate_engine.manifest.records import Place, Unread

_MACRO = re.compile(rf"({'|'.join(MACROS)})\s*\(([^)]*)\)")
_CALL = re.compile(r"\s*+\.\s*+(\w++)\s*+(?:<[^;(){}]*>\s*+)?(?=\()")
_UNKNOWN_LINK = re.compile(r"\s*+(\.|[A-Z][A-Z0-9_]++\s*+\()")
_FUNCTION = re.compile(r"(F\w*Compute\w*)<([cg]pu)>")
_DESCRIBING_CALLS = ("describe", "set_num_", "set_attr_parser", "add_argument")
_DESCRIBING_ATTRIBUTES = ("FInferShape", "TIsBackward", "FCompute<cpu>")


def read_chains(site: Site, code: str, interpreter: Interpreter, found: FileRegistrations) -> None:
    for macro in _MACRO.finditer(code):
        kind = MACROS[macro[1]]
        name = _name(kind, macro[2])
        if kind != "operator":
            found.registrations.append(Registration(kind, name, site.place, site.condition, site.active))
            continue
        chain = _Chain(site, interpreter)
        try:
            for method, arguments in _calls(code, macro.end()):
                chain.follow(method, arguments)
        except NotUnderstood as fault:
            # What is not known may be an alias, and so any name.
            found.unread.append(Unread(site.place.path, site.place.line, str(fault)))
        found.registrations.append(chain.registration(name))


def _name(kind: Kind, arguments: str) -> str:
    parts = ["".join(each.split()) for each in unmarked(arguments).split(",", 1)]
    if not parts[0].isidentifier():
        raise NotUnderstood(f"{excerpt(arguments)} is not a name")
    return f"{parts[0]}/{parts[-1].rpartition('::')[2]}" if kind == "pass" else parts[0]


def _calls(code: str, position: int) -> Iterator[tuple[str, str]]:
    while call := _CALL.match(code, position):
        position = group_end(code, call.end())
        yield call[1], code[call.end() + 1 : position - 1]
    if _UNKNOWN_LINK.match(code, position):
        raise NotUnderstood(f"{excerpt(code[position : position + 400])} is not a call or a known macro")


class _Chain:
    def __init__(self, site: Site, interpreter: Interpreter) -> None:
        self._site = site
        self._interpreter = interpreter
        self._describes = self._parses = False
        self._functions: list[Function] = []
        self._aliases: list[Alias] = []

    def follow(self, method: str, arguments: str) -> None:
        self._describes |= method.startswith(_DESCRIBING_CALLS)
        self._parses |= method == "set_attr_parser"
        if method == "add_alias":
            self._aliases.append(Alias(*self._text(arguments)))
        elif method == "set_attr":
            key, place = self._text(arguments.partition(",")[0])
            self._describes |= key in _DESCRIBING_ATTRIBUTES
            if function := _FUNCTION.fullmatch(key):
                self._functions.append(Function(function[1], function[2], place, self._level(arguments)))

    def registration(self, name: str) -> Registration:
        site = self._site
        found = self._describes, self._parses, tuple(self._functions), tuple(self._aliases)
        return Registration("operator", name, site.place, site.condition, site.active, *found)

    def _text(self, code: str) -> tuple[str, Place]:
        """With its own line, unless it is written in a wrapper macro that other operators share."""
        site = self._site
        value = self._interpreter.evaluate(code, site.frame)
        if not isinstance(value, str):
            raise NotUnderstood(f"{excerpt(code)} is not a string that the source decides")
        written = site.view.program.place(getattr(value, "mark", 0))
        return str(value), max(written, site.place) if written.path == site.file.path else site.place

    def _level(self, arguments: str) -> int:
        last = unmarked(split_list(arguments)[-1])
        return int(last) if last.isdigit() else DEFAULT_LEVEL
