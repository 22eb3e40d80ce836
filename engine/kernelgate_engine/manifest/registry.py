"""Stands for the kernel registry while a function runs, and collects what it is given."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.code import excerpt, group_end, last_word
from kernelgate_engine.cpp.execution import Executor, Exit
from kernelgate_engine.cpp.frames import Frame, Invocation
from kernelgate_engine.cpp.interpreter import Interpreter
from kernelgate_engine.cpp.parser import parse_list
from kernelgate_engine.cpp.values import Native, Unknown, Value
from kernelgate_engine.manifest import directml
from kernelgate_engine.manifest.macros import SEED
from kernelgate_engine.manifest.vocabulary import KernelInterpreter

REGISTERS = re.compile(r"(?:Register|AddKernel|RegisterOperatorKernel)\s*\(")

_METHOD_CALL = re.compile(rf"(?:\.|->)\s*{REGISTERS.pattern}")

Arguments = tuple[str, ...]


class ListedClass(NamedTuple):
    """`BuildKernelCreateInfo<...>()`, which is read as a table's row."""

    class_name: str


class Registry:
    def __init__(self) -> None:
        self._given: list[Value] = []
        self._made: set[Arguments] = set()
        methods = dict.fromkeys(("Register", "AddKernel", "RegisterOperatorKernel"), self._register)
        self.interpreter = KernelInterpreter(methods, {SEED: _listed_class})
        self.interpreter.executor = self._executor = _Watching(self.interpreter)

    def filled_by(self, parameters: str, body: str, frame: Frame, arguments: list[Value]) -> list[Value]:
        """A call that the function reaches, in code that is not evaluated, gives an unknown."""
        self._given, self._made, self._executor.reached = [], set(), set()
        self._executor.call(parameters, body, frame, arguments)
        return self._given + [
            Unknown(f"the code around the registration of {excerpt(', '.join(each))} is not evaluated")
            for each in sorted(self._executor.reached - self._made)
        ]

    def _register(self, call: Invocation) -> Value:
        self._made.add(call.arguments)
        given = self.interpreter.each(call.arguments[:1], call.frame)
        if call.name.path[-1] == "RegisterOperatorKernel":
            self._given += map(directml.described, given)
            return 0
        self._given += given
        return _Success()


class _Watching(Executor):
    """Notes the registering calls in each statement that runs."""

    def __init__(self, interpreter: Interpreter) -> None:
        super().__init__(interpreter)
        self.reached: set[Arguments] = set()

    def call(self, parameters: str, body: str, frame: Frame, arguments: list[Value] | None) -> Value:
        # A lambda's calls were noted where it was written. Now its own statements decide.
        self.reached.difference_update(_registrations(body))
        return super().call(parameters, body, frame, arguments)

    def execute(self, statement: syntax.Statement, frame: Frame) -> Exit | None:
        match statement:
            case syntax.Simple(code) | syntax.Return(code) | syntax.Unsupported(code) | syntax.If(_, code):
                self.reached.update(_registrations(code))
        return super().execute(statement, frame)


class _Success(Native):
    """The status of a registration, so that the code that handles a failure is not run."""

    def call(self, method: str, arguments: list[Value]) -> Value:
        return True if method == "IsOK" else Unknown("a status")


def _listed_class(call: Invocation) -> Value:
    return ListedClass(last_word("".join(call.name.arguments or ("void",))))


def _registrations(code: str) -> Iterator[Arguments]:
    """The arguments of each, but for rows, which are read wherever they stand."""
    for call in _METHOD_CALL.finditer(code):
        if SEED not in (arguments := code[call.end() : group_end(code, call.end() - 1) - 1]):
            yield parse_list(arguments)
