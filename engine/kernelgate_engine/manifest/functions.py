"""Kernels that functions build and register one by one, as WebGPU's do, with loops and templates."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.code import last_word, words
from kernelgate_engine.cpp.conditions import condition_of, conjunction, is_never
from kernelgate_engine.cpp.declarations import outline_of
from kernelgate_engine.cpp.execution import parts_of_function
from kernelgate_engine.cpp.frames import Frame
from kernelgate_engine.cpp.outline import Scope, head_before
from kernelgate_engine.cpp.parser import parse_list
from kernelgate_engine.cpp.statements import declared
from kernelgate_engine.cpp.values import Struct, Unknown, Value, from_caller
from kernelgate_engine.cpp.view import View
from kernelgate_engine.manifest.builder import Builder
from kernelgate_engine.manifest.parts import Call, FileParts
from kernelgate_engine.manifest.records import Kernel, Place, Unread
from kernelgate_engine.manifest.registry import REGISTERS, ListedClass, Registry

_OF_A_ROW = re.compile(
    r"\w+\s*\(\s*(?:std::move\(\s*\w+(?:\(\))?\s*\)|\w+(?:\[\w+\])?\(\)|\w+\.kernel_def\b)"
)
_BUILT_APART = re.compile(r"\.Build\(\)|(?:auto|KernelCreateInfo)[\s&]+\w+\s*=\s*[\w:]+\s*(?:<|\([^)])")
_WITH_A_LITERAL = re.compile(
    r'Register\w+\s*(?:<[^;(){}]*>\s*\([^;(),]*egistry|\([^;(),]*egistry[^;()]*,\s*[\d"{])'
)
_CALL = re.compile(r"\s*(?:<[^;(){}]*>\s*)?\(")
_REGISTRY = re.compile(r"[Rr]egistry")


class FunctionReader:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def read(self, view: View, parts: FileParts) -> None:
        file = view.file
        registering: dict[Scope, int] = {}
        for at, word in sorted({*file.words_with("Register"), *file.words_with("AddKernel")}):
            if not _CALL.match(file.text, at + len(word)) or not file.is_live(at):
                continue
            if (owner := outline_of(view.program, view.path).scope_at(at).owner) is None:
                continue
            if word.startswith("Register") and word != "Register":
                terms = file.terms_at(at)
                parts.calls.append(Call(word, owner.name, condition_of(terms), view.holds(terms)))
            if owner.kind == "function" and self._builds(view, owner, at, parts):
                registering.setdefault(owner, at)
        for function, at in self._outermost(view, registering).items():
            self._read_function(view, function, Place(view.path, file.line_of(at)), parts)

    def _builds(self, view: View, function: Scope, at: int, parts: FileParts) -> bool:
        """Whether this call registers a kernel that is not a table's row."""
        text = view.file.text
        if _WITH_A_LITERAL.match(text, at):
            return True
        if not REGISTERS.match(text, at) or not _REGISTRY.search(text, max(at - 48, 0), at):
            return False
        has_rows = any(each.rows for each in parts.operators.values())
        return not (has_rows and _OF_A_ROW.match(text, at)) or bool(
            _BUILT_APART.search(text, function.start, function.end)
        )

    def _outermost(self, view: View, functions: dict[Scope, int]) -> dict[Scope, int]:
        """In place of each function that the file itself calls, its callers, which know its arguments."""
        file = view.file
        called = set()
        pending = list(functions)
        for function in pending:
            for at, word in file.words_with(function.name):
                caller = outline_of(view.program, view.path).scope_at(at).owner
                is_call = (
                    word == function.name and _CALL.match(file.text, at + len(word)) and file.is_code(at)
                )
                if (
                    is_call
                    and caller
                    and caller.kind == "function"
                    and caller is not function
                    and _takes_more_than_options(view, function)
                ):
                    called.add(function)
                    if caller not in functions:
                        functions[caller] = at
                        pending.append(caller)
        return {function: at for function, at in functions.items() if function not in called}

    def _read_function(self, view: View, function: Scope, place: Place, parts: FileParts) -> None:
        rows: set[ListedClass] = set()
        built: list[tuple[Kernel, bool, str]] = []
        by_default: list[Kernel] | None = None
        for condition, active, registered in self._runs(view, function):
            for row in {each for each in registered if isinstance(each, ListedClass)} - rows:
                rows.add(row)
                if not active:
                    _put_behind(condition, row.class_name, parts)
            kernels = [kernel for each in registered if (kernel := _kernel_of(each, view, place, parts))]
            if by_default is None:
                by_default = kernels
            else:
                kernels = _additional(kernels, by_default, [each[0] for each in built])
            built += [(kernel, active, condition) for kernel in kernels]
        shared = Counter(_range_of(each[0]) for each in built)
        for kernel, active, condition in built:
            named = _with_token(kernel) if shared[_range_of(kernel)] > 1 else kernel
            parts.add_built(named, function.name, active, condition)

    def _runs(self, view: View, function: Scope) -> Iterator[tuple[str, bool, list[Value]]]:
        """First as a session runs it by default. Then with each option on, and each `#if` that is off."""
        file = view.file
        terms = file.terms_at(function.start)
        assumed = view.assuming(terms)
        options = [each.name for each in _parameters(assumed, function) if each.type.endswith("bool")]
        yield condition_of(terms), assumed is view, self._run(assumed, function, "")
        for option in options:
            yield (
                conjunction([*(term.text for term in terms), option]),
                False,
                self._run(assumed, function, option),
            )
        for start, end in file.pieces(function.start, function.end):
            inside = file.terms_at(start)
            registers = REGISTERS.search(file.text, start, end) and not is_never(inside)
            if registers and (other := assumed.assuming(inside)) is not assumed:
                yield condition_of(inside), False, self._run(other, function, "")

    def _run(self, view: View, function: Scope, option: str) -> list[Value]:
        parameters, body = _signature(view, function)
        arguments: list[Value] = [
            each.name == option if each.type.endswith("bool") else from_caller(each.name)
            for each in _parameters(view, function)
        ]
        return self._registry.filled_by(parameters, body, Frame(view, function.start), arguments)


