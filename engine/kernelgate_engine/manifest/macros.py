"""Kernels that specialise `BuildKernelCreateInfo`, as the macros do, and the rows that list them."""

import posixpath
import re
from functools import partial

from msgspec.structs import replace

from kernelgate_engine.cpp.code import group_end, unmarked, words
from kernelgate_engine.cpp.declarations import owner_at
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.sites import Site
from kernelgate_engine.cpp.values import Unknown, Value
from kernelgate_engine.cpp.view import View
from kernelgate_engine.manifest.builder import Builder
from kernelgate_engine.manifest.data_types import types_in_token
from kernelgate_engine.manifest.parts import CLASS_NAME, Defined, FileParts, Row
from kernelgate_engine.manifest.records import Listing, Unread
from kernelgate_engine.manifest.vocabulary import KernelInterpreter

SEED = "BuildKernelCreateInfo"

_USE = re.compile(rf"{SEED}\s*<\s*(?:class\s+)?(?:\w*+::)*([^<>]*+)>\s*(?:(\([^()]*\))\s*(\{{|;)?)?")
_RETURNED_AT_ONCE = re.compile(r"\s*return\s+KernelCreateInfo\s*\(([^;]*)\.\s*Build\s*\(\s*\)\s*,")
_NAMESPACE = re.compile(r"namespace ([\w:]++)\s*+\{")
_PLUGIN_NAME = re.compile(r'\bep_name_?\s*[={(]\s*"(\w+)"')


class _Built(Exception):
    """Ends a definition at `Build()`, since what follows only wraps the kernel's constructor."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder


def _stop(builder: Builder) -> None:
    raise _Built(builder)


def read_site(site: Site, interpreter: KernelInterpreter, parts: FileParts) -> bool:
    """True if the site is nothing but rows of a table."""
    text = site.file.text
    # Marks cost time, and only a builder's literals need them.
    is_bare_row = site.name == SEED and text[site.end - 1] != "}"
    code = site.code(marked=not is_bare_row)
    if SEED not in code:
        others = ((other, other.code()) for other in site.in_other_builds())
        site, code = next((each for each in others if SEED in each[1]), (site, code))
    listed, defined = False, ""
    for use in _USE.finditer(code):
        class_name = unmarked(use[1]).rstrip()
        if class_name == "void" or (use[3] == ";" and "template" in code):
            listed = use[2] is None
            continue
        if not class_name.isidentifier():
            raise NotUnderstood(f"the macro `{(words(class_name) or [SEED])[0]}` is not defined here")
        if use[3] == "{":
            _define(site, class_name, _builder(site, code, use, interpreter), parts)
            defined = class_name
        elif class_name == defined and _self_registering_flag(site):
            continue  # It hands itself to the plugin's collector, which is no row of the ordinary build.
        elif use[3] != ";" or site.name != SEED:
            _list(site, class_name, interpreter, parts)
            listed = use[2] is None
    if site.name != SEED and code.partition("(")[0].rstrip() == site.name and text[site.end - 1] == ")":
        raise NotUnderstood(f"the macro `{site.name}` is not defined here")
    return listed


def _list(site: Site, class_name: str, interpreter: KernelInterpreter, parts: FileParts) -> None:
    place = site.place
    listing = Listing(place.path, place.line, site.active, site.condition)
    named = CLASS_NAME.fullmatch(class_name)
    row = Row(class_name, listing, owner_at(site.view, site.position))
    parts.of(named["op"] if named else class_name).rows.append(row)
    if named:
        for constant in named.group("provider", "domain"):
            if constant not in parts.constants:
                value = interpreter.evaluate(constant, site.frame)
                parts.constants[constant] = str(value) if isinstance(value, str) else constant


def _define(site: Site, class_name: str, builder: Value, parts: FileParts) -> None:
    program, place = site.view.program, site.place
    if isinstance(builder, Builder):
        if isinstance(provider := builder.fields.get("provider"), Unknown) and provider.from_caller:
            folder = posixpath.dirname(place.path)
            builder.fields["provider"] = program.remember(
                ("plugin", folder), partial(_plugin_name, site.view)
            )
        kernel = builder.kernel(program, place)
    else:
        kernel = builder if isinstance(builder, Unknown) else Unknown("no `KernelDefBuilder` is built here")
        builder = Builder()
    named = CLASS_NAME.fullmatch(class_name)
    of_operator = parts.of(named["op"] if named else class_name)
    if isinstance(kernel, Unknown):
        op = builder.named("op") or (named["op"] if named else "")
        parts.unread.append(Unread(place.path, place.line, kernel.reason, builder.named("provider"), op))
        of_operator.undecided.append(class_name)
        return
    token = (named and named["token"]) or ""
    if token or site.terms:
        kernel = replace(
            kernel, type_token=token, token_types=types_in_token(token), condition=site.condition
        )
    if flag := _self_registering_flag(site):
        parts.add_built(kernel, "", False, f"defined({flag})")
    else:
        namespaces = program.remember(("namespaces", place.path), _namespaces, site.file.text)
        of_operator.defined.append(Defined(class_name, kernel, site.active, namespaces))


def _namespaces(text: str) -> str:
    return " ".join(sorted(set(words(" ".join(_NAMESPACE.findall(text))))))


def _self_registering_flag(site: Site) -> str:
    """That of a build with no tables, if only such a build compiles this definition."""
    for folder, flag in site.view.program.profile.self_registering.items():
        if site.file.path.startswith(folder) or f"defined({flag})" in site.view.assumed:
            return flag
    return ""


def _builder(site: Site, code: str, use: re.Match[str], interpreter: KernelInterpreter) -> Value:
    if use[2] == "()" and (returned := _RETURNED_AT_ONCE.match(code, use.end())):
        return interpreter.evaluate(returned[1], site.frame)
    parameters, body = use[2][1:-1], code[use.end() : group_end(code, use.end() - 1) - 1]
    interpreter.on_build = _stop
    try:
        return interpreter.executor.call(parameters, body, site.frame, None)
    except _Built as built:
        return built.builder
    finally:
        interpreter.on_build = lambda _: None


def _plugin_name(view: View) -> str:
    """A plugin is told its name at run time, by a factory in its own folder or one above."""
    program = view.program
    folder = own = posixpath.dirname(view.path)
    for _ in range(3):
        siblings = sorted(path for path in program.sources if posixpath.dirname(path) == folder)
        for path in program.mentioning(siblings, "ep_name"):
            if found := _PLUGIN_NAME.search(program.text(path)):
                program.trace.add(path)
                return found[1]
        folder = posixpath.dirname(folder)
    return posixpath.basename(own.removesuffix("/kernels"))
