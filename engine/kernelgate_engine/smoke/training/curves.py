"""Loss curves: where two part, and their picture."""

import math
from collections.abc import Mapping, Sequence

from kernelgate_engine.smoke.records import Figure

Curve = Sequence[float | None]
"""The loss at each step. None is a loss that is not finite."""

BARS = "▁▂▃▄▅▆▇█"
MAX_STEPS = 150
# Wherever the lines coincide, the last one drawn hides the other.
COLOURS = {"base": ("grey", "#8c959f"), "head": ("blue", "#0969da")}


def parting_step(base: Curve, head: Curve, tolerance: float) -> int | None:
    """Counted from 1."""
    for step, (old, new) in enumerate(zip(base, head, strict=False), 1):
        if old is None or new is None or not math.isclose(old, new, rel_tol=tolerance):
            return step
    return None


def figure(base: Curve, head: Curve, parting: int | None) -> Figure:
    curves = {side: curve[:MAX_STEPS] for side, curve in (("base", base), ("head", head)) if curve}
    story = f"the head parts from the base at step {parting}" if parting else "the head follows the base"
    return Figure(f"Loss: {story}" if base else "Loss", _chart(curves), _sparklines(curves, parting))


def _chart(curves: Mapping[str, Curve]) -> str:
    # Mermaid reads no exponents, and has no gaps: a line ends at its first loss that is not finite.
    lines = {side: curve[: curve.index(None)] if None in curve else curve for side, curve in curves.items()}
    drawn = {side: line for side, line in lines.items() if line}
    if not drawn:
        return ""
    palette = ",".join(COLOURS[side][1] for side in drawn)
    steps = ", ".join(str(step) for step in range(1, max(map(len, drawn.values())) + 1))
    return "\n".join(
        [
            f'%%{{init: {{"themeVariables": {{"xyChart": {{"plotColorPalette": "{palette}"}}}}}}}}%%',
            "xychart-beta",
            f'  title "{", ".join(f"{side} in {COLOURS[side][0]}" for side in drawn)}"',
            f'  x-axis "step" [{steps}]',
            '  y-axis "loss"',
            *(f"  line [{', '.join(f'{loss:.6f}' for loss in line)}]" for line in drawn.values()),
        ]
    )


def _sparklines(curves: Mapping[str, Curve], parting: int | None) -> str:
    finite = [loss for curve in curves.values() for loss in curve if loss is not None]
    low, high = min(finite, default=0.0), max(finite, default=0.0)

    def bar(loss: float | None) -> str:
        if loss is None:
            return "!"
        share = (loss - low) / (high - low) if low < high else 0.0
        return BARS[round(share * (len(BARS) - 1)) if math.isfinite(share) else 0]

    rows = [
        f"{side}  {''.join(map(bar, curve))}  {_number(curve[0])} to {_number(curve[-1])}"
        for side, curve in curves.items()
    ]
    return "\n".join([*rows, f"{'^':>{len('head  ') + parting}} step {parting}"] if parting else rows)


def _number(loss: float | None) -> str:
    return "not finite" if loss is None else f"{loss:.4g}"
