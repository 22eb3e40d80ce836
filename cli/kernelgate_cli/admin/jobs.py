from typing import TYPE_CHECKING

import click

from kernelgate_cli import options
from kernelgate_cli.service import listing

if TYPE_CHECKING:
    from kernelgate_bot.store.records import StoredJob

_STATES = ["waiting", "running", "done", "superseded", "refused", "dead", "replayed"]


@click.command("jobs")
@click.option("--state", type=click.Choice(_STATES), help="Only in this state.")
@listing.show_all
@options.output_format("text", "json")
def command(state: str | None, show_all: bool, output_format: str) -> None:
    """List the jobs that deliveries became, newest first."""
    from kernelgate_cli.service.access import admin_access

    with admin_access() as (_, store):
        listing.print_page(
            "jobs",
            lambda limit: [job_record(job) for job in store.jobs.listed(state, limit=limit)],
            output_format,
            show_all,
        )


def job_record(job: "StoredJob") -> listing.Record:
    return {
        "id": job.id,
        "kind": f"{job.kind} (failure notice)" if job.cause_of_death else job.kind,
        "target": str(job.target),
        "state": job.state,
        "attempts": job.attempts,
        "due_at": listing.timestamp(job.run_at),
        "worker": job.worker,
        "error": job.error,
    }
