"""Seeds faults into a real tree's source, one at a time. `check` must report each under its rule."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable

import click

from benchmarks.conformance.outcome import clone
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.records import Constraint, Kernel, Listing, Place
from kernelgate_engine.report.wording import kernel_name
from kernelgate_engine.review import judge
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository

Edit = tuple[Place | Listing, str, str]
"""From a line on, the first match of a pattern and what replaces it."""

_REACH = 400
_ROW = r"BuildKernelCreateInfo<[^<>]*>,"


def in_definition_and_row(kernel: Kernel, pattern: str, replacement: str) -> list[Edit]:
    definition = Place(kernel.path, kernel.line)
    return [(place, pattern, replacement) for place in dict.fromkeys((definition, kernel.listings[0]))]


def ending_at(kernel: Kernel, step: int) -> list[Edit]:
    if kernel.until is None or kernel.until + step < kernel.since:
        return []
    written = rf"\b{kernel.since},\s*{kernel.until}\b"
    return in_definition_and_row(kernel, written, f"{kernel.since}, {kernel.until + step}")


def constraining(constraints: Iterable[Constraint], types: str) -> list[Edit]:
    written = r"(?:DataTypeImpl::GetTensorType<\w+>|\w+Types)\(\)"
    return [(c.place, rf'"{c.name}",\s*{written}', f'"{c.name}", {types}') for c in constraints][:1]


def mistyping(kernel: Kernel) -> list[Edit]:
    own = (each for each in kernel.constraints if each.types == kernel.token_types == ("tensor(float)",))
    return constraining(own, "DataTypeImpl::GetTensorType<uint16_t>()")


def indexing(kernel: Kernel) -> list[Edit]:
    return [(use.place, rf"({use.method}\([^()]*)\b{use.index}\b", r"\g<1>40") for use in kernel.indices[:1]]


SEEDS: dict[str, Callable[[Kernel], list[Edit]]] = {
    "invalid-type-constraint": lambda k: [(c.place, f'"{c.name}"', '"Tx"') for c in k.constraints[:1]],
    "type-not-in-schema": lambda k: constraining(k.constraints, "DataTypeImpl::GetType<MapStringToString>()"),
    "type-mismatch": mistyping,
    "bad-argument-index": indexing,
    "kernel-conflict": lambda k: ending_at(k, 1) or [(k.listings[0], _ROW, r"\g<0> \g<0>")],
    "version-gap": lambda k: ending_at(k, -1),
    "unknown-schema": lambda k: in_definition_and_row(k, rf"\b{k.op}\b", f"{k.op}x"),
    "kernel-not-defined": lambda k: [(k.listings[0], rf"\b{k.op}\)>", f"{k.op}x)>")],
    "kernel-not-registered": lambda k: [(k.listings[0], _ROW, "")],
    "support-removed": lambda k: [(k.listings[0], _ROW, "")],
}


def edited(base: Snapshot, edits: list[Edit]) -> dict[str, bytes] | None:
    """None if the kernel is not written in the way that the edits expect."""
    texts = {place.path: base.tree.text(place.path) for place, _, _ in edits}
    for place, pattern, replacement in edits:
        text = texts[place.path]
        start = sum(len(line) + 1 for line in text.split("\n")[: place.line - 1])
        found = re.compile(pattern).search(text, start, start + _REACH)
        # A match in the next statement or row belongs to another kernel.
        if not found or re.search(r";|\)>,|\),?\n", text[start : found.start()]):
            return None
        texts[place.path] = text[: found.start()] + found.expand(replacement) + text[found.end() :]
    return {path: text.encode() for path, text in texts.items()} or None


@click.command(help=__doc__)
@click.option("--rev", default="HEAD")
@click.option("--each", default=10, help="Faults for each rule.")
@click.option("--seed", default=0)
def main(rev: str, each: int, seed: int) -> None:
    outcomes: Counter[bool] = Counter()
    with Repository(clone("ORT_REPO")) as repository:
        base = Snapshot.of(repository, rev, Cache.default())
        for rule, edits_of in SEEDS.items():
            kernels = random.Random(f"{seed} {rule}").sample(
                base.manifest.kernels, len(base.manifest.kernels)
            )
            seeded = ((kernel, files) for kernel in kernels if (files := edited(base, edits_of(kernel))))
            for _, (kernel, files) in zip(range(each), seeded, strict=False):
                report = judge(base, Snapshot(base.tree.with_files(files), base.policy, base.cache))
                rules = {found.rule for found in report.findings if found.op.startswith(kernel.op)}
                outcomes[rule in rules] += 1
                if rule not in rules:
                    click.echo(
                        f"MISS {rule}: {kernel_name(kernel)} {kernel.type_token}; {report.verdict} {rules}"
                    )
    click.echo(f"{outcomes[True]} of {outcomes.total()} seeded faults found under their rule")


if __name__ == "__main__":
    main()
