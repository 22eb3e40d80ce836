"""Prints the timings as Markdown tables. The exit status is 1 if a median is over its limit."""

import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import click

from benchmarks.speed import commands, service, subjects
from benchmarks.speed.chart import chart
from benchmarks.speed.hard_cases import hard_cases
from benchmarks.speed.preprocessor import against_gcc
from benchmarks.speed.targets import TARGETS
from benchmarks.speed.timing import Timing, unit

STEPS = {
    "checks": commands.checks,
    "hard": lambda subject: hard_cases(subject) if subject.name == "today" else (),
    "runtimes": commands.with_runtimes,
    "service": service.service,
    "work-tree": commands.in_work_tree,
}
TREES = {
    "sample": subjects.sample,
    "today": subjects.today,
    "mxnet": subjects.mxnet,
    "tenfold": subjects.tenfold,
}
OTHERS = {"no-tree": commands.on_no_tree, "operating": service.operating, "gcc": against_gcc}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*TREES, *OTHERS]))
@click.option("--step", "steps", multiple=True, type=click.Choice(STEPS), help="On each tree, only this.")
@click.option("--chart", "chart_file", type=click.Path(path_type=Path), help="Also draw the targets, as SVG.")
def main(names, steps, chart_file):
    """Time the named parts, or all."""
    parts = {name: partial(_on_tree, make, steps or STEPS) for name, make in TREES.items()} | OTHERS
    timings, remarks = [], []
    for name in names or parts:
        with tempfile.TemporaryDirectory(prefix="kernelgate-benchmark-") as folder:
            for each in parts[name](Path(folder)):
                if isinstance(each, Timing):
                    timings.append(each if each.units else each._replace(units=(unit(),)))
                    click.echo(f"{each.tree} {each.work}: {_cell(each)}, {timings[-1].in_b:.2f} B", err=True)
                else:
                    remarks.append(f"- {each}")
    targeted = {each.work: each for each in timings if each.tree in ("today", "") and each.work in TARGETS}
    targeted = [targeted[work] for work in TARGETS if work in targeted]
    _print_table(("work", "median", "worst", "median in B", "at most", "aim"), map(_target_row, targeted))
    _print_by_tree([each for each in timings if each.tree])
    rest = [(each.work, _cell(each)) for each in timings if not each.tree and each not in targeted]
    _print_table(("work", "seconds"), rest)
    units = [seconds for each in timings for seconds in each.units] or [unit()]
    print(f"- B: {median(units):.2f} s", *remarks, sep="\n")
    if chart_file:
        chart_file.write_text(chart(targeted))
    sys.exit(any(each.in_b > TARGETS[each.work][0] for each in targeted))


def _on_tree(make, steps, folder):
    subject = make(folder)
    for step in steps:
        yield from STEPS[step](subject)


def _target_row(timing):
    seconds = (f"{pick(timing.seconds):.2f} s" for pick in (median, max))
    return timing.work, *seconds, f"{timing.in_b:.2f}", *(f"{each or ''}" for each in TARGETS[timing.work])


def _print_by_tree(timings):
    trees = list(dict.fromkeys(each.tree for each in timings))
    cells = {(each.work, each.tree): _cell(each) for each in timings}
    cells |= {(work, "today"): "above" for work in TARGETS}
    works = sorted(
        {each.work for each in timings if each.tree != "today" or each.work not in TARGETS}, key=_order
    )
    _print_table(("work", *trees), [(work, *(cells.get((work, t), "") for t in trees)) for work in works])


def _order(work):
    """The targets, the commands, and then what the service does."""
    return work not in TARGETS, work.startswith("`/"), work.strip("`")


def _cell(timing):
    return f"{median(timing.seconds):.2f}; {max(timing.seconds):.2f}"


def _print_table(head, rows):
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(row)} |")
    print()


if __name__ == "__main__":
    main()
