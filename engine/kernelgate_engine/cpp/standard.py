"""The little of the standard library that registrations use."""

from kernelgate_engine.cpp.values import Braced, Cursor, Struct, Unknown, Value, first_unknown

SEQUENCES = frozenset(
    ("vector", "array", "initializer_list", "span", "InlinedVector", "set", "unordered_set", "list")
)
PASSED_THROUGH = frozenset(
    (
        *("move", "forward", "static_cast", "const_cast", "reinterpret_cast", "narrow", "narrow_cast"),
        *("string", "string_view", "optional", "make_optional", "ref", "cref", "make_span", "decltype"),
        *("int", "size_t", "int32_t", "int64_t", "uint32_t", "uint64_t"),
    )
)
NPOS = (1 << 64) - 1
_ITSELF = ("c_str", "data", "value", "get", "release")
_NO_EFFECT = ("reserve", "shrink_to_fit")


def construct(name: str, arguments: list[Value]) -> Value:
    """NotImplemented if this is no function or class of the library."""
    if name in SEQUENCES:
        match arguments:
            case []:
                return []
            case [list() as items]:
                return type(items)(items)
            case [Cursor(items, first), Cursor(_, last)]:
                return items[first:last]
        return first_unknown(arguments) or Unknown(f"this way to make a `{name}` is not evaluated")
    if name in ("make_pair", "pair", "make_tuple", "tuple"):
        return list(arguments)
    match name, arguments:
        case "bool", [int(number)]:
            return bool(number)
        case "to_string", [int(number)]:
            return str(number)
        case "begin" | "end" | "size", [list() as items]:
            return call_method(items, name, [])
        case "remove_if", [Cursor(items, first), Cursor(_, last), test] if callable(test):
            return _remove_if(items, first, last, [test([item]) for item in items[first:last]])
        case "for_each", [Cursor(items, first), Cursor(_, last), action] if callable(action):
            return [action([item]) for item in items[first:last]]
        case "call_once", [_, action, *given] if callable(action):
            return action(given)
        case "optional", []:
            return None
        case "string", []:
            return ""
        case _, [only] if name in PASSED_THROUGH:
            return only
    return NotImplemented


def _remove_if(items: list[Value], first: int, last: int, verdicts: list[Value]) -> Value:
    if unknown := first_unknown(verdicts):
        return unknown
    kept = [item for item, removed in zip(items[first:last], verdicts, strict=True) if not removed]
    items[first : first + len(kept)] = kept
    return Cursor(items, first + len(kept))


def call_method(target: Value, method: str, arguments: list[Value]) -> Value:
    if method in _ITSELF and not arguments:
        return target
    if method == "has_value":
        return target is not None
    if method == "value_or" and arguments:
        return arguments[0] if target is None else target
    if isinstance(target, list):
        return _list_method(target, method, arguments)
    if isinstance(target, str) and method in ("size", "length", "empty"):
        return not target if method == "empty" else len(target)
    if isinstance(target, str) and method == "find" and len(arguments) == 1 and isinstance(arguments[0], str):
        return target.find(arguments[0]) % (NPOS + 1)
    return Unknown(f"`{method}` is not evaluated")


def _list_method(items: list[Value], method: str, arguments: list[Value]) -> Value:
    match method, arguments:
        case "size" | "empty", []:
            return first_unknown(items) or (len(items) if method == "size" else not items)
        case "begin" | "cbegin", []:
            return Cursor(items, 0)
        case "end" | "cend", []:
            return Cursor(items, len(items))
        case "at", [int(index)] if 0 <= index < len(items):
            return items[index]
        case "front" | "back", [] if items:
            return items[0 if method == "front" else -1]
        case "push_back" | "emplace_back" | "insert" | "emplace", [item]:
            items.append(Struct(item) if isinstance(item, Struct) else item)
        case "insert", [Cursor(_, at), Cursor(source, first), Cursor(_, last)]:
            items[at:at] = source[first:last]
        case "insert", [Cursor(source, first), Cursor(_, last)]:
            items += source[first:last]
        case "insert", [Cursor(_, at), item]:
            items[at:at] = item if isinstance(item, Braced) else [item]
        case "erase", [Cursor(_, first), Cursor(_, last)]:
            del items[first:last]
        case "erase", [Cursor(_, at)] if 0 <= at < len(items):
            del items[at]
            return Cursor(items, at)
        case "pop_back", [] if items:
            items.pop()
        case "clear", []:
            items.clear()
        case _ if method not in _NO_EFFECT:
            unknown = first_unknown(arguments) or Unknown(f"`{method}` on a list is not evaluated")
            items.append(unknown)
            return unknown
    return None
