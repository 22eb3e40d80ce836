import re
import time
from typing import TYPE_CHECKING

import click

from kernelgate_cli import options, output
from kernelgate_config.errors import Incomplete, KernelgateError

if TYPE_CHECKING:
    from kernelgate_bot.store import Store
    from kernelgate_bot.store.records import Target
    from kernelgate_engine.report.records import Report

_PATIENCE_SECONDS = 300


@click.command("review")
@click.argument("repository", metavar="OWNER/REPO")
@click.argument("number", type=click.IntRange(1, 2**31))
@click.option("--dry-run", is_flag=True, help="Review it here and print the result. Write nothing to GitHub.")
@options.output_format("text", "json", "markdown")
@click.pass_context
def command(context: click.Context, repository: str, number: int, dry_run: bool, output_format: str) -> None:
    """Review a pull request again, and print the result."""
    from kernelgate_cli.service.access import admin_access
    from kernelgate_cli.terminal.report import print_report
    from kernelgate_engine.report.records import EXIT_STATUS
    from kernelgate_workers.queue.accounts import target_of
    from kernelgate_workers.review import judging

    if not re.fullmatch(r"\w[\w.-]*/[\w.-]*[\w-][\w.-]*", repository, re.ASCII):
        raise KernelgateError(f"{repository!r} is not OWNER/REPO")
    with admin_access() as (settings, store), output.progress("Reviewing"):
        target = target_of(settings, repository, number)
        report = judging.dry_run(settings, store, target) if dry_run else _published(store, target)
    print_report(report, output_format)
    context.exit(EXIT_STATUS[report.verdict])


def _published(store: "Store", target: "Target") -> "Report":
    from kernelgate_workers.review.job import REVIEW
    from kernelgate_workers.review.wanted import Wanted

    request, earlier = REVIEW.request(target, Wanted(force=True)), store.reviews.latest(target)
    [job_id] = store.jobs.add([request])
    store.audit.record(target, actor="(operator)", action="recheck")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (job := store.jobs.get(job_id)) and job.state in ("waiting", "running"):
        if not any(worker.queue == job.queue for worker in store.workers.alive()):
            raise Incomplete(f"no worker is running, so job {job_id} waits for one; --dry-run needs none")
        if time.monotonic() > deadline:
            raise Incomplete(f"job {job_id} has not ended yet; `kernelgate admin jobs` shows it")
        time.sleep(0.1)
    review = store.reviews.latest(target)
    if review is None or review.report is None or review == earlier:
        raise Incomplete(
            f"no review was published: {(job and job.error) or 'it is closed, or has a newer job'}"
        )
    return review.report
