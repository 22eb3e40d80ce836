"""Reads the schemas of one file."""

import re
from collections.abc import Callable, Iterator

from kernelgate_engine.cpp.code import group_end
from kernelgate_engine.cpp.declarations import extent, owner_at
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.outline import head_before
from kernelgate_engine.cpp.program import Program
from kernelgate_engine.cpp.sites import Site, SiteFinder
from kernelgate_engine.cpp.values import Unknown, Value
from kernelgate_engine.cpp.view import View
from kernelgate_engine.schemas.builder import SchemaBuilder
from kernelgate_engine.schemas.local_variables import frame_with_locals
from kernelgate_engine.schemas.parts import Call, Defined, FileSchemas
from kernelgate_engine.schemas.records import UnreadSchema
from kernelgate_engine.schemas.vocabulary import SchemaInterpreter, set_key

# Most of a schema's text, and none of its signature.
_IDLE_CALL = re.compile(r"\.\s*(?:Attr|SetDoc|\w*InferenceFunction|\w*FunctionBody\w*)\s*\(")
_REGISTERED = re.compile(
    r"OpSchemaRegisterOnce\b[^=.\"]*=|(?:OpSchemaRegisterOnce\s*\w*|RegisterSchema)\s*(?=[({])"
)
_VARIABLE = re.compile(r"[\s\w\[\]]*")
_PLAIN_ROW = re.compile(r"\s*\w+\s*\(\s*(?:\w*::)*")
_ARGUMENT = re.compile(r"[(,]\s*(\w+)\s*(?=,)")
_NO_ARGUMENTS = re.compile(r"\s*\(\s*\)\s*;")
_SIGNATURE = re.compile(r"\s*\(\s*(?:const\s+)?[\w:]*OpSchema\b\s*[&\w]")


def file_reader(program: Program, finder: SiteFinder) -> Callable[[View], FileSchemas | None]:
    interpreter = SchemaInterpreter()

    def read(view: View) -> FileSchemas | None:
        found = FileSchemas(calls=list(_calls(view)))
        sites = list(finder.sites(view))
        for site in sites:
            try:
                _read_site(site, sites, interpreter, found)
            except NotUnderstood as fault:
                found.unread.append(UnreadSchema(site.place, str(fault)))
        return found if found != FileSchemas() else None

    return read


def _read_site(site: Site, sites: list[Site], interpreter: SchemaInterpreter, found: FileSchemas) -> None:
    code = _code(site)
    function = owner_at(site.view, site.position)
    if registered := _REGISTERED.search(code):
        if _SIGNATURE.match(code, registered.end()):
            return
        code = code[registered.end() :]
    elif "GetOpSchema" in code and "SET_SCHEMA_EX" not in code:
        if function:
            _read_row(site, code, function, interpreter, found)
        return
    built = interpreter.evaluate(code, site.frame)
    if function and not _is_whole(built, site):
        built = interpreter.evaluate(code, frame_with_locals(site, sites, code, interpreter))
    _keep(built, site, function, found)


def _code(site: Site) -> str:
    end = site.end
    if site.name == "OpSchemaRegisterOnce" and (variable := _VARIABLE.match(site.file.text, end)):
        end, _ = extent(site.file, variable.end())
    code = site.view.prepared(site.start, end, site.file, marked=False)
    pieces = []
    done = 0
    while idle := _IDLE_CALL.search(code, done):
        pieces.append(code[done : idle.start()])
        done = group_end(code, idle.end() - 1)
    return site.view.expand("".join(pieces) + code[done:], site.position)


def _read_row(
    site: Site, code: str, function: str, interpreter: SchemaInterpreter, found: FileSchemas
) -> None:
    """A row of `ForEachSchema` hands a schema to a callback, as it is or as a copy."""
    head = head_before(site.file, site.start)
    if site.name == "GetOpSchema" and _PLAIN_ROW.fullmatch(head) and code.rstrip().endswith("()"):
        if site.active and (key := set_key(code)):
            found.listed.append(key)
        return
    code = head + code + ")" * (head.count("(") - head.count(")"))
    handed: list[Value] = []
    # The callback is a parameter, so it is whichever bare name is passed on or called.
    callbacks = [*_ARGUMENT.findall(code), *re.findall(r"^\s*([a-z_]\w*)\s*\(", code)]
    outcome = interpreter.evaluate(code, site.frame.inner(dict.fromkeys(callbacks, handed.extend)))
    for built in handed or [outcome]:
        if isinstance(built, SchemaBuilder) and built.copy_of and not built.domain:
            found.listed.extend([built.copy_of] * site.active)
        else:
            _keep(built, site, function, found)


def _is_whole(built: Value, site: Site) -> bool:
    return isinstance(built, SchemaBuilder) and not isinstance(built.schema(site.place, True), Unknown)


def _keep(built: Value, site: Site, function: str, found: FileSchemas) -> None:
    if not isinstance(built, SchemaBuilder):
        reason = built.reason if isinstance(built, Unknown) else "no `OpSchema` is built here"
        found.unread.append(UnreadSchema(site.place, reason))
    elif isinstance(schema := built.schema(site.place, site.active), Unknown):
        found.unread.append(UnreadSchema(site.place, schema.reason, *built.name()))
    else:
        found.defined.append(Defined(schema, function, built.key, built.copy_of))


def _calls(view: View) -> Iterator[Call]:
    file = view.file
    for at, word in file.words_with("Register"):
        is_call = _NO_ARGUMENTS.match(file.text, at + len(word)) and file.is_code(at)
        if is_call and (caller := owner_at(view, at)):
            yield Call(word, caller, view.holds(file.terms_at(at)))
