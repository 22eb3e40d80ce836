from typing import TYPE_CHECKING

import click

from kernelgate_cli import options, output
from kernelgate_cli.admin.jobs import job_record
from kernelgate_cli.service import listing
from kernelgate_config.errors import KernelgateError

if TYPE_CHECKING:
    from kernelgate_bot.store.records import StoredDelivery

_state = click.option(
    "--state", type=click.Choice(["pending", "queued", "done", "ignored", "dead"]), help="Only in this state."
)
_format = options.output_format("text", "json")


@click.group("deliveries", invoke_without_command=True)
@_state
@listing.show_all
@_format
@click.pass_context
def command(context: click.Context, state: str | None, show_all: bool, output_format: str) -> None:
    """List, show and replay webhook deliveries. By itself, it lists them."""
    if context.invoked_subcommand is None:
        _list(state, show_all, output_format)
    else:
        listing.pass_options_on(context)


@command.command("list")
@_state
@listing.show_all
@_format
def list_deliveries(state: str | None, show_all: bool, output_format: str) -> None:
    """List deliveries, newest first."""
    _list(state, show_all, output_format)


@command.command("dead")
@listing.show_all
@_format
def dead(show_all: bool, output_format: str) -> None:
    """List the dead letters: deliveries that were given up, with the cause."""
    _list("dead", show_all, output_format)


@command.command("show")
@click.argument("delivery_id", metavar="ID")
@_format
def show(delivery_id: str, output_format: str) -> None:
    """Show a delivery, its jobs and its payload."""
    from kernelgate_cli.service.access import admin_access

    with admin_access() as (_, store):
        delivery, content = store.deliveries.get(delivery_id), store.deliveries.content(delivery_id)
        jobs = [job_record(job) for job in store.jobs.listed(delivery_id=delivery_id)]
    if delivery is None or content is None:
        raise _unknown(delivery_id)
    body = content.body.decode(errors="replace")
    if output_format == "json":
        output.print_json({**_record(delivery), "jobs": jobs, "body": body})
        return
    for name, records in (("deliveries", [_record(delivery)]), ("jobs", jobs)):
        listing.print_records(name, records, output_format)
        output.echo()
    output.echo(output.safe(body))


@command.command("replay")
@click.argument("delivery_ids", metavar="[ID]...", nargs=-1)
@click.option("--dead", "all_dead", is_flag=True, help="Replay every dead letter.")
@_format
def replay(delivery_ids: tuple[str, ...], all_dead: bool, output_format: str) -> None:
    """Have the workers handle deliveries again. Nothing is posted twice."""
    from kernelgate_cli.service.access import admin_access

    if not delivery_ids and not all_dead:
        raise KernelgateError("name the deliveries to replay, or pass --dead")
    with admin_access() as (_, store):
        for name in delivery_ids:
            if store.deliveries.get(name) is None:
                raise _unknown(name)
        names = [*delivery_ids, *(each.id for each in (store.deliveries.listed("dead") if all_dead else []))]
        replayed = [name for name in dict.fromkeys(names) if store.deliveries.replay(name)]
    _print_ids("replayed", replayed, output_format)


@command.command("recover")
@_format
def recover(output_format: str) -> None:
    """Ask GitHub now for the deliveries that the service missed."""
    from kernelgate_cli.service.access import admin_access
    from kernelgate_workers.queue import recovery

    with admin_access() as (settings, store):
        _print_ids("requested", recovery.recover(settings, store), output_format)


def _list(state: str | None, show_all: bool, output_format: str) -> None:
    from kernelgate_cli.service.access import admin_access

    with admin_access() as (_, store):
        listing.print_page(
            "deliveries",
            lambda limit: [_record(each) for each in store.deliveries.listed(state, limit)],
            output_format,
            show_all,
        )


def _print_ids(done: str, ids: list[str], output_format: str) -> None:
    if output_format == "json":
        output.print_json({done: ids})
    else:
        output.echo(output.safe("\n".join(f"{done} {name}" for name in ids)) or f"Nothing was {done}.")


def _record(delivery: "StoredDelivery") -> listing.Record:
    return {
        "id": delivery.id,
        "received_at": listing.timestamp(delivery.received_at),
        "event": delivery.event,
        "action": delivery.action,
        "repository": delivery.repository,
        "state": delivery.state,
        "error": delivery.error,
    }


def _unknown(delivery_id: str) -> KernelgateError:
    return KernelgateError(f"there is no delivery {delivery_id!r}; `kernelgate admin deliveries` lists them")
