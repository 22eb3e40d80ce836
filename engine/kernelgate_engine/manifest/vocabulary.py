"""What is built into the evaluation of ONNX Runtime's registrations. All else is read from the tree."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial

from kernelgate_engine.cpp import syntax
from kernelgate_engine.cpp.frames import Builtin, Dialect, Frame, Invocation
from kernelgate_engine.cpp.interpreter import Interpreter
from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.values import Type, Unknown, Value
from kernelgate_engine.cpp.view import View
from kernelgate_engine.manifest.builder import BlanketType, Builder
from kernelgate_engine.manifest.data_types import container, element, element_named
from kernelgate_engine.manifest.type_control import controlled_types

# Providers in shared libraries see only forwarding stubs of `DataTypeImpl::All...()`.
_BLANKET_LISTS = "onnxruntime/core/framework/data_types.cc"
_ELEMENT_ENUMERATOR = re.compile(r"(?:ONNX_TENSOR_ELEMENT_DATA_TYPE|TensorProto_DataType)_(\w+)")
_PLAIN_TYPES = ("TypeList", "MLDataType", "Tensor", "TensorSeq", "KernelCreateInfo", "Status")
_LIBRARY_CONSTANTS = {"INT_MAX": (1 << 31) - 1}

_NEW_BUILDER = ("KernelDefBuilder", "KernelDefBuilder::Create", "Provider_KernelDefBuilder::Create")
_SPELLINGS = {
    "GetTensorType": "tensor({})",
    "GetSparseTensorType": "sparse_tensor({})",
    "GetSequenceTensorType": "seq(tensor({}))",
    "EdgeDesc": "tensor({})",
    "TensorEdgeDesc": "tensor({})",
    "SequenceEdgeDesc": "seq(tensor({}))",
}
_LIST_SPELLINGS = {
    "BuildKernelDefConstraints": "tensor({})",
    "BuildKernelDefSparseConstraints": "sparse_tensor({})",
}


class KernelInterpreter(Interpreter):
    def __init__(self, methods: Mapping[str, Builtin], more_functions: Mapping[str, Builtin]) -> None:
        self.on_build: Callable[[Builder], None] = lambda _: None
        functions: dict[str, Builtin] = {
            **dict.fromkeys(_NEW_BUILDER, lambda _: self._builder()),
            **dict.fromkeys(("KernelCreateInfo", "Provider_KernelCreateInfo"), self._first_argument),
            "GetType": lambda call: container(self._template_arguments(call, 1)[0]),
            "MLOperatorEdgeDescription": lambda call: self.each(call.arguments, call.frame),
            "GetOptionalType": self._optional,
            **{name: partial(self._one, spelling) for name, spelling in _SPELLINGS.items()},
            **{name: partial(self._many, spelling) for name, spelling in _LIST_SPELLINGS.items()},
            **{f"{name}FromTypeList": partial(self._listed, form) for name, form in _LIST_SPELLINGS.items()},
            "BuildKernelDefConstraintsFunctorFromTypeList": self._functor,
            **more_functions,
        }
        super().__init__(
            Dialect(
                functions,
                methods,
                {"KernelDefBuilder": self._builder},
                _constant,
                lambda name: name in _PLAIN_TYPES or element_named(name) is not None,
                partial(controlled_types, self),
            )
        )

    def call_declared(self, name: syntax.Name, arguments: list[Value], frame: Frame) -> Value:
        program = frame.view.program
        says_nothing = name.arguments is None and all(isinstance(each, Unknown | bool) for each in arguments)
        if says_nothing and name.path[-1].startswith("Register"):
            return Unknown("a function that is read on its own", from_caller=True)
        if name.path[-2:-1] != ("DataTypeImpl",) or not name.path[-1].startswith("All"):
            return super().call_declared(name, arguments, frame)
        view = View.open(program, _BLANKET_LISTS) if _BLANKET_LISTS in program.sources else frame.view
        return program.remember((self, view, name), partial(self._blanket_list, name, view))

    def _blanket_list(self, name: syntax.Name, view: View) -> Value:
        types = super().call_declared(name, [], Frame(view, len(view.file.text)))
        if not isinstance(types, list):
            return types
        return [BlanketType(each) if isinstance(each, str) else each for each in types]

    def _builder(self) -> Builder:
        return Builder(lambda builder: self.on_build(builder))

    def _first_argument(self, call: Invocation) -> Value:
        """A kernel's definition. The function that constructs it is never looked at."""
        return self.evaluate(call.arguments[0], call.frame) if call.arguments else None

    def _template_arguments(self, call: Invocation, count: int) -> tuple[Value, ...]:
        arguments = self.types.arguments(call.name, call.frame)
        if len(arguments) != count:
            raise NotUnderstood(f"`{call.name.path[-1]}` takes {count} template arguments")
        return arguments

    def _one(self, spelling: str, call: Invocation) -> Value:
        if call.name.arguments is not None:
            return spelling.format(element(self._template_arguments(call, 1)[0]))
        match self.each(call.arguments, call.frame):
            case [str(name)]:
                return spelling.format(name)
            case [Unknown() as unknown]:
                return unknown
        return NotImplemented

    def _many(self, spelling: str, call: Invocation) -> Value:
        return [spelling.format(element(kind)) for kind in self.types.arguments(call.name, call.frame)]

    def _listed(self, spelling: str, call: Invocation) -> Value:
        [listed] = self._template_arguments(call, 1)
        if not isinstance(listed, Type) or not (listed.arguments or listed.name == "TypeList"):
            raise NotUnderstood(f"no type list `{(call.name.arguments or ('',))[0]}` was found in the tree")
        return [spelling.format(element(kind)) for kind in listed.arguments]

    def _functor(self, call: Invocation) -> Value:
        return lambda _: self._listed("tensor({})", call)

    def _optional(self, call: Invocation) -> Value:
        holder, kind = self._template_arguments(call, 2)
        tensor = f"tensor({element(kind)})"
        return f"optional(seq({tensor}))" if holder == Type("TensorSeq") else f"optional({tensor})"


def _constant(path: tuple[str, ...]) -> Value:
    name = path[-1]
    if name.startswith("OrtMemType"):
        return name
    if path[-2:-1] in (("MLOperatorTensorDataType",), ("MLOperatorEdgeType",)):
        return name.lower()
    if enumerator := _ELEMENT_ENUMERATOR.fullmatch(name):
        return enumerator[1].lower()
    return _LIBRARY_CONSTANTS.get(name, NotImplemented)
