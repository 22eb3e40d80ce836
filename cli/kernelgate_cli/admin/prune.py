import click

from kernelgate_cli import options, output
from kernelgate_cli.service import listing


@click.command("prune")
@options.output_format("text", "json")
def command(output_format: str) -> None:
    """Remove what is past the limits of age and size. Each worker does so every hour."""
    from kernelgate_cli.service.access import admin_access
    from kernelgate_workers.queue.pruning import prune

    with admin_access() as (settings, store):
        removed = prune(settings, store)
    if output_format == "json":
        output.print_json({"removed": removed})
    else:
        records = [
            {"removed": count, "of": name.replace("_", " ")} for name, count in removed.items() if count
        ]
        listing.print_records("rows or files to remove", records, output_format)
