"""The policy's types in words, for error messages and the reference."""

from collections.abc import Iterator

import msgspec
from msgspec import inspect

_NAMES = {
    inspect.BoolType: "`true` or `false`",
    inspect.IntType: "a whole number",
    inspect.FloatType: "a number",
    inspect.StrType: "text",
    inspect.DateType: "a date (YYYY-MM-DD)",
    inspect.StructType: "keys with values",
    inspect.DictType: "keys with values",
}


def alternatives(shape: inspect.Type) -> list[inspect.Type]:
    """The types that a value may have, without unions and annotations around them."""
    if isinstance(shape, inspect.Metadata):
        return alternatives(shape.type)
    if isinstance(shape, inspect.UnionType):
        return [alternative for member in shape.types for alternative in alternatives(member)]
    return [shape]


def describe(shape: inspect.Type) -> str:
    return " or ".join(_describe(one) for one in alternatives(shape) if not isinstance(one, inspect.NoneType))


def _describe(shape: inspect.Type) -> str:
    if isinstance(shape, inspect.LiteralType):
        return "one of " + ", ".join(f"`{value}`" for value in shape.values)
    if isinstance(shape, inspect.CollectionType):
        return f"a list (each item: {describe(shape.item_type)})"
    name = _NAMES[type(shape)]
    if isinstance(shape, inspect.IntType | inspect.FloatType):
        bounds = {"from": shape.ge, "above": shape.gt, "up to": shape.le, "below": shape.lt}
        return " ".join([name, *(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)])
    return name


def keys(shape: inspect.Type, path: str = "") -> Iterator[tuple[str, inspect.Field]]:
    """Every key at or under a type, with its dotted path."""
    for one in alternatives(shape):
        if isinstance(one, inspect.StructType):
            for field in one.fields:
                yield joined(path, field.encode_name), field
                yield from keys(field.type, joined(path, field.encode_name))
        elif isinstance(one, inspect.CollectionType):
            yield from keys(one.item_type, f"{path}[]")
        elif isinstance(one, inspect.DictType):
            yield from keys(one.value_type, f"{path}.NAME")


def joined(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def description_of(field: inspect.Field) -> str:
    if isinstance(field.type, inspect.Metadata):
        return str((field.type.extra_json_schema or {}).get("description", ""))
    return (
        " ".join((field.type.cls.__doc__ or "").split()) if isinstance(field.type, inspect.StructType) else ""
    )


def default_of(field: inspect.Field) -> object:
    """As plain data. The field must have one."""
    return msgspec.to_builtins(
        field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
    )