def _signature(view: View, function: Scope) -> tuple[str, str]:
    head = view.file.text.rfind(function.name, 0, function.start)
    while head > 0 and not (
        _CALL.match(view.file.text, head + len(function.name)) and view.file.is_code(head)
    ):
        head = view.file.text.rfind(function.name, 0, head)
    start = head + len(function.name)
    return view.program.remember((view, function), lambda: parts_of_function(view.code(start, function.end)))


def _parameters(view: View, function: Scope) -> list[syntax.Variable]:
    unnamed = (syntax.Variable("", ""),)
    return [(declared(each) or unnamed)[0] for each in parse_list(_signature(view, function)[0])]


def _takes_more_than_options(view: View, function: Scope) -> bool:
    """Or is a template. Either way, only its callers say what it registers."""
    plain = all(each.type.endswith("bool") or "Registry" in each.type for each in _parameters(view, function))
    return not plain or "template" in words(head_before(view.file, function.start))


def _kernel_of(value: Value, view: View, place: Place, parts: FileParts) -> Kernel | None:
    members = list(value.values()) if isinstance(value, Struct) else value
    builder = members[0] if isinstance(members, list) and members else members
    if isinstance(builder, Builder):
        if not builder.named("op"):
            return None  # Named at run time: a custom operator or a fused node.
        mark = getattr(builder.versions[0], "mark", 0) if builder.versions else 0
        place = view.program.place(mark) if mark else place
        kernel = builder.kernel(view.program, place)
        if isinstance(kernel, Kernel):
            return kernel
        if kernel.from_caller:
            return None  # It is read where it is called.
        unread = Unread(place.path, place.line, kernel.reason, builder.named("provider"), builder.named("op"))
    elif isinstance(builder, ListedClass) or (isinstance(builder, Unknown) and builder.from_caller):
        return None
    else:
        reason = builder.reason if isinstance(builder, Unknown) else "what it registers is not understood"
        unread = Unread(place.path, place.line, reason)
    if unread not in parts.unread:
        parts.unread.append(unread)
    return None


def _range_of(kernel: Kernel) -> tuple[object, ...]:
    return kernel.provider, kernel.domain, kernel.op, kernel.since, kernel.until


def _additional(kernels: list[Kernel], by_default: list[Kernel], known: list[Kernel]) -> list[Kernel]:
    """An option that only widens a kernel's types makes no new kernel."""
    hashes, known_hashes = {each.hash for each in kernels}, {each.hash for each in known}
    widened = Counter(_range_of(each) for each in by_default if each.hash not in hashes)
    found = []
    for kernel in (each for each in kernels if each.hash not in known_hashes):
        widened[_range_of(kernel)] -= 1
        if widened[_range_of(kernel)] < 0:
            found.append(kernel)
    return found


def _with_token(kernel: Kernel) -> Kernel:
    single = [each.types[0] for each in kernel.constraints if len(each.types) == 1]
    return replace(kernel, type_token="_".join(map(last_word, single)))


def _put_behind(condition: str, class_name: str, parts: FileParts) -> None:
    for operator in parts.operators.values():
        for index, row in enumerate(operator.rows):
            if row.class_name == class_name:
                listing = replace(row.listing, active=False, condition=condition)
                operator.rows[index] = replace(row, listing=listing)
