"""A table's row and a definition that were meant for each other, and differ in one respect."""

from kernelgate_engine.manifest.records import Kernel, UndefinedRow
from kernelgate_engine.report.wording import op_name, opsets, provider_name


def difference(kernel: Kernel, row: UndefinedRow) -> tuple[str, str] | None:
    """What each of the two says. None if they have too little in common to be a pair."""
    pairs = zip(_respects(kernel), _respects(row), strict=True)
    differing = [(defined, listed) for defined, listed in pairs if defined != listed]
    return differing[0] if len(differing) == 1 else None


def _respects(each: Kernel | UndefinedRow) -> tuple[str, ...]:
    return (
        f"the provider {provider_name(each.provider)}",
        f"the operator {op_name(each.domain, each.op)}",
        f"the range {opsets(each.since, each.until)}",
        f"the type `{each.type_token}`" if each.type_token else "no type",
    )
