"""DirectML's kernels: the rows of its own table, and the few that it describes by hand."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from kernelgate_engine.cpp import declarations
from kernelgate_engine.cpp.frames import Frame
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.parser import parse_list
from kernelgate_engine.cpp.sites import Site
from kernelgate_engine.cpp.values import Struct, Unknown, Value, first_unknown
from kernelgate_engine.cpp.view import View
from kernelgate_engine.manifest.builder import Builder
from kernelgate_engine.manifest.parts import FileParts
from kernelgate_engine.manifest.records import Kernel, Unread
from kernelgate_engine.manifest.vocabulary import KernelInterpreter

ROW_TYPE = "OperatorRegistrationInformation"

PROVIDER = "DmlExecutionProvider"
_TABLE = re.compile(rf"{ROW_TYPE}\s+(\w+)\s*\[\s*\]\s*=\s*\{{")
_NEXT_ROW = re.compile(r"\{")
_MASK_TO_TYPE = re.compile(r"supportedTypes\s*&\s*([\w:]+)\s*\)\s*\)\s*\{?\s*\w+\.push_back\(([^;]*)\);")
_PAIR = re.compile(r"make_pair\s*\(([^()]*)\)")
_EDGE_SPELLINGS = {"tensor": "tensor({})", "sequencetensor": "seq(tensor({}))"}


def read_table(view: View, interpreter: KernelInterpreter, parts: FileParts) -> None:
    file = view.file
    for table in _TABLE.finditer(file.text):
        if not file.is_code(table.start()):
            continue
        start, end = table.end(), file.group_end(table.end() - 1) - 1
        file.tables.append((start, end))
        reader = _RowReader(view, start, interpreter)
        for site in _rows(view, start, end):
            try:
                builder = reader.builder(site)
                kernel = builder.kernel(view.program, site.place)
            except NotUnderstood as fault:
                builder, kernel = Builder(), Unknown(str(fault))
            if isinstance(kernel, Kernel):
                # The row is the line to edit, although its version and names are defined elsewhere.
                here = tuple(replace(each, place=site.place) for each in kernel.constraints)
                kernel = replace(kernel, constraints=here, range_place=None)
                parts.add_built(kernel, table[1], site.active, site.condition)
            else:
                parts.unread.append(
                    Unread(file.path, site.place.line, kernel.reason, PROVIDER, builder.named("op"))
                )


def _rows(view: View, start: int, end: int) -> Iterator[Site]:
    file = view.file
    while found := _NEXT_ROW.search(file.text, start, end):
        start = found.end()
        if file.is_live(found.start()):
            terms = file.terms_at(start)
            assumed = view.assuming(terms)
            start = file.group_end(found.start())
            yield Site("", assumed, start, file, found.end(), start - 1, terms, assumed is view)


class _RowReader:
    def __init__(self, view: View, position: int, interpreter: KernelInterpreter) -> None:
        self._interpreter = interpreter
        frame = Frame(view, position)
        row_types = [each for each in declarations.find(view, position, (ROW_TYPE,)) if each.kind == "class"]
        if not row_types:
            raise NotUnderstood(f"no definition of `{ROW_TYPE}` was found in the tree")
        body = view.of(row_types[0].path).code(row_types[0].start, row_types[0].end).strip()
        self._fields = [field.name for field in interpreter.binder.fields(body[1:-1])]
        self._masks = [
            interpreter.each(found.groups(), frame)
            for found in _MASK_TO_TYPE.finditer(view.file.text)
            if view.file.is_code(found.start()) and view.holds(view.file.terms_at(found.start()))
        ]
        if not self._masks or first_unknown(self._masks):
            raise NotUnderstood("the code that turns DirectML's masks into types is not understood")

    def builder(self, site: Site) -> Builder:
        written = dict(zip(self._fields, parse_list(site.code()), strict=False))
        wanted = ("operatorName", "domain", "sinceVersion", "tensorTypeNames", "supportedTensorDataTypes")
        if missing := [field for field in wanted if field not in written]:
            raise NotUnderstood(f"this row gives no `{missing[0]}`")
        op, domain, since, names, masks = self._interpreter.shared(
            tuple([written[each] for each in wanted]), site.frame
        )
        builder = _started(op, domain, since)
        if not isinstance(names, list) or not isinstance(masks, list) or len(masks) < len(names):
            builder.fault = first_unknown([names, masks]) or Unknown(
                "it has fewer type masks than type names"
            )
            return builder
        for name, mask in zip(names, masks, strict=False):
            builder.call("TypeConstraint", [name, self._types(mask)])
        for pair in _PAIR.findall(written.get("aliases", "")):
            builder.call("Alias", self._interpreter.each(parse_list(pair), site.frame))
        on_cpu = written.get("requiredConstantCpuInputs", "").partition("(")[2][:-1]
        builder.call("InputMemoryType", [None, self._interpreter.each(parse_list(on_cpu), site.frame)])
        return builder

    def _types(self, mask: Value) -> Value:
        if not isinstance(mask, int):
            return mask
        return [name for bits, name in self._masks if isinstance(bits, int) and mask & bits]


def described(description: Value) -> Value:
    """From an `MLOperatorKernelDescription`."""
    if not isinstance(description, Struct):
        return description
    builder = _started(*(description.get(field) for field in ("name", "domain", "minimumOperatorSetVersion")))
    constraints = description.get("typeConstraints", [])
    for constraint in constraints if isinstance(constraints, list) else [constraints]:
        if not isinstance(constraint, Struct):
            builder.fault = first_unknown(constraint) or Unknown("its type constraints are not understood")
            break
        edges = constraint.get("allowedTypes")
        types = [_edge_type(edge) for edge in edges] if isinstance(edges, list) else edges
        builder.call("TypeConstraint", [constraint.get("typeLabel"), types])
    return builder


def _edge_type(edge: Value) -> Value:
    match list(edge.values()) if isinstance(edge, Struct) else edge:
        case [str(holder), str(element), *_] if holder in _EDGE_SPELLINGS:
            return _EDGE_SPELLINGS[holder].format(element)
    return edge if isinstance(edge, str | Unknown) else Unknown("an edge description is not understood")


def _started(op: Value, domain: Value, since: Value) -> Builder:
    builder = Builder()
    builder.fields |= {"op": op, "domain": domain, "provider": PROVIDER}
    builder.versions = [since]
    return builder
