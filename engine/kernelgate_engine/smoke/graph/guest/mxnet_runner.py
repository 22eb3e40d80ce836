"""Optimises small graphs for MXNet's oneDNN backend, and runs them before and after."""

import json
from typing import Any

import mxnet as mx
import numpy as np

from kernelgate_engine.smoke.graph.guest.bundle import Tolerance
from kernelgate_engine.smoke.graph.guest.difference import first_difference

IS_VERSION_1 = mx.__version__.startswith("1.")
SHAPE = (2, 4, 6, 6)


def fused(producer: str, copy: str, activation: str) -> dict[str, Any]:
    before = _graph(producer, copy, activation)
    after = before.optimize_for("MKLDNN" if IS_VERSION_1 else "ONEDNN")
    random = np.random.RandomState(0)
    shapes = zip(before.list_arguments(), before.infer_shape(data=SHAPE)[0], strict=True)
    arguments = {name: mx.nd.array(random.standard_normal(shape) / 3) for name, shape in shapes}
    actual, expected = (
        [out.asnumpy() for out in graph.eval(mx.cpu(), **arguments)] for graph in (after, before)
    )
    difference = first_difference(before.list_outputs(), actual, expected, Tolerance(5e-4))
    return {"before": _outline(before), "after": _outline(after), "difference": difference}


def _graph(producer: str, copy: str, activation: str) -> Any:
    x, others = mx.sym.Variable("data"), []
    if copy == "identity on a later output":
        *others, x = mx.sym.split(x, num_outputs=2, axis=1)
        x = mx.sym.identity(x)
    sizes = {"num_hidden": 8} if producer == "FullyConnected" else {"num_filter": 8, "kernel": (3, 3)}
    y = getattr(mx.sym, producer)(x, **sizes)
    if copy != "nothing":
        op = copy.split()[0]
        y = getattr(mx.sym._internal if op.startswith("_") else mx.sym, op)(y)
    return mx.sym.Group([mx.sym.Activation(y, act_type=activation), *others])


def _outline(graph: Any) -> dict[str, Any]:
    saved = json.loads(graph.tojson())
    names = [node["name"] for node in saved["nodes"]]
    steps = [
        {"op": node["op"], "inputs": [names[edge[0]] for edge in node["inputs"]], "outputs": [node["name"]]}
        for node in saved["nodes"]
        if node["op"] != "null"
    ]
    return {"inputs": ["data"], "steps": steps, "outputs": [names[head[0]] for head in saved["heads"]]}
