"""ONNX's own tests of single operators."""

import contextlib
import warnings
from typing import Any

import msgspec
import onnx

from kernelgate_engine.smoke.graph.guest.bundle import Sample
from kernelgate_engine.smoke.graph.guest.reference import bundled
from kernelgate_engine.smoke.graph.records import NODE_TEST, Case


def node_tests(ops: list[str]) -> Any:
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        tests = collect_testcases()
    cases = []
    for test in tests:
        assert test.model and test.data_sets
        graph = test.model.graph
        if len(graph.node) != 1 or graph.node[0].op_type not in ops:
            continue
        test.model.ir_version = onnx.helper.find_min_ir_version_for(
            test.model.opset_import, ignore_unknown=True
        )
        samples = [
            Sample(
                {v.name: _plain(x) for v, x in zip(graph.input, given, strict=True)},
                list(map(_plain, wanted)),
            )
            for given, wanted in test.data_sets
        ]
        # Python cannot pass the runtime a tensor of some types, such as float8.
        with contextlib.suppress(TypeError):
            subject = f"{graph.node[0].op_type} ({test.name})"
            cases.append(Case(NODE_TEST, test.name, subject, bundled(test.model, samples)))
    return msgspec.to_builtins(cases)


def _plain(value: Any) -> Any:
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
