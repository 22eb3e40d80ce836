import json

from msgspec import inspect

from kernelgate_config.policy import Policy
from kernelgate_config.policy.shapes import alternatives, default_of, describe, description_of, keys
from kernelgate_engine.report.markdown import table


def render() -> str:
    rows = [
        [f"`{path}`", _values(field.type), _default(field), description_of(field)]
        for path, field in keys(inspect.type_info(Policy))
        if not isinstance(field.type, inspect.StructType)
    ]
    return table(["Key", "Value", "Default", "Meaning"], rows)


def _values(shape: inspect.Type) -> str:
    match alternatives(shape):
        case [inspect.DictType(value_type=value)]:
            return f"names, each with {describe(value)}"
    return describe(shape)


def _default(field: inspect.Field) -> str:
    if field.required:
        return "required"
    default = default_of(field)
    return f"`{json.dumps(default)}`" if default or isinstance(default, int) else ""
