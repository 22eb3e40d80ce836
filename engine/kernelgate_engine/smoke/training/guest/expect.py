"""Comparisons whose failures say what is wrong, and by how much."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

TOLERANCE = 2e-4
"""Of float32 against float64, relative to the largest expected value."""


class Wrong(Exception):
    """The runtime gave a wrong result."""


def true(holds: object, otherwise: str) -> None:
    if not holds:
        raise Wrong(otherwise)


def equal(what: str, actual: object, expected: object) -> None:
    """In value and in type."""
    true(type(actual) is type(expected) and actual == expected, f"{what} is {actual!r}, not {expected!r}")


def close(what: str, actual: Any, expected: Any, tolerance: float = TOLERANCE) -> None:
    true(actual is not None, f"{what} is missing")
    actual, expected = np.asarray(actual, np.float64), np.asarray(expected, np.float64)
    true(actual.shape == expected.shape, f"{what} has the shape {actual.shape}, not {expected.shape}")
    errors = np.nan_to_num(np.abs(actual - expected), nan=np.inf)
    if errors.max() > tolerance * np.abs(expected[np.isfinite(expected)]).max(initial=0):
        worst = int(errors.argmax())
        where = f" at index {worst}" if expected.size > 1 else ""
        raise Wrong(f"{what} is {actual.flat[worst]:.9g}{where}, not {expected.flat[worst]:.9g}")


def all_close(
    what: str, actual: Mapping[str, Any], expected: Mapping[str, Any], tolerance: float = TOLERANCE
) -> None:
    """`what` has a place for the name: `the gradient of {}`."""
    for name, value in expected.items():
        close(what.format(f"`{name}`"), actual.get(name), value, tolerance)


def follows(
    whose: str, losses: Sequence[float], expected: Sequence[float], tolerance: float = TOLERANCE
) -> None:
    for step, (loss, wanted) in enumerate(zip(losses, expected, strict=True), 1):
        true(np.isfinite(loss), f"the loss is {loss} at step {step}")
        true(
            abs(loss - wanted) <= tolerance * abs(wanted),
            f"the loss parts from {whose} at step {step}: {loss:.9g}, not {wanted:.9g}",
        )


def falls(losses: Sequence[float], batches: int) -> None:
    """Over whole passes of the data, since one batch can be harder than another."""
    first, last = np.mean(losses[:batches]), np.mean(losses[-batches:])
    true(last < first, f"the loss does not fall: from {first:.6g} to {last:.6g}")


def refused(what: str, action: Callable[[], object], error: type[Exception] = Exception) -> None:
    try:
        action()
    except error:
        return
    raise Wrong(f"{what} is not refused")
