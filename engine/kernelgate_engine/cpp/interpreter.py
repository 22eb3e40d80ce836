"""Evaluates expressions. What the source does not decide is `Unknown`, and never a guess."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from kernelgate_engine.cpp import declarations, standard, syntax
from kernelgate_engine.cpp.binding import Binder
from kernelgate_engine.cpp.code import excerpt
from kernelgate_engine.cpp.declarations import Declaration
from kernelgate_engine.cpp.execution import Executor
from kernelgate_engine.cpp.frames import Dialect, Frame, Invocation
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.operators import BINARY, UNARY
from kernelgate_engine.cpp.parser import parse, parse_list
from kernelgate_engine.cpp.templates import Types, unpacked
from kernelgate_engine.cpp.values import Braced, Cursor, Native, Struct, Type, Unknown, Value, first_unknown


class Interpreter:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.types = Types(self)
        self.binder = Binder(self)
        self.executor = Executor(self)
        self._evaluators: dict[type, Callable[[Any, Frame], Value]] = {
            syntax.Literal: lambda node, _: node.value,
            syntax.Name: self._name,
            syntax.Call: self._call,
            syntax.Chain: self._chain,
            syntax.Field: self._field,
            syntax.Index: self._index,
            syntax.Braces: lambda node, frame: Braced(self.each(parse_list(node.items), frame)),
            syntax.Lambda: lambda node, frame: partial(self.executor.call, node.parameters, node.body, frame),
            syntax.Unary: self._unary,
            syntax.Binary: self._binary,
            syntax.Choice: self._choice,
            syntax.Assignment: self._assignment,
        }

    def evaluate(self, code: str, frame: Frame) -> Value:
        try:
            node = parse(code)
            return self._evaluators[type(node)](node, frame)
        except NotUnderstood as fault:
            return Unknown(str(fault))

    def each(self, items: Sequence[str], frame: Frame) -> list[Value]:
        if frame.variables is None:
            return [self.evaluate(item, frame) for item in items]
        return [self.evaluate(item, its_frame) for item, its_frame in unpacked(items, frame)]

    def value(self, node: syntax.Node, frame: Frame) -> Value:
        return self._evaluators[type(node)](node, frame)

    def truth(self, value: Value) -> bool | Unknown:
        if isinstance(value, Unknown):
            return value
        return bool(value) if isinstance(value, int | float) else value is not None

    def call_declared(self, name: syntax.Name, arguments: list[Value], frame: Frame) -> Value:
        """Calls a function of the tree, or makes one of its structs."""
        found = declarations.find(frame.view, frame.position, name.path)
        template_arguments = self.types.arguments(name, frame) if found else ()
        if prototypes := [each for each in found if each.kind == "prototype"]:
            template_arguments, arguments = self.executor.with_defaults(
                prototypes[0], template_arguments, arguments, frame.view
            )
            if len(prototypes) == len(found):
                found = declarations.definitions_of(frame.view, found[0])
        for declaration in found:
            if declaration.kind in ("class", "alias"):
                return self.binder.construct(self.types.of_name(name, frame), Braced(arguments), frame)
            if declaration.kind == "variable":
                return self._call_value(self._global(declaration, frame), arguments)
            if declaration.kind == "function" and self.executor.takes(declaration, arguments, frame.view):
                if self.executor.has_rival(declaration, found, arguments, frame.view):
                    return Unknown(f"which form of `{declaration.name}` is called depends on types")
                return self.executor.call_function(declaration, template_arguments, arguments, frame.view)
        return Unknown(f"no definition of `{'::'.join(name.path)}` was found in the tree")

    def _name(self, name: syntax.Name, frame: Frame) -> Value:
        last = name.path[-1]
        if frame.variables is not None and len(name.path) == 1 and last in frame.variables:
            return frame.variables[last]
        if (constant := self.dialect.constant(name.path)) is not NotImplemented:
            return constant
        if last == "nullopt":
            return None
        if last in ("is_same_v", "value") and (asked := name.owner or name).path[-1].startswith("is_same"):
            return len(set(self.types.arguments(asked, frame))) == 1
        found = declarations.find(frame.view, frame.position, name.path)
        if found and all(each.kind == "prototype" and "extern" in each.type for each in found):
            found = declarations.definitions_of(frame.view, found[0])
        for declaration in found:
            if declaration.kind in ("variable", "enumerator"):
                return self._global(declaration, frame)
            if declaration.kind != "prototype":
                break
        if found and found[0].kind in ("function", "prototype"):
            return lambda arguments: self.call_declared(name, arguments, frame)
        return Unknown(f"no value of `{'::'.join(name.path)}` was found in the tree")

    def _global(self, declaration: Declaration, frame: Frame) -> Value:
        view = frame.view.of(declaration.path)
        value = partial(self.binder.global_value, declaration, Frame(view, declaration.start))
        return view.program.remember((self, view, declaration), value)

    def _call(self, call: syntax.Call, frame: Frame) -> Value:
        name, items = call.callee, parse_list(call.arguments)
        if not isinstance(name, syntax.Name) or (frame.has(name.path[0]) and name.arguments is None):
            return self._call_value(self.value(name, frame), self.each(items, frame))
        last = name.path[-1]
        functions = self.dialect.functions
        builtin = functions.get("::".join(name.path[-2:])) or functions.get(last)
        if builtin and (result := builtin(Invocation(name, items, frame))) is not NotImplemented:
            return result
        if last.startswith("mp_"):
            return self.binder.function_object(self.types.of_name(name, frame), frame)
        arguments = self.each(items, frame)
        if call.braced and last in standard.SEQUENCES:
            return self.binder.construct(self.types.of_name(name, frame), Braced(arguments), frame)
        if (result := standard.construct(last, arguments)) is not NotImplemented:
            return result
        if not items and self.dialect.is_plain_type(last):
            return Type(last)  # Such as `float{}`, which is passed only for its type.
        if name.path[0] == "std":
            return first_unknown(arguments) or Unknown(f"`std::{last}` is not evaluated")
        return self.call_declared(name, arguments, frame)

    def _call_value(self, function: Value, arguments: list[Value]) -> Value:
        if callable(function):
            return function(arguments)
        return function if isinstance(function, Unknown) else Unknown("what is called is not a function")

    def _chain(self, chain: syntax.Chain, frame: Frame) -> Value:
        target = self.value(chain.target, frame)
        for call in chain.calls:
            method, items = call.name.path[-1], parse_list(call.arguments)
            if isinstance(target, Native):
                target = target.call(method, self.shared(items, frame) if target.needs(method, items) else [])
            elif builtin := self.dialect.methods.get(method):
                target = builtin(Invocation(call.name, items, frame))
            elif not isinstance(target, Unknown):
                frame.view.program.budget.spend(len(target) >> 6 if isinstance(target, list) else 0)
                target = standard.call_method(target, method, self.each(items, frame))
        return target

    def shared(self, items: tuple[str, ...], frame: Frame) -> list[Value]:
        """A file repeats the same types and names for each of its kernels, so each is evaluated once."""
        view = frame.view
        if frame.variables is not None or view.has_ambiguous_names:
            return self.each(items, frame)
        remember, evaluate = view.program.remember, self.evaluate
        return [
            evaluate(item, frame) if "@" in item else remember((self, view, item), evaluate, item, frame)
            for item in items
        ]

    def _field(self, field: syntax.Field, frame: Frame) -> Value:
        target = self.value(field.target, frame)
        if isinstance(target, Struct) and field.name in target:
            return target[field.name]
        if isinstance(target, list) and len(target) == 2 and field.name in ("first", "second"):
            return target[field.name == "second"]
        return target if isinstance(target, Unknown) else Unknown(f"the field `{field.name}` is not known")

    def _index(self, node: syntax.Index, frame: Frame) -> Value:
        target, index = self.value(node.target, frame), self.evaluate(node.index, frame)
        if isinstance(target, list) and isinstance(index, int) and 0 <= index < len(target):
            return target[index]
        return _unknown_among(target, index, reason=f"the item {excerpt(node.index)} is not known")

    def _unary(self, node: syntax.Unary, frame: Frame) -> Value:
        operand = self.value(node.operand, frame)
        if node.sign in "*&":
            return operand
        if node.sign == "!":
            truth = self.truth(operand)
            return truth if isinstance(truth, Unknown) else not truth
        if isinstance(operand, int):
            return UNARY[node.sign](operand)
        return _unknown_among(operand, reason=f"`{node.sign}` is evaluated only on integers")

    def _binary(self, node: syntax.Binary, frame: Frame) -> Value:
        sign, left = node.sign, self.value(node.left, frame)
        if sign in ("&&", "||"):
            deciding = sign == "||"
            if (first := self.truth(left)) is deciding:
                return deciding
            second = self.truth(self.value(node.right, frame))
            return first if isinstance(first, Unknown) and second is not deciding else second
        right = self.value(node.right, frame)
        if isinstance(left, int) and isinstance(right, int):
            try:
                return BINARY[sign](left, right)
            except (ArithmeticError, ValueError):
                return Unknown(f"{left} {sign} {right} has no value")
        if isinstance(left, str) and isinstance(right, str) and sign == "+":
            frame.view.program.budget.spend(len(left) + len(right) >> 7)
            return left + right
        if isinstance(left, Cursor) and isinstance(right, int) and sign in "+-":
            return Cursor(left.items, BINARY[sign](left.offset, right))
        if sign in ("==", "!=") and not isinstance(left, Unknown) and not isinstance(right, Unknown):
            return (left == right) == (sign == "==")
        return _unknown_among(left, right, reason=f"`{sign}` is not evaluated on such values")

    def _choice(self, node: syntax.Choice, frame: Frame) -> Value:
        test = self.truth(self.value(node.test, frame))
        if isinstance(test, Unknown):
            return test
        return self.value(node.when_true if test else node.when_false, frame)

    def _assignment(self, node: syntax.Assignment, frame: Frame) -> Value:
        value = self.value(node.value, frame)
        if type(value) in (list, Braced):
            value = list(value)  # type: ignore[call-overload]
        match node.target:
            case syntax.Name((name,)) if frame.variables is not None:
                for level in frame.variables.maps:
                    if name in level:
                        level[name] = value
                        break
            case syntax.Field(target, name) if isinstance(struct := self.value(target, frame), Struct):
                struct[name] = value
            case syntax.Index(target, written) if isinstance(items := self.value(target, frame), list):
                index = self.evaluate(written, frame)
                if isinstance(index, int) and 0 <= index < len(items):
                    items[index] = value
                else:
                    items.append(Unknown(f"the item {excerpt(written)} is not known"))
        return value


def _unknown_among(*values: Value, reason: str) -> Unknown:
    return next((value for value in values if isinstance(value, Unknown)), Unknown(reason))
