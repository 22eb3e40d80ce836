"""Whether two results agree in type, shape and value, and if not, by how much."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelgate_engine.smoke.graph.guest.bundle import Tolerance

# Where terms cancel, rounding errors are in proportion to the tensor's largest value, and not to the result.
CANCELLATION = 0.3
SMALLEST_SCALE = 0.05
# So that a few ties in a small tensor are not taken for wrong rounding.
SPARE_TIES = 2


def first_difference(
    names: Sequence[str], actual: Sequence[Any], expected: Sequence[Any], tolerance: Tolerance
) -> str | None:
    for name, got, wanted in zip(names, actual, expected, strict=True):
        if found := difference(got, wanted, tolerance):
            return f"output `{name}` {found}"
    return None


def difference(actual: Any, expected: Any, tolerance: Tolerance) -> str | None:
    if actual is None or expected is None:
        return None if actual is expected else "is absent in only one of the two"
    if isinstance(actual, dict) and isinstance(expected, dict):
        actual, expected = ([list(map(str, each)), np.array([*each.values()])] for each in (actual, expected))
    if isinstance(actual, list) and isinstance(expected, list):
        if len(actual) != len(expected):
            return f"has {len(actual)} items instead of {len(expected)}"
        return next(
            filter(None, (difference(a, e, tolerance) for a, e in zip(actual, expected, strict=True))), None
        )
    if hasattr(expected, "dense_shape"):
        return difference(actual.values(), expected.values(), tolerance)
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.dtype != expected.dtype and not {actual.dtype.kind, expected.dtype.kind} <= set("OU"):
        return f"has type {actual.dtype} instead of {expected.dtype}"
    if actual.shape != expected.shape:
        return f"has shape {list(actual.shape)} instead of {list(expected.shape)}"
    if not tolerance.values_matter or actual.tobytes() == expected.tobytes():
        return None
    with np.errstate(all="ignore"):
        return _value_difference(actual.ravel(), expected.ravel(), tolerance)


def _value_difference(actual: NDArray[Any], expected: NDArray[Any], tolerance: Tolerance) -> str | None:
    wrong = actual != expected
    if expected.dtype.kind not in "fiu":
        return _described(actual, expected, wrong, int(wrong.argmax())) if wrong.any() else None
    error = np.nan_to_num(np.abs(actual.astype(float) - expected.astype(float)), nan=np.inf, posinf=np.inf)
    noise: Any = 0
    step = float(bool(tolerance.step) and expected.itemsize <= 2)
    if expected.dtype.kind == "f":
        size = np.where(np.isfinite(expected), np.abs(expected.astype(float)), 0)
        noise = tolerance.relative * (size + CANCELLATION * max(size.max(), SMALLEST_SCALE))
        step = tolerance.step
        # ONNX leaves open what most operators make of a NaN.
        wrong &= (error > noise) & ~np.isnan(expected)
    if step and wrong.sum() <= tolerance.share_off * wrong.size + SPARE_TIES:
        wrong &= error > noise + step * (1.01 if tolerance.share_off < 1 else 3.01)
    if not wrong.any():
        return None
    worst = int(np.where(wrong, error, -1).argmax())
    return f"{_described(actual, expected, wrong, worst)}, an error of {error[worst]:.4g}"


def _described(actual: NDArray[Any], expected: NDArray[Any], wrong: NDArray[Any], worst: int) -> str:
    got, wanted = (
        f"{v[worst]:.6g}" if v.dtype.kind == "f" else str(v[worst])[:40] for v in (actual, expected)
    )
    return f"is wrong in {wrong.sum()} of {wrong.size} values: {got} instead of {wanted}"
