"""Turns a policy's text into a `Policy`, or says which line is wrong and what it probably meant.

The expected type decides how a scalar is read, so that `off` can be a level and `1.20` a version.
"""

import difflib
import functools
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import Any

import msgspec
import yaml
from msgspec import inspect

from kernelgate_config.errors import KernelgateError
from kernelgate_config.policy import Policy
from kernelgate_config.policy.document import PolicyFault, compose, pairs
from kernelgate_config.policy.shapes import alternatives, describe, joined, keys

_SHOWN_CHARACTERS = 60
_LISTED_KEYS = 20
_SYNONYMS = {"false": "off", "no": "off", "none": "off", "ignore": "off", "disabled": "off", "info": "note"}


@functools.lru_cache(maxsize=8)
def parse_policy(text: str, path: str, rule_ids: tuple[str, ...]) -> Policy:
    try:
        root = compose(text)
        if root is None or _is_null(root):
            return Policy()
        policy = msgspec.convert(_value(root, inspect.type_info(Policy), ""), Policy)
        sections = {name: value for name, (_, value) in pairs(root).items() if not _is_null(value)}
        _require_known_rules(sections, rule_ids)
        _require_macro_names(sections)
        return policy
    except PolicyFault as fault:
        raise KernelgateError(f"{path}:{fault.line}: {fault}") from None


def _require_macro_names(sections: dict[str, yaml.Node]) -> None:
    for name, (key, _) in pairs(sections["flags"]).items() if "flags" in sections else ():
        if not name.isidentifier():
            raise PolicyFault.at(key, f"the flag `{_shown(name)}` is no macro's name; write it as `#if` does")


def _require_known_rules(sections: dict[str, yaml.Node], rule_ids: tuple[str, ...]) -> None:
    named = [key for key, _ in pairs(sections["rules"]).values()] if "rules" in sections else []
    named += (
        [pairs(waiver)["rule"][1] for waiver in sections["waivers"].value] if "waivers" in sections else []
    )
    for node in named:
        if node.value not in rule_ids:
            likely = _nearest(node.value, rule_ids)
            advice = f"did you mean `{likely}`?" if likely else "`kernelgate explain` lists the rules"
            raise PolicyFault.at(node, f"there is no rule `{_shown(node.value)}`; {advice}")


def _value(node: yaml.Node, shape: inspect.Type, path: str) -> Any:
    if _is_null(node) and any(isinstance(one, inspect.NoneType) for one in alternatives(shape)):
        return None
    for one in alternatives(shape):
        if isinstance(node, yaml.MappingNode):
            if isinstance(one, inspect.StructType):
                return _section(node, one, path)
            if isinstance(one, inspect.DictType):
                return {
                    _value(key, one.key_type, f"{path}."): _value(value, one.value_type, f"{path}.{name}")
                    for name, (key, value) in pairs(node).items()
                }
        elif isinstance(node, yaml.SequenceNode):
            if isinstance(one, inspect.CollectionType):
                return [_value(item, one.item_type, f"{path}[]") for item in node.value]
        else:
            with suppress(ValueError, KeyError):
                return _scalar(node, one)
    raise PolicyFault.at(node, _wrong_value(node, shape, path))


def _scalar(node: yaml.Node, shape: inspect.Type) -> Any:
    text: str = node.value
    match shape:
        case inspect.DictType() if _is_null(node):
            return {}
        case inspect.CollectionType() if _is_null(node):
            return []
        case inspect.StrType() if not _is_null(node):
            return text
        case inspect.BoolType():
            return yaml.SafeLoader.bool_values[text.lower()]
        case inspect.IntType():
            number = int(text, 16 if text.startswith("0x") else 10)
            if number.bit_length() >= 64:
                raise PolicyFault.at(node, f"`{_shown(text)}` does not fit in 64 bits")
            return number
        case inspect.FloatType():
            return float(text)
        case inspect.DateType():
            return date.fromisoformat(text)
        case inspect.LiteralType():
            return {str(value): value for value in shape.values}[text]
    raise ValueError(text)


