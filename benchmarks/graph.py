"""Times the built-in graph suite on releases of ONNX Runtime, and counts what it finds.

python -m benchmarks.graph [VERSION]...
"""

import re
import time

import click

from kernelgate_engine.report.markdown import table
from kernelgate_engine.smoke.environments import install
from kernelgate_engine.smoke.graph.suite import SUITE
from kernelgate_engine.smoke.records import Check
from kernelgate_engine.smoke.run import run_suite
from kernelgate_engine.smoke.sandbox import Sandbox

RELEASES = ("1.32.0", "1.26.0", "1.23.0", "1.20.0", "1.17.0")
COLUMNS = ("Release", "Cases run", "Failed", "Passes at fault", "Failed, and pass on the first", "Seconds")


def blamed(check: Check) -> list[str]:
    return re.findall(r"at fault is `(\w+)`", check.detail)


@click.command()
@click.argument("versions", nargs=-1)
def main(versions: tuple[str, ...]) -> None:
    rows, passing = [], None
    for version in versions or RELEASES:
        spec = install(f"onnxruntime=={version}").spec
        started = time.perf_counter()
        checks = run_suite(SUITE, Sandbox(), spec=spec).checks
        seconds = time.perf_counter() - started
        passing = passing or {(check.name, check.subject) for check in checks if check.status == "pass"}
        failed = [check for check in checks if check.status == "fail"]
        ran = sum(check.status in ("pass", "fail") for check in checks)
        passes = {name for check in failed for name in blamed(check)}
        mended = sum((check.name, check.subject) in passing for check in failed)
        rows.append([version, f"{ran:,}", str(len(failed)), str(len(passes)), str(mended), f"{seconds:.0f}"])
    click.echo(table(COLUMNS, rows))


if __name__ == "__main__":
    main()
