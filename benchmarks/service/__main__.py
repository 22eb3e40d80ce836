"""Runs the service's benchmarks. The exit status is 1 if one misses its goal."""

import importlib
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.service.deployment import BACKENDS

NAMES = ("latency", "chaos", "ingest", "scaling", "memory", "full_disk", "sizing")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--backend", "backends", multiple=True, type=click.Choice(BACKENDS), default=BACKENDS)
def main(names, backends):
    """Run the named benchmarks, or all."""
    missed = False
    for name in names or NAMES:
        for backend in backends:
            with tempfile.TemporaryDirectory(prefix="kernelgate-benchmark-") as folder:
                for figure in importlib.import_module(f"{__package__}.{name}").measure(backend, Path(folder)):
                    print(f"{name:9} {backend:8} {figure.text}{'' if figure.met else '  MISSED'}", flush=True)
                    missed |= not figure.met
    sys.exit(missed)


if __name__ == "__main__":
    main()