def _section(node: yaml.MappingNode, shape: inspect.StructType, path: str) -> dict[str, Any]:
    shapes = {field.encode_name: field.type for field in shape.fields}
    fields = {field.encode_name: field for field in msgspec.structs.fields(shape.cls)}
    values = {}
    for name, (key, value) in pairs(node).items():
        if name not in fields:
            raise PolicyFault.at(key, _unknown_key(name, shapes, path))
        # A heading whose lines are all commented out means the defaults.
        if _is_null(value) and any(isinstance(one, inspect.StructType) for one in alternatives(shapes[name])):
            continue
        values[name] = _value(value, shapes[name], joined(path, name))
        _validate(value, values[name], fields[name].type, joined(path, name))
    for name, field in fields.items():
        if field.required and name not in values:
            raise PolicyFault.at(node, f"`{path}` needs the key `{name}`")
    _validate(node, values, shape.cls, path)
    return values


def _validate(node: yaml.Node, value: Any, annotation: Any, path: str) -> None:
    """Applies bounds, patterns and a section's own `__post_init__`."""
    try:
        msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`int`", "a number").replace("`float`", "a number")
        problem = problem.replace("`str`", "text").replace("`array`", "a list").replace("`$", f"`{path}")
        raise PolicyFault.at(node, f"`{path}`: {problem}" if path else problem) from None


def _unknown_key(name: str, known: Iterable[str], path: str) -> str:
    known = list(known)
    problem = f"unknown key `{_shown(name)}`" + (f" in `{path}`" if path else "")
    places = [place for place, field in keys(inspect.type_info(Policy)) if field.encode_name == _usual(name)]
    if places and not _nearest(name, known, cutoff=0.85):
        return f"{problem}; did you mean {' or '.join(f'`{p}`' for p in places)}? Check its indentation"
    if likely := _nearest(name, known):
        return f"{problem}; did you mean `{likely}`?"
    return f"{problem}; the keys here are {', '.join(f'`{key}`' for key in known[:_LISTED_KEYS])}"


def _wrong_value(node: yaml.Node, shape: inspect.Type, path: str) -> str:
    subject = f"`{path}`" if path else "the policy"
    if path.endswith("."):
        subject = f"a key of `{path[:-1]}`"
    if not isinstance(node, yaml.ScalarNode):
        found = "a list" if isinstance(node, yaml.SequenceNode) else "keys with values"
        return f"{subject} must be {describe(shape)}, not {found}"
    if _is_null(node):
        return f"{subject} has no value; it must be {describe(shape)}"
    text = _shown(node.value)
    problem = f"{subject} must be {describe(shape)}, not `{text}`"
    for one in alternatives(shape):
        if isinstance(one, inspect.CollectionType):
            return f"{problem}; did you mean `[{text}]`?"
        if isinstance(one, inspect.StructType | inspect.DictType):
            return f"{problem}; write `key: value`, with a space after the colon"
        words = one.values if isinstance(one, inspect.LiteralType) else ()
        if likely := _nearest(
            text, ["true", "false"] if isinstance(one, inspect.BoolType) else map(str, words)
        ):
            return f"{subject} cannot be `{text}`; did you mean `{likely}`?"
    return problem


def _nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    choices = list(choices)
    word = _usual(_shown(word))
    if _SYNONYMS.get(word) in choices:
        return _SYNONYMS[word]
    return next(iter(difflib.get_close_matches(word, choices, n=1, cutoff=cutoff)), None)


def _usual(word: str) -> str:
    return word.lower().replace("_", "-").replace(" ", "-")


def _shown(text: str) -> str:
    return " ".join(text[:_SHOWN_CHARACTERS].replace("`", "'").split())


def _is_null(node: yaml.Node) -> bool:
    return node.tag.endswith(":null")
