"""Reviews merged commits as pull requests, and shows why each that does not pass is held."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.conformance.outcome import clone
from kernelgate_engine.cache import Cache
from kernelgate_engine.report.grouping import grouped
from kernelgate_engine.report.records import Report
from kernelgate_engine.review import review
from kernelgate_engine.source.repository import Repository

_REGISTRATION = r"KernelDefBuilder|ONNX_[A-Z_]*OPERATOR_[A-Z_]*KERNEL|BuildKernelCreateInfo|\{REG_INFO"
_FOLDERS = ("onnxruntime/core/providers", "onnxruntime/contrib_ops", "orttraining/orttraining/training_ops")


def touching_registrations(folder: Path, tip: str, most: int) -> list[str]:
    with Repository(folder) as repository:
        arguments = "--first-parent", "--format=%H", "--no-patch", f"-G{_REGISTRATION}", f"-{most}"
        listing: str = repository.git.log(*arguments, tip, "--", *_FOLDERS)
    return listing.split()


def reasons(report: Report) -> Iterator[str]:
    for group in grouped(report.findings):
        if group.severity == "error":
            yield f"{group.rule} {group.path}:{group.line}: {group.messages[0]}"
    yield from (f"unread {each.path}:{each.line}: {each.reason}" for each in report.unread)


@click.command(help=__doc__)
@click.argument("commits", nargs=-1)
@click.option(
    "--last", default=300, help="With no COMMITS: how many that edit a registration, back from --tip."
)
@click.option("--tip", default="HEAD")
def main(commits: tuple[str, ...], last: int, tip: str) -> None:
    folder = clone("ORT_REPO")
    verdicts: Counter[str] = Counter()
    for commit in commits or touching_registrations(folder, tip, last):
        with Repository(folder) as repository:
            report = review(repository, f"{commit}^", commit, Cache.default())
            title = repository.git.log("-1", "--format=%s", commit)
        only_files = all(each.mended_by_update for each in report.findings if each.severity == "error")
        verdict = "fail until `update`" if report.verdict == "fail" and only_files else report.verdict
        verdicts[verdict] += 1
        click.echo("\n    ".join([f"{commit[:10]} {verdict}: {title}", *reasons(report)]))
    click.echo(
        f"{verdicts.total()} commits: " + ", ".join(f"{n} {name}" for name, n in verdicts.most_common())
    )


if __name__ == "__main__":
    main()
