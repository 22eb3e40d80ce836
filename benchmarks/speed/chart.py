"""The timings that have a target, as an SVG chart."""

from html import escape

from benchmarks.speed.targets import TARGETS

_FONT = 'font-family="sans-serif" font-size="13"'
_LABELS, _BARS, _ROW = 340, 380, 26


def chart(timings):
    """A bar is a median's share of its limit, and a tick the aim."""
    rows = []
    for index, timing in enumerate(timings):
        taken, (most, aim) = timing.in_b, TARGETS[timing.work]
        y = 34 + index * _ROW
        width = min(taken / most, 1.3) * _BARS / 1.3
        colour = "#2f7d4f" if taken <= most else "#b5432e"
        label = escape(timing.work.replace("`", ""))
        rows += [
            f'<text x="{_LABELS - 8}" y="{y + 13}" text-anchor="end">{label}</text>',
            f'<rect x="{_LABELS}" y="{y}" width="{width:.0f}" height="18" fill="{colour}"/>',
            f'<text x="{_LABELS + _BARS + 8}" y="{y + 13}">{taken:.2f} of {most:g} B</text>',
        ]
        if aim:
            x = _LABELS + aim / most * _BARS / 1.3
            rows.append(f'<path d="M{x:.0f} {y - 2}v22" stroke="#222" stroke-width="2"/>')
    height, limit = 44 + len(timings) * _ROW, _LABELS + _BARS / 1.3
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="830" height="{height}" {_FONT}>',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *rows,
            f'<path d="M{limit:.0f} 26V{height - 8}" stroke="#222" stroke-dasharray="4 3"/>',
            f'<text x="{limit:.0f}" y="18" text-anchor="middle">limit (ticks: aim)</text>',
            "</svg>\n",
        ]
    )
