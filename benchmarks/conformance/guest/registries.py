"""Runs in the sandbox, on a release's own interpreter, and tells what that release has registered."""

from typing import Any


def onnxruntime_kernels() -> list[Any]:
    from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

    return [
        [each.provider, each.domain, each.op_name, *each.version_range, each.type_constraints]
        for each in get_all_opkernel_def()
    ]


def onnxruntime_schemas() -> list[Any]:
    from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

    return [
        [
            schema.file,
            schema.domain,
            schema.name,
            schema.since_version,
            [[each.name, each.typeStr, each.option.name] for each in schema.inputs],
            [[each.name, each.typeStr, each.option.name] for each in schema.outputs],
            {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints},
            schema.deprecated,
        ]
        for schema in get_all_operator_schema()
    ]


def mxnet_operators() -> list[str]:
    from mxnet.operator import get_all_registered_operators

    return list(get_all_registered_operators())
