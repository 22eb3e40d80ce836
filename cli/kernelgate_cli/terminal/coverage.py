"""A model's coverage, for a terminal."""

from collections.abc import Iterator

from click import style

from kernelgate_cli.output import safe
from kernelgate_cli.terminal.layout import paragraph
from kernelgate_engine.models.coverage import Coverage, Gap
from kernelgate_engine.report.wording import counted, listed, op_name, provider_name

_HEADINGS = {
    "none": ("no kernel", "red"),
    "unknown": ("could not tell", "yellow"),
    "cast": ("runs as float, between casts", "cyan"),
    "function": ("expanded into other operators", "cyan"),
}


def coverage_text(coverage: Coverage) -> str:
    lines = [line for gap in coverage.gaps for line in _gap(gap)]
    name = safe(provider_name(coverage.provider))
    lines.append(
        style(
            f"{name} has a kernel for {coverage.covered:,} of {counted(coverage.nodes, 'node')}.", bold=True
        )
    )
    if coverage.assumed:
        lines.append(
            f"For {coverage.assumed:,} of these, the model does not tell a type, which was taken to fit."
        )
    return "\n".join(lines)


def _gap(gap: Gap) -> Iterator[str]:
    heading, colour = _HEADINGS[gap.status]
    title = safe(f"{op_name(gap.domain, gap.op)}, opset {gap.opset}")
    yield f"{style(title, bold=True)}: {style(heading, fg=colour)}"
    yield paragraph(f"{gap.reason[:1].upper()}{gap.reason[1:]}.")
    where = "in the expanded functions" if gap.from_function else f"({listed(gap.nodes, limit=4)})"
    yield style(paragraph(f"{counted(len(gap.nodes), 'node')} {where}"), dim=True)
    yield ""
