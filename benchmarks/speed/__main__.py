"""Prints the timings as a Markdown table. The exit status is 1 if a median is over its limit."""

import sys
import tempfile
from pathlib import Path
from statistics import median

import click

from benchmarks.speed import commands, service
from benchmarks.speed.chart import chart
from benchmarks.speed.timing import Timing, unit

PARTS = {
    "today": commands.today,
    "service": service.service,
    "mxnet": commands.mxnet,
    "sample": commands.sample,
    "scaled": commands.scaled,
    "smoke": commands.smoke,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(PARTS))
@click.option("--chart", "chart_file", type=click.Path(path_type=Path), help="Also draw the targets, as SVG.")
def main(names, chart_file):
    """Time the named parts, or all."""
    print(f"| tree | work | median | worst | in B | at most | aim |\n{'|---' * 7}|")
    remarks, targeted, units = [], [], [unit()]
    for name in names or PARTS:
        with tempfile.TemporaryDirectory(prefix="kernelgate-benchmark-") as folder:
            for each in PARTS[name](Path(folder)):
                if not isinstance(each, Timing):
                    remarks.append(f"- {each}")
                    continue
                # A machine's speed drifts, so B is taken on both sides of what has a target.
                units += [unit()] if each.limit else []
                middle = median(each.seconds)
                in_b = middle / median(each.units or (units[-2:] if each.limit else units))
                cells = (f"{middle:.2f} s", f"{max(each.seconds):.2f} s", f"{in_b:.2f}")
                row = (each.tree, each.work, *cells, str(each.limit or ""), str(each.aim or ""))
                print(f"| {' | '.join(row)} |", flush=True)
                targeted += [(each, in_b)] if each.limit else []
    print("", f"- B: {median(units):.2f} s", *remarks, sep="\n")
    if chart_file:
        chart_file.write_text(chart(targeted))
    sys.exit(any(in_b > each.limit for each, in_b in targeted))


if __name__ == "__main__":
    main()
