"""The short names and phrases that every message shares."""

from collections.abc import Iterable, Sequence

from kernelgate_engine.manifest.records import MXNET_DOMAIN, ONNX_DOMAIN, Kernel, UndefinedRow
from kernelgate_engine.schemas.records import Schema


def provider_name(provider: str) -> str:
    return provider.removesuffix("ExecutionProvider") or provider


def is_provider(name: str, provider: str) -> bool:
    """A person may write `cuda` for `CUDAExecutionProvider`."""
    return name.lower() in (provider.lower(), provider_name(provider).lower())


def op_name(domain: str, op: str) -> str:
    return op if domain in (ONNX_DOMAIN, MXNET_DOMAIN, "") else f"{domain}.{op}"


def is_op(name: str, domain: str, op: str) -> bool:
    """A person may copy `com.microsoft.Gelu` from a message."""
    return name in (op, op_name(domain, op))


def opsets(since: int, until: int | None) -> str:
    return f"{since}+" if until is None else str(since) if since == until else f"{since}-{until}"


def kernel_name(kernel: Kernel | UndefinedRow) -> str:
    name = f"{provider_name(kernel.provider)} {op_name(kernel.domain, kernel.op)}"
    return name if kernel.domain == MXNET_DOMAIN else f"{name} {opsets(kernel.since, kernel.until)}"


def schema_names(schemas: Sequence[Schema]) -> str:
    """Versions of one operator, as `Resize-11 and -13`."""
    return op_name(schemas[0].domain, schemas[0].op) + listed(f"-{schema.since}" for schema in schemas)


def type_names(type_strings: Iterable[str], last: str = "and") -> str:
    return listed(map(short_type, type_strings), 8, last)


def short_type(type_string: str) -> str:
    return type_string[len("tensor(") : -1] if type_string.startswith("tensor(") else type_string


def listed(items: Iterable[object], limit: int = 12, last: str = "and") -> str:
    """`a, b and c`, or past the limit `a, b and 7 more`."""
    words = [str(item) for item in items]
    if len(words) > limit + 1:
        words[limit:] = [f"{len(words) - limit} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def quoted(names: Iterable[str]) -> list[str]:
    return [f"`{name}`" for name in names]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def closest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that a misspelt word most likely means."""
    import difflib

    by_lower_case = {choice.lower(): choice for choice in choices}
    found = difflib.get_close_matches(word[:200].lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[found[0]] if found else None
