"""Runs statements and function bodies."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.code import excerpt, group_end, words
from kernelgate_engine.cpp.declarations import Declaration
from kernelgate_engine.cpp.frames import Frame
from kernelgate_engine.cpp.limits import MAX_CALL_DEPTH, NotUnderstood
from kernelgate_engine.cpp.parser import parse, parse_list
from kernelgate_engine.cpp.statements import declared, simple_statements, statements
from kernelgate_engine.cpp.values import Native, Struct, Unknown, Value, from_caller
from kernelgate_engine.cpp.view import View

if TYPE_CHECKING:
    from kernelgate_engine.cpp.interpreter import Interpreter

_WRITTEN = re.compile(r"\b(\w++)\s*+(?:[-+|&]?=(?!=)|\+\+|--)|(?:\+\+|--)\s*(\w+)")
_ALIAS = re.compile(r"using\s+(\w+)\s*=(.*)", re.DOTALL)
_BINDING = re.compile(r"[\w\s&]*\[([\w\s,]+)\]")


class Exit(NamedTuple):
    """How a statement ended, if not by reaching its end."""

    keyword: str
    value: Value = None


class Executor:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._depth = 0

    def signature(self, function: Declaration, view: View) -> tuple[str, str]:
        """Its parameters and its body."""
        view = view.of(function.path)
        code = view.program.remember((view, function), partial(view.code, function.start, function.end))
        return parts_of_function(code)

    def with_defaults(
        self,
        prototype: Declaration,
        template_arguments: tuple[Value, ...],
        arguments: list[Value],
        view: View,
    ) -> tuple[tuple[Value, ...], list[Value]]:
        """Defaults are written where a function is first declared, and not again where it is defined."""
        frame = Frame(view.of(prototype.path), prototype.start)
        if "=" in (prototype.template or ""):
            frame = self._interpreter.types.bind(prototype, template_arguments, frame)
            template_arguments = tuple(frame.variables.values()) if frame.variables else ()
        if "(" in frame.view.file.text[prototype.start : prototype.end]:
            omitted = parse_list(self.signature(prototype, view)[0])[len(arguments) :]
            defaults = [each for written in omitted for each in declared(written) if each.initial is not None]
            arguments = [*arguments, *(self._interpreter.binder.initial(each, frame) for each in defaults)]
        return template_arguments, arguments

    def takes(self, function: Declaration, arguments: list[Value], view: View) -> bool:
        parameters = parse_list(self.signature(function, view)[0])
        if any("..." in each for each in parameters):
            return True
        required = sum("=" not in each and each != "void" for each in parameters)
        return required <= len(arguments) <= len(parameters)

    def has_rival(
        self, function: Declaration, found: list[Declaration], arguments: list[Value], view: View
    ) -> bool:
        """An overload for as many arguments, or a specialisation. The types that choose are not known."""
        overloads = (
            each
            for each in found
            if each.kind == "function"
            and each != function
            and (each.path, each.scope) == (function.path, function.scope)
        )
        specialisation = rf"template\s*<\s*>[^;{{}}]*\b{function.name}\s*<"
        return any(self.takes(each, arguments, view) for each in overloads) or bool(
            function.template and re.search(specialisation, view.program.text(function.path))
        )

    def call_function(
        self, function: Declaration, template_arguments: Sequence[Value], arguments: list[Value], view: View
    ) -> Value:
        parameters, body = self.signature(function, view)
        frame = Frame(view.of(function.path), function.start)
        frame = self._interpreter.types.bind(function, template_arguments, frame)
        result = self.call(parameters, body, frame, arguments)
        return self._interpreter.binder.converted(result, f"{function.type}&", frame)

    def call(self, parameters: str, body: str, frame: Frame, arguments: list[Value] | None) -> Value:
        """With no `arguments`, the caller is not known."""
        if self._depth >= MAX_CALL_DEPTH:
            raise NotUnderstood(f"its calls nest more than {MAX_CALL_DEPTH} deep")
        binder = self._interpreter.binder
        bound: dict[str, Value] = {}
        for index, written in enumerate(parse_list(parameters)):
            for parameter in declared(written):
                if arguments is None:
                    bound[parameter.name] = from_caller(parameter.name)
                elif index < len(arguments):
                    bound[parameter.name] = binder.converted(arguments[index], parameter.type, frame)
                elif parameter.initial is not None:
                    bound[parameter.name] = binder.initial(parameter, frame)
                else:
                    bound[parameter.name] = Unknown(f"`{parameter.name}` is not given")
        inner = frame.inner(bound)
        self._depth += 1
        try:
            ended = self.run(body, inner)
        finally:
            self._depth -= 1
        if inner.result_is_open:
            return Unknown("which `return` is reached is not decided by the source")
        return ended.value if ended else None

    def run(self, code: str, frame: Frame) -> Exit | None:
        for statement in statements(code):
            if ended := self.execute(statement, frame):
                return ended
        return None

    def execute(self, statement: syntax.Statement, frame: Frame) -> Exit | None:
        frame.view.program.budget.spend(1 + (len(statement.text) >> 9))
        match statement:
            case syntax.Simple(code):
                self._simple(code, frame)
            case syntax.Return(code):
                return Exit("return", self._interpreter.evaluate(code, frame) if code else None)
            case syntax.Jump(keyword):
                return Exit(keyword)
            case syntax.Block(code):
                inner = frame.inner({})
                ended = self.run(code, inner)
                frame.result_is_open |= inner.result_is_open
                return ended
            case syntax.If(_, test, when_true, when_false):
                *first, test = simple_statements(test)
                for code in first:
                    self._simple(code, frame)
                taken = self._test(test, frame)
                if isinstance(taken, Unknown):
                    self._perhaps([when_true, *filter(None, [when_false])], taken, frame)
                elif branch := when_true if taken else when_false:
                    return self.execute(branch, frame)
            case syntax.ForEach():
                return self._for_each(statement, frame)
            case syntax.Loop():
                return self._loop(statement, frame)
            case _:
                frame.result_is_open |= "return" in words(statement.text)
                self._spoil(statement.text, Unknown(f"{excerpt(statement.text)} is not evaluated"), frame)
        return None

    def _test(self, code: str, frame: Frame) -> bool | Unknown:
        return self._interpreter.truth(self._interpreter.evaluate(code, frame))

    def _simple(self, code: str, frame: Frame) -> None:
        interpreter = self._interpreter
        assert frame.variables is not None
        try:
            if alias := _ALIAS.match(code):
                frame.variables[alias[1]] = interpreter.types.of_code(alias[2], frame)
            elif variables := declared(code):
                for variable in variables:
                    frame.variables[variable.name] = interpreter.binder.initial(variable, frame)
            elif code:
                node = parse(code)
                result = interpreter.value(node, frame)
                if isinstance(result, Unknown) and isinstance(node, syntax.Call):
                    self._spoil(node.arguments, result, frame)
                elif isinstance(result, Unknown) and isinstance(node, syntax.Chain):
                    given = (each for call in node.calls for each in parse_list(call.arguments))
                    self._spoil(
                        " ".join(each for each in given if each.lstrip("&").isidentifier()), result, frame
                    )
        except NotUnderstood as fault:
            self._spoil(code, Unknown(str(fault)), frame)

    def _for_each(self, loop: syntax.ForEach, frame: Frame) -> Exit | None:
        items = self._interpreter.evaluate(loop.items, frame)
        binding = _BINDING.fullmatch(loop.variable)
        names = words(binding[1]) if binding else words(loop.variable)[-1:]
        assert frame.variables is not None
        if not isinstance(items, list):
            unknown = items if isinstance(items, Unknown) else Unknown(f"{excerpt(loop.items)} is no list")
            frame.variables.update(dict.fromkeys(names, unknown))
            self._perhaps([loop.body], unknown, frame)
            return None
        for item in tuple(items):
            parts = list(item.values()) if isinstance(item, Struct) else item
            values = parts if binding and isinstance(parts, list) else [item] * len(names)
            frame.variables.update(zip(names, values, strict=False))
            if (ended := self.execute(loop.body, frame)) and ended.keyword != "continue":
                return ended if ended.keyword == "return" else None
        return None

    def _loop(self, loop: syntax.Loop, frame: Frame) -> Exit | None:
        self._simple(loop.start, frame)
        goes_on = self._test(loop.test, frame) if loop.tests_first else True
        while goes_on is True:
            if (ended := self.execute(loop.body, frame)) and ended.keyword != "continue":
                return ended if ended.keyword == "return" else None
            self._simple(loop.step, frame)
            goes_on = self._test(loop.test, frame)
        if isinstance(goes_on, Unknown):
            self._spoil(loop.step, goes_on, frame)
            self._perhaps([loop.body], goes_on, frame)
        return None

    def _perhaps(self, branches: list[syntax.Statement], why: Unknown, frame: Frame) -> None:
        """Runs what may or may not run, for what it registers. What it changes is no longer known."""
        for branch in branches:
            ended = self.execute(branch, frame)
            frame.result_is_open |= ended is not None and ended.keyword == "return"
            self._spoil(branch.text, why, frame)

    def _spoil(self, code: str, why: Unknown, frame: Frame) -> None:
        assigned = {before or after for before, after in _WRITTEN.findall(code)}
        named = set(words(code))
        for level in frame.variables.maps if frame.variables else ():
            for name in named & level.keys():
                value = level[name]
                if isinstance(value, Native):
                    value.fault = why
                elif name in assigned or (isinstance(value, list) and _may_change(name, code)):
                    level[name] = why


def _may_change(name: str, code: str) -> bool:
    """Anything but being given to a method, as in `builder.TypeConstraint("T", types)`."""
    return re.search(rf"\b{name}\s*(?:\.|->|\[)", code) is not None or not re.search(r"[.>]\s*\w+\s*\(", code)


def parts_of_function(code: str) -> tuple[str, str]:
    """The parameters and the body, from the code that follows a function's name."""
    opening = code.find("(")
    closed = group_end(code, opening)
    return code[opening + 1 : closed - 1], code[code.find("{", closed) + 1 : code.rfind("}")]
