"""Real faults: `lint` must find each before its fix, and fewer or lighter findings after."""

from pathlib import Path

import click
import msgspec

from benchmarks.conformance.outcome import clone
from kernelgate_engine.cache import Cache
from kernelgate_engine.report.records import SEVERITIES, Severity
from kernelgate_engine.report.wording import provider_name
from kernelgate_engine.review import lint
from kernelgate_engine.source.repository import Repository


class Fault(msgspec.Struct, frozen=True):
    rules: list[str]
    provider: str
    op: str
    fix: str
    domain: str = "ai.onnx"
    broken: str = ""
    """By default, the fix's parent."""


def severities(repository: Repository, revision: str, fault: Fault) -> list[list[Severity]]:
    """For each of the fault's rules."""
    wanted = fault.provider, fault.domain, fault.op
    findings = lint(repository, revision, Cache.default()).findings
    found = [each for each in findings if (each.provider, each.domain, each.op) == wanted]
    return [[each.severity for each in found if each.rule == rule] for rule in fault.rules]


def weight(found: list[Severity]) -> tuple[int, ...]:
    """Errors, warnings and notes. A fix may leave a warning where there was an error."""
    return tuple(map(found.count, SEVERITIES))


@click.command(help=__doc__)
@click.argument("cases", type=click.Path(path_type=Path), default=Path(__file__).with_name("faults.json"))
def main(cases: Path) -> None:
    faults = msgspec.json.decode(cases.read_bytes(), type=list[Fault])
    caught = 0
    for fault in faults:
        with Repository(clone("ORT_REPO")) as repository:
            before = [*map(weight, severities(repository, fault.broken or f"{fault.fix}^", fault))]
            after = [*map(weight, severities(repository, fault.fix, fault))]
        is_caught = all(now < then for then, now in zip(before, after, strict=True))
        caught += is_caught
        click.echo(
            f"{'ok' if is_caught else 'MISS':4} {fault.fix[:10]} {provider_name(fault.provider)} {fault.op}: "
            f"{', '.join(fault.rules)} {before} -> {after}"
        )
    click.echo(f"{caught} of {len(faults)} faults found")
    raise SystemExit(caught < len(faults))


if __name__ == "__main__":
    main()
